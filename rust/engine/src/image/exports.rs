//! The names that a module exports.

use std::sync::Arc;

use object::pe::IMAGE_DIRECTORY_ENTRY_EXPORT;
use object::read::pe::ExportTable;

use super::Image;
use crate::address::Rva;

/// An Unreal editor module exports a few megabytes of names.
const MAX_TABLE: usize = 64 << 20;

#[derive(Default)]
pub struct Exports {
    table: Vec<u8>,
    start: u32,
    /// Each export's RVA and its name's, sorted.
    by_address: Vec<(Rva, u32)>,
}

impl Exports {
    pub(super) fn read(image: &Image) -> Option<Self> {
        let range = image.headers.directory(IMAGE_DIRECTORY_ENTRY_EXPORT);
        let table = image.read(Rva(range.start), range.len().min(MAX_TABLE))?.into_owned();
        let parsed = ExportTable::parse(&table, range.start).ok()?;
        let mut by_address: Vec<_> = parsed
            .name_iter()
            .filter_map(|(name, index)| Some((Rva(parsed.address_by_index(index).ok()?), name)))
            .collect();
        by_address.sort_by_key(|&(rva, _)| rva);
        by_address.dedup_by_key(|&mut (rva, _)| rva);
        Some(Self { table, start: range.start, by_address })
    }

    /// The last export at or before `rva`, as the linker spelled it. It may be another function's.
    pub fn before(&self, rva: Rva) -> Option<(Rva, Arc<str>)> {
        let (entry, name) =
            self.by_address[self.by_address.partition_point(|export| export.0 <= rva).checked_sub(1)?];
        let name = crate::bytes::until_nul(self.table.get(name.checked_sub(self.start)? as usize..)?);
        Some((entry, String::from_utf8_lossy(name).into()))
    }
}
