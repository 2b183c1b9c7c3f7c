//! The handles that a dump written with `MiniDumpWithHandleData` lists.

use minidump_common::format::MINIDUMP_STREAM_TYPE as Stream;

use crate::bytes::{u32_at, u64_at};
use crate::dump::Dump;

const THREAD_BASICS: u32 = 1;
const MUTANT_OWNER: u32 = 3;
const MAX_RECORDS: usize = 8;

pub struct Handle {
    pub value: u64,
    pub type_name: Option<String>,
    pub name: Option<String>,
    /// The process and thread ids of a thread, or of a mutex's owner.
    pub thread: Option<(u32, u32)>,
}

/// Those of the `wanted` handles that the dump lists.
pub fn handles(dump: &Dump, wanted: &[u64]) -> Vec<Handle> {
    let stream = dump.stream(Stream::HandleDataStream);
    let field = |at| u32_at(&stream, at).unwrap_or(0) as usize;
    let descriptors = stream.get(field(0)..).unwrap_or_default().chunks_exact(field(4).max(1)).take(field(8));
    let mut wanted = wanted.to_vec();
    wanted.sort_unstable();
    let described = descriptors.filter_map(|descriptor| {
        let value = u64_at(descriptor, 0).filter(|value| wanted.binary_search(value).is_ok())?;
        let offset = |at| u32_at(descriptor, at).filter(|&offset| offset != 0).map(u64::from);
        let text = |at| dump.file().string(offset(at)?).filter(|text| !text.is_empty());
        let thread = offset(32).and_then(|first| thread(dump, first));
        Some(Handle { value, type_name: text(8), name: text(12), thread })
    });
    described.take(wanted.len()).collect()
}

/// Follows a handle's records. Each holds a kernel structure in the writer's own word size.
fn thread(dump: &Dump, mut offset: u64) -> Option<(u32, u32)> {
    for _ in 0..MAX_RECORDS {
        let record = dump.file().read_some(offset, 64);
        let (process, thread) = match (u32_at(&record, 4)?, u32_at(&record, 8)?) {
            (THREAD_BASICS, 48) => (16, 24),
            (THREAD_BASICS, 28) => (8, 12),
            (MUTANT_OWNER, 16) => (0, 8),
            (MUTANT_OWNER, 8) => (0, 4),
            _ => {
                offset = u32_at(&record, 0).filter(|&next| next != 0)?.into();
                continue;
            }
        };
        return Some((u32_at(&record, 12 + process)?, u32_at(&record, 12 + thread).filter(|&id| id != 0)?));
    }
    None
}
