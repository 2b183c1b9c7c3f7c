//! How numbers are spelled in a report.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

/// An address or an offset: `0x7ff6a1b2`.
#[derive(Clone, Copy)]
pub struct Hex(pub u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(str::from_utf8(self.spell(&mut [0; 18])).unwrap_or_default())
    }
}

impl Hex {
    /// As `{:#x}` does, several times as fast.
    pub fn spell(self, buffer: &mut [u8; 18]) -> &[u8] {
        for (at, digit) in buffer[2..].iter_mut().enumerate() {
            *digit = b"0123456789abcdef"[(self.0 >> (60 - 4 * at)) as usize & 15];
        }
        let text = &mut buffer[self.0.max(1).leading_zeros() as usize / 4..];
        text[..2].copy_from_slice(b"0x");
        text
    }
}

/// A value as it prints.
pub struct Text<T>(pub T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&self.0)
    }
}

/// Seconds since 1970, printed as in ISO 8601.
pub struct Time(pub u32);

impl Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from_second(self.0.into()).map_err(|_| fmt::Error)?.fmt(out)
    }
}
