//! Addresses within a module.

/// An offset from a module's base. It is not an address: the same RVA lies elsewhere in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rva(pub u32);
