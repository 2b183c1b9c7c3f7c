//! Parses Windows minidumps, walks their stacks and reads PDBs. There is no Python in here.

pub mod address;
pub mod analysis;
pub mod batch;
pub mod bytes;
pub mod cabinet;
pub mod catalog;
pub mod dump;
pub mod error;
pub mod facts;
pub mod identity;
pub mod image;
mod memo;
mod naming;
pub mod privacy;
pub mod process;
pub mod registers;
pub mod report;
pub mod search;
pub mod source;
pub mod symbols;
mod trie;
pub mod unreal;
pub mod unwind;
pub mod values;

pub use error::{Error, Result};
