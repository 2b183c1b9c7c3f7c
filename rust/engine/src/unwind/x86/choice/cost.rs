//! What speaks against a reading, and how much.

use super::stop::Stop;
use crate::address::CodeAddress;
use crate::process::Module;
use crate::unwind::site::{Call, Site, site_in};
use crate::unwind::x86::X86;

pub type Cost = u32;

/// The return address is not where the known sizes put it.
pub const UNEXPECTED: Cost = 4;
/// The call before it goes to another function, which must then have jumped to this one.
const TAIL_CALL: Cost = 5;
/// It looks like a pointer to a function or to data.
const POINTER: Cost = 4;
pub const ALIGNED: Cost = 2;
/// For each possible return address that lies nearer.
pub const SKIPPED: Cost = 2;
/// A function that no file describes has no frame pointer: seldom so in Windows, unless it is a leaf.
pub const FRAMELESS: Cost = 2;
pub const FRAMELESS_IN_SYSTEM: Cost = 7;
pub const CONTRADICTION: Cost = 12;
pub const DEAD_END: Cost = 10;

/// The first page of a module holds its headers.
const HEADERS: u32 = 0x1000;

impl Stop<'_> {
    /// The cost of taking `value` for this frame's return address, unless it cannot be one.
    pub fn evidence(&self, value: u64) -> Option<Cost> {
        let address = CodeAddress::Return(value);
        let module = self.scene.process.module_at(address.lookup()).filter(|it| it.rva(value).0 > HEADERS)?;
        let Some(site) = site_in::<X86>(module, address) else {
            let is_late = module.rva(value).0 / 7 > module.key.code_id.size / 8;
            return Some(if is_late { POINTER } else { ALIGNED * Cost::from(value.is_multiple_of(16)) });
        };
        // A Breakpad file does not say where data lies, only where its functions do.
        let is_data = site.is_code.is_none() && site.entry.is_none() && site.rule.is_none();
        let is_entry = site.x86.as_ref().is_some_and(|facts| facts.is_entry);
        let is_pointer = site.call == Call::Unknown && (is_data || is_entry);
        site.can_be_returned_to()
            .then(|| if is_pointer { POINTER + SKIPPED } else { self.call_cost(module, site) })
    }

    pub fn call_evidence(&self, value: u64) -> Cost {
        let address = CodeAddress::Return(value);
        let module = self.scene.process.module_at(address.lookup());
        module.and_then(|module| Some(self.call_cost(module, site_in::<X86>(module, address)?))).unwrap_or(0)
    }

    /// How ill the call at `site` of `module` agrees with this frame being its callee.
    fn call_cost(&self, module: &Module, site: &Site) -> Cost {
        let Some(own) = self.module else { return 0 };
        let entry = self.site.and_then(|site| site.entry);
        match (site.call, own.index == module.index) {
            (Call::Direct(target), true) if entry.is_none_or(|entry| entry == target) => 0,
            (Call::Direct(_), true) => TAIL_CALL,
            (Call::Direct(_), false) | (Call::Import(_), true) => 2 * TAIL_CALL,
            _ => 0,
        }
    }
}
