//! The PDB's own header: its GUID, its named streams, and the table of strings.

use super::cursor::Cursor;
use super::damaged;
use super::msf::{Msf, Stream, words};
use crate::Result;

const STREAM: u16 = 1;
const FASTLINK: u32 = u32::from_le_bytes(*b"MINI");

pub struct Info {
    pub guid: [u8; 16],
    pub age: u32,
    pub fastlink: bool,
    named: Vec<(String, u16)>,
}

impl Info {
    pub fn read(msf: &Msf) -> Result<Self> {
        Self::parse(Cursor(&msf.stream(STREAM)?.all()?)).ok_or_else(|| damaged("header"))
    }

    fn parse(mut cursor: Cursor) -> Option<Self> {
        let age = cursor.skip(8)?.u32()?;
        let guid = cursor.take(16)?.try_into().ok()?;
        let names_len = cursor.u32()?;
        let names = cursor.take(names_len as usize)?;
        let count = cursor.u32()?;
        cursor.skip(4)?;
        for _present_then_deleted in 0..2 {
            let bit_words = cursor.u32()?;
            cursor.skip(bit_words as usize * 4)?;
        }
        let named = (0..count.min(u16::MAX.into()))
            .map(|_| {
                let name = names.get(cursor.u32()? as usize..)?;
                Some((Cursor(&name[..name.len().min(64)]).name().into_owned(), cursor.u32()? as u16))
            })
            .collect::<Option<_>>()?;
        Some(Self { guid, age, fastlink: words(cursor.0).any(|feature| feature == FASTLINK), named })
    }

    /// The numbers of the streams whose names start with `prefix`.
    pub fn streams(&self, prefix: &str) -> impl Iterator<Item = u16> {
        self.named.iter().filter(move |(name, _)| name.starts_with(prefix)).map(|&(_, number)| number)
    }

    /// The text of `/names`, which records refer to by offset.
    pub fn strings(&self, msf: &Msf) -> Result<Stream> {
        Ok(msf.stream(self.streams("/names").next().unwrap_or(u16::MAX))?.after(12))
    }
}

/// The hash that a PDB files names under.
pub fn name_hash(name: &[u8]) -> u32 {
    let mut hash = words(name).fold(0, |hash, word| hash ^ word);
    let mut rest = Cursor(name.as_chunks::<4>().1);
    hash ^= u32::from(rest.u16().unwrap_or(0));
    hash ^= u32::from(rest.u8().unwrap_or(0));
    hash |= 0x2020_2020;
    hash ^= hash >> 11;
    hash ^ hash >> 16
}
