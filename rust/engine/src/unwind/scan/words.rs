//! What kind of value each word of a stack holds, and which words are pointed at.

use std::ops::Range;

use multiversion::multiversion;

use super::start::START_SLACK;
use crate::bytes::u64_at;
use crate::dump::Context;
use crate::registers::{Arch, Registers};
use crate::unwind::{Cpu, Scene};

/// Words of no kind on each side of the stack, so that a look past it needs no special case.
const MARGIN: u64 = 64;
/// How many words of a stack get a closer look: all that the default stack of one megabyte can hold.
const MOST_SORTED: usize = 1 << 18;

/// The bits of a word's mark. It points up the stack, or into a callee's home space, a little below itself.
const INTO_STACK: u8 = 0;
/// It is an address outside the stack.
const OUTSIDE: u8 = 1;
/// It is as large and as unaligned as a random number mostly is, and a heap's address or a pair of counts is not.
const ODD: u8 = 2;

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
        let entry = |index: usize| {
            let value = C::ARCH.word_at(bytes, index * C::ARCH.word()).map_or(0, C::without_signature);
            (first + index as u64 * word, value)
        };
        let mut kinds = vec![Kind::Missing; (2 * MARGIN + count) as usize];
        let mut marks = vec![0; (count as usize).next_multiple_of(64)];
        let (low, listed) =
            (stack.start.saturating_sub(START_SLACK).max(0x1_0000), &mut kinds[MARGIN as usize..]);
        classify::<C>(bytes, first, low..stack.end(), &mut listed[..count as usize], &mut marks);
        let [into_stack, mut near_modules, odd] = [INTO_STACK, OUTSIDE, ODD].map(|mark| marked(&marks, mark));
        // Which words lie near a module follows no pattern, so this loop has no branch on that.
        for (group, bits) in near_modules.iter_mut().enumerate() {
            for bit in set_bits(*bits) {
                *bits ^= u64::from(!scene.process.dump.modules.may_hold(entry(64 * group + bit).1)) << bit;
            }
        }
        let [into_stack, near_modules, odd] = [into_stack, near_modules, odd].map(|groups| {
            let count = groups.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
            let mut entries = Vec::with_capacity(count.min(MOST_SORTED));
            for (group, &bits) in groups.iter().enumerate() {
                if entries.len() >= MOST_SORTED {
                    break;
                }
                set_bits(bits).for_each(|bit| entries.push(entry(64 * group + bit)));
            }
            entries
        });
        let (start, shift) = (first.wrapping_sub(MARGIN * word), word.ilog2());
        let mut words =
            Self { start, shift, pointed_at: [(); 2].map(|()| vec![0; kinds.len() / 8 + 9]), kinds };
        for address in context.known().map(|it| it.1).chain(into_stack.iter().map(|it| it.1)) {
            let index = words.index(address);
            if (MARGIN as usize..(MARGIN + count) as usize).contains(&index) {
                words.pointed_at[usize::from(!address.is_multiple_of(word))][index / 8] |= 1 << (index % 8);
            }
        }
        let resumes = |&(at, sp): &(u64, u64)| {
            let ip = stack.word(C::ARCH, at.wrapping_add_signed(Context::ip_past_sp(C::ARCH)));
            (sp > at.saturating_add(0x100)) & (ip == stack.word(C::ARCH, sp - word))
        };
        let resumed = into_stack.into_iter().filter(resumes).map(|(_, sp)| sp).collect();
        (words, Sorted { resumed, near_modules, odd })
    }

    #[inline]
    fn index(&self, address: u64) -> usize {
        (address.wrapping_sub(self.start) >> self.shift) as usize
    }

    #[inline]
    pub fn kind(&self, address: u64) -> Kind {
        self.kinds.get(self.index(address)).copied().unwrap_or(Kind::Missing)
    }

    /// The kinds of the words from `address` up, which is within the margin of the stack.
    #[inline]
    pub fn kinds<const N: usize>(&self, address: u64) -> [Kind; N] {
        let kinds = self.kinds.get(self.index(address)..).and_then(<[_]>::first_chunk);
        kinds.copied().unwrap_or([Kind::Missing; N])
    }

    /// Whether `sp` is the stack pointer that a candidate's frame would have.
    #[inline]
    pub fn is_above_candidate(&self, sp: u64) -> bool {
        self.kind(sp.wrapping_sub(1)) == Kind::Candidate
    }

    #[inline]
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

/// Gives each word of `bytes`, which lie at `first`, its kind and its mark. The compiler vectorises the loop.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn classify<C: Cpu>(bytes: &[u8], first: u64, stack: Range<u64>, kinds: &mut [Kind], marks: &mut [u8]) {
    let (word, span) = (C::ARCH.word() as u64, stack.end.saturating_sub(stack.start));
    let count = kinds.len().min(marks.len()).min(bytes.len() / C::ARCH.word());
    for index in 0..count {
        let slot = first.wrapping_add(index as u64 * word);
        let value = C::without_signature(match C::ARCH {
            Arch::X86 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            _ => u64::from_le_bytes(bytes.as_chunks().0[index]),
        });
        let is_stack = value.wrapping_sub(stack.start) < span;
        let (is_address, is_aligned) = (value.wrapping_sub(0x1_0000) < 1 << 48, value.is_multiple_of(word));
        let choices = [
            (is_address & is_aligned, Kind::Aligned),
            (value >> (8 * word - 16) == 0xFFFF, Kind::Negative),
            (is_stack, Kind::StackBelow),
            (is_stack & (value >= slot), Kind::StackAbove),
            (is_stack & (value.wrapping_sub(slot) < 0x200), Kind::StackJustAbove),
            (value < 0x1_0000, Kind::Small),
            (value == 0, Kind::Zero),
        ];
        let mut kind = Kind::Other;
        for (is, new) in choices {
            kind = if is { new } else { kind };
        }
        kinds[index] = kind;
        let is_outside = is_address & !is_stack;
        marks[index] = u8::from(is_stack & (value.wrapping_add(C::SMALLEST_FRAME) > slot)) << INTO_STACK
            | u8::from(is_outside) << OUTSIDE
            | u8::from(is_outside & !is_aligned & (value >> (5 * word + 2) != 0)) << ODD;
    }
}

/// Which of each 64 `marks` have this bit.
fn marked(marks: &[u8], bit: u8) -> Vec<u64> {
    // The product gathers the lowest bits of eight bytes in its highest byte.
    let gather = |eight| {
        (u64::from_le_bytes(eight) >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    let group =
        |marks: &[u8; 64]| marks.as_chunks().0.iter().rfold(0, |bits, &eight| bits << 8 | gather(eight));
    marks.as_chunks().0.iter().map(group).collect()
}

/// The places of the bits that are set, from the lowest up.
#[inline]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
