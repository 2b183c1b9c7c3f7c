//! Where each record of a `.sym` file lies. One pass builds it; the text is not kept.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::source::Source;

const CHUNK: u64 = 1 << 20;

/// A record with the lines that belong to it, and the code that it describes.
pub struct Entry {
    pub start: u32,
    pub len: u32,
    pub text: Range<u64>,
}

#[derive(Default)]
pub struct Index {
    pub functions: Vec<Entry>,
    pub publics: Vec<Entry>,
    pub cfi: Vec<Entry>,
    pub frame_data: Vec<Entry>,
    pub fpo: Vec<Entry>,
    pub files: FxHashMap<u32, Range<u64>>,
    pub origins: FxHashMap<u32, Range<u64>>,
}

/// A record's fields, which single spaces separate. The last may hold spaces.
pub struct Fields<'a>(pub &'a str);

impl<'a> Fields<'a> {
    pub fn word(&mut self) -> &'a str {
        let word;
        (word, self.0) = self.0.split_once(' ').unwrap_or((self.0, ""));
        word
    }

    pub fn hex(&mut self) -> Option<u32> {
        u32::from_str_radix(self.word(), 16).ok()
    }

    pub fn decimal(&mut self) -> Option<u32> {
        self.word().parse().ok()
    }

    /// Takes `word` if it comes next.
    pub fn accept(&mut self, word: &str) -> bool {
        let rest = self.0.strip_prefix(word).and_then(|rest| rest.strip_prefix(' '));
        rest.inspect(|rest| self.0 = rest).is_some()
    }
}

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        let mut index = Self::default();
        let mut at = 0;
        while at < source.len() {
            let chunk = source.read(at, CHUNK.min(source.len() - at) as usize)?;
            let whole = memchr::memrchr(b'\n', &chunk).map_or(chunk.len(), |last| last + 1);
            for line in chunk[..whole].split_inclusive(|&byte| byte == b'\n') {
                let text = at..at + line.len() as u64;
                at = text.end;
                index.add(line, text);
            }
        }
        let Self { functions, publics, cfi, frame_data, fpo, .. } = &mut index;
        for table in [functions, publics, cfi, frame_data, fpo] {
            table.sort_by_key(|entry| entry.start);
        }
        Ok(index)
    }

    fn add(&mut self, line: &[u8], text: Range<u64>) -> Option<()> {
        let extend = |table: &mut Vec<Entry>| {
            table.last_mut().filter(|last| last.text.end == text.start).map(|last| last.text.end = text.end)
        };
        if !line[0].is_ascii_uppercase() || line.starts_with(b"INLINE ") {
            return extend(&mut self.functions);
        }
        // The numbers come first, and a name need not be UTF-8.
        let head = String::from_utf8_lossy(&line[..line.len().min(64)]);
        let mut fields = Fields(head.trim_end());
        let table = match fields.word() {
            "FILE" => return self.files.insert(fields.decimal()?, text).map(drop),
            "INLINE_ORIGIN" => return self.origins.insert(fields.decimal()?, text).map(drop),
            "FUNC" => &mut self.functions,
            "PUBLIC" => &mut self.publics,
            "STACK" if fields.accept("CFI INIT") => &mut self.cfi,
            "STACK" if fields.accept("CFI") => return extend(&mut self.cfi),
            "STACK" if fields.accept("WIN 4") => &mut self.frame_data,
            "STACK" if fields.accept("WIN 0") => &mut self.fpo,
            _ => return None,
        };
        fields.accept("m");
        table.push(Entry { start: fields.hex()?, len: fields.hex()?, text });
        Some(())
    }
}

/// The entries that start at or before `rva`, nearest first.
pub fn up_to(table: &[Entry], rva: u32) -> impl Iterator<Item = &Entry> {
    table[..table.partition_point(|entry| entry.start <= rva)].iter().rev()
}

/// The innermost entry that holds `rva`.
pub fn covering(table: &[Entry], rva: u32) -> Option<&Entry> {
    const MOST_NESTED: usize = 64;
    up_to(table, rva).take(MOST_NESTED).find(|entry| rva - entry.start < entry.len)
}
