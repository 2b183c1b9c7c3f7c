//! How to get from a frame to its caller.
//!
//! Every offset counts from the frame's base: the stack pointer as the prolog left it.
//!
//! ```text
//! base           = frame register - its offset, or else sp
//! return address = [base + size]
//! caller's sp    = base + size + one word
//! ```

use super::{Frame, Scene, Trust};
use crate::address::CodeAddress;
use crate::bytes::array_at;
use crate::registers::Registers;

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
        }
    }

    pub fn apply(&self, scene: &Scene, callee: &Registers) -> Option<Frame> {
        let arch = callee.arch();
        let base = match self.frame_register {
            None => callee.sp(),
            Some(register) => match callee.get(register.number) {
                Some(value) => value.checked_sub(register.offset).filter(|&base| base >= callee.sp())?,
                None => (register.is_dynamic == Some(false)).then_some(callee.sp())?,
            },
        };
        let word = |offset: u64| scene.stack.word(arch, base.checked_add(offset)?);
        let address = word(self.size)?;
        let mut registers = if self.is_complete { callee.clone() } else { Registers::at(arch, 0) };
        registers.forget_volatile();
        for &(number, offset) in &self.saved {
            registers.set(number, word(offset));
        }
        for &(number, offset) in &self.saved_vectors {
            let bytes = scene.stack.from(base.wrapping_add(offset)).and_then(|bytes| array_at(bytes, 0));
            registers.set_vector(number, bytes.map(u128::from_le_bytes));
        }
        let (address, sp) = if self.is_machine_frame {
            (CodeAddress::Instruction(address), word(self.size + 3 * arch.word() as u64)?)
        } else {
            (CodeAddress::Return(address), (base + self.size).checked_add(arch.word() as u64)?)
        };
        registers.set_sp(sp);
        Some(Frame { address, trust: self.trust, registers })
    }
}
