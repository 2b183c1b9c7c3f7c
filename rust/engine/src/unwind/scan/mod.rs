//! Finding callers where no rule gives them.
//!
//! Every word that could be a return address is a candidate. The stack is read from its far end, and each
//! candidate is scored by the best chain of callers that leads from it to the thread's start. So a guess is
//! judged by all that follows it, the exact steps included.

mod weights;

use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use weights::Score;

use super::rule::{FrameRegister, Rule};
use super::site::{Site, site_in};
use super::{Cpu, Frame, Scene};
use crate::address::CodeAddress;
use crate::process::{Module, Role};
use crate::registers::Registers;

/// How many of the candidates above a frame are weighed one by one. Of those beyond, only the best is.
const NEAR: usize = 16;
/// The first page of a module holds its headers.
const HEADERS: u32 = 0x1000;
/// Windows leaves less than this between a thread's first frame and the end of its stack.
const START_SLACK: u64 = 0x2000;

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

/// A frame, real or supposed.
struct Place<'a> {
    address: CodeAddress,
    sp: u64,
    module: Option<&'a Module>,
    site: Option<Arc<Site>>,
}

struct Candidate<'a> {
    place: Place<'a>,
    /// The evidence for it, plus the score of the best chain from it.
    score: Score,
    /// Its score if it is the thread's first frame.
    score_as_start: Option<Score>,
    /// The best candidate from this one on.
    best_onward: usize,
}

pub(super) struct Search<'a, C> {
    scene: &'a Scene<'a>,
    candidates: Vec<Candidate<'a>>,
    /// Each pointer into the stack, and the lowest place that holds it; zero for a register.
    stack_pointers: FxHashMap<u64, u64>,
    cpu: PhantomData<C>,
}

impl Place<'_> {
    fn role(&self) -> Option<Role> {
        self.module.map(|module| module.role)
    }

    fn rule(&self) -> Option<&Rule> {
        self.site.as_ref()?.rule.as_ref()
    }
}

impl<'a, C: Cpu> Search<'a, C> {
    const WORD: u64 = C::ARCH.word() as u64;

    /// Scores the stack above `frame`. `context` is the registers that the walk started from.
    pub fn new(scene: &'a Scene<'a>, context: &Registers, frame: &Frame) -> Self {
        let stack_pointers = FxHashMap::default();
        let mut search = Self { scene, candidates: Vec::new(), stack_pointers, cpu: PhantomData };
        let elsewhere = search.collect(frame.registers.sp());
        let is_dynamic = |place: &Place| place.rule().is_some_and(|rule| rule.frame_register.is_some());
        if is_dynamic(&search.place(frame.address, 0))
            || search.candidates.iter().any(|it| is_dynamic(&it.place))
        {
            search.find_stack_pointers(context);
        }
        for index in (0..search.candidates.len()).rev() {
            let place = &search.candidates[index].place;
            let own = weights::address(place, elsewhere.contains(&place.address.value()));
            let score = own + search.onward(place, index + 1);
            let score_as_start = search.is_near_start(place).then_some(own);
            let next = search.candidates.get(index + 1).map(|next| next.best_onward);
            let best_onward = next.filter(|&best| search.candidates[best].score > score).unwrap_or(index);
            let candidate = &mut search.candidates[index];
            (candidate.score, candidate.score_as_start, candidate.best_onward) =
                (score, score_as_start, best_onward);
        }
        search
    }

    /// The likeliest caller of `frame`, whose own callee is `callee`.
    pub fn caller(&self, frame: &Frame, callee: Option<&Frame>) -> Found {
        let mut place = self.place(frame.address, frame.registers.sp());
        let callee = callee.map(|callee| self.place(callee.address, callee.registers.sp()));
        if self.is_near_start(&place)
            && callee.is_some_and(|callee| weights::starts_thread::<C>(&callee, &place))
        {
            return Found::ThreadStart;
        }
        // The rule has been tried, unless it lacked its frame register.
        let lost = place
            .rule()
            .and_then(|rule| rule.frame_register)
            .filter(|it| frame.registers.get(it.number).is_none());
        if lost.is_none() {
            place.site = None;
        }
        let Some(index) = self.best_caller(&place, self.first_above(place.sp)).1 else {
            return Found::Nothing;
        };
        let caller = &self.candidates[index].place;
        let slot = caller.sp - Self::WORD;
        let frame_register = place.rule().zip(lost).and_then(|(rule, register)| {
            let value = slot - rule.size + register.offset;
            self.bears_out(&place, rule, register, slot).then_some((register.number, value))
        });
        Found::Caller { slot, address: caller.address.value(), frame_register }
    }

    fn place(&self, address: CodeAddress, sp: u64) -> Place<'a> {
        let module = self.scene.process.module_at(address.lookup());
        Place { address, sp, module, site: module.and_then(|module| site_in::<C>(module, address)) }
    }

    fn words(&self, from: u64) -> impl Iterator<Item = (u64, u64)> + use<'a, C> {
        let from = from.max(self.scene.stack.start).checked_next_multiple_of(Self::WORD).unwrap_or(u64::MAX);
        let words = self.scene.stack.from(from).unwrap_or_default().chunks_exact(C::ARCH.word());
        words.zip(0..).filter_map(move |(word, index)| {
            Some((from.checked_add(index * Self::WORD)?, C::ARCH.word_at(word, 0)?))
        })
    }

    /// Lists the candidates. Returns the pointers into modules that lie where no return address can.
    fn collect(&mut self, sp: u64) -> FxHashSet<u64> {
        let mut elsewhere = FxHashSet::default();
        let modules = &self.scene.process.dump.modules;
        for (slot, value) in self.words(sp).filter(|&(_, value)| modules.find(value).is_some()) {
            if slot % C::SLOT_STEP != C::SLOT_PHASE {
                elsewhere.insert(value);
                continue;
            }
            let place = self.place(CodeAddress::Return(value), slot.saturating_add(Self::WORD));
            if place.module.is_some_and(|module| module.rva(value).0 > HEADERS)
                && place.site.as_ref().is_none_or(|site| site.can_be_returned_to())
            {
                self.candidates.push(Candidate { place, score: 0, score_as_start: None, best_onward: 0 });
            }
        }
        elsewhere
    }

    /// A lost frame register is still in the context, or a callee saved it.
    fn find_stack_pointers(&mut self, context: &Registers) {
        let stack = self.scene.stack.start..self.scene.stack.end();
        let held = context.known().map(|(_, value)| (0, value)).chain(self.words(0));
        for (slot, value) in held.filter(|(_, value)| stack.contains(value)) {
            self.stack_pointers.entry(value).or_insert(slot);
        }
    }

    fn first_above(&self, sp: u64) -> usize {
        self.candidates.partition_point(|candidate| candidate.place.sp <= sp)
    }

    fn is_near_start(&self, place: &Place) -> bool {
        place.role() == Some(Role::Ntdll) && self.scene.stack.end().saturating_sub(place.sp) < START_SLACK
    }

    /// Whether the frame register's value, had the frame returned through `slot`, is to be found below it.
    fn bears_out(&self, place: &Place, rule: &Rule, register: FrameRegister, slot: u64) -> bool {
        let base = slot - rule.size;
        let holder = self.stack_pointers.get(&(base + register.offset));
        holder.is_some_and(|&holder| holder < place.sp + C::SMALLEST_FRAME)
            || (base == place.sp && register.is_dynamic != Some(true))
    }

    /// The score of the best chain from a candidate. `first` is the next candidate above it.
    fn onward(&self, place: &Place, first: usize) -> Score {
        if place.role() == Some(Role::Ntdll)
            && let Some(context) = C::dispatched_context(self.scene, place.sp)
        {
            let mut resumed = self.place(CodeAddress::Instruction(context.ip), context.registers.sp());
            resumed.site = None;
            return weights::DISPATCHER + self.best_caller(&resumed, self.first_above(resumed.sp)).0;
        }
        let is_fixed = |rule: &&Rule| rule.frame_register.is_none_or(|it| it.is_dynamic == Some(false));
        let Some(rule) = place.rule().filter(is_fixed) else { return self.best_caller(place, first).0 };
        let slot = place.sp.saturating_add(rule.size);
        let above = &self.candidates[first..];
        match above.binary_search_by_key(&slot.saturating_add(Self::WORD), |caller| caller.place.sp) {
            Ok(index) => weights::EXACT_STEP + self.through(place, &above[index]),
            Err(_) if self.is_near_start(place) && self.scene.stack.word(C::ARCH, slot) == Some(0) => 0,
            Err(_) => weights::BROKEN_STEP + self.best_caller(place, first).0,
        }
    }

    /// The best score from `place`, and its caller on that chain.
    fn best_caller(&self, place: &Place, first: usize) -> (Score, Option<usize>) {
        let mut best = (weights::dead_end(place, self.scene.stack.end().saturating_sub(place.sp)), None);
        let dynamic = place.rule().and_then(|rule| Some((rule, rule.frame_register?)));
        let smallest = match dynamic {
            Some((rule, _)) => rule.size,
            None if place.address.is_interrupted() => 0,
            None => C::SMALLEST_FRAME,
        };
        let lowest = place.sp.saturating_add(smallest);
        let first = first + self.candidates[first..].partition_point(|caller| caller.place.sp <= lowest);
        let near = first..self.candidates.len().min(first + if dynamic.is_some() { 16 * NEAR } else { NEAR });
        let far = self.candidates.get(near.end).map(|candidate| candidate.best_onward);
        for index in near.chain(far) {
            let caller = &self.candidates[index];
            let slot = caller.place.sp - Self::WORD;
            let fit = match dynamic {
                Some((rule, register)) if self.bears_out(place, rule, register, slot) => {
                    weights::recovered_step(slot - lowest)
                }
                Some(_) => weights::UNSUPPORTED_STEP + weights::frame_size(slot - lowest + C::SMALLEST_FRAME),
                None if place.address.is_interrupted() => {
                    weights::interrupted_size(place.sp % C::SLOT_STEP == C::SLOT_PHASE, slot - place.sp)
                }
                None => weights::frame_size(slot - place.sp),
            };
            let score = fit + self.through(place, caller);
            if score > best.0 {
                best = (score, Some(index));
            }
        }
        best
    }

    /// The score of the chain on which `caller` called `callee`, less the fit of the callee's frame.
    fn through(&self, callee: &Place, caller: &Candidate) -> Score {
        match caller.score_as_start {
            Some(own) if weights::starts_thread::<C>(callee, &caller.place) => own + weights::THREAD_START,
            _ => weights::call(callee, &caller.place) + caller.score,
        }
    }
}
