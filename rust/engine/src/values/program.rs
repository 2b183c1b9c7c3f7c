//! The stopped program: its modules' PDBs, and its memory as the dump and the binaries give it.

use std::sync::Arc;

use object::pe::IMAGE_DIRECTORY_ENTRY_IAT;

use super::value::{Absence, Known};
use crate::analysis::Analysis;
use crate::catalog::{Catalog, Need};
use crate::dump::Dump;
use crate::process::{Module, Process};
use crate::registers::Arch;
use crate::symbols::pdb::Pdb;
use crate::symbols::pdb::sections::Place;

pub struct Program {
    pub analysis: Arc<Analysis>,
    pub arch: Arch,
    /// The modules that no frame lands in. Their files are looked for when a question leads there.
    others: Process,
}

impl Module {
    pub(super) fn pdb(&self) -> Option<&Pdb> {
        self.symbols()?.pdb()
    }

    pub(super) fn address_of(&self, pdb: &Pdb, place: Place) -> Option<u64> {
        Some(self.address(pdb.sections().ok()?.rva(place).ok()??))
    }
}

impl Program {
    pub fn new(analysis: Arc<Analysis>, catalog: Arc<Catalog>, arch: Arch) -> Self {
        Self { others: Process::new(analysis.process.dump.clone(), catalog), analysis, arch }
    }

    pub fn needs(&self) -> Vec<Need> {
        self.others.needs(&[])
    }

    pub fn dump(&self) -> &Dump {
        &self.others.dump
    }

    pub fn word(&self) -> u64 {
        self.arch.word() as u64
    }

    fn module(&self, index: usize) -> Option<&Module> {
        let is_used = self.analysis.used_modules.binary_search(&index).is_ok();
        if is_used { &self.analysis.process } else { &self.others }.module(index)
    }

    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.module(self.dump().modules.find(address)?)
    }

    /// By its file name, with or without the extension.
    pub fn module_named(&self, name: &str) -> Option<&Module> {
        let is_called = |file: &str| {
            [file, file.rsplit_once('.').map_or(file, |it| it.0)]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(name))
        };
        let dump = self.dump();
        self.module(
            (0..dump.modules.len()).find(|&it| dump.module(it).is_some_and(|it| is_called(it.name())))?,
        )
    }

    pub fn pdb_at(&self, address: u64) -> Option<(&Module, &Pdb)> {
        let module = self.module_at(address)?;
        Some((module, module.pdb()?))
    }

    /// Those of the main module and of the modules that frames land in.
    pub fn pdbs(&self) -> impl Iterator<Item = (&Module, &Pdb)> {
        let indexes = [0].into_iter().chain(self.analysis.used_modules.iter().copied().filter(|&it| it != 0));
        indexes.filter_map(|index| self.module(index)).filter_map(|module| Some((module, module.pdb()?)))
    }

    /// Bytes of a binary that neither the loader nor the program changes, apart from relocation.
    fn linked_bytes(&self, address: u64, len: usize) -> Option<Vec<u8>> {
        let module = self.module_at(address)?;
        let (image, rva) = (module.image()?, module.rva(address));
        let imports = image.headers.directory(IMAGE_DIRECTORY_ENTRY_IAT);
        image.headers.section(rva).filter(|section| !section.is_writable && !imports.contains(&rva.0))?;
        Some(image.read_some(rva, len).into_owned())
    }

    /// Up to `len` bytes: those that the dump captured, and between them a binary's read-only ones.
    pub fn bytes(&self, address: u64, len: usize) -> Vec<u8> {
        let memory = &self.dump().memory;
        let mut bytes = Vec::new();
        while let (Some(at), left @ 1..) = (address.checked_add(bytes.len() as u64), len - bytes.len()) {
            let mut more = memory.read_some(at, left).into_owned();
            if more.is_empty() {
                let gap = memory.next_region(at).map_or(u64::MAX, |region| region.start.saturating_sub(at));
                more = self.linked_bytes(at, gap.min(left as u64) as usize).unwrap_or_default();
            }
            if more.is_empty() {
                break;
            }
            bytes.append(&mut more);
        }
        bytes
    }

    /// A little-endian integer of up to 16 bytes.
    pub fn scalar(&self, address: u64, size: u64, is_pointer: bool) -> Known<u128> {
        let mut whole = [0; 16];
        let size = size.min(16) as usize;
        let bytes =
            Some(self.bytes(address, size)).filter(|it| it.len() == size).ok_or(Absence::NotInDump)?;
        whole[..size].copy_from_slice(&bytes);
        let value = u128::from_le_bytes(whole);
        Ok(if is_pointer { self.relocate(value as u64, address).into() } else { value })
    }

    pub fn pointer(&self, address: u64) -> Known<u64> {
        self.scalar(address, self.word(), true).map(|value| value as u64)
    }

    /// `pointer`, which was read at `found_at`, as the loader left it.
    pub fn relocate(&self, pointer: u64, found_at: u64) -> u64 {
        let moved = || {
            let module = self.module_at(found_at)?;
            let offset = pointer.checked_sub(module.image()?.assumed_base())?;
            (offset < module.key.code_id.size.into()).then(|| module.base.wrapping_add(offset))
        };
        if self.dump().memory.region(found_at).is_some() { pointer } else { moved().unwrap_or(pointer) }
    }
}
