//! What a module's files say about one place in its code, whichever dump stops there.

use std::sync::OnceLock;

use super::callee::Callee;
use super::rule::Rule;
use super::{Cpu, Trust};
use crate::address::{CodeAddress, Rva};
use crate::process::{Module, Process};

#[derive(Debug, Default)]
pub struct Site {
    /// Whether it lies in an executable section, where a file says.
    pub(super) is_code: Option<bool>,
    /// Where its function is entered.
    pub(super) entry: Option<Rva>,
    /// The files list every function that has a frame, and none of them holds this place.
    pub(super) is_unlisted: bool,
    pub(super) rule: Option<Rule>,
    /// The instruction that a return address follows.
    pub(super) call: Call,
    pub(super) callee: OnceLock<Box<Callee>>,
    /// How much of the frame its prolog fills with pushes, where a PDB gives the rule.
    pub(super) pushed: u64,
    /// What the function pushes, if the place may be in one of its funclets, for which `rule` is wrong.
    pub(super) funclet_pushes: Option<u64>,
    pub(super) x86: Option<Box<super::x86::Facts>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Call {
    /// The code is not at hand.
    #[default]
    Unknown,
    Absent,
    /// To this function of the same module, past any thunks.
    Direct(Rva),
    /// To another module, through this slot of the import table.
    Import(Rva),
    Indirect,
}

impl Site {
    /// What the call leads to. The site is `module`'s for the return address `address`.
    pub(super) fn callee(&self, module: &Module, address: u64) -> &Callee {
        self.callee.get_or_init(|| Box::new(Callee::new(module, module.rva(address), self.call)))
    }

    pub(super) fn is_in_tables(&self) -> bool {
        self.rule.as_ref().is_some_and(|rule| rule.trust == Trust::UnwindInfo)
    }

    /// Whether a call could return here.
    pub(super) fn can_be_returned_to(&self) -> bool {
        self.is_code != Some(false) && self.call != Call::Absent
    }
}

/// `None` where no file of the module is at hand.
pub(super) fn site_in<C: Cpu>(module: &Module, address: CodeAddress) -> Option<&Site> {
    if module.files.is_empty() {
        return None;
    }
    let (rva, interrupted) = (module.rva(address.value()), address.is_interrupted());
    let key = u64::from(rva.0) << 1 | u64::from(interrupted);
    module.files.sites.get(key, || C::describe(module, rva, interrupted)).ok()
}

pub(super) fn site_of<C: Cpu>(process: &Process, address: CodeAddress) -> Option<&Site> {
    site_in::<C>(process.module_at(address.lookup())?, address)
}

/// Whether `value` lies in a module, and nothing at hand rules it out as a return address.
pub(super) fn is_return_address<C: Cpu>(process: &Process, value: u64) -> bool {
    let address = CodeAddress::Return(value);
    let Some(module) = process.module_at(address.lookup()) else { return false };
    site_in::<C>(module, address).is_none_or(|site| site.can_be_returned_to())
}
