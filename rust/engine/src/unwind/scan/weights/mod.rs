//! The weight of each fact in `evidence.rs`, in sixteenths of a natural logarithm. `docs/development.md` says
//! how to fit them again, which any change to the facts calls for.

pub type Weights = [i8; super::evidence::COUNT];

/// A search without any module's files is quicker, and has fewer facts to go by.
pub struct Tables {
    pub bare: &'static Weights,
    /// Only the system's files are at hand, so the program's own frames are the ones to guess.
    pub system: &'static Weights,
    pub with_files: &'static Weights,
}

pub const X64: Tables = Tables {
    bare: &include!("x64-bare.in"),
    system: &include!("x64-system.in"),
    with_files: &include!("x64.in"),
};
/// An x86 stack with files seldom needs a search, so there is nothing to fit a second table to.
pub const X86: Tables =
    Tables { bare: &include!("x86.in"), system: &include!("x86.in"), with_files: &include!("x86.in") };
