//! Clang's `catch` and clean-up blocks, which run as functions of their own. A PDB counts them as part of
//! their parent, and gives only the parent's frame size.
//!
//! Such a block pushes what its parent pushes, allocates room for the arguments of its calls, and keeps its
//! parent's frame in the second word of its home space.

use super::X64;
use crate::address::CodeAddress;
use crate::registers::Arch;
use crate::unwind::Scene;
use crate::unwind::site::{Site, is_return_address, site_of};

/// Beyond the home space: twelve more arguments, and all ten XMM registers that can need saving.
const MOST_ALLOCATED: u64 = 0x20 + 0x60 + 0xA0;

/// The size of the frame at `sp`, if the stack shows it to be such a block's.
pub fn size(scene: &Scene, site: &Site, sp: u64) -> Option<u64> {
    let (pushed, parent) = (site.funclet_pushes?, site.rule.as_ref()?);
    let word = |at: u64| scene.stack.word(Arch::X64, at);
    let returns_at = |at: u64| word(at).is_some_and(|value| is_return_address::<X64>(scene.process, value));
    let is_dynamic = parent.frame_register.is_some_and(|register| register.is_dynamic != Some(false));
    let is_parent = |frame: u64| {
        let called_from = || site_of::<X64>(scene.process, CodeAddress::Return(word(frame - 8)?))?.entry;
        returns_at(frame.wrapping_add(parent.size)) && (is_dynamic || called_from() == site.entry)
    };
    let mut sizes = (pushed + 0x20..=pushed + MOST_ALLOCATED).step_by(8).filter(|size| size % 16 == 8);
    sizes.find(|&size| {
        let slot = sp.wrapping_add(size);
        // The exception's own records lie between the two frames.
        let frame = word(slot.wrapping_add(16)).filter(|&it| it > slot.saturating_add(super::CONTEXT_SIZE));
        frame.is_some_and(is_parent) && returns_at(slot)
    })
}
