//! Walking a stack whose return addresses are already known, because the program recorded them itself.
//!
//! Each known address is looked for on the stack, so that its frame has a stack pointer and exact steps can go
//! on from it. The stack is searched only where the list leaves frames out: above its start and past its end.

use std::borrow::Cow;

use super::walk::{callers, exact_caller};
use super::{Cpu, Frame, Scene, Trust, Walk, WalkEnd, arm64, fold, walk, x64, x86};
use crate::address::CodeAddress;
use crate::dump::{Context, Stack};
use crate::process::{Process, Role};
use crate::registers::{Arch, Registers};

/// A run of this many frames is not mistaken for a buffer that holds a copy of it.
const DISTINCT_RUN: usize = 4;
/// An address that is not on the stack costs a pass over all of it. After this many, the rest are not sought.
const MOST_MISSES: usize = 64;

/// A thread's frames, innermost first. They may start above or below its instruction pointer.
#[derive(Clone, Copy)]
pub struct Guide<'a> {
    pub addresses: &'a [u64],
    /// Whether they stand even if the thread has run on since, or its stack is not in the dump.
    pub is_binding: bool,
}

/// Walks the thread at `index` along `guide`, or without it where the stack does not bear it out.
pub fn walk_guided(process: &Process, index: usize, guide: Guide) -> Walk {
    if guide.addresses.is_empty() {
        return walk(process, index);
    }
    let followed = process.dump.start_context(index).and_then(|context| {
        let scene = Scene { process, stack: process.stack(index, context.registers.sp()) };
        match context.registers.arch() {
            Arch::X64 => follow::<x64::X64>(&scene, context, guide),
            Arch::X86 => follow::<x86::X86>(&scene, context, guide),
            Arch::Arm64 => follow::<arm64::Arm64>(&scene, context, guide),
        }
    });
    let (mut frames, end) = match followed {
        Some(followed) => followed,
        None if guide.is_binding => {
            let arch = process.dump.arch.unwrap_or(Arch::X64);
            let frames: Vec<_> = guide.addresses.iter().map(|&it| Frame::given(arch, it)).collect();
            let end =
                if starts_thread(process, &frames) { WalkEnd::ThreadStart } else { WalkEnd::NoCallerFound };
            (frames, end)
        }
        None => return walk(process, index),
    };
    let folds = fold::fold(&mut frames);
    Walk { frames, end, folds }
}

impl Frame {
    /// A frame that is known only by its return address: none of its registers is.
    pub fn given(arch: Arch, address: u64) -> Self {
        let mut registers = Registers::at(arch, 0);
        registers.set(arch.sp(), None);
        Self::new(CodeAddress::Return(address), Trust::Given, registers)
    }

    fn is_placed(&self) -> bool {
        self.registers.get(self.registers.arch().sp()).is_some()
    }
}

fn follow<C: Cpu>(scene: &Scene, context: Context, guide: Guide) -> Option<(Vec<Frame>, WalkEnd)> {
    let at_ip = guide.addresses.iter().position(|&address| address == context.ip);
    if at_ip.is_none() && !guide.is_binding {
        return None;
    }
    let known = &guide.addresses[at_ip.map_or(0, |index| index + 1)..];
    let slots = place::<C>(&scene.stack, context.registers.sp(), known, at_ip.is_some());
    if !guide.is_binding && slots.contains(&None) {
        return None;
    }
    let mut frames = Vec::with_capacity(known.len() + 8);
    frames.push(Frame::interrupted(context, Trust::Context));
    if at_ip.is_none() {
        add_frames_below::<C>(scene, &mut frames, slots[0]?, known);
    }
    for (&address, slot) in known.iter().zip(slots) {
        let [.., frame] = &frames[..] else { break };
        let callee = frames.len().checked_sub(2).map(|index| &frames[index]);
        let exact = frame.is_placed().then(|| exact_caller::<C>(scene, frame, callee)).flatten();
        let mut caller = exact.filter(|caller| caller.address.value() == address).unwrap_or_else(|| {
            let mut caller = Frame::given(C::ARCH, address);
            caller.registers.set(C::ARCH.sp(), slot.map(|slot| slot + C::ARCH.word() as u64));
            caller
        });
        if caller.trust == Trust::Scan {
            caller.trust = Trust::Given;
        }
        frames.push(caller);
    }
    let end = if starts_thread(scene.process, &frames) {
        WalkEnd::ThreadStart
    } else if frames.last().is_some_and(Frame::is_placed) {
        callers::<C>(scene, &mut frames)
    } else {
        WalkEnd::NoCallerFound
    };
    Some((frames, end))
}

/// Walks up to `slot`, where the first of the `known` addresses lies.
fn add_frames_below<C: Cpu>(scene: &Scene, frames: &mut Vec<Frame>, slot: u64, known: &[u64]) {
    let bytes = Cow::Borrowed(&scene.stack.bytes[..(slot - scene.stack.start) as usize + C::ARCH.word()]);
    callers::<C>(&Scene { process: scene.process, stack: Stack { start: scene.stack.start, bytes } }, frames);
    // Whoever recorded the addresses has left copies of them here.
    frames.retain(|frame| frame.trust != Trust::Scan || !known.contains(&frame.address.value()));
    let is_below = |frame: &&Frame| frame.registers.sp() <= slot && frame.address.value() != known[0];
    frames.truncate(1 + frames[1..].iter().take_while(is_below).count());
}

/// Where on the stack each of the `known` return addresses lies. `is_attached` says that none is left out
/// between `sp` and the first.
fn place<C: Cpu>(stack: &Stack, sp: u64, known: &[u64], is_attached: bool) -> Vec<Option<u64>> {
    let word = C::ARCH.word() as u64;
    let aligned = |from: u64| from.saturating_add(C::SLOT_PHASE.wrapping_sub(from) % C::SLOT_STEP);
    let first = |address: u64, from: u64, step: u64| {
        let mut words = stack.from(from)?.chunks(step as usize);
        Some(from + step * words.position(|bytes| C::ARCH.word_at(bytes, 0) == Some(address))? as u64)
    };
    let (mut floor, mut gap, mut misses) = (sp.max(stack.start), 0, 0);
    let mut slots = Vec::with_capacity(known.len());
    for &address in known {
        // The kernel keeps no alignment when it interrupts a thread or calls it back.
        let slot = first(address, aligned(floor.saturating_add(gap)), C::SLOT_STEP)
            .or_else(|| first(address, floor.checked_next_multiple_of(word)?, word));
        (floor, gap) = slot.map_or((floor, 0), |slot| (slot + word, C::SMALLEST_FRAME));
        slots.push(slot);
        misses += usize::from(slot.is_none());
        if misses == MOST_MISSES {
            slots.resize(known.len(), None);
            break;
        }
    }
    // A callee's copies of an address lie below the live one, so each frame moves as far out as it can.
    let mut ceiling = (!is_attached && known.len() < DISTINCT_RUN).then(|| stack.end());
    for (slot, &address) in slots.iter_mut().zip(known).rev() {
        if let (Some(lowest), Some(ceiling)) = (*slot, ceiling) {
            let places = (0..ceiling.saturating_sub(lowest).div_ceil(C::SLOT_STEP)).rev();
            let mut places = places.map(|count| lowest + count * C::SLOT_STEP);
            *slot = places.find(|&at| stack.word(C::ARCH, at) == Some(address)).or(*slot);
        }
        ceiling = slot.map(|slot| slot.saturating_sub(C::SMALLEST_FRAME));
    }
    slots
}

/// Whether the last of `frames` are those with which Windows starts a thread.
fn starts_thread(process: &Process, frames: &[Frame]) -> bool {
    let roles =
        frames.iter().rev().map(|it| process.module_at(it.address.lookup()).map(|module| module.role));
    roles.skip_while(|&role| role == Some(Role::Ntdll)).take(1).eq([Some(Role::Kernel32)])
}
