//! Whether a function that has no live ranges keeps its variables where its records say.
//!
//! MSVC writes none without `/Zo`, or for a very large function. Its records then read like those of a debug
//! build, and name slots that optimised code fills late or never.

use iced_x86::{Mnemonic, Register};

use super::frame::{Code, Frame};
use super::locals::{Local, Spot};
use crate::registers::Arch;
use crate::unwind::{LONGEST_INSTRUCTION, decode};

/// An unoptimised function saves RBP, RSI and RDI at most.
const MOST_SAVED: u32 = 24;
const HOME_SPACE: i64 = 32;
const ARGUMENTS: [Register; 4] = [Register::RCX, Register::RDX, Register::R8, Register::R9];

impl Frame<'_> {
    /// If the function is such a one, the offset from which its records are true: that of the arguments
    /// that were passed on the stack.
    pub fn untrue_below(&self, code: &Code, locals: &[Local]) -> Option<i64> {
        let is_msvc_x64 = self.program.arch == Arch::X64 && !code.procedure.module.clang;
        let layout = code.layout.filter(|_| is_msvc_x64 && !code.procedure.has_live_ranges())?;
        let homes = i64::from(layout.frame_size) + i64::from(layout.saved_registers_size) + 8;
        let is_home = |&(_, spot): &(_, Spot)| match spot {
            Spot::Relative { offset, .. } => (homes..homes + HOME_SPACE).contains(&offset.into()),
            _ => false,
        };
        let has_homes = locals.iter().flat_map(|local| &local.spots).any(is_home);
        let is_optimized = layout.saved_registers_size > MOST_SAVED
            || has_homes && self.stores_arguments(code) == Some(false);
        is_optimized.then_some(homes + HOME_SPACE)
    }

    /// An unoptimised function starts by storing its arguments.
    fn stores_arguments(&self, code: &Code) -> Option<bool> {
        let bytes = self
            .program
            .bytes(code.module.address_of(code.pdb, code.procedure.entry())?, LONGEST_INSTRUCTION);
        let first = decode(Arch::X64, &bytes, 0)?;
        let source = first.op1_register();
        let is_argument = source.is_xmm() || ARGUMENTS.contains(&source.full_register());
        // A hook or a breakpoint hides the first instruction.
        let is_patched = matches!(first.mnemonic(), Mnemonic::Jmp | Mnemonic::Int3);
        (!is_patched).then_some(first.memory_base() == Register::RSP && is_argument)
    }
}
