//! What ties a module in a dump to one build of its binary and its PDB.

use std::fmt;

use crate::bytes::{array_at, u32_at, until_nul};

/// A PDB's GUID and age. It prints as a symbol store spells it: 32 upper-case digits, then the age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugId {
    /// As stored on disk: the first three fields are little-endian.
    pub guid: [u8; 16],
    pub age: u32,
}

impl fmt::Display for DebugId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut guid = self.guid;
        guid[..4].reverse();
        guid[4..6].reverse();
        guid[6..8].reverse();
        write!(out, "{:032X}{:X}", u128::from_be_bytes(guid), self.age)
    }
}

/// A binary's link time stamp and image size. It prints as a symbol store spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeId {
    pub timestamp: u32,
    pub size: u32,
}

impl fmt::Display for CodeId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:08X}{:x}", self.timestamp, self.size)
    }
}

/// The CodeView record that the linker leaves in a binary and a dump writer copies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeView {
    pub id: DebugId,
    /// The PDB's file name. Its folder is dropped here, so that nothing can open it as given.
    pub file: String,
}

impl CodeView {
    pub fn parse(record: &[u8]) -> Option<Self> {
        let record = record.strip_prefix(b"RSDS")?;
        let id = DebugId { guid: array_at(record, 0)?, age: u32_at(record, 16)? };
        let path = String::from_utf8_lossy(until_nul(&record[20..]));
        Some(Self { id, file: file_name(&path).to_owned() })
    }
}

/// The last part of a path written on any system.
pub fn file_name(path: &str) -> &str {
    &path[memchr::memrchr2(b'\\', b'/', path.as_bytes()).map_or(0, |at| at + 1)..]
}
