//! Reads the fields of a CodeView record in order. Each reader gives `None` past the record's end.

use std::borrow::Cow;

use super::sections::Place;
use crate::bytes::until_nul;

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn skip(&mut self, len: usize) -> Option<&mut Self> {
        self.take(len)?;
        Some(self)
    }

    /// Skips the padding after something of `len` bytes that is aligned to four.
    pub fn pad(&mut self, len: usize) {
        self.0 = self.0.get(len.wrapping_neg() % 4..).unwrap_or_default();
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn i32(&mut self) -> Option<i32> {
        self.array().map(i32::from_le_bytes)
    }

    pub fn place(&mut self) -> Option<Place> {
        Some(Place { offset: self.u32()?, section: self.u16()? })
    }

    pub fn name_bytes(&mut self) -> &'a [u8] {
        let name = until_nul(self.0);
        self.0 = self.0.get(name.len() + 1..).unwrap_or_default();
        name
    }

    pub fn name(&mut self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    /// A numeric leaf: a small number, or a tag and a wider one.
    pub fn number(&mut self) -> Option<i128> {
        Some(match self.u16()? {
            small @ ..0x8000 => small.into(),
            0x8000 => (self.u8()? as i8).into(),
            0x8001 => (self.u16()? as i16).into(),
            0x8002 => self.u16()?.into(),
            0x8003 => self.i32()?.into(),
            0x8004 => self.u32()?.into(),
            0x8009 => i64::from_le_bytes(self.array()?).into(),
            0x800A => u64::from_le_bytes(self.array()?).into(),
            _ => return None,
        })
    }

    /// An operand of an inline site's annotations: one, two or four bytes, big end first.
    pub fn compressed(&mut self) -> Option<u32> {
        let first = self.u8()?;
        let (high, more) = match first {
            ..0x80 => (first, 0),
            0x80..0xC0 => (first & 0x3F, 1),
            0xC0..0xE0 => (first & 0x1F, 3),
            _ => return None,
        };
        Some(self.take(more)?.iter().fold(high.into(), |value, &byte| value << 8 | u32::from(byte)))
    }
}

/// A symbol or type record.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u16,
    pub body: Cursor<'a>,
    /// Where the following record starts.
    pub next: usize,
}

impl<'a> Record<'a> {
    pub fn at(bytes: &'a [u8], at: usize) -> Option<Self> {
        let mut cursor = Cursor(bytes.get(at..)?);
        let len = usize::from(cursor.u16()?);
        let mut body = Cursor(cursor.take(len)?);
        Some(Self { kind: body.u16()?, body, next: at + 2 + len })
    }

    /// The records from `at` on, each with its offset.
    pub fn all(bytes: &'a [u8], mut at: usize) -> impl Iterator<Item = (usize, Self)> {
        std::iter::from_fn(move || {
            let record = Self::at(bytes, at)?;
            Some((std::mem::replace(&mut at, record.next), record))
        })
    }
}
