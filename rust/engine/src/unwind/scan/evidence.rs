//! The facts that tell a live return address from a leftover. Each is an index into a table of weights.

use std::hint::select_unpredictable as choose;

use super::left::KINDS;
use super::place::{Known, NO_TWIN, Place, Shape};
use super::survey::{Survey, Way};
use super::words::{Kind, set_bits};
use crate::process::Role;
use crate::unwind::Cpu;

/// Facts of one kind, laid out as an array with these dimensions.
pub struct Family<const N: usize> {
    start: usize,
    dimensions: [usize; N],
}

impl<const N: usize> Family<N> {
    const fn end(&self) -> usize {
        let (mut len, mut axis) = (1, 0);
        while axis < N {
            len *= self.dimensions[axis];
            axis += 1;
        }
        self.start + len
    }

    /// An index past its dimension counts as the last.
    #[inline(always)]
    pub fn at(&self, indexes: [usize; N]) -> usize {
        let axes = indexes.into_iter().zip(self.dimensions);
        self.start + axes.fold(0, |at, (index, len)| at * len + index.min(len - 1))
    }
}

macro_rules! families {
    ($start:expr;) => { pub const COUNT: usize = $start; };
    ($start:expr; $(#[$doc:meta])* $name:ident $dimensions:expr; $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: Family<{ $dimensions.len() }> = Family { start: $start, dimensions: $dimensions };
        families!($name.end(); $($rest)*);
    };
}

/// A `CONTEXT` lies at the frame's stack pointer.
pub const DISPATCHER: usize = 0;
/// The frame's size is known, and leads to no candidate.
pub const BROKEN_STEP: usize = 1;
const STARTS_THREAD: usize = 2;
pub const NO_FACT: usize = NOTHING.start;

pub const ROLES: usize = 6;
const CALLS: usize = 16;
const SIZES: usize = 36;
/// Five ranges of guessed sizes, and a size that the files bound.
const SPANS: usize = 6;
const NEIGHBOURS: [i64; 10] = [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5];
/// The words round a slot that frame pointers and pointers to locals point at.
const POINTEES: std::ops::Range<i64> = -13..35;

/// The class of an address's lowest byte: its alignment, unless it is a usual flag.
const LOW_BYTES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = (byte | 16).trailing_zeros() as u8;
        byte += 1;
    }
    (classes[0xFF], classes[1], classes[0]) = (5, 6, 7);
    classes
};

families! {
    3;
    /// The module's role, and what its files say of the address.
    ADDRESS [ROLES, 5];
    /// Functions and data are aligned, and a leftover often has its lowest byte overwritten.
    LOW_BYTE [2, 8];
    /// Code comes first in a module, in twentieths of its size.
    POSITION [2, 20];
    /// Copies of the address below and above, and where no return address can lie.
    COPIES [3, 5, 2];
    /// What lies in the callee's pushes and home space.
    NEIGHBOUR [NEIGHBOURS.len(), Kind::Other as usize + 1];
    POINTEE [2, (POINTEES.end - POINTEES.start) as usize];
    HAS_COOKIE [1];

    SIZE [SIZES];
    SIZE_BY_ROLE [ROLES, SIZES];
    /// The first frame that needs a guess is mostly one of a few functions that wait.
    FIRST_SIZE [ROLES, SIZES];
    /// By whether the stack pointer is aligned as at a function's entry.
    INTERRUPTED_SIZE [2, SIZES];
    /// Whether the stack bears out the lost frame register, and how much was allocated after the prolog.
    DYNAMIC_STEP [2, 12];
    /// The callee's role, then the caller's or the same module.
    CROSSING [ROLES, ROLES + 1];
    CROSSING_BY_SPAN [ROLES, ROLES + 1, SPANS];
    /// Code that calls other code tends to lie near it.
    DISTANCE [2, 14];
    /// The candidates that the frame passes over.
    SKIPPED [SPANS, 7];
    /// How far above the frame's cookie its return address would lie.
    COOKIE [8];
    /// What lies as far above the other copies of the frame's address.
    TWINS [4, 4, 3];
    /// How much of the stack is left above a chain's last frame.
    END [2, 8];

    /// Where there are frame records: how long a chain of them starts at the slot.
    RECORDS [2, 5];
    /// Whether the frame's callee saved a frame pointer, and how the caller's slot lies to that record.
    CHAIN [ROLES, 4];

    /// Counted once for each doubling of a large frame, so that sizes never seen are unlikely too.
    LARGE [ROLES];
    IN_CONTEXT [2];

    // The rest are found only by a closer look.
    /// A step by a known size, by the caller's role or the same module. It stands in for the caller's own facts.
    EXACT_STEP [ROLES + 1];
    /// How the call fits the callee: in any step, and by whether the callee's size is known.
    CALL [CALLS];
    CALL_BY_SHAPE [CALLS, 2];
    /// The role of the module that the call imports from, then the callee's.
    IMPORT [ROLES, ROLES];
    /// The slot lies in an exception's record: by its kind, whether it is pointed at, and the part of it.
    INSIDE_RECORD [KINDS, 2, 3];
    /// A machine frame leads past the caller: by whether the step is a guess.
    BYPASSED [2];
    /// A record names the caller: by its kind, and whether it is pointed at.
    NAMED [3, 2];
    /// That record is in the callee's frame: by its kind, whether the callee is ntdll's, and how far up.
    NAMED_WITHIN [3, 2, 9];
    /// The callee is ntdll's, and the machine frame in it leads to the caller.
    RESUMES [8];
    /// The frame holds records: by the kind of the last, whether two are a `CONTEXT`, and what room is left.
    HOLDS [ROLES, KINDS, 2, 8];
    /// The candidates, and the kinds of record, that a frame of known size shows to be leftovers.
    KNOWN_SKIPPED [8];
    KNOWN_HOLDS [KINDS];
    /// A guess passes over a frame whose known size leads to the same caller: by how the call fits that
    /// frame, and by how many known steps lead up to it.
    RIVAL_CALL [CALLS + 1];
    RIVAL_STEPS [4];
    PASSES_START [1];
    /// A frame that allocates on the stack: whether the stack bears out its frame register, and how its base
    /// lies to the return address that the probe for the allocation has left.
    PROBE [2, 5];
    /// On how many sides a frame of known size has a twin.
    KNOWN_TWINS [3];
    /// The highest candidate in a frame of known size: whether it is the program's, and how far below the pushes.
    KNOWN_HIGHEST [2, 7];
    /// How many known steps lead up to a known step.
    KNOWN_RUN [5];
    /// A frame of known size has a frame register: whether its value is still to be found below.
    KNOWN_FRAME [2];
    /// It saved its caller's frame register: whether the value there is right.
    KNOWN_SAVE [2];
    /// Counted once for each known step that leads up to the caller, where a guess passes over them.
    RIVAL_RUN [1];
    /// The known steps that a guess passes over.
    SKIPPED_STEPS [7];
    /// `RaiseException` holds the record of a `throw`, and its caller is the C++ runtime's.
    THROWN [1];
    /// Stands in for a fact that does not hold, where a branch would be mispredicted. It has no weight.
    NOTHING [1];
}

/// A size in steps of the stack's alignment: each of the first sixteen, then two for each doubling.
#[inline]
fn size_class(steps: u64) -> usize {
    let log = (steps | 16).ilog2();
    choose(steps < 16, steps, u64::from(8 + 2 * log) + (steps >> (log - 1) & 1)) as usize
}

#[inline]
pub fn doublings(count: u64) -> usize {
    (u64::BITS - count.leading_zeros()) as usize
}

impl<C: Cpu> Survey<'_, C> {
    /// The facts about the candidate at `index` by itself.
    #[inline(always)]
    pub fn address_evidence<const BARE: bool>(&self, index: usize, add: &mut impl FnMut(usize)) {
        let place = &self.candidates[index];
        let (value, slot) = (place.address.value(), place.sp - Self::WORD);
        let is_program = usize::from(place.role == Role::Program);
        let known = if BARE { Known::Nothing } else { place.known };
        add(ADDRESS.at([place.role as usize, known as usize]));
        if known != Known::FollowsCall {
            let low_byte = LOW_BYTES[usize::from(value as u8)].into();
            add(LOW_BYTE.at([usize::from(known != Known::Nothing), low_byte]));
        }
        if let Some(module) = place.module.filter(|_| known == Known::Nothing) {
            let position = u64::from(module.rva(value).0) * 20 / u64::from(module.key.code_id.size.max(1));
            add(POSITION.at([is_program, position as usize]));
        }
        let (below, above, is_elsewhere) = self.copies.of(index);
        add(COPIES.at([doublings(below.into()), doublings(above.into()), is_elsewhere.into()]));
        let word = |offset: i64| slot.wrapping_add_signed(offset * Self::WORD as i64);
        let kinds: [Kind; NEIGHBOURS.len() + 1] = self.words.kinds(word(NEIGHBOURS[0]));
        for (neighbour, offset) in NEIGHBOURS.into_iter().enumerate() {
            add(NEIGHBOUR.at([neighbour, kinds[(offset - NEIGHBOURS[0]) as usize] as usize]));
        }
        for (odd, pointees) in self.words.pointed_at(word(POINTEES.start)).into_iter().enumerate() {
            set_bits(pointees & ((1 << (POINTEES.end - POINTEES.start)) - 1))
                .for_each(|pointee| add(POINTEE.at([odd, pointee])));
        }
        if place.is_in_context {
            add(IN_CONTEXT.at([is_program]));
        }
        if let Some(closer) = self.closer::<BARE>() {
            self.closer_address_evidence(closer, index, add);
        }
        if place.cookie.is_some() {
            add(HAS_COOKIE.at([0]));
        }
        if C::HAS_FRAME_RECORDS {
            add(RECORDS
                .at([is_program, self.links_from(slot).map_or(0, |links| 1 + doublings(links as u64))]));
        }
    }

    /// The facts about a frame's being called by the candidate at `index`.
    #[inline(always)]
    pub fn step_evidence<const BARE: bool>(&self, way: &Way, index: usize, add: &mut impl FnMut(usize)) {
        let (callee, caller) = (&way.from, &self.candidates[index]);
        let slot = caller.sp - Self::WORD;
        let size = slot.saturating_sub(callee.sp);
        let mut span = SPANS - 1;
        if self.closer::<BARE>().is_some_and(|closer| self.closer_step_evidence(closer, callee, index, add)) {
            return;
        }
        match if BARE { Shape::Unknown } else { callee.shape } {
            Shape::Fixed(_) => {
                return add(EXACT_STEP.at([choose(
                    callee.shares_module(caller),
                    ROLES,
                    caller.role as usize,
                )]));
            }
            Shape::Dynamic { size: least, register } => {
                let is_borne_out = self.bears_out(callee, least, register, slot);
                add(DYNAMIC_STEP.at([is_borne_out.into(), doublings((size - least) / 16)]));
            }
            Shape::Unknown => {
                span = [0x30, 0x60, 0x100, 0x400]
                    .iter()
                    .filter(|&&limit| size * 8 / Self::WORD >= limit)
                    .count();
                self.size_evidence(callee, caller, size, add);
                add(SKIPPED.at([span, doublings((index - way.callers.start) as u64)]));
            }
        }
        let is_inside = callee.shares_module(caller);
        let crossing = choose(is_inside, ROLES, caller.role as usize);
        add(CROSSING.at([callee.role as usize, crossing]));
        add(CROSSING_BY_SPAN.at([callee.role as usize, crossing, span]));
        let distance = callee.address.value().abs_diff(caller.address.value());
        let distance = DISTANCE.at([(callee.role == Role::Program).into(), doublings(distance >> 8)]);
        add(choose(is_inside, distance, NO_FACT));
        if self.starts_thread(callee, caller) {
            add(STARTS_THREAD);
        }
        if C::HAS_FRAME_RECORDS {
            let link = self.link(callee.sp.wrapping_sub(Self::WORD));
            let order =
                link.map_or(0, |record| (2 + slot.wrapping_sub(Self::WORD).cmp(&record) as isize) as usize);
            add(CHAIN.at([callee.role as usize, order]));
        }
    }

    #[inline(always)]
    fn size_evidence(&self, callee: &Place, caller: &Place, size: u64, add: &mut impl FnMut(usize)) {
        let class = size_class(size / C::SLOT_STEP);
        if callee.address.is_interrupted() {
            return add(INTERRUPTED_SIZE.at([(callee.sp % C::SLOT_STEP == C::SLOT_PHASE).into(), class]));
        }
        add(SIZE.at([class]));
        (0..doublings(size >> 8)).for_each(|_| add(LARGE.at([callee.role as usize])));
        add(SIZE_BY_ROLE.at([callee.role as usize, class]));
        if callee.sp == self.origin {
            add(FIRST_SIZE.at([callee.role as usize, class]));
        }
        if let Some(cookie) = callee.cookie {
            add(COOKIE.at([caller.sp.checked_sub(cookie).map_or(0, |past| 1 + doublings(past / 16))]));
        }
        if callee.twins != [NO_TWIN; 2] {
            let class = |twin: u64| {
                let slot = twin.wrapping_add(size);
                let is_candidate = self.words.kind(slot) == Kind::Candidate;
                let is_same = self.scene.stack.word(C::ARCH, slot) == Some(caller.address.value());
                1 + usize::from(is_candidate) + usize::from(is_candidate & is_same)
            };
            let [below, above] = callee.twins;
            let class = |twin| if twin == NO_TWIN { 0 } else { class(twin) };
            add(TWINS.at([class(below), class(above), doublings(size / 0x80)]));
        }
    }

    /// The fact about a chain's ending at `place`.
    pub fn end_evidence(&self, place: &Place) -> usize {
        let left = self.scene.stack.end().saturating_sub(place.sp);
        END.at([(place.role == Role::Ntdll).into(), doublings(left / 0x200)])
    }
}
