//! The loaded and unloaded modules. A name is decoded only when it is asked for.

use std::borrow::Cow;
use std::ops::Range;

use minidump_common::format::{
    MINIDUMP_MODULE, MINIDUMP_STREAM_TYPE as Stream, MINIDUMP_UNLOADED_MODULE, VS_FFI_SIGNATURE,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::streams::{Record, counted_list, sized_list};
use super::{Dump, DumpFile};
use crate::bytes::{u32_at, u64_at};
use crate::identity::{CodeId, CodeView, file_name};

const RECORD_SIZE: usize = 108;
/// Sixteen times what a large Unreal editor loads.
pub const MAX_MODULES: usize = 1 << 15;
/// The address space is cut into stretches of 2 MiB, which are folded onto this many.
const STRETCHES: usize = 4096;
const STRETCH_BITS: u32 = 21;
const MAX_CODEVIEW: u32 = 4096;
/// The most that is read at once to get at every module's name.
const MAX_NAMES_SPAN: u64 = 8 << 20;

pub struct ModuleList {
    stream: Vec<u8>,
    records: Range<usize>,
    /// Base, size and index, sorted by base.
    by_address: Vec<(u64, u32, u32)>,
    address_mask: u64,
    /// For each stretch, the part of `by_address` that has every module which touches it.
    coverage: Box<[(u16, u16); STRETCHES]>,
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
pub struct ModuleInfo {
    pub base: u64,
    pub path: String,
    pub code_id: CodeId,
    pub codeview: Option<CodeView>,
    pub version: Option<[u16; 4]>,
}

impl ModuleInfo {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }
}

pub struct UnloadedModule {
    pub base: u64,
    pub size: u32,
    pub path: String,
}

impl ModuleList {
    pub(super) fn new(stream: Cow<[u8]>, address_mask: u64) -> Self {
        let (records, is_whole) = counted_list(&stream, RECORD_SIZE);
        let start = records.first().map_or(0, |_| records.as_ptr().addr() - stream.as_ptr().addr());
        let count = records.len() / RECORD_SIZE;
        let records = &records[..count.min(MAX_MODULES) * RECORD_SIZE];
        let by_address = by_address(records.as_chunks().0, address_mask);
        let mut coverage = Box::new([(0, 0); STRETCHES]);
        for (&(base, size, _), place) in by_address.iter().zip(0..) {
            for stretch in base >> STRETCH_BITS..=(base + u64::from(size)) >> STRETCH_BITS {
                let (start, end) = &mut coverage[stretch as usize % STRETCHES];
                (*start, *end) = (if *end == 0 { place } else { *start }, place + 1);
            }
        }
        Self {
            coverage,
            records: start..start + records.len(),
            stream: stream.into_owned(),
            by_address,
            address_mask,
            is_whole: is_whole && count <= MAX_MODULES,
        }
    }

    pub fn len(&self) -> usize {
        self.records.len() / RECORD_SIZE
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Each base, size and index, by base.
    pub fn ranges(&self) -> &[(u64, u32, u32)] {
        &self.by_address
    }

    /// A quick test that most addresses outside every module fail.
    #[inline]
    pub fn may_hold(&self, address: u64) -> bool {
        self.coverage[stretch(address)].1 != 0
    }

    /// Where the program itself is loaded.
    pub fn main_base(&self) -> Option<u64> {
        Some(self.record(0)?.base_of_image & self.address_mask)
    }

    /// The index of the module that holds `address`.
    #[inline]
    pub fn find(&self, address: u64) -> Option<usize> {
        let (start, end) = self.coverage[stretch(address)];
        let near = &self.by_address[start.into()..end.into()];
        let (base, size, index) = near[near.partition_point(|module| module.0 <= address).checked_sub(1)?];
        (address - base < size.into()).then_some(index as usize)
    }

    /// A hash of which builds are loaded, wherever and in whatever order. No name is read for it.
    pub fn fingerprint(&self) -> u64 {
        let builds = self.records().as_chunks::<RECORD_SIZE>().0.iter().map(|record| {
            // The size, checksum and time stamp; then the file's version.
            xxh3_64_with_seed(&record[8..20], u64_at(record, 32).unwrap_or(0))
        });
        builds.fold(0, u64::wrapping_add)
    }

    fn records(&self) -> &[u8] {
        &self.stream[self.records.clone()]
    }

    fn record(&self, index: usize) -> Option<MINIDUMP_MODULE> {
        MINIDUMP_MODULE::parse(self.records().get(index * RECORD_SIZE..)?)
    }

    fn info(&self, record: &MINIDUMP_MODULE, names: &DumpFile, codeviews: &DumpFile) -> ModuleInfo {
        let base = record.base_of_image & self.address_mask;
        let (high, low) = (record.version_info.file_version_hi, record.version_info.file_version_lo);
        let codeview = codeviews
            .read(record.cv_record.rva.into(), record.cv_record.data_size.min(MAX_CODEVIEW) as usize);
        ModuleInfo {
            base,
            path: names
                .string(record.module_name_rva.into())
                .unwrap_or_else(|| format!("module_at_{base:x}")),
            code_id: CodeId { timestamp: record.time_date_stamp, size: record.size_of_image },
            codeview: codeview.and_then(|bytes| CodeView::parse(&bytes)),
            version: (record.version_info.signature == VS_FFI_SIGNATURE).then_some([
                (high >> 16) as u16,
                high as u16,
                (low >> 16) as u16,
                low as u16,
            ]),
        }
    }
}

#[inline]
fn stretch(address: u64) -> usize {
    (address >> STRETCH_BITS) as usize % STRETCHES
}

fn by_address(records: &[[u8; RECORD_SIZE]], address_mask: u64) -> Vec<(u64, u32, u32)> {
    let base = |record: &[u8; RECORD_SIZE]| u64_at(record, 0).unwrap_or(0) & address_mask;
    // Windows' bases differ only in the 32 bits that this sorts by. The last sort is for any others.
    let mut keys: Vec<_> =
        (records.iter().zip(0..)).map(|(record, index)| base(record) << 16 | index).collect();
    radsort::sort_by_key(&mut keys, |key| (key >> 32) as u32);
    let mut modules = Vec::with_capacity(keys.len());
    modules.extend(keys.into_iter().filter_map(|key| {
        let record = &records[usize::from(key as u16)];
        // A module that held the last address would be where a return to address zero lands.
        let fits = |&size: &u32| size != 0 && base(record).checked_add(size.into()).is_some();
        Some((base(record), u32_at(record, 8).filter(fits)?, u32::from(key as u16)))
    }));
    modules.sort_unstable_by_key(|&(base, ..)| base);
    modules
}

impl Dump {
    pub fn module(&self, index: usize) -> Option<ModuleInfo> {
        Some(self.modules.info(&self.modules.record(index)?, self.file(), self.file()))
    }

    /// Every module, in the dump's order.
    pub fn all_modules(&self) -> Vec<ModuleInfo> {
        let records: Vec<_> =
            (0..self.modules.len()).filter_map(|index| self.modules.record(index)).collect();
        let names = self.window_over(records.iter().map(|record| record.module_name_rva));
        let codeviews = self.window_over(records.iter().map(|record| record.cv_record.rva));
        let [names, codeviews] = [&names, &codeviews].map(|window| window.as_ref().unwrap_or(self.file()));
        records.iter().map(|record| self.modules.info(record, names, codeviews)).collect()
    }

    /// Writers put like records together, so that one read brings them all.
    fn window_over(&self, offsets: impl Iterator<Item = u32> + Clone) -> Option<DumpFile> {
        let offsets = offsets.filter(|&offset| offset != 0).map(u64::from);
        let span = offsets.clone().min()?..offsets.max()? + 512;
        let is_worthwhile =
            span.end > self.file().window().len() as u64 && span.end - span.start <= MAX_NAMES_SPAN;
        is_worthwhile.then(|| DumpFile::new(self.file().source().clone(), span).ok())?
    }

    pub fn unloaded_modules(&self) -> Vec<UnloadedModule> {
        sized_list::<MINIDUMP_UNLOADED_MODULE>(&self.stream(Stream::UnloadedModuleListStream))
            .into_iter()
            .take(MAX_MODULES)
            .filter_map(|record| {
                let path = self.file().string(record.module_name_rva.into())?;
                let base = record.base_of_image & self.modules.address_mask;
                Some(UnloadedModule { base, size: record.size_of_image, path })
            })
            .collect()
    }
}
