//! What is known of the frame whose caller is sought.

use std::borrow::Cow;

use crate::address::CodeAddress;
use crate::process::{Module, Role};
use crate::registers::Arch;
use crate::unwind::rule::Rule;
use crate::unwind::site::{Call, Site, site_in};
use crate::unwind::x86::trace::{self, Exit};
use crate::unwind::x86::{Facts, X86};
use crate::unwind::{Frame, Scene};

const LONGEST_PUSHES: u64 = 16;

/// A frame, and what is known of its code.
pub struct Stop<'a> {
    pub scene: &'a Scene<'a>,
    pub frame: &'a Frame,
    pub module: Option<&'a Module>,
    pub site: Option<&'a Site>,
}

/// What a frame's callee was passed on the stack, and what it pops, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    pub passed: Option<u64>,
    pub popped: Option<u64>,
}

impl<'a> Stop<'a> {
    pub fn new(scene: &'a Scene, frame: &'a Frame) -> Self {
        let module = scene.process.module_at(frame.address.lookup());
        Self { scene, frame, module, site: module.and_then(|module| site_in::<X86>(module, frame.address)) }
    }

    pub fn role(&self) -> Option<Role> {
        Some(self.module?.role)
    }

    fn facts(&self) -> Option<&Facts> {
        self.site?.x86.as_deref()
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.scene.stack.word(Arch::X86, address)
    }

    /// From the binary, else from the code that the dump holds around an instruction pointer.
    pub fn exit(&self) -> Option<Cow<'_, Exit>> {
        match (self.facts().and_then(|facts| facts.exit.as_ref()), self.frame.address) {
            (None, CodeAddress::Instruction(ip)) => {
                trace::exit(|ip| self.scene.process.code(ip, trace::WINDOW), ip, true).map(Cow::Owned)
            }
            (exit, _) => exit.map(Cow::Borrowed),
        }
    }

    pub fn arguments(&self) -> Arguments {
        let popped = self.exit().and_then(|exit| exit.popped);
        let passed = self.facts().and_then(|facts| facts.parameters).or(popped.filter(|&popped| popped > 0));
        Arguments { passed, popped }
    }

    /// Whether the thread was sent where there is no code.
    pub fn is_astray(&self) -> bool {
        let (ip, exception) = (self.frame.address.value(), &self.scene.process.dump.exception);
        self.site.is_some_and(|site| site.is_code == Some(false))
            || exception.as_ref().is_some_and(|exception| exception.could_not_run(ip))
    }

    /// The rule of a function that has done no more than push, as one does before it calls `__SEH_prolog`.
    pub fn in_prolog(&self) -> Option<Rule> {
        let entry = self.module?.address(self.site?.entry?);
        let len = self.frame.address.value().checked_sub(entry).filter(|&len| len <= LONGEST_PUSHES)?;
        trace::after_pushes(&self.scene.process.code(entry, len as usize), len as usize)
    }

    /// Whether the call before `address` goes straight to this frame's function.
    pub fn is_called_from(&self, address: CodeAddress) -> bool {
        let module = self.module.filter(|own| own.holds(address.lookup()));
        let call = module.and_then(|module| site_in::<X86>(module, address)).map(|site| site.call);
        call.is_some() && call == self.site.and_then(|site| site.entry).map(Call::Direct)
    }
}
