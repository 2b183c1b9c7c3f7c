//! The last two frames of a thread, which are mostly all that is left to guess, and need no search.

use super::Found;
use crate::process::{Module, Role};
use crate::unwind::{Cpu, Frame, Scene};

/// Windows leaves less than this between a thread's first frame and the end of its stack.
pub const START_SLACK: u64 = 0x2000;
/// The most that `BaseThreadInitThunk` keeps on the stack beyond the least.
const START_FRAME_EXTRA: u64 = 0x18;
/// What looks like a thread's start may lie this far above the true one, among its arguments.
pub const START_ARGUMENTS: u64 = 0x100;

/// A frame's role and its stack pointer.
type Mark = (Role, u64);

/// Whether this could be `RtlUserThreadStart`.
#[inline]
pub fn could_be_first(scene: &Scene, (role, sp): Mark) -> bool {
    role == Role::Ntdll && scene.stack.end().saturating_sub(sp) < START_SLACK
}

/// Whether these look like `BaseThreadInitThunk` and its caller. They are, unless others well above do too.
#[inline]
pub fn look_like_start<C: Cpu>(scene: &Scene, callee: Mark, caller: Mark) -> bool {
    callee.0 == Role::Kernel32
        && could_be_first(scene, caller)
        && caller.1.wrapping_sub(callee.1) <= C::SMALLEST_FRAME + START_FRAME_EXTRA
}

/// What a search would find, if `frame` is plainly `BaseThreadInitThunk` or its caller.
pub fn plain_start<C: Cpu>(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Found> {
    let (sp, word) = (frame.registers.sp(), C::ARCH.word() as u64);
    let module = |frame: &Frame| scene.process.module_at(frame.address.lookup());
    let own = module(frame).filter(|_| scene.stack.end().saturating_sub(sp) < START_SLACK)?;
    let words = |from: u64| {
        let slots = (from..scene.stack.end()).step_by(word as usize);
        let slots = slots.filter(|slot| slot % C::SLOT_STEP == C::SLOT_PHASE);
        slots.filter_map(|slot| Some((slot, scene.stack.word(C::ARCH, slot)?)))
    };
    // The return addresses that would make a frame of kernel32's at `sp` the start.
    let callers = |sp: u64| {
        let near = words(sp.saturating_add(C::SMALLEST_FRAME));
        near.take_while(move |it| it.0 - sp < C::SMALLEST_FRAME + START_FRAME_EXTRA).filter(
            move |&(slot, value)| {
                let fits =
                    |it: &Module| look_like_start::<C>(scene, (Role::Kernel32, sp), (it.role, slot + word));
                scene.process.module_at(value).is_some_and(fits)
            },
        )
    };
    if own.role == Role::Ntdll {
        let (thunk, thunk_sp) = (module(callee?)?, callee?.registers.sp());
        let is_start = |(slot, value)| thunk.holds(value) && callers(slot + word).next().is_some();
        let is_plain = look_like_start::<C>(scene, (thunk.role, thunk_sp), (own.role, sp))
            && !words(sp.saturating_add(START_ARGUMENTS)).any(is_start);
        return is_plain.then_some(Found::ThreadStart);
    }
    // Any other function of kernel32 has the return address into `BaseThreadInitThunk` above it.
    if own.role != Role::Kernel32
        || !own.files.is_empty()
        || frame.address.is_interrupted()
        || words(sp).any(|(_, value)| own.holds(value))
    {
        return None;
    }
    let mut callers = callers(sp);
    let (slot, address) = callers.next().filter(|_| callers.next().is_none())?;
    Some(Found::Caller { slot, address, frame_register: None })
}
