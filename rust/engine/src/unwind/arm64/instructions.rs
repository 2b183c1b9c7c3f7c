//! The few instructions that a walk must understand.

use super::SP;
use crate::address::Rva;
use crate::bytes::u32_at;
use crate::image::Image;
use crate::unwind::site::Call;

const MAX_THUNKS: usize = 3;
/// How far past an export a function with no record is followed.
const LONGEST_LEAF: u32 = 1 << 10;

/// A branch's target counts from the instruction itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Call(Option<i64>),
    Jump(Option<i64>),
    Branch(i64),
    Return,
    Trap,
    /// target = source + amount
    Add {
        target: usize,
        source: usize,
        amount: i64,
    },
    /// Loads or stores at `sp + at`, then adds `step` to sp. A vector register has no number.
    Transfer {
        is_load: bool,
        registers: [Option<usize>; 2],
        at: i64,
        step: i64,
    },
    /// It computes the stack pointer from other registers.
    MovesStack,
    Other,
}

pub fn decode(word: u32) -> Instruction {
    let signed = |shift: u32, len: u32| i64::from((word << (32 - shift - len)) as i32 >> (32 - len));
    let number = |shift: u32| (word >> shift & 31) as usize;
    let is = |mask: u32, bits: u32| word & mask == bits;
    let is_general = word >> 26 & 1 == 0;
    let transfer = |count: usize, offset: i64, mode: u32| {
        let register = |index: usize| Some(number([0, 10][index])).filter(|&it| index < count && it != SP);
        let is_whole = is_general && word >> 30 == if count == 1 { 3 } else { 2 };
        let registers = [0, 1].map(|index| register(index).filter(|_| is_whole));
        let (at, step) = [(offset, 0), (0, offset), (offset, 0), (offset, offset)][mode as usize & 3];
        Instruction::Transfer { is_load: word >> 22 & 1 == 1, registers, at, step }
    };
    match () {
        _ if is(0xFC00_0000, 0x9400_0000) => Instruction::Call(Some(signed(0, 26) * 4)),
        _ if is(0xFC00_0000, 0x1400_0000) => Instruction::Jump(Some(signed(0, 26) * 4)),
        // These three have forms that authenticate their target.
        _ if is(0xFEFF_F000, 0xD63F_0000) => Instruction::Call(None),
        _ if is(0xFEFF_F000, 0xD61F_0000) => Instruction::Jump(None),
        _ if is(0xFFFF_F000, 0xD65F_0000) => Instruction::Return,
        _ if is(0xFF00_0000, 0x5400_0000) || is(0x7E00_0000, 0x3400_0000) => {
            Instruction::Branch(signed(5, 19) * 4)
        }
        _ if is(0x7E00_0000, 0x3600_0000) => Instruction::Branch(signed(5, 14) * 4),
        _ if is(0xFFE0_001F, 0xD420_0000) || is(0xFFFF_0000, 0) => Instruction::Trap,
        _ if is(0xBF80_0000, 0x9100_0000) => {
            let amount = i64::from(word >> 10 & 0xFFF) << (12 * (word >> 22 & 1));
            let amount = if word >> 30 & 1 == 1 { -amount } else { amount };
            Instruction::Add { target: number(0), source: number(5), amount }
        }
        _ if is(0xBFE0_001F, 0x8B20_001F) || is(0xFF80_001F, 0x9200_001F) => Instruction::MovesStack,
        _ if number(5) != SP => Instruction::Other,
        _ if is(0x3A00_0000, 0x2800_0000) => {
            let scale = if is_general { 4 << (word >> 31) } else { 4 << (word >> 30) };
            transfer(2, signed(15, 7) * scale, word >> 23)
        }
        _ if is(0x3B20_0000, 0x3800_0000) => transfer(1, signed(12, 9), word >> 10),
        _ if is(0xFF80_0000, 0xF900_0000) => transfer(1, i64::from(word >> 10 & 0xFFF) * 8, 0),
        _ => Instruction::Other,
    }
}

fn decode_at(image: &Image, rva: Rva) -> Option<Instruction> {
    Some(decode(u32_at(&image.read(rva, 4)?, 0)?))
}

/// The call that would return to `rva`.
pub fn call_before(image: &Image, rva: Rva) -> Call {
    let relative = |from: Rva, offset: i64| Rva(from.0.wrapping_add(offset as u32));
    let call = relative(rva, -4);
    let mut target = match decode_at(image, call) {
        None => return Call::Unknown,
        Some(Instruction::Call(None)) => return Call::Indirect,
        Some(Instruction::Call(Some(offset))) => relative(call, offset),
        Some(_) => return Call::Absent,
    };
    for _ in 0..MAX_THUNKS {
        let Some(Instruction::Jump(Some(offset))) = decode_at(image, target) else { break };
        target = relative(target, offset);
    }
    // A thunk to an import, or to a far function, loads its target in two instructions.
    let is_thunk = decode_at(image, relative(target, 8)) == Some(Instruction::Jump(None));
    if is_thunk { Call::Indirect } else { Call::Direct(target) }
}

/// Whether the function entered at `entry` runs straight on to `rva`, as a system stub does.
pub fn reaches(image: &Image, entry: Rva, rva: Rva) -> bool {
    let len = Some(rva.0.wrapping_sub(entry.0)).filter(|&len| len < LONGEST_LEAF);
    len.and_then(|len| image.read(entry, len as usize)).is_some_and(|code| {
        let mut instructions = code.as_chunks().0.iter().map(|&word| decode(u32::from_le_bytes(word)));
        !instructions.any(|it| matches!(it, Instruction::Return | Instruction::Jump(_) | Instruction::Trap))
    })
}
