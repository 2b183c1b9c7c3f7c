//! Unwind codes. Each undoes one instruction of a prolog, and they are listed last instruction first.

use super::{FP, LR};

/// Vector registers are numbered from here.
pub const VECTORS: usize = 32;
const X19: usize = 19;
const D8: usize = VECTORS + 8;
/// The most that one instruction of a canonical prolog allocates.
const LARGEST_STEP: u64 = 4080;
const LARGEST_PREDECREMENT: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// Loads registers of `width` bytes from `sp + at`, then adds `pop` to sp.
    Restore {
        first: usize,
        second: Option<usize>,
        width: u64,
        at: u64,
        pop: u64,
    },
    /// sp += bytes
    Free(u64),
    /// sp = fp - bytes
    FromFrame(u64),
    /// The next `Restore` has one more pair of registers.
    NextPair,
    Nop,
    /// It stands for no instruction. The function has finished its caller's call instruction for it.
    Resumes,
    /// The codes that follow are those of the function that this is a fragment of.
    EndOfFragment,
    End,
}

fn restore(first: usize, second: Option<usize>, at: u64, pop: u64) -> Code {
    Code::Restore { first, second, width: 8, at, pop }
}

/// The codes of an `.xdata` record, up to `End`. `None` for a kernel's frames and scalable vectors.
pub fn listed(mut bytes: &[u8]) -> Option<Vec<Code>> {
    let mut codes = Vec::new();
    while codes.last() != Some(&Code::End) {
        let len = match *bytes.first()? {
            0xC0..=0xDF | 0xE2 => 2,
            0xE7 => 3,
            0xE0 => 4,
            _ => 1,
        };
        let (code, rest) = bytes.split_at_checked(len)?;
        codes.push(decode(code[0], code.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))?);
        bytes = rest;
    }
    Some(codes)
}

fn decode(opcode: u8, bits: u64) -> Option<Code> {
    let field = |shift: u32, len: u32| bits >> shift & ((1 << len) - 1);
    let number = |shift, len| field(shift, len) as usize;
    let (near, far) = (field(0, 5) * 8, field(0, 6) * 8);
    let pair = |first, at, pop| restore(first, Some(first + 1), at, pop);
    Some(match opcode {
        0x00..=0x1F => Code::Free(near * 2),
        0x20..=0x3F => pair(X19, 0, near),
        0x40..=0x7F => pair(FP, far, 0),
        0x80..=0xBF => pair(FP, 0, far + 8),
        0xC0..=0xC7 => Code::Free(field(0, 11) * 16),
        0xC8..=0xCB => pair(X19 + number(6, 4), far, 0),
        0xCC..=0xCF => pair(X19 + number(6, 4), 0, far + 8),
        0xD0..=0xD3 => restore(X19 + number(6, 4), None, far, 0),
        0xD4..=0xD5 => restore(X19 + number(5, 4), None, 0, near + 8),
        0xD6..=0xD7 => restore(X19 + 2 * number(6, 3), Some(LR), far, 0),
        0xD8..=0xD9 => pair(D8 + number(6, 3), far, 0),
        0xDA..=0xDB => pair(D8 + number(6, 3), 0, far + 8),
        0xDC..=0xDD => restore(D8 + number(6, 3), None, far, 0),
        0xDE => restore(D8 + number(5, 3), None, 0, near + 8),
        0xE0 => Code::Free(field(0, 24) * 16),
        0xE1 => Code::FromFrame(0),
        0xE2 => Code::FromFrame(field(0, 8) * 8),
        // The second signs the link register, and every return address loses its signature anyway.
        0xE3 | 0xFC => Code::Nop,
        0xE4 => Code::End,
        0xE5 => Code::EndOfFragment,
        0xE6 => Code::NextPair,
        0xE7 if field(6, 2) < 3 => {
            let (is_pair, pops) = (field(14, 1) == 1, field(13, 1) == 1);
            let first = number(8, 5) + if field(6, 2) == 0 { 0 } else { VECTORS };
            let width = if field(6, 2) == 2 { 16 } else { 8 };
            let at = if is_pair || width == 16 { far * 2 } else { far };
            let (at, pop) = if pops { (0, far * 2 + 16) } else { (at, 0) };
            Code::Restore { first, second: is_pair.then_some(first + 1), width, at, pop }
        }
        0xEC => Code::Resumes,
        _ => return None,
    })
}

/// The codes of the canonical prolog that a packed record stands for, and those of its epilog.
pub fn packed(record: u32) -> Option<[Vec<Code>; 2]> {
    let field = |shift: u32, len: u32| u64::from(record >> shift & ((1 << len) - 1));
    let (vectors, integers, homes, chaining) = (field(13, 3), field(16, 4), field(20, 1), field(21, 2));
    let mut general: Vec<_> = (X19..X19 + integers as usize).collect();
    general.extend((chaining == 1).then_some(LR));
    let vectors: Vec<_> = (D8..=D8 + vectors as usize).filter(|_| vectors > 0).collect();
    let saves_len = (8 * (general.len() + vectors.len()) as u64 + 64 * homes).next_multiple_of(16);
    let locals = (field(23, 9) * 16).checked_sub(saves_len)?;

    let signing = (chaining == 2).then_some(Code::Nop);
    let (mut saves, mut at, mut unallocated) = (Vec::from_iter(signing), 0, saves_len);
    if general == [X19, LR] {
        // No code stores this pair and moves the stack pointer too.
        saves.push(Code::Free(std::mem::take(&mut unallocated)));
    }
    for pair in general.chunks(2).chain(vectors.chunks(2)) {
        saves.push(restore(pair[0], pair.get(1).copied(), at, std::mem::take(&mut unallocated)));
        at += 8 * pair.len() as u64;
    }
    // With nothing saved, the first store of arguments moves the stack pointer.
    saves.extend((unallocated > 0).then_some(Code::Free(unallocated)));
    let homing = vec![Code::Nop; 4 * homes as usize - usize::from(unallocated > 0)];

    let is_chained = chaining >= 2;
    let frame: Vec<_> = if is_chained && locals <= LARGEST_PREDECREMENT {
        vec![restore(FP, Some(LR), 0, locals)]
    } else {
        let steps = [locals.min(LARGEST_STEP), locals.saturating_sub(LARGEST_STEP)];
        let steps = steps.into_iter().filter(|&step| step > 0).map(Code::Free);
        steps.chain(is_chained.then(|| restore(FP, Some(LR), 0, 0))).collect()
    };
    let chain = Vec::from_iter(is_chained.then_some(Code::FromFrame(0)));
    let undone = |parts: &[&[Code]]| parts.concat().into_iter().rev().chain([Code::End]).collect();
    Some([undone(&[&saves, &homing, &frame, &chain]), undone(&[&saves, &frame])])
}
