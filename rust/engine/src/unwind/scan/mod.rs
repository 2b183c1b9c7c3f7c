//! Finding callers where no rule gives them.
//!
//! Every word that could be a return address is a candidate, and most are leftovers of finished calls. The
//! stack is read from its far end, and each candidate is scored by the best chain of callers that leads from
//! it to the thread's start. So a guess is judged by all that follows it, the exact steps included.
//!
//! A chain's score is the sum of the weights of its evidence. `examples/fit_scan` fits the weights to stacks
//! whose truth is known.

mod closer;
mod cookies;
mod copies;
mod evidence;
#[cfg(feature = "fitting")]
pub mod lattice;
mod left;
mod place;
pub(super) mod records;
mod start;
mod survey;
pub(super) mod weights;
mod words;

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;
pub(super) use left::{Record, RecordKind};
use multiversion::multiversion;
use place::{Place, Shape};
pub(super) use start::plain_start;
use survey::{PAST_COOKIE, Survey, Way};
use weights::Weights;

use super::site::site_of;
use super::{Cpu, Frame, Scene};
use crate::process::Role;

/// How many of the promising candidates above a frame are weighed one by one. Of those beyond, only the
/// likeliest are.
const NEAR: usize = 6;
/// Where no file is at hand and there are over `CROWD` candidates, weighing more finds no better chains.
const NEAR_IN_CROWD: usize = 3;
const CROWD: usize = 160;
/// How many steps to candidates of any kind are weighed in all, where most of the program's files are at hand.
const THOROUGH_STEPS: usize = 1 << 14;
/// How many candidates of any kind are weighed for a frame that is real, or may have allocated on the stack.
const NEAR_WIDE: usize = 512;
/// Candidates that may have allocated share this many steps, though each gets the least. On x86, that is any
/// whose function is known.
const ALLOCATING_STEPS: usize = 1 << 17;
const LEAST_ALLOCATING: usize = 16;
/// A candidate is promising when its chain is within this of the best one from a higher slot.
const PROMISE: Score = 64;
/// In a crowd, a caller whose chain is this far behind is not weighed: a step hardly ever makes that up.
const BEST_STEP: Score = 80;

type Score = i32;
const RULED_OUT: Score = -1000;
const NO_CALLER: usize = usize::MAX;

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
    weights: &'static Weights,
    is_crowd: bool,
    /// How many of the nearest candidates are weighed, promising or not.
    nearest: usize,
    /// The same for a candidate that may have allocated on the stack.
    nearest_allocating: usize,
    /// One for each candidate.
    chains: Vec<Chain>,
    /// The promising candidates, from the highest down.
    promising: Vec<usize>,
    /// For each module, the candidate with the best chain so far, or a number past them all.
    best_in_module: Vec<u32>,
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

/// The evidence counts many bits, which the oldest x64 processors have no quick instructions for.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn score_bare<C: Cpu>(search: &mut Search<C>) {
    search.score::<true>();
}

impl<'a, C: Cpu> Search<'a, C> {
    /// Scores the stack above `frame`, which is the last of `frames`.
    pub fn new(scene: &'a Scene<'a>, frames: &[Frame], frame: &Frame) -> Self {
        let context = &frames[0].registers;
        let has_site = |frame: &Frame| site_of::<C>(scene.process, frame.address).is_some();
        let mut survey = Survey::new(scene, context, frame);
        let has_files = survey.candidates.iter().any(|it| it.site.is_some()) || frames.iter().any(has_site);
        if has_files {
            survey.look_closer(context, frame);
        }
        let weights = if has_files { Self::weights_with_files(&survey, frames) } else { C::WEIGHTS.bare };
        let count = survey.candidates.len();
        let chains = vec![Chain { score: 0, own: 0, caller: None, best_onward: 0 }; count];
        let best_in_module = vec![u32::MAX; scene.process.dump.modules.len()];
        let is_crowd = count > CROWD && !has_files;
        let guesses = || survey.candidates.iter().filter(|it| matches!(it.shape, Shape::Unknown));
        let is_thorough = has_files && guesses().filter(|it| it.role == Role::Program).count() < CROWD;
        let nearest = if is_thorough { NEAR_WIDE.min(THOROUGH_STEPS / guesses().count().max(1)) } else { 0 };
        let allocating = survey.candidates.iter().filter(|it| matches!(it.shape, Shape::Dynamic { .. }));
        let share = if has_files { ALLOCATING_STEPS / allocating.count().max(1) } else { 0 };
        let mut search = Self {
            survey,
            weights,
            is_crowd,
            nearest,
            nearest_allocating: share.clamp(LEAST_ALLOCATING, NEAR_WIDE),
            chains,
            promising: Vec::with_capacity(count),
            best_in_module,
        };
        if has_files {
            search.score::<false>()
        } else {
            score_bare(&mut search)
        }
        search
    }

    fn weights_with_files(survey: &Survey<C>, frames: &[Frame]) -> &'static Weights {
        let walked = frames.iter().filter_map(|it| survey.scene.process.module_at(it.address.lookup()));
        let mut modules = walked.chain(survey.candidates.iter().filter_map(|it| it.module));
        let knows_program = modules.any(|it| it.role == Role::Program && !it.files.is_empty());
        if knows_program { C::WEIGHTS.with_files } else { C::WEIGHTS.system }
    }

    /// Finds each candidate's best chain. `BARE` compiles out all that only files can tell.
    #[inline(always)]
    fn score<const BARE: bool>(&mut self) {
        let promise = if BARE { PROMISE } else { 2 * PROMISE };
        let mut best = (Score::MIN / 2, 0);
        for index in (0..self.chains.len()).rev() {
            let is_ruled_out = self.survey.closer::<BARE>().is_some_and(|closer| closer.rules_out(index));
            let (place, mut own) = (&self.survey.candidates[index], if is_ruled_out { RULED_OUT } else { 0 });
            self.survey.address_evidence::<BARE>(index, &mut |feature| own += self.weight(feature));
            let (onward, caller) = self.best_caller::<BARE>(place, Some(index));
            let score = own + onward;
            if score >= best.0 - promise {
                self.promising.push(index);
            }
            best = best.max((score, index));
            self.chains[index] = Chain { score, own, caller, best_onward: best.1 };
            if let Some(module) = place.module {
                let in_module = &mut self.best_in_module[module.index];
                let is_better = self.chains.get(*in_module as usize).is_none_or(|it| it.score < score);
                *in_module = select_unpredictable(is_better, index as u32, *in_module);
            }
        }
    }

    /// The likeliest caller of `frame`, whose own callee is `callee`.
    pub fn caller(&self, frame: &Frame, callee: Option<&Frame>) -> Found {
        let (place, listed) = self.survey.reached(frame);
        if callee.is_some_and(|callee| self.survey.starts_thread(&self.survey.reached(callee).0, &place)) {
            return Found::ThreadStart;
        }
        let chosen = listed.filter(|_| self.survey.closer.is_none()).and_then(|it| self.chains[it].caller);
        let Some(index) = chosen.or_else(|| self.best_caller::<false>(&place, None).1) else {
            return Found::Nothing;
        };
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
    #[inline(always)]
    fn best_caller<const BARE: bool>(&self, place: &Place, index: Option<usize>) -> (Score, Option<usize>) {
        let way = self.survey.way_out(place, index.map_or(0, |index| index + 1));
        let end = way.can_end.then(|| self.weight(self.survey.end_evidence(&way.from)));
        let mut best = (end.unwrap_or(Score::MIN / 2), NO_CALLER);
        let is_dynamic = !BARE && matches!(place.shape, Shape::Dynamic { .. });
        let is_wide = index.is_none() || way.callers.len() == 1 || is_dynamic;
        let nearest = match index {
            Some(_) if is_dynamic => self.nearest_allocating,
            _ if is_wide => NEAR_WIDE,
            _ if BARE => 0,
            _ => self.nearest,
        };
        let mut beyond = way.callers.end.min(way.callers.start + nearest);
        if beyond > way.callers.start {
            best = self.best_of::<BARE>(&way, way.callers.start..beyond, best);
        }
        let mut few = ArrayVec::<usize, { NEAR + 3 + PAST_COOKIE }>::new();
        if !is_wide {
            let near = self.promising.iter().rev().skip_while(|&&it| it < beyond);
            few.extend(near.take(if self.is_crowd { NEAR_IN_CROWD } else { NEAR }).copied());
            beyond = few.last().map_or(beyond, |last| last + 1);
        }
        if beyond < way.callers.end {
            few.push(self.chains[beyond].best_onward);
            let in_module = place.module.map(|module| self.best_in_module[module.index] as usize);
            few.extend(in_module.filter(|it| (beyond + 1..way.callers.end).contains(it)));
            few.extend(self.survey.past_cookie(&way));
        }
        if !BARE {
            few.extend(self.survey.resumed(&way.from).filter(|it| way.callers.contains(it)));
        }
        let (score, caller) = self.best_of::<BARE>(&way, few.iter().copied(), best);
        (score + way.note.map_or(0, |note| self.weight(note)), (caller != NO_CALLER).then_some(caller))
    }

    /// The first of `callers` that scores highest, if that is above `best`.
    #[inline(always)]
    fn best_of<const BARE: bool>(
        &self,
        way: &Way,
        callers: impl Iterator<Item = usize>,
        mut best: (Score, usize),
    ) -> (Score, usize) {
        for caller in callers {
            let chain = &self.chains[caller];
            let mut score = chain.score - if !BARE && way.is_exact() { chain.own } else { 0 };
            if self.is_crowd && score + BEST_STEP <= best.0 {
                continue;
            }
            self.survey.step_evidence::<BARE>(way, caller, &mut |feature| score += self.weight(feature));
            best = select_unpredictable(score > best.0, (score, caller), best);
        }
        best
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Score {
        self.weights[feature].into()
    }
}
