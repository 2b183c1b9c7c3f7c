//! What kind of value each word of a stack holds, and which words are pointed at.

use std::hint::select_unpredictable;

use super::survey::START_SLACK;
use crate::bytes::u64_at;
use crate::dump::Context;
use crate::registers::Registers;
use crate::unwind::{Cpu, Scene};

/// Words of no kind before the stack's first, so that a look below it needs no special case.
const MARGIN: u64 = 64;
/// How many words of a stack get a closer look: all that the default stack of one megabyte can hold.
const MOST_SORTED: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    Zero,
    Small,
    Candidate,
    InModule,
    StackBelow,
    StackJustAbove,
    StackAbove,
    Aligned,
    Negative,
    Other,
}

pub struct Words {
    /// The address of `kinds[0]`.
    start: u64,
    /// A word's size, as a power of two.
    shift: u32,
    kinds: Vec<Kind>,
    /// A bit for each word: whether a register, or a word below it, points at its first byte; and at another.
    pointed_at: [Vec<u8>; 2],
}

/// The words that call for a closer look, each as its address and its value, from the lowest up.
pub struct Sorted {
    pub near_modules: Vec<(u64, u64)>,
    /// Those that could be stack cookies.
    pub odd: Vec<(u64, u64)>,
    /// The stack pointers of the frames that a `CONTEXT` below them would return to.
    pub resumed: Vec<u64>,
}

impl Words {
    pub fn read<C: Cpu>(scene: &Scene, context: &Registers) -> (Self, Sorted) {
        let (stack, word) = (&scene.stack, C::ARCH.word() as u64);
        let first = stack.start.checked_next_multiple_of(word).unwrap_or(u64::MAX);
        let bytes = stack.from(first).unwrap_or_default();
        let count = (bytes.len() as u64).min(u64::MAX - first) / word;
        let entry = |index: u32| {
            let value =
                C::ARCH.word_at(bytes, index as usize * C::ARCH.word()).map_or(0, C::without_signature);
            (first + u64::from(index) * word, value)
        };
        let mut kinds = vec![Kind::Missing; (MARGIN + count) as usize];
        let (mut near_modules, mut odd, mut into_stack) =
            (Picks::new(count), Picks::new(count), Picks::new(count));
        let low = stack.start.saturating_sub(START_SLACK).max(0x1_0000);
        let (span, modules) = (stack.end().saturating_sub(low), &scene.process.dump.modules);
        // The kinds of a stack's words follow no pattern, so this loop has no branch to mispredict.
        for (index, kind) in (0..).zip(&mut kinds[MARGIN as usize..]) {
            let (slot, value) = entry(index);
            let (is_stack, is_address) =
                (value.wrapping_sub(low) < span, value.wrapping_sub(0x1_0000) < 1 << 48);
            let is_aligned = value.is_multiple_of(word);
            let choices = [
                (is_address & is_aligned, Kind::Aligned),
                (value >> (8 * word - 16) == 0xFFFF, Kind::Negative),
                (is_stack, Kind::StackBelow),
                (is_stack & (value >= slot), Kind::StackAbove),
                (is_stack & (value.wrapping_sub(slot) < 0x200), Kind::StackJustAbove),
                (value < 0x1_0000, Kind::Small),
                (value == 0, Kind::Zero),
            ];
            *kind =
                choices.into_iter().fold(Kind::Other, |kind, (is, new)| select_unpredictable(is, new, kind));
            // A callee may save a register in its home space, a little above where it points.
            into_stack.offer(index, is_stack & (value.wrapping_add(C::SMALLEST_FRAME) > slot));
            near_modules.offer(index, is_address & !is_stack & modules.may_hold(value));
            odd.offer(index, is_address & !is_stack & !is_aligned & (value >> (4 * word) != 0));
        }
        let (start, shift) = (first.wrapping_sub(MARGIN * word), word.ilog2());
        let mut words =
            Self { start, shift, pointed_at: [(); 2].map(|()| vec![0; kinds.len() / 8 + 9]), kinds };
        for address in context.known().map(|it| it.1).chain(into_stack.taken().map(|index| entry(index).1)) {
            let index = words.index(address);
            if (MARGIN as usize..words.kinds.len()).contains(&index) {
                words.pointed_at[usize::from(!address.is_multiple_of(word))][index / 8] |= 1 << (index % 8);
            }
        }
        let resumes = |&(at, sp): &(u64, u64)| {
            let ip = stack.word(C::ARCH, at.wrapping_add_signed(Context::ip_past_sp(C::ARCH)));
            sp > at.saturating_add(0x100) && ip == stack.word(C::ARCH, sp - word)
        };
        (
            words,
            Sorted {
                resumed: into_stack
                    .taken()
                    .map(entry)
                    .filter(resumes)
                    .take(MOST_SORTED)
                    .map(|(_, sp)| sp)
                    .collect(),
                near_modules: near_modules.taken().take(MOST_SORTED).map(entry).collect(),
                odd: odd.taken().take(MOST_SORTED).map(entry).collect(),
            },
        )
    }

    #[inline]
    fn index(&self, address: u64) -> usize {
        (address.wrapping_sub(self.start) >> self.shift) as usize
    }

    #[inline]
    pub fn kind(&self, address: u64) -> Kind {
        self.kinds.get(self.index(address)).copied().unwrap_or(Kind::Missing)
    }

    /// Whether `sp` is the stack pointer that a candidate's frame would have.
    #[inline]
    pub fn is_above_candidate(&self, sp: u64) -> bool {
        self.kind(sp.wrapping_sub(1)) == Kind::Candidate
    }

    pub fn set_kind(&mut self, address: u64, kind: Kind) {
        let index = self.index(address);
        self.kinds[index] = kind;
    }

    /// The bits of at least 56 words from `address` up: for pointers to their first bytes, and to others.
    #[inline]
    pub fn pointed_at(&self, address: u64) -> [u64; 2] {
        let index = self.index(address);
        self.pointed_at.each_ref().map(|bits| u64_at(bits, index / 8).unwrap_or(0) >> (index % 8))
    }
}

/// A list of indexes that grows without a branch.
struct Picks {
    indexes: Vec<u32>,
    len: usize,
}

impl Picks {
    fn new(most: u64) -> Self {
        Self { indexes: vec![0; most as usize + 1], len: 0 }
    }

    #[inline]
    fn offer(&mut self, index: u32, is_taken: bool) {
        self.indexes[self.len] = index;
        self.len += usize::from(is_taken);
    }

    fn taken(&self) -> impl Iterator<Item = u32> {
        self.indexes[..self.len].iter().copied()
    }
}
