//! Parses Windows minidumps, walks their stacks and reads PDBs. There is no Python in here.

pub mod address;
pub mod bytes;
pub mod error;
pub mod identity;
pub mod source;
pub mod symbols;

pub use error::{Error, Result};
