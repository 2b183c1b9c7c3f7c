//! The chain of saved frame pointers. Each record is the caller's EBP, then the return address.

use super::{EBP, X86};
use crate::address::CodeAddress;
use crate::process::{Module, Role};
use crate::registers::{Arch, Registers};
use crate::unwind::scan::records::LAST_HANDLER;
use crate::unwind::site::is_return_address;
use crate::unwind::{Frame, Scene, Trust};

/// Generated code lies in no module, so its records count only if they lead to one that does.
const LONGEST_UNKNOWN_RUN: usize = 256;
const LOWEST_ADDRESS: u64 = 0x1_0000;
/// A module that this many of a chain's records return to was compiled with frame pointers.
const TELLING_RECORDS: usize = 3;
/// Before Vista, a thread's first frame lies within this much of its stack's end.
const FIRST_FRAME: u64 = 0x80;
/// A callee saves its caller's EBP among this many words below its return address.
const SAVED_WORDS: u64 = 4;
/// A function that realigns the stack first copies its return address at most this many words down.
const REALIGNMENT_WORDS: u64 = 8;

fn record(scene: &Scene, at: u64) -> Option<(u64, u64)> {
    scene.stack.word(Arch::X86, at).zip(scene.stack.word(Arch::X86, at + 4)).filter(|_| at.is_multiple_of(4))
}

/// Whether a frame whose stack pointer is `sp` can have its record at `at`.
pub fn is_record(scene: &Scene, sp: u64, mut at: u64) -> bool {
    for _ in 0..LONGEST_UNKNOWN_RUN {
        let Some((next, address)) = record(scene, at).filter(|_| at >= sp) else { break };
        if scene.process.module_at(address).is_some() {
            return is_return_address::<X86>(scene.process, address);
        } else if address < LOWEST_ADDRESS || scene.stack.from(address).is_some() || next <= at {
            break;
        }
        at = next;
    }
    false
}

/// The caller that the record at `at` names.
pub fn caller(scene: &Scene, sp: u64, at: u64) -> Option<Frame> {
    let (next, address) = record(scene, at).filter(|_| at >= sp)?;
    if (next, address) != (0, 0) && !is_record(scene, sp, at) {
        return None;
    }
    let mut registers = Registers::at(Arch::X86, at + 8);
    registers.set(EBP, Some(next));
    Some(past_copy(scene, Frame::new(CodeAddress::Return(address), Trust::FramePointer, registers)))
}

/// Moves a caller's stack pointer above its return address, if the record held only a copy of that.
pub fn past_copy(scene: &Scene, mut caller: Frame) -> Frame {
    let sp = caller.registers.sp();
    let next_record = caller.registers.get(EBP).filter(|&at| at >= sp).unwrap_or(u64::MAX);
    let mut slots = (0..REALIGNMENT_WORDS).map(|index| sp + 4 * index).take_while(|&slot| slot < next_record);
    if let Some(slot) = slots.find(|&slot| scene.stack.word(Arch::X86, slot) == Some(caller.address.value()))
    {
        caller.registers.set_sp(slot + 4);
    }
    caller
}

/// Whether the chain from `at` can be taken to leave out no frame of `module`.
///
/// Code that omits frame pointers breaks the chain, or hides the frame of kernel32 that starts a thread.
pub fn is_sound(scene: &Scene, module: &Module, mut at: u64) -> bool {
    let (mut own, mut outermost) = (0, module.role);
    for _ in 0..LONGEST_UNKNOWN_RUN {
        let Some((next, address)) = record(scene, at) else { break };
        let caller = scene.process.module_at(address);
        own += usize::from(caller.is_some_and(|caller| caller.index == module.index));
        outermost = caller.map(|it| it.role).filter(|&role| role != Role::Ntdll).unwrap_or(outermost);
        if own == TELLING_RECORDS || next <= at {
            let is_whole = (next, address) == (0, 0) && matches!(outermost, Role::Kernel32 | Role::Ntdll);
            return own == TELLING_RECORDS || is_whole;
        }
        at = next;
    }
    false
}

/// The lost frame pointer of the frame at `sp`, if its callee seems to have saved one.
pub fn recover(scene: &Scene, sp: u64) -> Option<u64> {
    let saved =
        (0..SAVED_WORDS).filter_map(|index| scene.stack.word(Arch::X86, sp.checked_sub(8 + 4 * index)?));
    let is_root = |at| {
        at >= sp && scene.stack.end().saturating_sub(sp) <= FIRST_FRAME && record(scene, at) == Some((0, 0))
    };
    saved.filter(|&at| (is_record(scene, sp, at) && !is_handler_list(scene, at)) || is_root(at)).min()
}

fn is_handler_list(scene: &Scene, first: u64) -> bool {
    let next = |&at: &u64| scene.stack.word(Arch::X86, at).filter(|&next| next > at);
    std::iter::successors(Some(first), next).take(LONGEST_UNKNOWN_RUN).any(|at| at == LAST_HANDLER)
}
