//! A dump's bytes, with one stretch of them kept in memory.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::bytes::{u32_at, utf16};
use crate::source::Source;

/// The longest string that is read, in bytes: Windows' longest path.
const MAX_STRING: u32 = 1 << 16;
/// A longer name or path keeps only its end, as every thread or module of a dump can name the same one.
const MAX_NAME: usize = 2048;
/// Most strings are shorter, so that one read brings the length and the text.
const USUAL_STRING: usize = 512;

pub struct DumpFile {
    source: Arc<Source>,
    window_start: u64,
    window: Vec<u8>,
}

impl DumpFile {
    /// Reads `window` at once, as far as the file goes, so that reads inside it cost no system call.
    pub fn new(source: Arc<Source>, window: Range<u64>) -> Result<Self> {
        let len = window.end.min(source.len()).saturating_sub(window.start);
        let bytes = if len == 0 { Vec::new() } else { source.read(window.start, len as usize)?.into_owned() };
        Ok(Self { source, window_start: window.start, window: bytes })
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn window(&self) -> &[u8] {
        &self.window
    }

    /// Exactly `len` bytes.
    pub fn read(&self, offset: u64, len: usize) -> Option<Cow<'_, [u8]>> {
        let start = offset.checked_sub(self.window_start).and_then(|start| usize::try_from(start).ok());
        let kept = start.and_then(|start| self.window.get(start..)).unwrap_or_default();
        if kept.is_empty() || (len > kept.len() && offset.saturating_add(len as u64) > self.source.len()) {
            return self.source.read(offset, len).ok();
        }
        kept.get(..len).map(Cow::Borrowed).or_else(|| {
            let mut bytes = Vec::with_capacity(len);
            bytes.extend_from_slice(kept);
            bytes.resize(len, 0);
            self.source.read_into(offset + kept.len() as u64, &mut bytes[kept.len()..]).ok()?;
            Some(Cow::Owned(bytes))
        })
    }

    /// As many of `len` bytes as the file holds.
    pub fn read_some(&self, offset: u64, len: usize) -> Cow<'_, [u8]> {
        let len = self.source.len().saturating_sub(offset).min(len as u64);
        self.read(offset, len as usize).unwrap_or_default()
    }

    /// The bytes of a string that its length in bytes precedes.
    pub fn counted(&self, offset: u64) -> Option<Cow<'_, [u8]>> {
        let mut start = self.read_some(offset, USUAL_STRING);
        let len = u32_at(&start, 0).filter(|&len| offset != 0 && len <= MAX_STRING)? as usize;
        match &mut start {
            Cow::Owned(bytes) if 4 + len <= bytes.len() => {
                bytes.truncate(4 + len);
                bytes.drain(..4);
                Some(start)
            }
            _ => self.read(offset + 4, len),
        }
    }

    /// A `MINIDUMP_STRING`.
    pub fn string(&self, offset: u64) -> Option<String> {
        self.counted(offset).map(|bytes| utf16(&bytes[bytes.len().saturating_sub(MAX_NAME) & !1..]))
    }
}
