//! The process's memory, as far as the dump captured it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use minidump_common::format::{
    MINIDUMP_MEMORY_DESCRIPTOR, MINIDUMP_MEMORY_INFO, MINIDUMP_STREAM_TYPE as Stream,
};

use super::DumpFile;
use super::streams::{Record, Streams, counted_list, sized_list};
use crate::bytes::u64_at;

/// Every `PAGE_EXECUTE*` protection.
const EXECUTE: u32 = 0xF0;

/// Captured bytes, and where in the file they lie.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: u64,
    pub len: u64,
    pub offset: u64,
}

impl Region {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.len)
    }
}

impl From<&MINIDUMP_MEMORY_DESCRIPTOR> for Region {
    fn from(range: &MINIDUMP_MEMORY_DESCRIPTOR) -> Self {
        Self {
            start: range.start_of_memory_range,
            len: range.memory.data_size.into(),
            offset: range.memory.rva.into(),
        }
    }
}

pub struct Memory {
    pub(super) file: DumpFile,
    pub(super) streams: Streams,
    stacks: Vec<Region>,
    /// Addresses of a 32-bit process are written sign-extended.
    address_mask: u64,
    index: OnceLock<Index>,
    code: OnceLock<Vec<Range<u64>>>,
}

struct Index {
    /// Sorted, and none overlaps another.
    regions: Vec<Region>,
    truncated: bool,
}

impl Memory {
    pub(super) fn new(file: DumpFile, streams: Streams, stacks: Vec<Region>, address_mask: u64) -> Self {
        Self { file, streams, stacks, address_mask, index: OnceLock::new(), code: OnceLock::new() }
    }

    /// The captured bytes from `address`: fewer than `len` where the dump has no more.
    pub fn read_some(&self, address: u64, len: usize) -> Cow<'_, [u8]> {
        let mut bytes = Cow::<[u8]>::default();
        let regions = &self.index().regions;
        for region in &regions[regions.partition_point(|region| region.end() <= address)..] {
            let Some(skip) = (address + bytes.len() as u64).checked_sub(region.start) else { break };
            let wanted = (region.len - skip).min((len - bytes.len()) as u64) as usize;
            let Some(part) = self.file.read(region.offset + skip, wanted) else { break };
            if bytes.is_empty() {
                bytes = part;
            } else {
                bytes.to_mut().extend_from_slice(&part);
            }
            if bytes.len() == len {
                break;
            }
        }
        bytes
    }

    /// Exactly `len` bytes.
    pub fn read(&self, address: u64, len: usize) -> Option<Cow<'_, [u8]>> {
        Some(self.read_some(address, len)).filter(|bytes| bytes.len() == len)
    }

    /// A little-endian integer of up to eight bytes.
    pub fn word(&self, address: u64, len: usize) -> Option<u64> {
        let mut word = [0; 8];
        word.get_mut(..len)?.copy_from_slice(&self.read(address, len)?);
        Some(u64::from_le_bytes(word))
    }

    /// The region that holds `address`.
    pub fn region(&self, address: u64) -> Option<Region> {
        self.next_region(address).filter(|region| region.start <= address)
    }

    /// The region that holds `address`, or else the first one after it.
    pub fn next_region(&self, address: u64) -> Option<Region> {
        let regions = &self.index().regions;
        regions.get(regions.partition_point(|region| region.end() <= address)).copied()
    }

    /// Whether the page of `address` was executable, if the dump lists the process's pages.
    pub fn can_run(&self, address: u64) -> Option<bool> {
        let code = self.code.get_or_init(|| {
            let listed = self.streams.get(&self.file, Stream::MemoryInfoListStream);
            let pages = sized_list::<MINIDUMP_MEMORY_INFO>(&listed).into_iter();
            let starts = pages
                .filter(|it| it.protection & EXECUTE != 0)
                .map(|it| (it.base_address & self.address_mask, it.region_size));
            let mut code: Vec<_> = starts.map(|(start, len)| start..start.saturating_add(len)).collect();
            code.sort_by_key(|range| range.start);
            code
        });
        // A list that is cut short says nothing of the addresses past its end.
        Some(code.get(code.partition_point(|range| range.end <= address))?.contains(&address))
    }

    /// Whether the file ends before some memory that it lists.
    pub fn is_truncated(&self) -> bool {
        self.index().truncated
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut listed = self.listed_regions();
            listed.sort_by_key(|region| region.start);
            let mut index = Index { regions: Vec::with_capacity(listed.len()), truncated: false };
            for mut region in listed {
                let in_file = self.file.source().len().saturating_sub(region.offset);
                index.truncated |= region.len > in_file;
                region.len = region.len.min(in_file).min(u64::MAX - region.start);
                let overlap = index.regions.last().map_or(0, |last| last.end().saturating_sub(region.start));
                if overlap < region.len {
                    let Region { start, len, offset } = region;
                    index.regions.push(Region {
                        start: start + overlap,
                        len: len - overlap,
                        offset: offset + overlap,
                    });
                }
            }
            index
        })
    }

    fn listed_regions(&self) -> Vec<Region> {
        let small = self.streams.get(&self.file, Stream::MemoryListStream);
        let mut regions: Vec<Region> = MINIDUMP_MEMORY_DESCRIPTOR::each(counted_list(&small, 16).0)
            .map(|range| (&range).into())
            .collect();
        regions.extend(&self.stacks);
        // A range at offset zero was not captured. In a full dump the threads' stacks are listed so.
        regions.retain(|region| region.offset != 0);

        let full = self.streams.get(&self.file, Stream::Memory64ListStream);
        if let (Some(count), Some(mut offset)) = (u64_at(&full, 0), u64_at(&full, 8)) {
            for range in full[16..].as_chunks::<16>().0.iter().take(count as usize) {
                let range = u128::from_le_bytes(*range);
                let (start, len) = (range as u64, (range >> 64) as u64);
                regions.push(Region { start, len, offset });
                offset = offset.saturating_add(len);
            }
        }
        regions.iter_mut().for_each(|region| region.start &= self.address_mask);
        regions
    }
}
