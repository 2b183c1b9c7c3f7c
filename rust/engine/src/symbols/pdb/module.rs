//! One object file's stream, indexed when an address first lands in it.
//!
//! Only the index is kept. A function's records and lines are read again when they are asked for, so
//! that memory does not grow to the size of the PDB.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Record};
use super::dbi::ModuleEntry;
use super::kinds::*;
use super::lines::{Line, LineTables};
use super::msf::{Msf, Stream, words};
use super::sections::Place;
use crate::Result;

const LINES: u32 = 0xF2;
const CHECKSUMS: u32 = 0xF4;
const INLINEE_LINES: u32 = 0xF6;
const IMPORTS: u32 = 0xF7;
const EXPORTS: u32 = 0xF8;

/// A function's body, a thunk, or code that was separated from its function.
pub struct Block {
    pub start: Place,
    pub len: u32,
    /// The block's own record, and those nested in it.
    pub records: Range<u32>,
    /// For separated code, where its function starts.
    pub parent: Option<Place>,
}

pub struct Module {
    pub stream: Stream,
    /// Whether clang compiled it. Compilers read some records differently.
    pub clang: bool,
    /// By address; folded functions stay in the order of their records.
    blocks: Vec<Block>,
    /// Each separated block's function and record offset, sorted.
    separated: Vec<(Place, u32)>,
    /// Variables that are private to the object file: their records.
    pub(super) statics: Vec<u8>,
    pub lines: LineTables,
    /// Where each inlined function's source starts, by its id.
    pub inlinees: FxHashMap<u32, Line>,
    imports: Vec<u8>,
    exports: FxHashMap<u32, u32>,
}

impl Module {
    pub fn read(msf: &Msf, entry: &ModuleEntry) -> Result<Self> {
        let mut module = Self {
            stream: msf.stream(entry.stream)?,
            clang: false,
            blocks: Vec::new(),
            separated: Vec::new(),
            statics: Vec::new(),
            lines: LineTables::default(),
            inlinees: FxHashMap::default(),
            imports: Vec::new(),
            exports: FxHashMap::default(),
        };
        module.index_symbols(&module.stream.part(0, entry.symbols_len).all()?);
        let lines_at = entry.symbols_len.saturating_add(entry.old_lines_len);
        module.index_subsections(&module.stream.part(lines_at, entry.lines_len).all()?, lines_at);
        module.blocks.sort_by_key(|block| block.start);
        module.separated =
            module.blocks.iter().filter_map(|it| Some((it.parent?, it.records.start))).collect();
        module.separated.sort_unstable();
        module.lines.sort();
        Ok(module)
    }

    fn index_symbols(&mut self, bytes: &[u8]) {
        let mut at = 4;
        while let Some(mut record) = Record::at(bytes, at) {
            let mut next = record.next;
            if let Some(block) = Block::parse(record, at as u32) {
                next = (block.records.end as usize).max(next);
                self.blocks.extend((block.len != 0).then_some(block));
            } else if record.kind == S_COMPILE3 {
                self.clang = record.body.skip(22).is_some_and(|rest| !rest.name().starts_with("Microsoft"));
            } else if matches!(record.kind, S_LDATA32 | S_LTHREAD32) {
                self.statics.extend(&bytes[at..next]);
            }
            at = next;
        }
    }

    fn index_subsections(&mut self, bytes: &[u8], base: u32) -> Option<()> {
        let mut cursor = Cursor(bytes);
        loop {
            let (kind, len) = (cursor.u32()?, cursor.u32()?);
            let at = base + (bytes.len() - cursor.0.len()) as u32;
            let body = cursor.take(len as usize)?;
            cursor.pad(body.len());
            match kind {
                LINES => self.lines.add(body, at),
                CHECKSUMS => self.lines.files = body.to_vec(),
                INLINEE_LINES => _ = self.add_inlinees(Cursor(body)),
                IMPORTS => self.imports = body.to_vec(),
                EXPORTS => self.exports.extend(words(body).step_by(2).zip(words(body).skip(1).step_by(2))),
                _ => {}
            }
        }
    }

    fn add_inlinees(&mut self, mut cursor: Cursor) -> Option<()> {
        let has_extra_files = cursor.u32()? == 1;
        loop {
            let (id, file, number) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
            self.inlinees.entry(id).or_insert(Line { file, number });
            if has_extra_files {
                let count = cursor.u32()?;
                cursor.skip(count as usize * 4)?;
            }
        }
    }

    /// The blocks that start at the nearest address up to `place`: several, if the linker folded them.
    pub fn blocks_up_to(&self, place: Place) -> &[Block] {
        let before = &self.blocks[..self.blocks.partition_point(|block| block.start <= place)];
        let Some(last) = before.last() else { return before };
        &before[before.partition_point(|block| block.start < last.start)..]
    }

    /// Which of its function's blocks this is. The body is 0.
    pub fn ordinal(&self, block: &Block) -> u32 {
        let Some(parent) = block.parent else { return 0 };
        let before = |offset| self.separated.partition_point(|&other| other < (parent, offset));
        (1 + before(block.records.start) - before(0)) as u32
    }

    /// For an id that belongs to another module: that module's name, as a string offset, and its id there.
    pub fn import(&self, id: u32) -> Option<(u32, u32)> {
        let mut cursor = Cursor(&self.imports);
        let mut modules = std::iter::from_fn(|| {
            let (name, count) = (cursor.u32()?, cursor.u32()?);
            Some((name, cursor.take(count as usize * 4)?))
        });
        let (name, ids) = modules.nth((id >> 20 & 0x7FF) as usize)?;
        Some((name, words(ids).nth((id & 0xF_FFFF) as usize)?))
    }

    pub fn export(&self, local: u32) -> Option<u32> {
        self.exports.get(&local).copied()
    }
}

impl Block {
    fn parse(Record { kind, mut body, next }: Record, at: u32) -> Option<Self> {
        let records = at..body.skip(4)?.u32()?.max(next as u32);
        match kind {
            S_GPROC32 | S_LPROC32 | S_GPROC32_ID | S_LPROC32_ID => {
                let len = body.skip(4)?.u32()?;
                Some(Self { start: body.skip(12)?.place()?, len, records, parent: None })
            }
            S_THUNK32 => {
                let start = body.skip(4)?.place()?;
                Some(Self { start, len: body.u16()?.into(), records, parent: None })
            }
            S_SEPCODE => {
                let len = body.u32()?;
                let (offset, parent_offset) = (body.skip(4)?.u32()?, body.u32()?);
                let start = Place { section: body.u16()?, offset };
                let parent = Some(Place { section: body.u16()?, offset: parent_offset });
                Some(Self { start, len, records, parent })
            }
            _ => None,
        }
    }
}
