//! A row as text: what its stack's dumps share, with one dump's addresses filled in.

use std::io::{self, Write};

use memchr::memchr_iter;

/// `start`, then `template` with the next of the space-separated `values` in place of each NUL.
pub struct Line<'a> {
    pub start: &'a str,
    pub template: &'a str,
    pub values: &'a str,
}

impl Line<'_> {
    pub fn size(&self) -> usize {
        let spaces = memchr_iter(b' ', self.values.as_bytes()).count();
        let filling = self.values.len() - spaces;
        let gaps = if self.values.is_empty() { 0 } else { spaces + 1 };
        self.start.len() + self.template.len().saturating_sub(gaps) + filling
    }

    /// Gives back what is left of `out`.
    pub fn write<'a>(&self, mut out: &'a mut [u8]) -> io::Result<&'a mut [u8]> {
        let mismatch = || io::Error::other("a row's addresses do not match its frames");
        let template = self.template.as_bytes();
        let mut values = self.values.split_terminator([' ']);
        let mut at = 0;
        out.write_all(self.start.as_bytes())?;
        for gap in memchr_iter(0, template) {
            out.write_all(&template[at..gap])?;
            out.write_all(values.next().ok_or_else(mismatch)?.as_bytes())?;
            at = gap + 1;
        }
        out.write_all(&template[at..])?;
        values.next().map_or(Ok(out), |_| Err(mismatch()))
    }
}
