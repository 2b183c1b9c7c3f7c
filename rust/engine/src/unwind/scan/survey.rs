//! One pass over a stack: its candidates, and the ways out of each.

use std::marker::PhantomData;
use std::ops::Range;

use super::closer::Closer;
use super::copies::Copies;
use super::place::{Known, Place, Shape};
use super::start::{START_ARGUMENTS, could_be_first, look_like_start};
use super::words::{Kind, Words};
use super::{cookies, evidence};
use crate::address::CodeAddress;
use crate::dump::Context;
use crate::process::Role;
use crate::registers::Registers;
use crate::unwind::rule::FrameRegister;
use crate::unwind::{Cpu, Frame, Scene, Trust};

/// The first page of a module holds its headers.
const HEADERS: u32 = 0x1000;
/// How many of the candidates above a cookie may be its frame's return address.
pub const PAST_COOKIE: usize = 3;

pub struct Survey<'a, C> {
    pub scene: &'a Scene<'a>,
    /// The stack pointer of the first frame that needed a search.
    pub origin: u64,
    /// From the lowest up.
    pub candidates: Vec<Place<'a>>,
    pub copies: Copies,
    pub words: Words,
    /// Only once `look_closer` has run.
    pub closer: Option<Closer>,
    /// The stack pointer of what looks like `BaseThreadInitThunk`.
    pub start: Option<u64>,
    cpu: PhantomData<C>,
}

/// Where a frame's caller may be.
pub struct Way<'a> {
    /// The frame itself, or the one that a dispatcher interrupted.
    pub from: Place<'a>,
    pub callers: Range<usize>,
    pub can_end: bool,
    /// Evidence that holds whichever caller is taken.
    pub note: Option<usize>,
}

impl Way<'_> {
    /// Whether the frame's size leads to one caller, whose own evidence then does not matter.
    pub fn is_exact(&self) -> bool {
        matches!(self.from.shape, Shape::Fixed(_))
    }
}

impl<'a, C: Cpu> Survey<'a, C> {
    pub const WORD: u64 = C::ARCH.word() as u64;

    pub fn new(scene: &'a Scene<'a>, context: &Registers, frame: &Frame) -> Self {
        let (words, sorted) = Words::read::<C>(scene, context);
        let mut survey = Self {
            scene,
            origin: frame.registers.sp(),
            candidates: Vec::with_capacity(
                sorted.near_modules.len() * Self::WORD as usize / C::SLOT_STEP as usize + 8,
            ),
            copies: Copies::with_capacity(sorted.near_modules.len()),
            words,
            closer: None,
            start: None,
            cpu: PhantomData,
        };
        for (slot, value) in sorted.near_modules {
            if let Some(module) = scene.process.dump.modules.find(value) {
                let kind = survey.consider(slot, value, module);
                survey.words.set_kind(slot, kind);
            }
        }
        for sp in sorted.resumed.into_iter().filter(|&sp| survey.words.is_above_candidate(sp)) {
            if let Ok(index) = survey.candidates.binary_search_by_key(&sp, |it| it.sp) {
                survey.candidates[index].is_in_context = true;
            }
        }
        let start = survey.candidates.windows(2).rfind(|pair| survey.starts_thread(&pair[0], &pair[1]));
        survey.start = start.map(|pair| pair[0].sp);
        cookies::link(&mut survey.candidates, &survey.words, sorted.odd);
        survey
    }

    #[inline]
    fn consider(&mut self, slot: u64, value: u64, module: usize) -> Kind {
        if slot % C::SLOT_STEP != C::SLOT_PHASE {
            self.copies.add_elsewhere(value);
        } else if slot >= self.origin
            && self.scene.process.dump.memory.can_run(value) != Some(false)
            && let Some(module) = self.scene.process.module(module).filter(|it| it.rva(value).0 > HEADERS)
        {
            let place = Place::new::<C>(Some(module), CodeAddress::Return(value), slot + Self::WORD);
            if place.known != Known::Impossible {
                self.candidates.push(place);
                self.copies.add_last(&mut self.candidates);
                return Kind::Candidate;
            }
        }
        Kind::InModule
    }

    #[inline(always)]
    pub fn closer<const BARE: bool>(&self) -> Option<&Closer> {
        self.closer.as_ref().filter(|_| !BARE)
    }

    /// The first candidate whose slot is at or above `address`, searching from `hint`.
    #[inline]
    fn first_from(&self, address: u64, hint: usize) -> usize {
        let rest = &self.candidates[hint..];
        let near = rest.iter().take(4).position(|candidate| candidate.sp > address);
        hint + near.unwrap_or_else(|| rest.partition_point(|candidate| candidate.sp <= address))
    }

    /// A frame of the walk, and which candidate it is. Its rule has been tried, unless that lacked its frame
    /// register.
    pub fn reached(&self, frame: &Frame) -> (Place<'a>, Option<usize>) {
        let sp = frame.registers.sp();
        let is_it = |place: &Place| (place.sp, place.address) == (sp, frame.address);
        let listed = Some(self.first_from(sp.saturating_sub(1), 0))
            .filter(|&it| self.candidates.get(it).is_some_and(is_it));
        let mut place = match listed {
            Some(index) => self.candidates[index],
            None => Place::new::<C>(self.scene.process.module_at(frame.address.lookup()), frame.address, sp),
        };
        if !matches!(place.shape, Shape::Dynamic { register, .. } if frame.registers.get(register.number).is_none())
        {
            place.shape = Shape::Unknown;
        }
        (place, listed)
    }

    /// `hint` is a candidate at or below the first one above `place`.
    #[inline(always)]
    pub fn way_out(&self, place: &Place<'a>, hint: usize) -> Way<'a> {
        let (mut from, mut note) = (*place, None);
        if place.role == Role::Ntdll
            && let Some(context) = C::dispatched_context(self.scene, place.sp)
        {
            (from, note) = (self.interrupted(context), Some(evidence::DISPATCHER));
        }
        if let Shape::Fixed(size) = from.shape {
            let slot = from.sp.saturating_add(size);
            if self.words.kind(slot) == Kind::Candidate {
                let caller = self.first_from(slot, hint);
                return Way { from, callers: caller..caller + 1, can_end: false, note };
            }
            if self.words.kind(slot) == Kind::Zero && self.is_near_start(&from) {
                return Way { from, callers: 0..0, can_end: true, note };
            }
            (from.shape, note) = (Shape::Unknown, Some(evidence::BROKEN_STEP));
        }
        let smallest = match from.shape {
            Shape::Dynamic { size, .. } => size,
            _ if from.address.is_interrupted() => 0,
            _ => C::SMALLEST_FRAME,
        };
        let first = self.first_from(from.sp.saturating_add(smallest), hint);
        let can_end = self.start.is_none() || self.is_near_start(&from) || first == self.candidates.len();
        Way { from, callers: first..self.candidates.len(), can_end, note }
    }

    #[cold]
    fn interrupted(&self, context: Context) -> Place<'a> {
        let frame = Frame::interrupted(context, Trust::Context);
        let (module, sp) = (self.scene.process.module_at(frame.address.value()), frame.registers.sp());
        let caller = self.closer.as_ref().and_then(|_| C::step(self.scene, &frame, None));
        let size = caller.and_then(|caller| caller.registers.sp().checked_sub(sp)?.checked_sub(Self::WORD));
        Place {
            shape: size.map_or(Shape::Unknown, Shape::Fixed),
            ..Place::new::<C>(module, frame.address, sp)
        }
    }

    /// The candidates just above the frame's cookie.
    pub fn past_cookie(&self, way: &Way) -> Range<usize> {
        let Some(cookie) = way.from.cookie else { return 0..0 };
        let first = self.first_from(cookie, way.callers.start);
        first..way.callers.end.min(first + PAST_COOKIE)
    }

    fn is_near_start(&self, place: &Place) -> bool {
        could_be_first(self.scene, (place.role, place.sp))
            && self.start.is_none_or(|start| place.sp.saturating_add(START_ARGUMENTS) >= start)
    }

    /// Whether these are `BaseThreadInitThunk` and its caller, `RtlUserThreadStart`.
    #[inline]
    pub fn starts_thread(&self, callee: &Place, caller: &Place) -> bool {
        look_like_start::<C>(self.scene, (callee.role, callee.sp), (caller.role, caller.sp))
            && self.is_near_start(caller)
    }

    /// Whether the frame register's value, had the frame returned through `slot`, is still to be found.
    pub fn bears_out(&self, place: &Place, size: u64, register: FrameRegister, slot: u64) -> bool {
        let base = slot - size;
        // A callee saved it, at the highest in its home space.
        let (value, limit) = (base.wrapping_add(register.offset), place.sp.saturating_add(C::SMALLEST_FRAME));
        self.closer.as_ref().is_some_and(|closer| closer.points_at(value, limit))
            || (base == place.sp && register.is_dynamic != Some(true))
    }
}
