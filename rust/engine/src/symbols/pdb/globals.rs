//! Symbols of the whole program: public ones by address, and global ones by name.

use super::cursor::Record;
use super::damaged;
use super::dbi::Dbi;
use super::info::name_hash;
use super::kinds::S_PUB32;
use super::msf::{Msf, Stream, words};
use super::sections::Place;
use crate::Result;

const PUBLICS_HEADER_SIZE: u32 = 28;
const BUCKETS: u32 = 4096;
/// The hash table counts in the size that its entries had in the memory of a 32-bit linker.
const ENTRY_SIZE_IN_MEMORY: u32 = 12;
/// The linker can fold thousands of trivial functions into one.
pub const MOST_ALIASES: usize = 16;

pub struct Globals {
    records: Stream,
    by_name: Stream,
    by_address: Stream,
    thunks: Thunks,
}

/// The jump table that an incremental link puts in front of the code.
struct Thunks {
    start: Place,
    size: u32,
    targets: Stream,
}

pub struct Public {
    pub start: Place,
    /// As the linker saw it.
    pub name: String,
}

pub struct Thunk {
    pub past: u32,
    /// As the linker placed it.
    pub target_rva: u32,
}

impl Globals {
    pub fn read(msf: &Msf, dbi: &Dbi) -> Result<Self> {
        let publics = msf.stream(dbi.publics_stream)?;
        let [hash_len, map_len, count, size, section, offset] =
            if publics.is_empty() { [0; 6] } else { publics.fields(0)? };
        let tables = publics.after(PUBLICS_HEADER_SIZE).after(hash_len);
        let targets = tables.part(map_len, count.saturating_mul(4));
        Ok(Self {
            records: msf.stream(dbi.records_stream)?,
            by_name: msf.stream(dbi.globals_stream)?,
            by_address: tables.part(0, map_len),
            thunks: Thunks { start: Place { section: section as u16, offset }, size, targets },
        })
    }

    fn record(&self, at: u32) -> Result<Vec<u8>> {
        self.records.read(at, 2 + u32::from(u16::from_le_bytes(self.records.array(at)?)))
    }

    /// The public symbols at the nearest address up to `place`, in its section.
    pub fn publics_up_to(&self, place: Place) -> Result<Vec<Public>> {
        let start_of = |row| -> Result<Place> {
            let [_, _, offset, section] = self.records.fields(self.by_address.u32(row)?)?;
            Ok(Place { section: section as u16, offset })
        };
        let mut found: Vec<Public> = Vec::new();
        for row in self.by_address.rows_up_to(4, |row| Ok(start_of(row)?.cmp(&place)))?.take(MOST_ALIASES + 1)
        {
            let public = Public::parse(&self.record(self.by_address.u32(row)?)?);
            let public = public.ok_or_else(|| damaged("public symbols"))?;
            if public.start.section != place.section
                || found.last().is_some_and(|it| it.start != public.start)
            {
                break;
            }
            found.push(public);
        }
        found.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(found)
    }

    pub fn thunk(&self, place: Place) -> Result<Option<Thunk>> {
        let Thunks { start, size, ref targets } = self.thunks;
        let Some(past) = place.within(start, (targets.len() / 4).saturating_mul(size)) else {
            return Ok(None);
        };
        Ok(Some(Thunk { past: past % size, target_rva: targets.u32(past / size * 4)? }))
    }

    /// The records of the global symbols that share a hash bucket with `name`.
    pub fn candidates(&self, name: &str) -> Result<Vec<Vec<u8>>> {
        if self.by_name.is_empty() {
            return Ok(Vec::new());
        }
        let [_, _, entries_len, buckets_len] = self.by_name.fields(0)?;
        let entries = self.by_name.part(16, entries_len);
        let buckets = self.by_name.after(16).part(entries_len, buckets_len).all()?;
        // A bit for each bucket says whether it is used; the used ones' starts follow.
        let Some((used, starts)) = buckets.split_at_checked((BUCKETS as usize / 32 + 1) * 4) else {
            return Ok(Vec::new());
        };
        let is_used = |bucket: &u32| used[*bucket as usize / 8] >> (bucket % 8) & 1 != 0;
        let bucket = name_hash(name.as_bytes()) % BUCKETS;
        if !is_used(&bucket) {
            return Ok(Vec::new());
        }
        let starts = words(starts).map(|start| start / ENTRY_SIZE_IN_MEMORY * 8);
        let mut starts = starts.skip((0..bucket).filter(is_used).count());
        let (start, end) = (starts.next().unwrap_or(entries_len), starts.next().unwrap_or(entries_len));
        let entries = entries.part(start, end.saturating_sub(start)).all()?;
        let mut offsets: Vec<u32> = words(&entries).step_by(2).collect();
        offsets.sort_unstable();
        offsets.dedup();
        offsets.into_iter().map(|at| self.record(at.wrapping_sub(1))).collect()
    }
}

impl Public {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut body = Record::at(bytes, 0).filter(|record| record.kind == S_PUB32)?.body;
        Some(Self { start: body.skip(4)?.place()?, name: body.name().into_owned() })
    }
}
