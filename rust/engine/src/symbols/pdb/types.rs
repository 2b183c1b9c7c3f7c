//! The type and id streams. A record is reached through the hash stream's index, never by a scan.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::cursor::{Cursor, Record};
use super::damaged;
use super::info::name_hash;
use super::kinds::*;
use super::msf::{Msf, Stream, words};
use crate::Result;
use crate::memo::Memo;
use crate::symbols::lazy::Lazy;

pub const TYPES_STREAM: u16 = 2;
pub const IDS_STREAM: u16 = 4;
const MOST_BUCKETS: u32 = 1 << 24;
/// A verdict needs a few types, and passing over the hashes for each costs less than chaining them all.
const MOST_SCANS: u32 = 6;
const SCANNED_AT_ONCE: u32 = 128 << 10;
const FORWARD_REFERENCE: u32 = 0x80;
const SCOPED: u32 = 0x100;
const HAS_UNIQUE_NAME: u32 = 0x200;

pub struct TypeStream {
    first: u32,
    records: Stream,
    /// The first index and the offset of each run of about 8 KB.
    starts: Vec<[u32; 2]>,
    runs: Vec<Lazy<Box<Run>>>,
    hashes: Stream,
    bucket_count: u32,
    /// The records in each bucket that was asked for.
    buckets: Memo<u32, Arc<[u32]>>,
    scans: AtomicU32,
    chains: Lazy<Chains>,
}

struct Run {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

/// Each bucket's newest record, and each record's predecessor in its bucket. Records count from one.
struct Chains {
    heads: Vec<u32>,
    previous: Vec<u32>,
}

/// The head of a class, union or enum record.
pub struct Tag<'a> {
    pub kind: u16,
    properties: u32,
    pub fields: u32,
    pub size: u64,
    /// An enum's integer type.
    pub underlying: u32,
    pub name: Cow<'a, str>,
    unique_name: &'a [u8],
}

impl TypeStream {
    pub fn is_empty(msf: &Msf, number: u16) -> Result<bool> {
        let stream = msf.stream(number)?;
        Ok(stream.is_empty() || stream.u32(16)? == 0)
    }

    pub fn read(msf: &Msf, number: u16) -> Result<Self> {
        let stream = msf.stream(number)?;
        let [_, header_len, first, _, len, hash_stream, _, bucket_count, at, hashes_len, index_at, index_len] =
            stream.fields(0)?;
        let hash = msf.stream(hash_stream as u16)?;
        let index: Vec<u32> = words(&hash.part(index_at, index_len).all()?).collect();
        let mut starts = vec![[first, 0]];
        for &[index, offset] in index.as_chunks().0 {
            if starts.last().is_some_and(|last| last[0] < index && last[1] < offset) {
                starts.push([index, offset]);
            }
        }
        Ok(Self {
            first,
            records: stream.part(header_len, len),
            runs: starts.iter().map(|_| Lazy::default()).collect(),
            starts,
            hashes: hash.part(at, hashes_len),
            bucket_count: bucket_count.clamp(1, MOST_BUCKETS),
            buckets: Memo::default(),
            scans: AtomicU32::new(0),
            chains: Lazy::default(),
        })
    }

    pub fn record(&self, index: u32) -> Result<Record<'_>> {
        let missing = || damaged("type index");
        let number =
            self.starts.partition_point(|start| start[0] <= index).checked_sub(1).ok_or_else(missing)?;
        let [first, start] = self.starts[number];
        let run = self.runs[number].get_or_load(|| {
            let end = self.starts.get(number + 1).map_or(u32::MAX, |next| next[1]);
            let bytes = self.records.part(start, end - start).all()?;
            let offsets = Record::all(&bytes, 0).map(|(at, _)| at as u32).collect();
            Ok(Box::new(Run { bytes, offsets }))
        })?;
        let at = run.offsets.get((index - first) as usize);
        at.and_then(|&at| Record::at(&run.bytes, at as usize)).ok_or_else(missing)
    }

    pub fn tag(&self, index: u32) -> Result<Option<Tag<'_>>> {
        Ok(Tag::parse(self.record(index)?))
    }

    /// The definition of the class, union or enum called `name`.
    pub fn find(&self, name: &str) -> Result<Option<u32>> {
        self.search(name.as_bytes(), |tag| tag.name == name)
    }

    /// The definition that a forward reference stands for, if the PDB has it.
    pub fn definition(&self, forward: &Tag) -> Result<Option<u32>> {
        let unique = forward.unique_name;
        let key = if forward.properties & SCOPED != 0 && !unique.is_empty() {
            unique
        } else {
            forward.name.as_bytes()
        };
        self.search(key, |tag| {
            // `class` in one file and `struct` in another differ in the unique name's fourth letter.
            tag.name == forward.name
                && (unique.is_empty()
                    || tag.unique_name.is_empty()
                    || tag.unique_name.get(4..) == unique.get(4..))
        })
    }

    fn search(&self, key: &[u8], matches: impl Fn(&Tag) -> bool) -> Result<Option<u32>> {
        let bucket = name_hash(key) % self.bucket_count;
        for &number in self.buckets.get(bucket, || self.read_bucket(bucket))?.iter() {
            let index = self.first.wrapping_add(number - 1);
            if self.tag(index)?.is_some_and(|tag| !tag.is_forward() && matches(&tag)) {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// An incremental link appends a changed type and keeps the old one, so the newest comes first.
    fn read_bucket(&self, bucket: u32) -> Result<Arc<[u32]>> {
        if self.scans.fetch_add(1, Ordering::Relaxed) < MOST_SCANS {
            return self.scan(bucket);
        }
        let chains = self.chains.get_or_load(|| self.read_chains())?;
        let record = |number| Some(number).filter(|&number| number != 0);
        let previous = |&number: &u32| record(chains.previous[number as usize - 1]);
        Ok(std::iter::successors(record(chains.heads[bucket as usize]), previous).collect())
    }

    fn scan(&self, bucket: u32) -> Result<Arc<[u32]>> {
        let mut numbers = Vec::new();
        for at in (0..self.hashes.len()).step_by(SCANNED_AT_ONCE as usize) {
            let hashes = self.hashes.part(at, SCANNED_AT_ONCE).all()?;
            for (block, first) in hashes.chunks(1024).zip((at / 4 + 1..).step_by(256)) {
                // With no early exit, this compiles to vector instructions.
                if words(block).fold(false, |found, hash| found | (hash == bucket)) {
                    numbers.extend(words(block).zip(first..).filter(|it| it.0 == bucket).map(|it| it.1));
                }
            }
        }
        Ok(numbers.into_iter().rev().collect())
    }

    fn read_chains(&self) -> Result<Chains> {
        let mut heads = vec![0; self.bucket_count as usize];
        let previous = words(&self.hashes.all()?)
            .zip(1..)
            .map(|(bucket, number)| {
                heads.get_mut(bucket as usize).map_or(0, |head| std::mem::replace(head, number))
            })
            .collect();
        Ok(Chains { heads, previous })
    }
}

impl<'a> Tag<'a> {
    pub fn parse(Record { kind, mut body, .. }: Record<'a>) -> Option<Self> {
        let properties = match kind {
            LF_CLASS | LF_STRUCTURE | LF_INTERFACE | LF_UNION | LF_ENUM => body.skip(2)?.u16()?.into(),
            LF_CLASS2 | LF_STRUCTURE2 | LF_INTERFACE2 | LF_UNION2 => body.u32()?,
            _ => return None,
        };
        let underlying = if kind == LF_ENUM { body.u32()? } else { 0 };
        let fields = body.u32()?;
        if !matches!(kind, LF_UNION | LF_UNION2 | LF_ENUM) {
            body.skip(8)?;
        }
        if kind >= LF_CLASS2 {
            let _member_count = body.number()?;
        }
        let size = if kind == LF_ENUM { 0 } else { body.number()? as u64 };
        let name = body.name();
        let unique_name = if properties & HAS_UNIQUE_NAME != 0 { body.name_bytes() } else { &[] };
        Some(Self { kind, properties, fields, size, underlying, name, unique_name })
    }

    pub fn is_forward(&self) -> bool {
        self.properties & FORWARD_REFERENCE != 0
    }
}

/// The qualified name of a function in the id stream.
pub fn function_name(ids: &TypeStream, types: &TypeStream, id: u32) -> Result<String> {
    let Record { kind, mut body, .. } = ids.record(id)?;
    let (Some(scope), Some(_)) = (body.u32(), body.u32()) else { return Err(damaged("function id")) };
    let scope = match kind {
        LF_FUNC_ID if scope == 0 => return Ok(body.name().into_owned()),
        LF_FUNC_ID => namespace(ids, scope)?,
        LF_MFUNC_ID => types.tag(scope)?.ok_or_else(|| damaged("function id"))?.name.into_owned(),
        _ => return Err(damaged("function id")),
    };
    Ok(format!("{scope}::{}", body.name()))
}

/// A long string is stored as a list of pieces, and then its end.
fn namespace(ids: &TypeStream, id: u32) -> Result<String> {
    const MOST_PIECES: usize = 64;
    let piece = |id| -> Result<(u32, Cursor)> {
        let mut body = ids.record(id)?.body;
        Ok((body.u32().ok_or_else(|| damaged("string id"))?, body))
    };
    let (list, mut end) = piece(id)?;
    let mut text = String::new();
    if list != 0 {
        for id in words(piece(list)?.1.0).take(MOST_PIECES) {
            text += &piece(id)?.1.name();
        }
    }
    text += &end.name();
    // MSVC spells an anonymous namespace here as it does in decorated names.
    let parts =
        text.split("::").map(|part| if part.starts_with("?A0x") { "`anonymous namespace'" } else { part });
    Ok(parts.collect::<Vec<_>>().join("::"))
}
