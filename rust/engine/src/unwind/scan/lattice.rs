//! A search's choices laid out whole, beside the true ones, for fitting the weights.

use rustc_hash::FxHashSet;

pub use super::evidence::COUNT as FEATURES;
use super::evidence::NO_FACT;
use super::place::Place;
use super::survey::Survey;
use crate::process::Process;
use crate::registers::Arch;
use crate::unwind::walk::exact_caller;
use crate::unwind::{Cpu, Frame, Scene, Trust, x64, x86};

/// Each frame gets this many callers to choose from. Beyond them, one in `STRIDE` stands for the rest.
const DENSE: usize = 24;
const STRIDE: usize = 8;
const FARTHEST: usize = 200;

/// Node 0 is where the chains start. Each edge leads to a later node, or ends its chain.
#[derive(Default)]
pub struct Lattice {
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub struct Node {
    pub features: Vec<u16>,
    pub edges: Vec<Edge>,
    pub is_true: bool,
}

pub struct Edge {
    pub to: Option<u32>,
    /// How many edges it stands for.
    pub copies: u16,
    /// The features of the node that it leads to do not count.
    pub is_exact: bool,
    pub features: Box<[u16]>,
}

/// Every chain through the part of a thread's stack that needs a search, and the chains that spell `truth`.
pub fn lattices(process: &Process, thread: usize, truth: &[u64], is_bare: bool) -> Option<[Lattice; 2]> {
    let context = process.dump.start_context(thread)?;
    let scene = Scene { process, stack: process.dump.stack(thread, context.registers.sp()) };
    let top = Frame::interrupted(context, Trust::Context);
    match top.registers.arch() {
        Arch::X64 => lay_out::<x64::X64>(&scene, &top, truth, is_bare),
        Arch::X86 => lay_out::<x86::X86>(&scene, &top, truth, is_bare),
        Arch::Arm64 => None,
    }
}

fn lay_out<C: Cpu>(scene: &Scene, top: &Frame, mut truth: &[u64], is_bare: bool) -> Option<[Lattice; 2]> {
    let (mut frame, mut callee) = (top.clone(), None);
    let is_whole = *truth.first()? == top.address.value();
    while let Some(caller) = exact_caller::<C>(scene, &frame, callee.as_ref()).filter(|_| is_whole) {
        truth = truth.get(1..).filter(|rest| rest.first() == Some(&caller.address.value()))?;
        callee = Some(std::mem::replace(&mut frame, caller));
    }
    let mut survey = Survey::<C>::new(scene, &top.registers, &frame);
    if !is_bare {
        survey.look_closer(&top.registers, &frame);
    }
    // Where the truth leaves out the top frames, it starts at the highest place that it can.
    let mut highest = (0..survey.candidates.len()).rev();
    let mut last_of =
        |&address: &u64| highest.find(|&index| survey.candidates[index].address.value() == address);
    let start = if is_whole {
        survey.reached(&frame).0
    } else {
        survey.candidates[truth.iter().rev().map(&mut last_of).last()??]
    };
    let places: Vec<_> = [start].into_iter().chain(survey.candidates.iter().copied()).collect();
    let (true_chains, true_steps) = spell(&survey, &places, truth)?;
    let true_nodes: FxHashSet<_> = true_steps.iter().map(|&(_, caller)| caller + 1).chain([0]).collect();
    let nodes = places.iter().enumerate().map(|(number, place)| {
        let way = survey.way_out(place, 0);
        let edges = way.callers.clone().enumerate().filter_map(|(rank, caller)| {
            let is_near = rank < DENSE
                || true_nodes.contains(&number)
                || survey.past_cookie(&way).contains(&caller)
                || survey.resumed(&way.from) == Some(caller);
            let is_sampled = rank < FARTHEST && (rank + number).is_multiple_of(STRIDE);
            let copies = if is_near || true_steps.contains(&(number, caller)) {
                1
            } else {
                is_sampled.then_some(STRIDE)?
            };
            Some(Edge {
                to: Some(caller as u32 + 1),
                copies: copies as u16,
                is_exact: way.is_exact(),
                features: step(&survey, place, Some(caller)),
            })
        });
        let end = way.can_end.then(|| Edge {
            to: None,
            copies: 1,
            is_exact: false,
            features: step(&survey, place, None),
        });
        Node {
            features: own(&survey, number),
            edges: edges.chain(end).collect(),
            is_true: true_nodes.contains(&number),
        }
    });
    Some([Lattice { nodes: nodes.collect() }, true_chains])
}

type Steps = FxHashSet<(usize, usize)>;

/// An address can lie in several slots, so several chains may spell the truth.
fn spell<'a, C: Cpu>(
    survey: &Survey<'a, C>,
    places: &[Place<'a>],
    truth: &[u64],
) -> Option<(Lattice, Steps)> {
    let mut states = std::collections::BTreeSet::from([(0, 0)]);
    let mut done = Vec::new();
    while let Some((depth, number)) = states.pop_first() {
        let way = survey.way_out(&places[number], 0);
        let next = depth + 1 + usize::from(way.from.sp != places[number].sp);
        let fits = |&caller: &usize| truth.get(next) == Some(&survey.candidates[caller].address.value());
        let callers: Vec<_> = way.callers.clone().filter(fits).take(DENSE).collect();
        states.extend(callers.iter().map(|caller| (next, caller + 1)));
        done.push(((depth, number), next, callers, next >= truth.len() && way.can_end));
    }
    // A copy of an address may lead nowhere.
    let mut whole = FxHashSet::default();
    for (state, next, callers, ends) in done.iter_mut().rev() {
        callers.retain(|caller| whole.contains(&(*next, caller + 1)));
        if *ends || !callers.is_empty() {
            whole.insert(*state);
        }
    }
    whole.contains(&(0, 0)).then_some(())?;
    done.retain(|state| whole.contains(&state.0));
    let mut steps = Steps::default();
    let nodes = done.iter().map(|((_, number), next, callers, ends)| {
        let place = &places[*number];
        let edges = callers.iter().map(|&caller| {
            steps.insert((*number, caller));
            let to =
                done.binary_search_by_key(&(*next, caller + 1), |state| state.0).ok().map(|to| to as u32);
            Edge {
                to,
                copies: 1,
                is_exact: survey.way_out(place, 0).is_exact(),
                features: step(survey, place, Some(caller)),
            }
        });
        let end =
            ends.then(|| Edge { to: None, copies: 1, is_exact: false, features: step(survey, place, None) });
        Node { features: own(survey, *number), edges: edges.chain(end).collect(), is_true: true }
    });
    Some((Lattice { nodes: nodes.collect() }, steps))
}

fn own<C: Cpu>(survey: &Survey<C>, number: usize) -> Vec<u16> {
    let mut features = Vec::new();
    if let Some(index) = number.checked_sub(1) {
        survey.address_evidence::<false>(index, &mut |feature| features.push(feature as u16));
    }
    features
}

fn step<'a, C: Cpu>(survey: &Survey<'a, C>, place: &Place<'a>, caller: Option<usize>) -> Box<[u16]> {
    let way = survey.way_out(place, 0);
    let mut features = Vec::from_iter(way.note);
    match caller {
        Some(caller) => survey.step_evidence::<false>(&way, caller, &mut |feature| features.push(feature)),
        None => features.push(survey.end_evidence(&way.from)),
    }
    features.into_iter().filter(|&it| it != NO_FACT).map(|feature| feature as u16).collect()
}
