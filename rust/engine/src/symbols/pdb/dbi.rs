//! The debug information stream: the modules, what each contributed, and where the other tables are.

use super::cursor::Cursor;
use super::damaged;
use super::msf::{Msf, Stream, words};
use super::sections::Place;
use crate::Result;
use crate::bytes::{u16_at, until_nul};

const STREAM: u16 = 3;
const HEADER_SIZE: u32 = 64;
const STRIPPED: u32 = 2;
/// This version of the contributions has one more field in each row.
const CONTRIBUTIONS_V2: u32 = 0xEFFE_0000 + 20_140_516;
/// How many empty contributions may stand between an address and the one that holds it.
const MOST_EMPTY_CONTRIBUTIONS: usize = 256;

/// The streams that the optional header lists, by their position in it.
#[derive(Clone, Copy)]
pub enum Extra {
    Fpo = 0,
    OmapToOriginal = 3,
    OmapFromOriginal = 4,
    Sections = 5,
    FrameData = 9,
    OriginalSections = 10,
}

pub struct Dbi {
    pub age: u32,
    pub machine: u16,
    pub stripped: bool,
    pub globals_stream: u16,
    pub publics_stream: u16,
    pub records_stream: u16,
    modules: Stream,
    contributions: Stream,
    files: Stream,
    extras: Stream,
}

/// One object file.
pub struct ModuleEntry {
    pub name: Box<[u8]>,
    pub stream: u16,
    pub symbols_len: u32,
    pub old_lines_len: u32,
    pub lines_len: u32,
}

/// A piece of a section that came from one module.
pub struct Contribution {
    pub start: Place,
    len: u32,
    pub module: usize,
}

impl Dbi {
    pub fn read(msf: &Msf) -> Result<Self> {
        let stream = msf.stream(STREAM)?;
        let header: [u32; 16] = stream.fields(0)?;
        if header[0] != u32::MAX {
            return Err(damaged("debug information header"));
        }
        let mut at = HEADER_SIZE;
        // The substreams' lengths stand in the header in another order than the substreams do.
        let [modules, contributions, _, files, _, _, extras] = [6, 7, 8, 9, 10, 13, 12].map(|field| {
            let part = stream.part(at, header[field]);
            at += part.len();
            part
        });
        Ok(Self {
            age: header[2],
            machine: (header[14] >> 16) as u16,
            stripped: header[14] & STRIPPED != 0,
            globals_stream: header[3] as u16,
            publics_stream: header[4] as u16,
            records_stream: header[5] as u16,
            modules,
            contributions,
            files,
            extras,
        })
    }

    pub fn extra(&self, msf: &Msf, extra: Extra) -> Result<Stream> {
        msf.stream(u16_at(&self.extras.part(2 * extra as u32, 2).all()?, 0).unwrap_or(u16::MAX))
    }

    pub fn modules(&self) -> Result<Vec<ModuleEntry>> {
        let bytes = self.modules.all()?;
        let mut cursor = Cursor(&bytes);
        Ok(std::iter::from_fn(|| ModuleEntry::parse(&mut cursor)).collect())
    }

    pub fn has_contributions(&self) -> bool {
        self.contributions.len() > 4
    }

    /// Linkers sort the contributions, which number millions, so they are searched where they lie.
    pub fn contribution(&self, place: Place) -> Result<Option<Contribution>> {
        if !self.has_contributions() {
            return Ok(None);
        }
        let size = if self.contributions.u32(0)? == CONTRIBUTIONS_V2 { 32 } else { 28 };
        let table = self.contributions.after(4);
        let row = |at| -> Result<Contribution> {
            let [section, offset, len, _, module] = table.fields(at)?;
            let start = Place { section: section as u16, offset };
            Ok(Contribution { start, len, module: usize::from(module as u16) })
        };
        for at in table.rows_up_to(size, |at| Ok(row(at)?.start.cmp(&place)))?.take(MOST_EMPTY_CONTRIBUTIONS)
        {
            let found = row(at)?;
            if found.len != 0 {
                return Ok(place.within(found.start, found.len).map(|_| found));
            }
        }
        Ok(None)
    }

    pub fn has_source_files(&self) -> Result<bool> {
        Ok(!self.files.is_empty() && self.files.u32(0)? >> 16 != 0)
    }

    /// The first module that has code from the source file `path`.
    pub fn module_with_file(&self, path: &str) -> Result<Option<usize>> {
        let bytes = self.files.all()?;
        let mut cursor = Cursor(&bytes);
        let mut search = || {
            let modules = usize::from(cursor.u16()?);
            let counts = cursor.skip(2 + 2 * modules)?.take(2 * modules)?.as_chunks().0;
            let counts = counts.iter().map(|&count| usize::from(u16::from_le_bytes(count)));
            let lists: Vec<_> = counts.map(|count| cursor.take(4 * count)).collect::<Option<_>>()?;
            let is_path = |at: u32| {
                let name = cursor.0.get(at as usize..).unwrap_or_default();
                until_nul(name).eq_ignore_ascii_case(path.as_bytes())
            };
            lists.iter().position(|list| words(list).any(is_path))
        };
        Ok(search())
    }
}

impl ModuleEntry {
    fn parse(cursor: &mut Cursor) -> Option<Self> {
        let stream = cursor.skip(34)?.u16()?;
        let (symbols_len, old_lines_len, lines_len) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
        let (name, library) = (cursor.skip(16)?.name_bytes(), cursor.name_bytes());
        cursor.pad(name.len() + library.len() + 2);
        Some(Self { name: name.into(), stream, symbols_len, old_lines_len, lines_len })
    }
}
