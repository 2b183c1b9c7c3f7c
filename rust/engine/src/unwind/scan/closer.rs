//! A closer look at a stack, and the facts that it gives. It is taken where some module's files are at hand.

use rustc_hash::FxHashMap;

use super::evidence::*;
use super::left::{KINDS, RecordKind, Records};
use super::place::{NO_TWIN, Place, Shape};
use super::survey::Survey;
use super::words::Kind;
use crate::dump::Exception;
use crate::process::Role;
use crate::registers::Registers;
use crate::unwind::callee::Callee;
use crate::unwind::rule::LOST;
use crate::unwind::{Cpu, Frame};

/// How far above its stack pointer the frame that calls a `catch` block may keep its machine frame.
const RESUMING_FRAME: u64 = 0x520;
/// So many steps of known size in a row do not survive beneath frames that repeat.
const LONG_RUN: u64 = 16;
/// Only MSVC's PDBs list calls, so their classes share the weights of the nearest that a binary gives.
const LIKE_LISTED: [usize; 6] = [6, 8, 9, 3, 3, 1];
/// How many leftovers may lie in what a frame has allocated.
const MOST_IN_ALLOCATION: usize = 64;

pub struct Closer {
    records: Records,
    /// For each address in the stack, the lowest word that points at it. A register is at zero.
    pointers: FxHashMap<u64, u64>,
    /// By the stack pointer of a frame that allocates: its likely base, and whether it can have allocated yet.
    probes: FxHashMap<u64, (u64, bool)>,
    /// One for each candidate.
    ties: Vec<Ties>,
}

/// What leads to a candidate.
#[derive(Clone, Default)]
struct Ties {
    is_bypassed: bool,
    /// For each kind of record that can name a frame, where the highest lies that names this one.
    named_at: [Option<u64>; 3],
    /// The candidate whose known size leads here, and how many such steps follow one another up to here.
    exact_callee: Option<usize>,
    exact_steps: u64,
    /// The candidate that its own known size leads to.
    exact_caller: Option<usize>,
    /// How many of the candidates below it have a known size that leads to another.
    steps_below: u32,
    is_ruled_out: bool,
}

impl Closer {
    pub fn rules_out(&self, index: usize) -> bool {
        self.ties[index].is_ruled_out
    }

    /// Whether a register, or a word below `limit`, points at `address`.
    pub fn points_at(&self, address: u64, limit: u64) -> bool {
        self.pointers.get(&address).is_some_and(|&at| at < limit)
    }
}

impl<C: Cpu> Survey<'_, C> {
    /// `context` is the registers that the walk started from.
    pub fn look_closer(&mut self, context: &Registers, frame: &Frame) {
        let (scene, stack) = (self.scene, &self.scene.stack);
        let records = Records::new(C::exception_records(scene, self.origin), &self.candidates);
        let mut ties = vec![Ties::default(); self.candidates.len()];
        for (record, named) in records.within(0..u64::MAX) {
            if let Some(at) = named.and_then(|it| ties[it].named_at.get_mut(record.kind as usize)) {
                *at = Some(record.place.start);
            }
        }
        let mut steps_below = 0;
        for index in 0..ties.len() {
            ties[index].steps_below = steps_below;
            let place = &mut self.candidates[index];
            if let Some(size) = place.site.and_then(|site| C::funclet_size(scene, site, place.sp)) {
                place.shape = Shape::Fixed(size);
            }
            ties[index].is_bypassed = records.bypass(place.sp - Self::WORD);
            let Shape::Fixed(size) = place.shape else { continue };
            let (sp, steps) = (place.sp.saturating_add(size + Self::WORD), ties[index].exact_steps + 1);
            let Ok(caller) = self.candidates.binary_search_by_key(&sp, |it| it.sp) else { continue };
            ties[index].exact_caller = Some(caller);
            steps_below += 1;
            if steps >= ties[caller].exact_steps {
                (ties[caller].exact_callee, ties[caller].exact_steps) = (Some(index), steps);
            }
        }
        rule_out_leftovers(&self.candidates, &mut ties);
        let words = (stack.start & !(Self::WORD - 1)..stack.end()).step_by(Self::WORD as usize);
        let words = words.filter_map(|at| Some((stack.word(C::ARCH, at)?, at)));
        let mut pointers = FxHashMap::default();
        for (value, at) in context.known().map(|(_, value)| (value, 0)).chain(words) {
            if (self.origin..stack.end()).contains(&value) {
                pointers.entry(value).or_insert(at);
            }
        }
        let first = self.reached(frame).0;
        let places = [&first].into_iter().chain(&self.candidates).enumerate();
        let probes =
            places.filter_map(|(above, it)| Some((it.sp, self.probe(it, above, &pointers)?))).collect();
        self.closer = Some(Closer { records, pointers, probes, ties });
    }

    /// `alloca` first calls `__chkstk`, whose return address then lies just below the frame's base.
    fn probe(&self, place: &Place, above: usize, pointers: &FxHashMap<u64, u64>) -> Option<(u64, bool)> {
        let Shape::Dynamic { size, register } = place.shape else { return None };
        let entry = place.site?.entry?;
        let probe = self.candidates[above..].iter().take(MOST_IN_ALLOCATION).find(|it| {
            it.shares_module(place)
                && it.site.is_some_and(|site| site.entry == Some(entry))
                && it.address != place.address
                && self.words.kind(it.sp.wrapping_add(size)) == Kind::Candidate
                && pointers.contains_key(&it.sp.wrapping_add(register.offset))
        })?;
        Some((probe.sp, probe.address.value() < place.address.value()))
    }

    #[inline(never)]
    pub fn closer_address_evidence(&self, closer: &Closer, index: usize, add: &mut impl FnMut(usize)) {
        let slot = self.candidates[index].sp - Self::WORD;
        for record in closer.records.holding(slot) {
            // A `CONTEXT` has integer registers, floating-point ones, and a part that is never written.
            let part = [0x100, 0x2A0].iter().filter(|&&end| slot - record.place.start >= end).count();
            let is_used = closer.points_at(record.place.start, record.place.start);
            add(INSIDE_RECORD.at([record.kind as usize, is_used.into(), part]));
        }
    }

    /// Returns whether these facts stand in for all others about the step.
    #[inline(never)]
    pub fn closer_step_evidence(
        &self,
        closer: &Closer,
        callee: &Place,
        index: usize,
        add: &mut impl FnMut(usize),
    ) -> bool {
        let (caller, ties) = (&self.candidates[index], &closer.ties[index]);
        let is_guess = matches!(callee.shape, Shape::Unknown);
        if let Some(at) = ties.named_at[RecordKind::MachineFrame as usize]
            && self.resumed(callee) == Some(index)
        {
            add(RESUMES.at([doublings(at.saturating_sub(callee.sp) / 16)]));
            return true;
        }
        if let Some(class) = call_class(callee, caller, add) {
            add(CALL.at([class.checked_sub(10).map_or(class, |listed| LIKE_LISTED[listed])]));
            add(CALL_BY_SHAPE.at([class, is_guess.into()]));
        }
        if ties.is_bypassed {
            add(BYPASSED.at([is_guess.into()]));
        }
        for (kind, at) in ties.named_at.iter().enumerate().filter_map(|(kind, at)| Some((kind, (*at)?))) {
            add(NAMED.at([kind, closer.points_at(at, at).into()]));
            if let Some(above) = at.checked_sub(callee.sp).filter(|_| is_guess) {
                add(NAMED_WITHIN.at([kind, (callee.role == Role::Ntdll).into(), doublings(above / 16)]));
            }
        }
        let mut held = [0; KINDS];
        let (mut rest, mut past_last, mut has_thrown) = (caller.sp - callee.sp, None, false);
        for (record, _) in closer.records.within(callee.sp..caller.sp) {
            if record.place.end < caller.sp {
                held[record.kind as usize] += 1;
                rest = rest.saturating_sub(record.place.end - record.place.start);
                past_last = Some(record.kind as usize);
                let code = || self.scene.stack.word(C::ARCH, record.place.start).map(|it| it as u32);
                has_thrown |= record.kind == RecordKind::Exception && code() == Some(Exception::CPP);
            }
        }
        if let Shape::Dynamic { size, register } = callee.shape {
            let slot = caller.sp - Self::WORD;
            let order = closer.probes.get(&callee.sp).map_or(0, |&(base, is_earlier)| {
                if is_earlier {
                    (2 + (slot - size).cmp(&base) as isize) as usize
                } else {
                    4 * usize::from(slot - size == base)
                }
            });
            add(PROBE.at([self.bears_out(callee, size, register, slot).into(), order]));
        }
        let below = self.candidates[..index].partition_point(|it| it.sp <= callee.sp);
        if !is_guess {
            add(KNOWN_TWINS.at([callee.twins.iter().filter(|&&it| it != NO_TWIN).count()]));
            add(KNOWN_SKIPPED.at([doublings((index - below) as u64)]));
            if let Some(highest) = self.candidates[below..index].last() {
                let pushed = callee.site.map_or(0, |site| site.pushed);
                let depth = (caller.sp - highest.sp).saturating_sub(pushed).div_ceil(16);
                add(KNOWN_HIGHEST.at([(highest.role == Role::Program).into(), doublings(depth)]));
            }
            add(KNOWN_RUN.at([doublings(ties.exact_steps.saturating_sub(1))]));
            self.frame_register_evidence(closer, callee, caller, add);
            (0..KINDS).filter(|&kind| held[kind] > 0).for_each(|kind| add(KNOWN_HOLDS.at([kind])));
            return false;
        }
        if callee.role == Role::KernelBase && caller.role == Role::Runtime && has_thrown {
            add(THROWN.at([0]));
        }
        if let Some(kind) = past_last {
            add(HOLDS.at([callee.role as usize, kind, (held[0] > 1).into(), doublings(rest / 0x40)]));
        }
        if let Some(rival) = ties.exact_callee.map(|it| &self.candidates[it]).filter(|it| it.sp > callee.sp) {
            let class = call_class(rival, caller, &mut |_| ()).map_or(0, |class| class + 1);
            add(RIVAL_CALL.at([class]));
            add(RIVAL_STEPS.at([doublings(ties.exact_steps - 1)]));
            (0..ties.exact_steps.min(LONG_RUN)).for_each(|_| add(RIVAL_RUN.at([0])));
        }
        add(SKIPPED_STEPS.at([doublings((ties.steps_below - closer.ties[below].steps_below).into())]));
        if self.start.is_some_and(|start| callee.sp < start && start < caller.sp) {
            add(PASSES_START.at([0]));
        }
        false
    }

    /// A frame register is non-volatile, so a live frame's is in the register or was saved by a callee.
    fn frame_register_evidence(
        &self,
        closer: &Closer,
        callee: &Place,
        caller: &Place,
        add: &mut impl FnMut(usize),
    ) {
        if let Some((_, value)) = callee.frame_register() {
            add(KNOWN_FRAME.at([closer.points_at(value, callee.sp.saturating_add(C::SMALLEST_FRAME)).into()]));
        }
        if let Some(rule) = callee.fixed_rule()
            && let Some((number, value)) = caller.frame_register()
            && let Some(&(_, offset)) = rule.saved.iter().rfind(|it| it.0 == number && it.1 != LOST)
        {
            let saved = self.scene.stack.word(C::ARCH, callee.sp.wrapping_add(offset));
            add(KNOWN_SAVE.at([(saved == Some(value)).into()]));
        }
    }

    /// The candidate that a machine frame in this frame of ntdll's leads to.
    pub fn resumed(&self, place: &Place) -> Option<usize> {
        let closer = self.closer.as_ref().filter(|_| place.role == Role::Ntdll)?;
        let mut near = closer.records.within(place.sp..place.sp.saturating_add(RESUMING_FRAME));
        near.find(|it| it.0.kind == RecordKind::MachineFrame)?.1.filter(|_| !place.address.is_interrupted())
    }
}

/// Each frame of a recursion holds the same leftovers, which then look like a recursion of their own.
fn rule_out_leftovers(candidates: &[Place], ties: &mut [Ties]) {
    let mut runs: Vec<u64> = ties.iter().map(|it| it.exact_steps).collect();
    for index in (0..ties.len()).rev() {
        runs[index] = runs[ties[index].exact_caller.unwrap_or(index)];
    }
    let mut covered = 0;
    for (index, (place, ties)) in candidates.iter().zip(ties).enumerate() {
        let is_guess = matches!(place.shape, Shape::Unknown) && ties.exact_callee.is_none();
        ties.is_ruled_out = index < covered && is_guess && place.twins != [NO_TWIN; 2];
        covered = covered.max(ties.exact_caller.filter(|_| runs[index] >= LONG_RUN).unwrap_or(0));
    }
}

/// How the call before the caller's address fits the callee.
fn call_class(callee: &Place, caller: &Place, add: &mut impl FnMut(usize)) -> Option<usize> {
    let (site, module) = caller.site.zip(caller.module)?;
    let is_inside = callee.shares_module(caller);
    let entry = callee.site.and_then(|site| site.entry).filter(|_| is_inside);
    // In a system module, in another of the program's, or in the caller's own.
    let nearness = if is_inside { 2 } else { usize::from(callee.role == Role::Program) };
    Some(match site.callee(module, caller.address.value()) {
        Callee::Unknown => return None,
        Callee::Function(target, jumps) => match entry {
            Some(entry) if entry == *target || jumps.reach(entry) => 0,
            None if is_inside => 1,
            _ if jumps.leave => 2,
            _ if jumps.are_partial => 3,
            _ => 4,
        },
        Callee::Import { .. } if is_inside => 4,
        Callee::Import { module, .. } if callee.module?.key.code_file.eq_ignore_ascii_case(module) => 5,
        Callee::Import { role, .. } => {
            add(IMPORT.at([*role as usize, callee.role as usize]));
            6
        }
        Callee::Pointer => 7 + nearness,
        Callee::PointerOrImport => 10 + nearness,
        Callee::SomeFunction => 13 + nearness,
    })
}
