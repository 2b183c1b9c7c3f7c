//! A PDB, read where it lies. Opening reads its headers; each table is found when first needed.

pub mod cursor;
pub mod data;
mod dbi;
mod frames;
mod globals;
mod info;
mod inlines;
pub mod kinds;
mod lines;
mod locate;
mod module;
mod msf;
pub mod procedure;
pub mod sections;
mod sources;
pub mod types;

use std::sync::Arc;

use self::dbi::{Dbi, ModuleEntry};
use self::frames::FrameTables;
use self::globals::Globals;
use self::info::Info;
use self::module::Module;
pub use self::msf::MAGIC;
use self::msf::{Msf, Stream};
use self::sections::Sections;
use self::types::{IDS_STREAM, TYPES_STREAM, TypeStream};
use super::Coverage;
use super::lazy::Lazy;
use crate::identity::DebugId;
use crate::source::Source;
use crate::{Error, Result};

const MACHINE_X86: u16 = 0x14C;

type Modules = Vec<(ModuleEntry, Lazy<Box<Module>>)>;

pub struct Pdb {
    msf: Msf,
    info: Info,
    dbi: Dbi,
    pub coverage: Coverage,
    sections: Lazy<Sections>,
    modules: Lazy<Modules>,
    strings: Lazy<Stream>,
    globals: Lazy<Globals>,
    types: Lazy<TypeStream>,
    ids: Lazy<TypeStream>,
    frames: Lazy<FrameTables>,
}

pub fn damaged(what: &str) -> Error {
    Error::BadSymbols(format!("the PDB has a damaged {what}"))
}

/// Damage costs only the part that it is in. A failure to read is passed on, because it may pass.
pub fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::BadSymbols(_)) => Ok(None),
        other => other.map(Some),
    }
}

impl Pdb {
    pub fn open(source: Arc<Source>) -> Result<Self> {
        let msf = Msf::open(source)?;
        let (info, dbi) = (Info::read(&msf)?, Dbi::read(&msf)?);
        // Linking objects that were compiled without debug information gives public symbols only, too.
        let coverage = if info.fastlink {
            Coverage::Fastlink
        } else if dbi.stripped || TypeStream::is_empty(&msf, TYPES_STREAM)? && !dbi.has_source_files()? {
            Coverage::Stripped
        } else {
            Coverage::Full
        };
        Ok(Self {
            msf,
            info,
            dbi,
            coverage,
            sections: Lazy::default(),
            modules: Lazy::default(),
            strings: Lazy::default(),
            globals: Lazy::default(),
            types: Lazy::default(),
            ids: Lazy::default(),
            frames: Lazy::default(),
        })
    }

    /// Tools that edit a PDB raise the age in its header. The binary carries the linker's, in the DBI.
    pub fn debug_id(&self) -> DebugId {
        DebugId { guid: self.info.guid, age: if self.dbi.age == 0 { self.info.age } else { self.dbi.age } }
    }

    pub fn is_x86(&self) -> bool {
        self.dbi.machine == MACHINE_X86
    }

    pub fn sections(&self) -> Result<&Sections> {
        self.sections.get_or_load(|| Sections::read(&self.msf, &self.dbi))
    }

    pub fn globals(&self) -> Result<&Globals> {
        self.globals.get_or_load(|| Globals::read(&self.msf, &self.dbi))
    }

    pub fn types(&self) -> Result<&TypeStream> {
        self.types.get_or_load(|| TypeStream::read(&self.msf, TYPES_STREAM))
    }

    pub fn ids(&self) -> Result<&TypeStream> {
        self.ids.get_or_load(|| TypeStream::read(&self.msf, IDS_STREAM))
    }

    fn string(&self, at: u32) -> Result<String> {
        self.strings.get_or_load(|| self.info.strings(&self.msf))?.text(at)
    }

    fn modules(&self) -> Result<&Modules> {
        self.modules
            .get_or_load(|| Ok(self.dbi.modules()?.into_iter().map(|it| (it, Lazy::default())).collect()))
    }

    fn module(&self, number: usize) -> Result<&Module> {
        let (entry, module) = self.modules()?.get(number).ok_or_else(|| damaged("list of modules"))?;
        Ok(module.get_or_load(|| Module::read(&self.msf, entry).map(Box::new))?)
    }
}
