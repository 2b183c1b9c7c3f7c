//! An EXE or DLL, read by RVA from its file or from a dump's memory.

mod exports;
mod headers;
mod imports;

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use exports::Exports;
pub use headers::{Headers, Section};
use object::pe::{IMAGE_DIRECTORY_ENTRY_DEBUG, IMAGE_DIRECTORY_ENTRY_EXCEPTION};

use crate::address::Rva;
use crate::bytes::u32_at;
use crate::dump::Memory;
use crate::identity::CodeView;
use crate::registers::Arch;
use crate::source::Source;
use crate::{Error, Result};

const HEADERS_LEN: usize = 4096;
const DEBUG_TYPE_CODEVIEW: u32 = 2;

enum Bytes {
    File(Source),
    Loaded { memory: Arc<Memory>, base: u64 },
}

pub struct Image {
    pub headers: Headers,
    bytes: Bytes,
    exports: OnceLock<Exports>,
}

/// What a module's table of functions says about an address.
pub enum TableEntry<const SIZE: usize> {
    /// The last record that starts at or before the address. The function may end before it.
    Before([u8; SIZE]),
    /// Every record starts after the address.
    None,
}

impl Image {
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::open_cached(path)?;
        let headers = Headers::parse(&source.read(0, source.len().min(HEADERS_LEN as u64) as usize)?)
            .map_err(|error| Error::BadBinary(error.to_string()))?;
        let ends = headers
            .sections
            .iter()
            .map(|section| u64::from(section.file_offset) + u64::from(section.file_len));
        if ends.max() > Some(source.len()) {
            return Err(Error::BadBinary("it is truncated".into()));
        }
        Ok(Self { headers, bytes: Bytes::File(source), exports: OnceLock::new() })
    }

    /// The module at `base`, if the dump captured its headers.
    pub fn loaded(memory: &Arc<Memory>, base: u64) -> Option<Self> {
        let headers = Headers::parse(&memory.read_some(base, HEADERS_LEN)).ok()?;
        Some(Self {
            headers,
            bytes: Bytes::Loaded { memory: memory.clone(), base },
            exports: OnceLock::new(),
        })
    }

    /// As many of `len` bytes as there are. A file's bytes are as linked: not relocated, never written to.
    pub fn read_some(&self, rva: Rva, len: usize) -> Cow<'_, [u8]> {
        match &self.bytes {
            Bytes::Loaded { memory, base } => memory.read_some(base.wrapping_add(rva.0.into()), len),
            Bytes::File(source) => {
                let Some(section) = self.headers.section(rva) else { return Cow::default() };
                let skip = rva.0 - section.range.start;
                let len = len.min(section.file_len.saturating_sub(skip) as usize);
                source.read(u64::from(section.file_offset) + u64::from(skip), len).unwrap_or_default()
            }
        }
    }

    /// Exactly `len` bytes.
    pub fn read(&self, rva: Rva, len: usize) -> Option<Cow<'_, [u8]>> {
        Some(self.read_some(rva, len)).filter(|bytes| bytes.len() == len)
    }

    pub fn arch(&self) -> Option<Arch> {
        let machines = [(0x8664, Arch::X64), (0x14C, Arch::X86), (0xAA64, Arch::Arm64)];
        machines.into_iter().find(|machine| machine.0 == self.headers.machine).map(|machine| machine.1)
    }

    /// The base that absolute addresses in its bytes count from.
    pub fn assumed_base(&self) -> u64 {
        match self.bytes {
            Bytes::File(_) => self.headers.preferred_base,
            Bytes::Loaded { base, .. } => base,
        }
    }

    pub fn is_code(&self, rva: Rva) -> bool {
        self.headers.section(rva).is_some_and(|section| section.is_code)
    }

    pub fn codeview(&self) -> Option<CodeView> {
        let range = self.headers.directory(IMAGE_DIRECTORY_ENTRY_DEBUG);
        let entries = self.read(Rva(range.start), range.len().min(HEADERS_LEN))?;
        let entry = entries
            .as_chunks::<28>()
            .0
            .iter()
            .find(|&entry| u32_at(entry, 12) == Some(DEBUG_TYPE_CODEVIEW))?;
        CodeView::parse(
            &self.read_some(Rva(u32_at(entry, 20)?), (u32_at(entry, 16)? as usize).min(HEADERS_LEN)),
        )
    }

    pub fn exports(&self) -> &Exports {
        self.exports.get_or_init(|| Exports::read(self).unwrap_or_default())
    }

    /// Searches the table of functions where it lies. `None` if there is no table, or it cannot be read.
    pub fn table_entry<const SIZE: usize>(&self, rva: Rva) -> Option<TableEntry<SIZE>> {
        let table = Some(self.headers.directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION))
            .filter(|table| table.len() >= SIZE)?;
        let (mut low, mut high) = (0, table.len() / SIZE);
        let mut found = TableEntry::None;
        while low < high {
            let middle = low.midpoint(high);
            let record = self.read(Rva(table.start + (middle * SIZE) as u32), SIZE)?;
            if u32_at(&record, 0)? <= rva.0 {
                found = TableEntry::Before(*record.first_chunk()?);
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Some(found)
    }

    /// Closes the file until it is next read.
    pub fn release(&self) {
        if let Bytes::File(source) = &self.bytes {
            source.release();
        }
    }
}
