//! The weight of each fact in `evidence.rs`, in sixteenths of a natural logarithm. `docs/development.md` says
//! how to fit them again, which any change to the facts calls for.

pub type Weights = [i8; super::evidence::COUNT];

pub const X64: &Weights = &include!("x64.in");
pub const X86: &Weights = &include!("x86.in");
