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
mod start;
mod survey;
pub(super) mod weights;

use place::{Place, Shape};
pub(super) use start::plain_start;
use survey::Survey;

use super::{Cpu, Frame, Scene};
use crate::registers::Registers;

/// How many of the candidates above a frame are weighed one by one. Of those beyond, only the likeliest are.
const NEAR: usize = 12;
/// The same for a frame that the walk has really reached, or one that may have allocated on the stack.
const NEAR_WIDE: usize = 512;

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
    /// For each candidate, its own evidence plus that of the best chain from it.
    scores: Vec<Score>,
    /// For each candidate, the best one from it on.
    best_onward: Vec<usize>,
    /// The same among those in its own module, and the next one there.
    best_in_module: Vec<usize>,
    next_in_module: Vec<Option<usize>>,
}

impl<'a, C: Cpu> Search<'a, C> {
    /// Scores the stack above `frame`. `context` is the registers that the walk started from.
    pub fn new(scene: &'a Scene<'a>, context: &Registers, frame: &Frame) -> Self {
        let survey = Survey::new(scene, context, frame);
        let count = survey.candidates.len();
        let mut search = Self {
            next_in_module: survey.next_in_module(),
            survey,
            scores: vec![0; count],
            best_onward: vec![0; count],
            best_in_module: vec![0; count],
        };
        for index in (0..count).rev() {
            let mut score = search.best_caller(&search.survey.candidates[index], Some(index)).0;
            search.survey.address_evidence(index, &mut |feature| score += Score::from(C::WEIGHTS[feature]));
            search.scores[index] = score;
            let better =
                |other: Option<usize>| other.filter(|&it| search.scores[it] > score).unwrap_or(index);
            search.best_onward[index] = better(search.best_onward.get(index + 1).copied());
            search.best_in_module[index] =
                better(search.next_in_module[index].map(|it| search.best_in_module[it]));
        }
        search
    }

    /// The likeliest caller of `frame`, whose own callee is `callee`.
    pub fn caller(&self, frame: &Frame, callee: Option<&Frame>) -> Found {
        let place = self.survey.reached(frame);
        if callee.is_some_and(|callee| self.survey.starts_thread(&self.survey.reached(callee), &place)) {
            return Found::ThreadStart;
        }
        let Some(index) = self.best_caller(&place, None).1 else { return Found::Nothing };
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
            let mut score = self.scores[caller];
            self.survey.step_evidence(&way, caller, &mut |feature| score += weight(feature));
            if score > best.0 {
                best = (score, Some(caller));
            }
        };
        let is_wide = index.is_none() || matches!(place.shape, Shape::Dynamic { .. });
        let near_end = way.callers.end.min(way.callers.start + if is_wide { NEAR_WIDE } else { NEAR });
        (way.callers.start..near_end).for_each(&mut weigh);
        if near_end < way.callers.end {
            weigh(self.best_onward[near_end]);
            let mut same_module = std::iter::successors(index, |&it| self.next_in_module[it]);
            same_module.find(|&it| it >= near_end).into_iter().for_each(|it| weigh(self.best_in_module[it]));
            self.survey.past_cookie(&way).for_each(weigh);
        }
        (best.0 + way.note.map_or(0, weight), best.1)
    }
}
