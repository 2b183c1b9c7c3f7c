//! Windows' `CONTEXT` records.

use crate::bytes::{array_at, u32_at};
use crate::registers::{Arch, Registers};

/// A thread's state at one instruction.
#[derive(Clone, Debug)]
pub struct Context {
    pub ip: u64,
    pub registers: Registers,
}

/// Where one CPU's record keeps things.
struct Layout {
    flags: usize,
    /// The bit of the flags that says that the integer registers were captured, and the vector ones.
    has_integers: u32,
    has_vectors: u32,
    ip: usize,
    general: fn(usize) -> usize,
    vectors: usize,
    vector_count: usize,
}

fn layout(arch: Arch) -> Layout {
    match arch {
        Arch::X64 => Layout {
            flags: 0x30,
            has_integers: 2,
            has_vectors: 8,
            ip: 0xF8,
            general: |number| 0x78 + number * 8,
            vectors: 0x1A0,
            vector_count: 16,
        },
        Arch::X86 => Layout {
            flags: 0,
            has_integers: 2,
            has_vectors: 0x20,
            ip: 0xB8,
            general: |number| [0xB0, 0xAC, 0xA8, 0xA4, 0xC4, 0xB4, 0xA0, 0x9C][number],
            vectors: 0x16C,
            vector_count: 8,
        },
        Arch::Arm64 => Layout {
            flags: 0,
            has_integers: 2,
            has_vectors: 4,
            ip: 0x108,
            general: |number| 8 + number * 8,
            vectors: 0x110,
            vector_count: 32,
        },
    }
}

impl Context {
    /// Enough bytes for the registers of any CPU.
    pub const MAX_LEN: usize = 0x310;

    pub fn parse(arch: Arch, record: &[u8]) -> Option<Self> {
        let layout = layout(arch);
        let word = |at| arch.word_at(record, at);
        let flags = u32_at(record, layout.flags)?;
        let sp = word((layout.general)(arch.sp())).filter(|&sp| sp != 0)?;
        let mut registers = Registers::at(arch, sp);
        for number in 0..arch.register_names().len() {
            // Outside x64 the frame and link registers are captured with the instruction pointer.
            let is_control = arch != Arch::X64 && (number == arch.fp() || number == 30);
            if flags & layout.has_integers != 0 || is_control {
                registers.set(number, word((layout.general)(number)));
            }
        }
        if flags & layout.has_vectors != 0 {
            for number in 0..layout.vector_count {
                registers.set_vector(
                    number,
                    array_at(record, layout.vectors + number * 16).map(u128::from_le_bytes),
                );
            }
        }
        Some(Self { ip: word(layout.ip)?, registers })
    }

    /// How far past its stack pointer a record keeps its instruction pointer.
    pub fn ip_past_sp(arch: Arch) -> i64 {
        let layout = layout(arch);
        layout.ip as i64 - (layout.general)(arch.sp()) as i64
    }

    /// The CPU that a record's own flags name, for a dump that lacks its system information.
    pub fn guess_arch(record: &[u8]) -> Option<Arch> {
        [(Arch::X64, 0x10_0000), (Arch::Arm64, 0x40_0000), (Arch::X86, 0x1_0000)]
            .into_iter()
            .find(|&(arch, mark)| {
                u32_at(record, layout(arch).flags).is_some_and(|flags| flags & 0xFF_0000 == mark)
            })
            .map(|(arch, _)| arch)
    }
}
