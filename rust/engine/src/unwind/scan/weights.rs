//! What each piece of evidence is worth.
//!
//! A score is ten times the natural logarithm of how much likelier the evidence is for a live return address
//! than for a leftover or a pointer.

use super::Place;
use crate::process::Role;
use crate::unwind::Cpu;
use crate::unwind::site::Call;

pub type Score = i32;

pub const THREAD_START: Score = 60;
pub const DISPATCHER: Score = 60;
/// A frame's known size leads to another candidate, or does not.
pub const EXACT_STEP: Score = -5;
pub const BROKEN_STEP: Score = -100;
/// Nothing on the stack bears out the frame register that a step would need.
pub const UNSUPPORTED_STEP: Score = -35;

/// By the callee's role, then the caller's, in the order of `Role`, for frames in different modules.
const CROSSINGS: [[Score; 6]; 6] = [
    [0, -10, 10, -5, -5, -8],
    [-30, 0, -50, -25, -20, -10],
    [-30, -10, 0, 0, 0, 5],
    [-15, 10, -45, -10, -10, 0],
    [-15, -5, -40, -10, -10, -5],
    [-30, 5, -50, -15, -25, -12],
];

/// The evidence of the value alone. `elsewhere`: it also lies where no return address can.
pub fn address(place: &Place, elsewhere: bool) -> Score {
    let (Some(module), value) = (place.module, place.address.value()) else { return 0 };
    if let Some(site) = &place.site {
        if site.is_unlisted {
            return -20;
        }
        if site.call != Call::Unknown {
            return 32;
        }
        if site.entry == Some(module.rva(value)) {
            return -60;
        }
    }
    let alignment = [35, 35, 30, 12, -5][value.trailing_zeros().min(4) as usize];
    // Code comes first in a module, and data after it.
    let is_code = place.site.as_ref().is_some_and(|site| site.is_code == Some(true));
    let position = match u64::from(module.rva(value).0) * 10 / u64::from(module.key.code_id.size.max(1)) {
        _ if is_code => 0,
        0..=5 => 0,
        6 => -8,
        7 => -25,
        _ => -45,
    };
    alignment + position + if elsewhere { -35 } else { 0 }
}

/// The evidence that `caller` called `callee`.
pub fn call(callee: &Place, caller: &Place) -> Score {
    let (Some(from), Some(to)) = (caller.module, callee.module) else { return 0 };
    let is_inside = from.index == to.index;
    let entry = callee.site.as_ref().and_then(|site| site.entry);
    let crossing = if is_inside { 0 } else { CROSSINGS[to.role as usize][from.role as usize] };
    match caller.site.as_ref().map_or(Call::Unknown, |site| site.call) {
        Call::Direct(target) if is_inside && entry == Some(target) => 30,
        Call::Direct(_) if is_inside && entry.is_none() => 0,
        // Only a tail call leads anywhere else.
        Call::Direct(_) if is_inside => -35,
        Call::Direct(_) => crossing - 50,
        Call::Import if is_inside => -70,
        Call::Import => crossing + 20,
        Call::Indirect => crossing - 5,
        Call::Unknown | Call::Absent => crossing,
    }
}

/// Whether these are `BaseThreadInitThunk` and its caller, `RtlUserThreadStart`.
pub fn starts_thread<C: Cpu>(callee: &Place, caller: &Place) -> bool {
    (callee.role(), caller.role()) == (Some(Role::Kernel32), Some(Role::Ntdll))
        && caller.sp - callee.sp <= C::SMALLEST_FRAME + 0x18
}

/// How usual it is for a frame to keep `size` bytes below its return address.
pub fn frame_size(size: u64) -> Score {
    // The share of frames falls with the square of their size: 14 for each doubling.
    let units = (size / 16 + 1).max(3);
    let doublings = units.ilog2();
    let tenths = (doublings * 10) as Score + (((units * 10) >> doublings) - 10) as Score;
    if units == 3 { -11 } else { 8 - tenths * 14 / 10 }
}

/// The same for an interrupted frame. Where `can_be_leaf`, the stack pointer is not aligned for a call.
pub fn interrupted_size(can_be_leaf: bool, size: u64) -> Score {
    match size {
        0 => 20,
        _ if can_be_leaf || size >= 0x28 => frame_size(size),
        _ => -35,
    }
}

/// A step whose frame register the stack bears out, with `extra` bytes allocated after the prolog.
pub fn recovered_step(extra: u64) -> Score {
    EXACT_STEP - if extra == 0 { 0 } else { 5 + extra.ilog2() as Score }
}

/// A chain that stops with `left` bytes of the stack above it.
pub fn dead_end(place: &Place, left: u64) -> Score {
    frame_size(left) - if place.role() == Some(Role::Ntdll) { 20 } else { 50 }
}
