//! `CrashContext.runtime-xml`, read only as far as a question needs.
//!
//! The engine writes it by joining strings while it crashes, so it may be cut short or hold bytes that no XML
//! parser accepts. Its elements have no attributes and are found by name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use crate::bytes::{until_nul, utf16};
use crate::source::Source;

/// Fifty times what an editor with a thousand modules writes.
pub const LARGEST: u64 = 16 << 20;
const FIRST_READ: u64 = 16 << 10;
const ROOT: &[u8] = b"<FGenericCrashContext";
/// The root element starts within this many bytes.
const PROLOG: u64 = 256;
const ENTITIES: [(&str, &str); 7] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&amp;", "&"),
    ("\r\n", "\n"),
    ("\r", "\n"),
];

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

#[derive(Clone)]
pub struct Document {
    source: Arc<Source>,
    unread: Range<u64>,
    encoding: Encoding,
    /// What has been read, in UTF-8.
    text: Vec<u8>,
}

impl Document {
    /// The crash context in `range`, if that is what it holds. It ends at its first NUL.
    pub fn open(source: Arc<Source>, range: Range<u64>) -> Option<Self> {
        let unread = range.start..range.end.min(source.len()).min(range.start + LARGEST);
        let head =
            source.read(unread.start, unread.end.checked_sub(unread.start)?.min(PROLOG) as usize).ok()?;
        let encoding = match *head {
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => Encoding::Utf16Le,
            [0xFE, 0xFF, ..] | [0, b'<', ..] => Encoding::Utf16Be,
            _ => Encoding::Utf8,
        };
        let head = decode(&head, encoding).0.into_owned();
        let is_xml =
            head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head).trim_ascii_start().starts_with(b"<");
        (is_xml && memmem::find(&head, ROOT).is_some()).then_some(Self {
            source,
            unread,
            encoding,
            text: Vec::new(),
        })
    }

    /// Reads on until one of `marks` is found after `from`, and says where the first is; else to the end.
    pub fn read_to(&mut self, from: usize, marks: &[&str]) -> Option<usize> {
        loop {
            let text = self.text.get(from..).unwrap_or_default();
            let found = marks.iter().filter_map(|mark| memmem::find(text, mark.as_bytes())).min();
            if found.is_some() || !self.read_more() {
                return found.map(|at| from + at);
            }
        }
    }

    pub fn read_all(&mut self) -> Xml<'_> {
        while self.read_more() {}
        Xml(&self.text)
    }

    pub fn into_text(mut self) -> Vec<u8> {
        self.read_all();
        self.text
    }

    /// What has been read of `range`.
    pub fn part(&self, range: Range<usize>) -> Xml<'_> {
        Xml(&self.text[range.start..range.end.min(self.text.len())])
    }

    fn read_more(&mut self) -> bool {
        let len = (self.unread.end - self.unread.start).min(FIRST_READ.max(self.text.len() as u64 & !1));
        let Some(bytes) = self.source.read(self.unread.start, len as usize).ok().filter(|_| len != 0) else {
            return false;
        };
        // The two halves of a character are decoded together.
        let high = bytes.len().wrapping_sub(if self.encoding == Encoding::Utf16Le { 1 } else { 2 });
        let is_split = self.encoding != Encoding::Utf8 && len > 3 && bytes[high] & 0xFC == 0xD8;
        let bytes = &bytes[..bytes.len() - 2 * usize::from(is_split)];
        let (text, has_ended) = decode(bytes, self.encoding);
        self.text.extend_from_slice(&text);
        self.unread.start = if has_ended { self.unread.end } else { self.unread.start + bytes.len() as u64 };
        true
    }
}

/// The UTF-8 before the first NUL, and whether there is one.
fn decode(bytes: &[u8], encoding: Encoding) -> (Cow<'_, [u8]>, bool) {
    let units = bytes.as_chunks::<2>().0;
    match encoding {
        Encoding::Utf8 => {
            let text = until_nul(bytes);
            (text.into(), text.len() < bytes.len())
        }
        Encoding::Utf16Be => {
            let swapped: Vec<u8> = units.iter().flat_map(|&[high, low]| [low, high]).collect();
            let (text, has_ended) = decode(&swapped, Encoding::Utf16Le);
            (text.into_owned().into(), has_ended)
        }
        // Nearly all of it is ASCII, which narrows many times faster than it decodes.
        Encoding::Utf16Le => {
            let mut text = Vec::with_capacity(units.len());
            let is_ascii = |unit: &[u8; 2]| u16::from_le_bytes(*unit).wrapping_sub(1) < 0x7F;
            let mut rest = units;
            while !rest.is_empty() {
                let blocks = rest.as_chunks::<32>().0.iter();
                let count =
                    blocks.take_while(|it| it.iter().fold(true, |all, it| all & is_ascii(it))).count();
                let (plain, after) = rest.split_at(32 * count);
                text.extend(plain.iter().map(|unit| unit[0]));
                let mixed = after.len().min(32);
                let mixed = mixed + after[mixed..].iter().take_while(|unit| !is_ascii(unit)).count();
                text.extend_from_slice(utf16(after[..mixed].as_flattened()).as_bytes());
                if after[..mixed].contains(&[0, 0]) {
                    return (text.into(), true);
                }
                rest = &after[mixed..];
            }
            (text.into(), false)
        }
    }
}

/// A stretch of a document.
#[derive(Clone, Copy, Default)]
pub struct Xml<'a>(pub &'a [u8]);

impl<'a> Xml<'a> {
    /// The inside of each element called `name`.
    pub fn elements(self, name: &str) -> impl Iterator<Item = Xml<'a>> + use<'a> {
        let (open, close) = (["<", name, ">"].concat(), ["</", name, ">"].concat());
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = &rest[memmem::find(rest, open.as_bytes())? + open.len()..];
            let inside;
            (inside, rest) = rest.split_at(memmem::find(rest, close.as_bytes())?);
            Some(Xml(inside))
        })
    }

    /// The inside of the first element called `name`; empty if there is none.
    pub fn element(self, name: &str) -> Xml<'a> {
        self.elements(name).next().unwrap_or_default()
    }

    /// The text of the first element called `name`, unless it is empty.
    pub fn get(self, name: &str) -> Option<String> {
        Some(self.element(name).text()).filter(|text| !text.is_empty())
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()
    }

    pub fn is_set(self, name: &str) -> bool {
        matches!(self.element(name).0.trim_ascii(), b"1" | b"true" | b"True")
    }

    pub fn text(self) -> String {
        let raw = String::from_utf8_lossy(self.0.trim_ascii());
        let (mut text, mut rest) = (String::with_capacity(raw.len()), &*raw);
        while let Some(at) = memchr::memchr2(b'&', b'\r', rest.as_bytes()) {
            let entity = ENTITIES.iter().find(|(written, _)| rest[at..].starts_with(written));
            let (written, meant) = entity.copied().unwrap_or((&rest[at..=at], &rest[at..=at]));
            text.extend([&rest[..at], meant]);
            rest = &rest[at + written.len()..];
        }
        text + rest
    }
}
