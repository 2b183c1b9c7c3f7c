//! Frame records, where a CPU has them: a saved frame pointer just below a return address.

use super::survey::Survey;
use super::words::Kind;
use crate::unwind::Cpu;

const MOST_LINKS: usize = 7;
/// x86's list of exception handlers looks like a chain of records, but ends with this.
pub const LAST_HANDLER: u64 = 0xFFFF_FFFF;

impl<C: Cpu> Survey<'_, C> {
    /// What the word below `slot` points at, if that is further up the stack.
    pub fn link(&self, slot: u64) -> Option<u64> {
        let at = self.scene.stack.word(C::ARCH, slot.checked_sub(Self::WORD)?)?;
        (slot..self.scene.stack.end()).contains(&at).then_some(at)
    }

    /// How many records follow the one that `slot` would be part of. `None` if they are a list of handlers.
    pub fn links_from(&self, slot: u64) -> Option<usize> {
        let next = |&slot: &u64| {
            let next = self.link(slot)?.checked_add(Self::WORD)?;
            matches!(self.words.kind(next), Kind::Candidate | Kind::Zero).then_some(next)
        };
        let (links, last) =
            std::iter::successors(Some(slot), next).take(MOST_LINKS + 1).enumerate().last()?;
        (self.scene.stack.word(C::ARCH, last.wrapping_sub(Self::WORD)) != Some(LAST_HANDLER)).then_some(links)
    }
}
