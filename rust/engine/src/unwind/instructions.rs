//! Facts about x86 and x64 code that both CPUs' walks use.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, OpKind, Register};
use object::pe::IMAGE_DIRECTORY_ENTRY_IAT;
use rustc_hash::FxHashSet;

use super::site::Call;
use crate::address::Rva;
use crate::image::Image;
use crate::registers::Arch;

pub(crate) const LONGEST_INSTRUCTION: usize = 15;
/// The lengths that a call can have, likeliest first.
const CALL_LENGTHS: [u32; 6] = [5, 6, 2, 3, 4, 7];
const MAX_THUNKS: usize = 3;
/// How far past an export its function is followed.
const LONGEST_FUNCTION: u32 = 16 << 10;

pub(crate) fn decode(arch: Arch, code: &[u8], ip: u64) -> Option<Instruction> {
    let instruction = Decoder::with_ip(arch.word() as u32 * 8, code, ip, DecoderOptions::NONE).decode();
    (arch != Arch::Arm64 && !instruction.is_invalid()).then_some(instruction)
}

/// Decoded as if the module lay at zero, so that branch targets are RVAs.
pub(super) fn decode_at(image: &Image, rva: Rva, len: usize) -> Option<Instruction> {
    decode(image.arch()?, &image.read_some(rva, len), rva.0.into())
}

/// The call that would return to `rva`.
pub(super) fn call_before(image: &Image, rva: Rva) -> Call {
    let longest = CALL_LENGTHS.into_iter().max().unwrap_or(0).min(rva.0);
    // A call can be the first instruction of its section.
    let before = (2..=longest).rev().find_map(|len| image.read(Rva(rva.0 - len), len as usize));
    let (Some(before), Some(arch)) = (before, image.arch()) else { return Call::Unknown };
    let call = CALL_LENGTHS.into_iter().find_map(|len| {
        let start = before.len().checked_sub(len as usize)?;
        let call =
            decode(arch, &before[start..], (rva.0 - len).into()).filter(|it| it.len() == len as usize)?;
        if call.is_call_near() {
            direct_call(image, Rva(u32::try_from(call.near_branch_target()).ok()?))
        } else {
            call.is_call_near_indirect().then(|| indirect_call(image, &call))
        }
    });
    call.unwrap_or(Call::Absent)
}

fn direct_call(image: &Image, mut target: Rva) -> Option<Call> {
    if !image.is_code(target) {
        return None;
    }
    for _ in 0..MAX_THUNKS {
        match decode_at(image, target, LONGEST_INSTRUCTION) {
            Some(jump) if jump.is_jmp_short_or_near() => target = Rva(jump.near_branch_target() as u32),
            Some(jump) if jump.is_jmp_near_indirect() => return Some(indirect_call(image, &jump)),
            _ => break,
        }
    }
    Some(Call::Direct(target))
}

fn indirect_call(image: &Image, branch: &Instruction) -> Call {
    let slot = match (branch.op0_kind(), branch.memory_base()) {
        (OpKind::Memory, Register::RIP) => branch.memory_displacement64(),
        (OpKind::Memory, Register::None) => branch.memory_displacement64().wrapping_sub(image.assumed_base()),
        _ => return Call::Indirect,
    };
    let imports = image.headers.directory(IMAGE_DIRECTORY_ENTRY_IAT);
    let slot = u32::try_from(slot).ok().filter(|slot| imports.contains(slot));
    slot.map_or(Call::Indirect, |slot| Call::Import(Rva(slot)))
}

/// Compilers for x64 mark an indirect jump that leaves its function, to tell it from a `switch`.
pub(super) fn is_tail_call(jump: &Instruction, first_byte: u8) -> bool {
    jump.is_jmp_near_indirect() && (first_byte & 0xF8 == 0x48 || jump.is_ip_rel_memory_operand())
}

/// Whether the function entered at `entry` runs on to the instruction that holds `rva`.
pub fn reaches(image: &Image, entry: Rva, rva: Rva) -> bool {
    if image.arch() == Some(Arch::Arm64) {
        return super::arm64::reaches(image, entry, rva);
    }
    let (Some(arch), true) = (image.arch(), rva.0.wrapping_sub(entry.0) < LONGEST_FUNCTION) else {
        return false;
    };
    let code = image.read_some(entry, LONGEST_FUNCTION as usize);
    let wanted = u64::from(rva.0 - entry.0);
    let (mut pending, mut seen) = (vec![0], FxHashSet::default());
    while let Some(at) = pending.pop() {
        let instruction =
            code.get(at as usize..).filter(|_| seen.insert(at)).and_then(|it| decode(arch, it, at));
        let Some(instruction) = instruction else { continue };
        if (at..instruction.next_ip()).contains(&wanted) {
            return true;
        }
        let target = instruction.near_branch_target();
        match instruction.flow_control() {
            FlowControl::ConditionalBranch => pending.extend([target, instruction.next_ip()]),
            // A jump to an aligned address that padding precedes is a tail call to another function.
            FlowControl::UnconditionalBranch => {
                let padded = code
                    .get((target as usize).wrapping_sub(1))
                    .is_some_and(|byte| matches!(byte, 0x90 | 0xCC));
                pending.extend((!padded).then_some(target));
            }
            FlowControl::Next | FlowControl::Call | FlowControl::IndirectCall => {
                pending.push(instruction.next_ip())
            }
            // `int 2e` is a system call.
            FlowControl::Interrupt if instruction.immediate8() == 0x2E => pending.push(instruction.next_ip()),
            _ => {}
        }
    }
    false
}
