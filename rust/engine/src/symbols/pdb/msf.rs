//! The container: numbered streams, each scattered over the file's pages.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::damaged;
use crate::bytes::{u32_at, until_nul};
use crate::source::Source;
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const PAGE_SIZES: Range<u32> = 512..65537;
/// Streams are numbered in 16 bits, and the last number means none.
const MOST_STREAMS: u32 = 0xFFFF;

pub struct Msf {
    directory: Stream,
    /// Each stream's length, and where in the directory its page numbers start.
    streams: Vec<(u32, u64)>,
}

/// A stream, or a part of one. It holds page numbers, not content.
#[derive(Clone)]
pub struct Stream {
    source: Arc<Source>,
    page_size: u32,
    pages: Arc<[u32]>,
    start: u32,
    len: u32,
}

pub fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

impl Msf {
    pub fn open(source: Arc<Source>) -> Result<Self> {
        let truncated = || Error::BadSymbols("the PDB is truncated".into());
        let header = source.read(0, source.len().min(512) as usize)?;
        let field = |at| u32_at(&header, at).ok_or_else(truncated);
        let (page_size, page_count, directory_len) = (field(32)?, field(40)?, field(44)?);
        if !page_size.is_power_of_two() || !PAGE_SIZES.contains(&page_size) {
            return Err(damaged("page size"));
        }
        if u64::from(page_count) * u64::from(page_size) > source.len() {
            return Err(truncated());
        }
        // The header lists the pages that list the directory's pages.
        let first = Stream { source: source.clone(), page_size, pages: [0].into(), start: 0, len: page_size };
        let map = first.listed_at(52, directory_len.div_ceil(page_size) * 4)?;
        let directory = map.listed_at(0, directory_len)?;
        let count = directory.u32(0)?.min(MOST_STREAMS);
        let mut at = 4 + 4 * u64::from(count);
        let streams = words(&directory.read(4, count * 4)?)
            .map(|len| {
                let len = if len == u32::MAX { 0 } else { len };
                let stream = (len, at);
                at += 4 * u64::from(len.div_ceil(page_size));
                stream
            })
            .collect();
        Ok(Self { directory, streams })
    }

    /// A stream that does not exist is empty.
    pub fn stream(&self, number: u16) -> Result<Stream> {
        let (len, at) = self.streams.get(usize::from(number)).copied().unwrap_or_default();
        self.directory.listed_at(u32::try_from(at).map_err(|_| damaged("directory"))?, len)
    }
}

impl Stream {
    /// The stream of `len` bytes whose page numbers stand at `at` in this one.
    fn listed_at(&self, at: u32, len: u32) -> Result<Self> {
        let pages: Arc<[u32]> = words(&self.read(at, len.div_ceil(self.page_size) * 4)?).collect();
        let pages_in_file = self.source.len() / u64::from(self.page_size);
        if u64::from(len) > self.source.len() || pages.iter().any(|&page| u64::from(page) >= pages_in_file) {
            return Err(damaged("directory"));
        }
        Ok(Self { source: self.source.clone(), page_size: self.page_size, pages, start: 0, len })
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Up to `len` bytes from `at`, as a stream of their own.
    pub fn part(&self, at: u32, len: u32) -> Self {
        let at = at.min(self.len);
        Self { start: self.start + at, len: len.min(self.len - at), ..self.clone() }
    }

    pub fn after(&self, at: u32) -> Self {
        self.part(at, u32::MAX)
    }

    pub fn all(&self) -> Result<Vec<u8>> {
        self.read(0, self.len)
    }

    pub fn read(&self, at: u32, len: u32) -> Result<Vec<u8>> {
        self.check(at, len as usize)?;
        let mut bytes = vec![0; len as usize];
        self.read_into(at, &mut bytes)?;
        Ok(bytes)
    }

    pub fn array<const N: usize>(&self, at: u32) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_into(at, &mut bytes)?;
        Ok(bytes)
    }

    /// `N` consecutive 32-bit fields.
    pub fn fields<const N: usize>(&self, at: u32) -> Result<[u32; N]> {
        let mut fields = [[0; 4]; N];
        self.read_into(at, fields.as_flattened_mut())?;
        Ok(fields.map(u32::from_le_bytes))
    }

    pub fn u32(&self, at: u32) -> Result<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    /// The NUL-terminated text at `at`.
    pub fn text(&self, at: u32) -> Result<String> {
        self.check(at, 1)?;
        let mut bytes = self.part(at, 256).all()?;
        if !bytes.contains(&0) {
            bytes = self.part(at, 0x10000).all()?;
        }
        Ok(String::from_utf8_lossy(until_nul(&bytes)).into_owned())
    }

    /// In a sorted table of `size`-byte rows, the offsets of the rows that `compare` does not find
    /// greater, last first. Only the rows probed are read.
    pub fn rows_up_to(
        &self,
        size: u32,
        compare: impl Fn(u32) -> Result<Ordering>,
    ) -> Result<impl Iterator<Item = u32>> {
        let (mut low, mut high) = (0, self.len / size);
        while low < high {
            let middle = low + (high - low) / 2;
            if compare(middle * size)?.is_le() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok((0..low).rev().map(move |row| row * size))
    }

    fn check(&self, at: u32, len: usize) -> Result<()> {
        if u64::from(at) + len as u64 > u64::from(self.len) {
            return Err(damaged("record, which lies outside its stream"));
        }
        Ok(())
    }

    fn read_into(&self, at: u32, mut buffer: &mut [u8]) -> Result<()> {
        self.check(at, buffer.len())?;
        let page_size = self.page_size as usize;
        let mut at = self.start as usize + at as usize;
        while !buffer.is_empty() {
            let (pages, within) = (&self.pages[at / page_size..], at % page_size);
            let needed = (within + buffer.len()).div_ceil(page_size);
            let run = 1 + pages[..needed].windows(2).take_while(|two| two[0] + 1 == two[1]).count();
            let (now, rest) = buffer.split_at_mut(buffer.len().min(run * page_size - within));
            self.source.read_into(u64::from(pages[0]) * page_size as u64 + within as u64, now)?;
            at += now.len();
            buffer = rest;
        }
        Ok(())
    }
}
