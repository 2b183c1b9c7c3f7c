//! A frame's registers, each known or not.

use std::sync::Arc;

use crate::bytes::{u32_at, u64_at};

/// The CPUs whose stacks are walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X64,
    X86,
    Arm64,
}

impl Arch {
    pub fn name(self) -> &'static str {
        ["x64", "x86", "arm64"][self as usize]
    }

    /// A pointer's size in bytes.
    #[inline]
    pub const fn word(self) -> usize {
        if matches!(self, Self::X86) { 4 } else { 8 }
    }

    /// The pointer at `at`.
    #[inline]
    pub fn word_at(self, bytes: &[u8], at: usize) -> Option<u64> {
        if self == Self::X86 { u32_at(bytes, at).map(u64::from) } else { u64_at(bytes, at) }
    }

    /// The general registers' names, in the order of their numbers in instructions.
    pub fn register_names(self) -> &'static [&'static str] {
        match self {
            Self::X64 => &[
                "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
                "r13", "r14", "r15",
            ],
            Self::X86 => &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"],
            Self::Arm64 => &[
                "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
                "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26",
                "x27", "x28", "fp", "lr", "sp",
            ],
        }
    }

    pub fn instruction_pointer_name(self) -> &'static str {
        match self {
            Self::X64 => "rip",
            Self::X86 => "eip",
            Self::Arm64 => "pc",
        }
    }

    /// The stack pointer's number.
    pub fn sp(self) -> usize {
        if self == Self::Arm64 { 31 } else { 4 }
    }

    /// The frame pointer's number.
    pub fn fp(self) -> usize {
        if self == Self::Arm64 { 29 } else { 5 }
    }

    /// Whether a call may overwrite a general register.
    pub fn is_volatile(self, number: usize) -> bool {
        self.non_volatile().0 >> number & 1 == 0
    }

    /// Masks of the general and the vector registers that a call keeps, the stack pointer among them.
    fn non_volatile(self) -> (u32, u32) {
        match self {
            Self::X64 => (0xF0F8, 0xFFC0),
            Self::X86 => (0xF8, 0),
            Self::Arm64 => (0xBFFC_0000, 0xFF00),
        }
    }
}

/// A register that a callee may have overwritten is unknown, never stale.
#[derive(Clone, Debug)]
pub struct Registers {
    arch: Arch,
    general: [u64; 32],
    known: u32,
    // Few frames change these, so frames share them.
    vectors: Option<Arc<[u128; 32]>>,
    known_vectors: u32,
}

impl Registers {
    /// Only the stack pointer is known.
    pub fn at(arch: Arch, sp: u64) -> Self {
        let mut registers = Self { arch, general: [0; 32], known: 0, vectors: None, known_vectors: 0 };
        registers.set_sp(sp);
        registers
    }

    pub fn arch(&self) -> Arch {
        self.arch
    }

    pub fn sp(&self) -> u64 {
        self.general[self.arch.sp()]
    }

    pub fn set_sp(&mut self, sp: u64) {
        self.set(self.arch.sp(), Some(sp));
    }

    pub fn get(&self, number: usize) -> Option<u64> {
        self.general.get(number).copied().filter(|_| self.known >> number & 1 != 0)
    }

    pub fn set(&mut self, number: usize, value: Option<u64>) {
        self.general[number] = value.unwrap_or(0);
        self.known = self.known & !(1 << number) | u32::from(value.is_some()) << number;
    }

    /// An XMM or V register.
    pub fn vector(&self, number: usize) -> Option<u128> {
        self.vectors.as_ref()?.get(number).copied().filter(|_| self.known_vectors >> number & 1 != 0)
    }

    pub fn set_vector(&mut self, number: usize, value: Option<u128>) {
        self.known_vectors &= !(1 << number);
        if let Some(value) = value {
            Arc::make_mut(self.vectors.get_or_insert_default())[number] = value;
            self.known_vectors |= 1 << number;
        }
    }

    /// The value of each general register that is known, with its number.
    pub fn known(&self) -> impl Iterator<Item = (usize, u64)> {
        (0..self.general.len()).filter_map(|number| Some((number, self.get(number)?)))
    }

    pub fn forget_vectors(&mut self) {
        self.known_vectors = 0;
    }

    /// Forgets what a call may overwrite.
    pub fn forget_volatile(&mut self) {
        let (general, vectors) = self.arch.non_volatile();
        self.known &= general;
        self.known_vectors &= vectors;
    }
}
