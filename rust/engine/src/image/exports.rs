//! The names that a module exports.

use std::sync::Arc;

use object::pe::IMAGE_DIRECTORY_ENTRY_EXPORT;
use object::read::pe::ExportTable;

use super::Image;
use crate::address::Rva;

/// An Unreal editor module exports a few megabytes of names.
const MAX_TABLE: usize = 64 << 20;
/// Each frame in a function repeats its name. The compiler writes none longer.
const MAX_NAME: usize = 4096;
const JUMP: u8 = 0xE9;
const JUMP_SIZE: usize = 5;
/// Room for 800,000 functions.
const MAX_THUNKS: usize = 4 << 20;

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
        by_address.extend(thunk_targets(image, &by_address));
        by_address.sort_by_key(|&(rva, _)| rva);
        by_address.dedup_by_key(|&mut (rva, _)| rva);
        Some(Self { table, start: range.start, by_address })
    }

    /// The last export at or before `rva`, as the linker spelled it. It may be another function's.
    pub fn before(&self, rva: Rva) -> Option<(Rva, Arc<str>)> {
        let (entry, name) =
            self.by_address[self.by_address.partition_point(|export| export.0 <= rva).checked_sub(1)?];
        let rest = self.table.get(name.checked_sub(self.start)? as usize..)?;
        let name = crate::bytes::until_nul(&rest[..rest.len().min(MAX_NAME)]);
        Some((entry, String::from_utf8_lossy(name).into()))
    }
}

/// An incremental link exports the entries of a table of jumps, which starts the code after one gap.
fn thunk_targets(image: &Image, exports: &[(Rva, u32)]) -> Vec<(Rva, u32)> {
    let Some(text) = image.headers.sections.iter().find(|it| it.is_code && it.file_len != 0) else {
        return Vec::new();
    };
    let head = image.read_some(Rva(text.range.start), 2 * JUMP_SIZE + 1);
    if !matches!(*head, [0xCC, 0xCC, 0xCC, 0xCC, 0xCC, JUMP, _, _, _, _, JUMP]) {
        return Vec::new();
    }
    let start = text.range.start.wrapping_add(JUMP_SIZE as u32);
    let code = image.read_some(Rva(start), MAX_THUNKS);
    let jumps = code.as_chunks::<JUMP_SIZE>().0;
    let jumps = &jumps[..jumps.iter().take_while(|jump| jump[0] == JUMP).count()];
    let target = |&(rva, name): &(Rva, u32)| {
        let past = rva.0.checked_sub(start)? as usize;
        let &[_, distance @ ..] = jumps.get(past / JUMP_SIZE).filter(|_| past.is_multiple_of(JUMP_SIZE))?;
        Some((Rva(rva.0.wrapping_add(JUMP_SIZE as u32).wrapping_add(u32::from_le_bytes(distance))), name))
    };
    exports.iter().filter_map(target).collect()
}
