//! Finding callers where no rule gives them.
//!
//! Every word that could be a return address is a candidate, and most are leftovers of finished calls. The
//! stack is read from its far end, and each candidate is scored by the best chain of callers that leads from
//! it to the thread's start. So a guess is judged by all that follows it, the exact steps included.
//!
//! A chain's score is the sum of the weights of its evidence. `examples/fit_scan` fits the weights to stacks
//! whose truth is known.

mod cookies;
mod evidence;
#[cfg(feature = "fitting")]
pub mod lattice;
mod place;
pub(super) mod records;
mod start;
mod survey;
pub(super) mod weights;
mod words;

use place::{Known, Place, Shape};
use rustc_hash::FxHashMap;
pub(super) use start::plain_start;
use survey::Survey;

use super::{Cpu, Frame, Scene};
use crate::registers::Registers;

/// How many of the promising candidates above a frame are weighed one by one. Of those beyond, only the
/// likeliest are.
const NEAR: usize = 6;
/// How many candidates of any kind are weighed for a frame that is real, or may have allocated on the stack.
const NEAR_WIDE: usize = 512;
/// A candidate is promising when its chain is within this of the best one from a higher slot.
const PROMISE: Score = 64;

type Score = i32;

pub(super) enum Found {
    /// With the value of the callee's frame register, where that was lost and the stack bears it out.
    Caller {
        slot: u64,
        address: u64,
        frame_register: Option<(usize, u64)>,
    },
    ThreadStart,
    Nothing,
}

pub(super) struct Search<'a, C> {
    survey: Survey<'a, C>,
    /// One for each candidate.
    chains: Vec<Chain>,
    /// The promising candidates, from the highest down.
    promising: Vec<usize>,
    /// For each module, the candidate with the best chain so far.
    best_in_module: FxHashMap<usize, usize>,
}

/// The best chain from a candidate.
#[derive(Clone, Copy)]
struct Chain {
    /// The candidate's own evidence included.
    score: Score,
    own: Score,
    caller: Option<usize>,
    /// The candidate with the best chain, from this one up.
    best_onward: usize,
}

impl<'a, C: Cpu> Search<'a, C> {
    /// Scores the stack above `frame`. `context` is the registers that the walk started from.
    pub fn new(scene: &'a Scene<'a>, context: &Registers, frame: &Frame) -> Self {
        let survey = Survey::new(scene, context, frame);
        let count = survey.candidates.len();
        let chains = vec![Chain { score: 0, own: 0, caller: None, best_onward: 0 }; count];
        let best_in_module = FxHashMap::default();
        let mut search = Self { survey, chains, promising: Vec::new(), best_in_module };
        let mut best = (Score::MIN / 2, 0);
        for index in (0..count).rev() {
            let (place, mut own) = (&search.survey.candidates[index], 0);
            search.survey.address_evidence(index, &mut |feature| own += Score::from(C::WEIGHTS[feature]));
            let (onward, caller) = search.best_caller(place, Some(index));
            let score = own + onward;
            if score >= best.0 - PROMISE {
                search.promising.push(index);
            }
            best = best.max((score, index));
            search.chains[index] = Chain { score, own, caller, best_onward: best.1 };
            if let Some(module) = place.module {
                let in_module = search.best_in_module.entry(module.index).or_insert(index);
                if search.chains[*in_module].score < score {
                    *in_module = index;
                }
            }
        }
        search
    }

    /// The likeliest caller of `frame`, whose own callee is `callee`.
    pub fn caller(&self, frame: &Frame, callee: Option<&Frame>) -> Found {
        let (place, listed) = self.survey.reached(frame);
        if callee.is_some_and(|callee| self.survey.starts_thread(&self.survey.reached(callee).0, &place)) {
            return Found::ThreadStart;
        }
        let chosen = listed
            .filter(|&it| self.survey.candidates[it].known == Known::Nothing)
            .and_then(|it| self.chains[it].caller);
        let Some(index) = chosen.or_else(|| self.best_caller(&place, None).1) else { return Found::Nothing };
        let caller = &self.survey.candidates[index];
        let slot = caller.sp - Survey::<C>::WORD;
        let frame_register = match place.shape {
            Shape::Dynamic { size, register } if self.survey.bears_out(&place, size, register, slot) => {
                Some((register.number, slot - size + register.offset))
            }
            _ => None,
        };
        Found::Caller { slot, address: caller.address.value(), frame_register }
    }

    /// The best score from `place`, and its caller on that chain. `index` is given for a mere candidate.
    fn best_caller(&self, place: &Place, index: Option<usize>) -> (Score, Option<usize>) {
        let weight = |feature: usize| Score::from(C::WEIGHTS[feature]);
        let way = self.survey.way_out(place, index.map_or(0, |index| index + 1));
        let mut best = (Score::MIN, None);
        if way.can_end {
            best.0 = weight(self.survey.end_evidence(&way.from));
        }
        let mut weigh = |caller: usize| {
            let mut score =
                self.chains[caller].score - if way.is_exact() { self.chains[caller].own } else { 0 };
            self.survey.step_evidence(&way, caller, &mut |feature| score += weight(feature));
            if score > best.0 {
                best = (score, Some(caller));
            }
        };
        let is_wide =
            index.is_none() || way.callers.len() == 1 || matches!(place.shape, Shape::Dynamic { .. });
        let mut beyond = way.callers.end.min(way.callers.start + NEAR_WIDE);
        if is_wide {
            (way.callers.start..beyond).for_each(&mut weigh);
        } else {
            beyond = way.callers.start;
            for &caller in self.promising.iter().rev().skip_while(|&&it| it < way.callers.start).take(NEAR) {
                weigh(caller);
                beyond = caller + 1;
            }
        }
        if beyond < way.callers.end {
            weigh(self.chains[beyond].best_onward);
            let in_module = place.module.and_then(|module| self.best_in_module.get(&module.index).copied());
            in_module.filter(|&it| it > beyond).into_iter().for_each(&mut weigh);
            self.survey.past_cookie(&way).for_each(weigh);
        }
        (best.0 + way.note.map_or(0, weight), best.1)
    }
}
