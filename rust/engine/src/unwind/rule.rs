//! How to get from a frame to its caller.
//!
//! Every offset counts from the frame's base: the stack pointer as the prolog left it.
//!
//! ```text
//! base           = frame register - its offset, or else sp
//! return address = [base + size]
//! caller's sp    = base + size + one word
//! ```

use std::sync::Arc;

use super::arm64::{self, LR};
use super::postfix::{Outcome, Program};
use super::{Frame, Scene, Trust};
use crate::address::{CodeAddress, Rva};
use crate::bytes::array_at;
use crate::registers::{Arch, Registers};
use crate::symbols::Symbols;

/// In place of an offset: the register was saved, but nothing says where.
pub(super) const LOST: u64 = u64::MAX;
/// A probe gives each register a value this far from the others'.
const PROBE_SPAN: u64 = 1 << 26;

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub trust: Trust,
    pub size: u64,
    pub frame_register: Option<FrameRegister>,
    /// Where the caller's registers were saved, by number. Where one is listed twice, the later counts.
    pub saved: Vec<(usize, u64)>,
    pub saved_vectors: Vec<(usize, u64)>,
    /// Whether `saved` is whole, so that every other non-volatile register is still the caller's.
    pub is_complete: bool,
    /// The processor pushed an instruction pointer at `size`, and a stack pointer three words above it.
    pub is_machine_frame: bool,
    /// Gives the caller's registers. The other fields then describe what it does, for those who search.
    pub program: Option<Arc<Program>>,
    pub link: Option<Link>,
}

/// On ARM64 the return address is the link register, once `saved` is restored. `size` says where it lies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link {
    /// caller's sp = base + frame_size
    pub frame_size: u64,
    /// The function moves its caller's stack pointer, so the caller is past the call and not in it.
    pub resumes: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FrameRegister {
    pub number: usize,
    pub offset: u64,
    /// Whether the stack pointer is known to move after the prolog, or known not to.
    pub is_dynamic: Option<bool>,
}

impl Rule {
    /// A function that has put nothing on the stack.
    pub fn leaf(trust: Trust) -> Self {
        Self {
            trust,
            size: 0,
            frame_register: None,
            saved: Vec::new(),
            saved_vectors: Vec::new(),
            is_complete: true,
            is_machine_frame: false,
            program: None,
            link: None,
        }
    }

    /// The rule in a Breakpad file's `STACK CFI` records.
    pub fn from_cfi(arch: Arch, symbols: &Symbols, rva: Rva) -> Option<Self> {
        let program = Program::cfi(arch, &symbols.cfi_rules(rva)?)?;
        let outcome = Probe::run(arch, &program)?;
        let (register, above) =
            Probe::origin(outcome.register(arch.sp())?).filter(|it| it.0 != Probe::SEARCH)?;
        let size = above.saturating_sub(arch.word() as u64);
        let frame_register = FrameRegister { number: register, offset: 0, is_dynamic: None };
        // Older converters write only the stack pointer and the return address.
        let lists_saves = outcome.registers().count() > 1 || size == 0;
        let unsure = (0..arch.register_names().len()).filter(|&it| !lists_saves && it != arch.fp());
        Some(Self {
            size,
            frame_register: (register != arch.sp()).then_some(frame_register),
            saved: unsure.map(|number| (number, LOST)).collect(),
            program: Some(Arc::new(program)),
            ..Self::leaf(Trust::UnwindInfo)
        })
    }

    pub fn apply(&self, scene: &Scene, callee: &Registers) -> Option<Frame> {
        if let Some(program) = &self.program {
            return self.run(program, scene, callee);
        }
        let arch = callee.arch();
        let base = match self.frame_register {
            None => callee.sp(),
            Some(register) => match callee.get(register.number) {
                Some(value) => value.checked_sub(register.offset).filter(|&base| base >= callee.sp())?,
                None => (register.is_dynamic == Some(false)).then_some(callee.sp())?,
            },
        };
        let word = |offset: u64| scene.stack.word(arch, base.checked_add(offset)?);
        let address = match self.link {
            Some(_) if !self.saved.iter().any(|saved| saved.0 == LR) => callee.get(LR)?,
            _ => word(self.size)?,
        };
        let mut registers = if self.is_complete { callee.clone() } else { Registers::at(arch, 0) };
        for &(number, offset) in &self.saved {
            registers.set(number, word(offset));
        }
        for &(number, offset) in &self.saved_vectors {
            let bytes = scene.stack.from(base.wrapping_add(offset)).and_then(|bytes| array_at(bytes, 0));
            registers.set_vector(number, bytes.map(u128::from_le_bytes));
        }
        registers.forget_volatile();
        let (address, sp) = if let Some(link) = self.link {
            let address = arm64::return_address(address);
            let resumed = CodeAddress::Instruction(address.value());
            (if link.resumes { resumed } else { address }, base.checked_add(link.frame_size)?)
        } else if self.is_machine_frame {
            (CodeAddress::Instruction(address), word(self.size + 3 * arch.word() as u64)?)
        } else {
            (CodeAddress::Return(address), (base + self.size).checked_add(arch.word() as u64)?)
        };
        registers.set_sp(sp);
        Some(Frame::new(address, self.trust, registers))
    }

    fn run(&self, program: &Program, scene: &Scene, callee: &Registers) -> Option<Frame> {
        let arch = callee.arch();
        let search = match self.frame_register {
            None => Some(callee.sp()),
            Some(register) => callee.get(register.number).map(|value| value.wrapping_sub(register.offset)),
        };
        let search = search.map(|base| base.wrapping_add(self.size));
        let outcome = program.run(callee, search, |address| scene.stack.word(arch, address))?;
        let mut registers = callee.clone();
        self.saved.iter().for_each(|&(number, _)| registers.set(number, None));
        outcome.registers().for_each(|(number, value)| registers.set(number, value));
        registers.set_sp(outcome.register(arch.sp())?);
        registers.forget_volatile();
        // Programs say nothing of where these were saved.
        registers.forget_vectors();
        let address = if arch == Arch::Arm64 { arm64::return_address } else { CodeAddress::Return };
        Some(Frame::new(address(outcome.return_address()?), self.trust, registers))
    }
}

/// A run on made-up registers, in which each word holds its own address. It shows what a program reads.
pub(super) struct Probe;

impl Probe {
    /// Stands for `.raSearch`, as if it were one more register.
    pub const SEARCH: usize = 32;

    pub fn run(arch: Arch, program: &Program) -> Option<Outcome> {
        let mut registers = Registers::at(arch, 0);
        (0..arch.register_names().len()).for_each(|number| registers.set(number, Some(Self::value(number))));
        program.run(&registers, Some(Self::value(Self::SEARCH)), Some)
    }

    pub fn value(register: usize) -> u64 {
        (register as u64 + 1) * PROBE_SPAN
    }

    /// The register that `value` lies above, and how far.
    pub fn origin(value: u64) -> Option<(usize, u64)> {
        let register = (value / PROBE_SPAN).checked_sub(1).filter(|&it| it <= Self::SEARCH as u64)?;
        Some((register as usize, value % PROBE_SPAN))
    }
}
