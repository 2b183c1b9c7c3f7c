//! Addresses within a module.

/// An offset from a module's base. It is not an address: the same RVA lies elsewhere in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rva(pub u32);

/// Where a frame is. A return address lies after its call, perhaps in the next line or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodeAddress {
    /// The next instruction of an interrupted frame: it may be in a prolog or an epilog.
    Instruction(u64),
    Return(u64),
}

impl CodeAddress {
    #[inline]
    pub fn value(self) -> u64 {
        let (Self::Instruction(address) | Self::Return(address)) = self;
        address
    }

    /// An address inside the instruction that the frame is running.
    pub fn lookup(self) -> u64 {
        match self {
            Self::Instruction(address) => address,
            Self::Return(address) => address.wrapping_sub(1),
        }
    }

    #[inline]
    pub fn is_interrupted(self) -> bool {
        matches!(self, Self::Instruction(_))
    }
}
