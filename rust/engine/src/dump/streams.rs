//! The header and the directory of streams.

use std::borrow::Cow;

use minidump_common::format::{MINIDUMP_DIRECTORY, MINIDUMP_HEADER, MINIDUMP_STREAM_TYPE as Stream};
use scroll::ctx::{SizeWith, TryFromCtx};
use scroll::{Endian, LE, Pread};

use super::DumpFile;
use crate::{Error, Result};

const MAX_STREAMS: u32 = 4096;
/// No stream is read past this. The bulk memory of a full dump lies outside every stream.
const MAX_STREAM_BYTES: u32 = 256 << 20;

/// What other kinds of file start with, and what to call them.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"MZ", "it is a Windows program or DLL"),
    (b"Microsoft C/C++", "it is a PDB"),
    (b"\x7fELF", "it is an ELF program or a Linux core dump"),
    (b"PK\x03\x04", "it is a zip archive"),
    (b"\x1f\x8b", "it is a gzip archive"),
    (b"7z\xbc\xaf", "it is a 7-Zip archive"),
    (b"MSCF", "it is a cabinet archive"),
    (b"PMDM", "it is big-endian, so not from Windows"),
    (b"version https://git-lfs", "it is a Git LFS pointer; run `git lfs pull`"),
];

/// A structure of `minidump-common`.
pub trait Record: for<'a> TryFromCtx<'a, Endian, Error = scroll::Error> + SizeWith<Endian> {
    fn parse(bytes: &[u8]) -> Option<Self> {
        bytes.pread_with(0, LE).ok()
    }

    /// The whole records in `bytes`.
    fn each(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.chunks_exact(Self::size_with(&LE)).filter_map(Self::parse)
    }
}

impl<T: for<'a> TryFromCtx<'a, Endian, Error = scroll::Error> + SizeWith<Endian>> Record for T {}

pub struct Streams {
    pub header: MINIDUMP_HEADER,
    directory: Vec<MINIDUMP_DIRECTORY>,
}

impl Streams {
    pub fn read(file: &DumpFile) -> Result<Self> {
        let head = file.window();
        if head.is_empty() {
            return Err(Error::EmptyDump);
        }
        if head.starts_with(b"PAGEDU") {
            return Err(Error::KernelDump);
        }
        if !b"MDMP".starts_with(&head[..head.len().min(4)]) {
            let known = FOREIGN.iter().find(|(magic, _)| head.starts_with(magic));
            return Err(Error::ForeignDump(known.map_or("it does not start with MDMP", |(_, what)| what)));
        }
        let header = MINIDUMP_HEADER::parse(head)
            .ok_or_else(|| Error::TruncatedDump("it ends inside its header".into()))?;
        let len = header.stream_count.min(MAX_STREAMS) as usize * 12;
        let directory: Vec<_> =
            MINIDUMP_DIRECTORY::each(&file.read_some(header.stream_directory_rva.into(), len)).collect();
        if directory.is_empty() && len > 0 {
            return Err(Error::TruncatedDump("it ends before its directory of streams".into()));
        }
        Ok(Self { header, directory })
    }

    /// A stream's offset and length.
    pub fn locate(&self, kind: u32) -> Option<(u64, usize)> {
        let entry = self.directory.iter().find(|entry| entry.stream_type == kind)?;
        Some((entry.location.rva.into(), entry.location.data_size.min(MAX_STREAM_BYTES) as usize))
    }

    /// As much of a stream as the file holds; empty if there is none.
    pub fn get<'a>(&self, file: &'a DumpFile, kind: Stream) -> Cow<'a, [u8]> {
        self.locate(kind as u32).map(|(offset, len)| file.read_some(offset, len)).unwrap_or_default()
    }

    /// Whether some stream ends past the end of the file.
    pub fn is_truncated(&self, file: &DumpFile) -> bool {
        self.directory.iter().any(|entry| {
            let end = u64::from(entry.location.rva) + u64::from(entry.location.data_size);
            entry.stream_type != 0 && end > file.source().len()
        })
    }
}

/// The records of a list that a 32-bit count precedes, and whether all of them are there.
pub fn counted_list(stream: &[u8], record_size: usize) -> (&[u8], bool) {
    let Some((count, rest)) = stream.split_first_chunk() else { return (&[], stream.is_empty()) };
    let len = (u32::from_le_bytes(*count) as usize).saturating_mul(record_size);
    // Breakpad on some systems pads the count to eight bytes.
    let records = if rest.len().checked_sub(4) == Some(len) { &rest[4..] } else { rest };
    (&records[..len.min(records.len())], len <= records.len())
}

/// The records of a list whose header gives its own size, the records' size and their count.
pub fn sized_list<T: Record>(stream: &[u8]) -> Vec<T> {
    let field = |at| crate::bytes::u32_at(stream, at).unwrap_or(0) as usize;
    let records = stream.get(field(0)..).unwrap_or_default();
    records.chunks_exact(field(4).max(1)).take(field(8)).map_while(T::parse).collect()
}
