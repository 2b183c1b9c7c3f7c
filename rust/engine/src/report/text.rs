//! How numbers are spelled in a report.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

/// An address or an offset: `0x7ff6a1b2`.
#[derive(Clone, Copy)]
pub struct Hex(pub u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{:#x}", self.0))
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
