//! A module's line tables and its list of source files.

use std::ops::Range;

use super::cursor::Cursor;
use super::msf::Stream;
use super::sections::Place;
use crate::Result;
use crate::symbols::HIDDEN_LINES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// An offset in the module's list of files.
    pub file: u32,
    pub number: u32,
}

impl Line {
    pub fn is_visible(&self) -> bool {
        !HIDDEN_LINES.contains(&self.number)
    }
}

pub struct SourceFile<'a> {
    /// An offset in the PDB's strings.
    pub name: u32,
    pub checksum_kind: u8,
    pub checksum: &'a [u8],
}

struct Table {
    start: Place,
    len: u32,
    /// Where its runs of lines lie in the module's stream.
    bytes: Range<u32>,
}

#[derive(Default)]
pub struct LineTables {
    tables: Vec<Table>,
    pub files: Vec<u8>,
}

impl LineTables {
    pub fn add(&mut self, subsection: &[u8], at: u32) {
        let mut cursor = Cursor(subsection);
        if let (Some(start), Some(_flags), Some(len @ 1..)) = (cursor.place(), cursor.u16(), cursor.u32()) {
            self.tables.push(Table { start, len, bytes: at + 12..at + subsection.len() as u32 });
        }
    }

    /// Of folded functions the first is kept, as it is of their records.
    pub fn sort(&mut self) {
        self.tables.sort_by_key(|table| table.start);
        self.tables.dedup_by_key(|table| table.start);
    }

    /// Code that the compiler hides belongs to the last visible line before it.
    pub fn line(&self, stream: &Stream, place: Place) -> Result<Option<Line>> {
        let before = &self.tables[..self.tables.partition_point(|table| table.start <= place)];
        let Some((table, Some(past))) = before.last().map(|it| (it, place.within(it.start, it.len))) else {
            return Ok(None);
        };
        let bytes = stream.read(table.bytes.start, table.bytes.len() as u32)?;
        let mut cursor = Cursor(&bytes);
        let runs = std::iter::from_fn(|| {
            let (file, count, len) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
            let mut rows = Cursor(cursor.take(len.checked_sub(12)? as usize)?);
            Some(
                (0..count)
                    .map_while(move |_| Some((rows.u32()?, Line { file, number: rows.u32()? & 0xFF_FFFF }))),
            )
        });
        let rows = runs.flatten().filter(|(offset, line)| *offset <= past && line.is_visible());
        Ok(rows.max_by_key(|&(offset, _)| offset).map(|(_, line)| line))
    }

    pub fn file(&self, at: u32) -> Option<SourceFile<'_>> {
        SourceFile::parse(&mut Cursor(self.files.get(at as usize..)?))
    }

    pub fn all_files(&self) -> impl Iterator<Item = SourceFile<'_>> {
        let mut cursor = Cursor(&self.files);
        std::iter::from_fn(move || SourceFile::parse(&mut cursor))
    }
}

impl<'a> SourceFile<'a> {
    fn parse(cursor: &mut Cursor<'a>) -> Option<Self> {
        let (name, len, checksum_kind) = (cursor.u32()?, cursor.u8()?, cursor.u8()?);
        let checksum = cursor.take(len.into())?;
        cursor.pad(6 + checksum.len());
        Some(Self { name, checksum_kind, checksum })
    }
}
