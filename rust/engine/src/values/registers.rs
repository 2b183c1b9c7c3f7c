//! CodeView's register numbers.

use crate::registers::Arch;

/// x86's frame base, which the frame's unwinding program computes.
pub const VIRTUAL_FRAME: u16 = 30006;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// `len` bytes from byte `skip` of the register that instructions number so.
    General {
        number: usize,
        skip: u64,
        len: u64,
    },
    Vector {
        number: usize,
        skip: u64,
        len: u64,
    },
}

/// RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP: CodeView's order.
const WIDE_ORDER: [usize; 8] = [0, 3, 1, 2, 6, 7, 5, 4];

impl Register {
    pub fn decode(arch: Arch, code: u16) -> Option<Self> {
        let code = usize::from(code);
        let general = |number, len| Some(Self::General { number, skip: 0, len });
        let vector = |number, len| Some(Self::Vector { number, skip: 0, len });
        let lane = |first, index: usize, per: usize| {
            let len = 16 / per as u64;
            Some(Self::Vector { number: first + index / per, skip: (index % per) as u64 * len, len })
        };
        if arch == Arch::Arm64 {
            return match code {
                10..=40 => general(code - 10, 4),
                50..=81 => general(code - 50, 8),
                100..=131 => vector(code - 100, 4),
                140..=171 => vector(code - 140, 8),
                180..=211 => vector(code - 180, 16),
                _ => None,
            };
        }
        match code {
            1..=4 => general(code - 1, 1),
            5..=8 => Some(Self::General { number: code - 5, skip: 1, len: 1 }),
            9..=16 => general(code - 9, 2),
            17..=24 => general(code - 17, 4),
            154..=161 => vector(code - 154, 16),
            162..=193 => lane(0, code - 162, 4),
            194..=201 => vector(code - 194, 8),
            202..=209 => Some(Self::Vector { number: code - 202, skip: 8, len: 8 }),
            _ if arch == Arch::X86 => None,
            252..=259 => vector(code - 244, 16),
            260..=291 => lane(8, code - 260, 4),
            292..=299 => vector(code - 284, 8),
            300..=307 => Some(Self::Vector { number: code - 292, skip: 8, len: 8 }),
            324..=327 => general(WIDE_ORDER[code - 320], 1),
            328..=335 => general(WIDE_ORDER[code - 328], 8),
            336..=343 => general(code - 328, 8),
            344..=351 => general(code - 336, 1),
            352..=359 => general(code - 344, 2),
            360..=367 => general(code - 352, 4),
            _ => None,
        }
    }
}
