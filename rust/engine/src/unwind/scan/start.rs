//! The last two frames of a thread, which are mostly all that is left to guess, and need no search.

use super::Found;
use super::survey::{START_FRAME_EXTRA, START_SLACK};
use crate::process::{Module, Role};
use crate::unwind::{Cpu, Frame, Scene};

/// What a search would find, if `frame` is plainly `BaseThreadInitThunk` or its caller.
pub fn plain_start<C: Cpu>(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Found> {
    let module = |address| scene.process.module_at(address);
    let has_role = |module: Option<&Module>, role| module.is_some_and(|module| module.role == role);
    let (sp, word) = (frame.registers.sp(), C::ARCH.word() as u64);
    let largest = C::SMALLEST_FRAME + START_FRAME_EXTRA;
    let own =
        module(frame.address.lookup()).filter(|_| scene.stack.end().saturating_sub(sp) < START_SLACK)?;
    if own.role == Role::Ntdll {
        let callee = callee.filter(|callee| sp.wrapping_sub(callee.registers.sp()) <= largest)?;
        return has_role(module(callee.address.lookup()), Role::Kernel32).then_some(Found::ThreadStart);
    }
    if own.role != Role::Kernel32 || !own.files.is_empty() || frame.address.is_interrupted() {
        return None;
    }
    let slots =
        (sp..scene.stack.end()).step_by(word as usize).filter(|slot| slot % C::SLOT_STEP == C::SLOT_PHASE);
    let words = slots.filter_map(|slot| Some((slot, scene.stack.word(C::ARCH, slot)?)));
    // Any other function of kernel32 has the return address into `BaseThreadInitThunk` above it.
    if words.clone().any(|(_, value)| value.wrapping_sub(own.base) < own.key.code_id.size.into()) {
        return None;
    }
    let mut callers = (words.take_while(|(slot, _)| slot - sp + word <= largest))
        .filter(|&(slot, value)| slot - sp >= C::SMALLEST_FRAME && has_role(module(value), Role::Ntdll));
    let (slot, address) = callers.next().filter(|_| callers.next().is_none())?;
    Some(Found::Caller { slot, address, frame_register: None })
}
