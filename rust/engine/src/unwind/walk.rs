//! The walk loop that every CPU shares.

use super::scan::{Found, Search, plain_start};
use super::site::site_of;
use super::{Cpu, Frame, Scene, Trust, WalkEnd};
use crate::address::CodeAddress;
use crate::process::Role;
use crate::registers::Registers;

/// Four times what the default stack of one megabyte can hold.
const MAX_FRAMES: usize = 1 << 18;

/// Adds the callers of the last of `frames`.
pub(super) fn callers<C: Cpu>(scene: &Scene, frames: &mut Vec<Frame>) -> WalkEnd {
    let mut search: Option<Search<C>> = None;
    while let [.., frame] = &frames[..] {
        if frames.len() >= MAX_FRAMES {
            return WalkEnd::FrameLimit;
        }
        let callee = frames.len().checked_sub(2).map(|index| &frames[index]);
        match exact_caller::<C>(scene, frame, callee) {
            Some(caller) if caller.address.value() != 0 || caller.address.is_interrupted() => {
                frames.push(caller);
                continue;
            }
            // Before Vista a thread starts in kernel32.
            Some(_) if matches!(role(scene, frame), Some(Role::Ntdll | Role::Kernel32)) => {
                return WalkEnd::ThreadStart;
            }
            // A null return address anywhere else is damage, and the stack may go on above it.
            _ => {}
        }
        let found = search.is_none().then(|| plain_start::<C>(scene, frame, callee)).flatten();
        let new_search = || Search::new(scene, frames, frame);
        match found.unwrap_or_else(|| search.get_or_insert_with(new_search).caller(frame, callee)) {
            Found::Caller { slot, address, frame_register } => {
                let Some(frame) = frames.last_mut() else { break };
                if let Some((number, value)) = frame_register {
                    frame.registers.set(number, Some(value));
                }
                let recovered = frame_register.and_then(|_| exact_caller::<C>(scene, frame, None));
                frames.push(recovered.unwrap_or_else(|| {
                    let registers = Registers::at(C::ARCH, slot + C::ARCH.word() as u64);
                    Frame::new(CodeAddress::Return(address), Trust::Scan, registers)
                }));
            }
            Found::ThreadStart => return WalkEnd::ThreadStart,
            Found::Nothing if scene.stack.word(C::ARCH, frame.registers.sp()).is_none() => {
                return WalkEnd::StackNotInDump;
            }
            Found::Nothing => break,
        }
    }
    WalkEnd::NoCallerFound
}

pub(super) fn exact_caller<C: Cpu>(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Frame> {
    let sp = frame.registers.sp();
    // A dispatcher's own unwind data gives back only some registers, and the context has them all.
    if role(scene, frame) == Some(Role::Ntdll)
        && let Some(context) = C::dispatched_context(scene, sp)
    {
        let has_tables = site_of::<C>(scene.process, frame.address).is_some_and(|site| site.is_in_tables());
        return Some(Frame::interrupted(context, if has_tables { Trust::UnwindInfo } else { Trust::Scan }));
    }
    // Only a leaf that keeps its return address in a register has its caller's stack pointer.
    let is_leaf = |caller: &Frame| frame.address.is_interrupted() && caller.address != frame.address;
    C::step(scene, frame, callee)
        .filter(|caller| caller.registers.sp() > sp || (caller.registers.sp() == sp && is_leaf(caller)))
}

fn role(scene: &Scene, frame: &Frame) -> Option<Role> {
    Some(scene.process.module_at(frame.address.lookup())?.role)
}
