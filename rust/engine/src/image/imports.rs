//! The modules that a module imports from.

use object::pe::IMAGE_DIRECTORY_ENTRY_IMPORT;

use super::Image;
use crate::address::Rva;
use crate::bytes::{u32_at, until_nul};

const DESCRIPTOR: usize = 20;
const MOST_MODULES: usize = 1024;
const LONGEST_NAME: usize = 260;

impl Image {
    /// The file name of the module whose function the loader puts in `slot` of the import address table.
    pub fn imported_from(&self, slot: Rva) -> Option<String> {
        let table = self.headers.directory(IMAGE_DIRECTORY_ENTRY_IMPORT);
        let descriptors = self.read_some(Rva(table.start), table.len().min(MOST_MODULES * DESCRIPTOR));
        let (_, name) = (descriptors.as_chunks::<DESCRIPTOR>().0.iter())
            .map_while(|it| Some((u32_at(it, 16).filter(|&first| first != 0)?, u32_at(it, 12)?)))
            .filter(|&(first_slot, _)| first_slot <= slot.0)
            .max()?;
        Some(String::from_utf8_lossy(until_nul(&self.read_some(Rva(name), LONGEST_NAME))).into())
    }
}
