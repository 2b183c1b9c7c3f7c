//! Which addresses were in use, whether or not their bytes were captured.

use minidump_common::format::{MINIDUMP_MEMORY_INFO, MINIDUMP_STREAM_TYPE as Stream};

use crate::dump::{Dump, sized_list};

const MEM_COMMIT: u32 = 0x1000;

/// Windows' `MEM_*` state and `PAGE_*` protection.
pub struct Page {
    pub state: u32,
    pub protection: u32,
}

fn listed(dump: &Dump) -> Vec<MINIDUMP_MEMORY_INFO> {
    sized_list(&dump.stream(Stream::MemoryInfoListStream))
}

/// Only a dump written with `MiniDumpWithFullMemoryInfo` says.
pub fn page(dump: &Dump, address: u64) -> Option<Page> {
    let info = listed(dump).into_iter().find(|it| address.wrapping_sub(it.base_address) < it.region_size)?;
    Some(Page { state: info.state, protection: info.protection })
}

/// The starts and ends of what is known to be mapped: committed memory if listed, else modules and stacks.
pub fn mapped_ranges(dump: &Dump) -> Vec<(u64, u64)> {
    let committed = listed(dump).into_iter().filter(|it| it.state == MEM_COMMIT);
    let mut ranges: Vec<_> =
        committed.map(|it| (it.base_address, it.base_address.saturating_add(it.region_size))).collect();
    if ranges.is_empty() {
        let modules = dump.modules.ranges().iter();
        ranges.extend(modules.map(|&(base, size, _)| (base, base.saturating_add(size.into()))));
        ranges.extend(
            dump.threads.iter().filter_map(|thread| Some((thread.stack?.start, thread.stack?.end()))),
        );
    }
    ranges
}
