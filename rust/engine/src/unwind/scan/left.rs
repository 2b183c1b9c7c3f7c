//! The records that exceptions leave on a stack, and how each candidate lies to them.

use std::ops::Range;

use super::place::Place;

/// A stack that overflowed in a handler has hundreds, and each is compared with every candidate.
const MOST_RECORDS: usize = 128;

/// How many kinds of record there are.
pub const KINDS: usize = RecordKind::Throw as usize + 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Context,
    /// As beneath a `catch` block, where it leads past the frames that the exception has left.
    MachineFrame,
    /// A `DISPATCHER_CONTEXT`, of the frame whose handler is called.
    Dispatch,
    Exception,
    /// The parameters that `_CxxThrowException` keeps in its own frame.
    Throw,
}

pub struct Record {
    pub kind: RecordKind,
    pub place: Range<u64>,
    /// The frame that it names.
    pub ip: u64,
    pub sp: u64,
}

pub struct Records {
    /// From the lowest up, each with the candidate that it names.
    records: Vec<(Record, Option<usize>)>,
}

impl Records {
    pub fn new(found: Vec<Record>, candidates: &[Place]) -> Self {
        let with_named = |record: Record| {
            let index = candidates.binary_search_by_key(&record.sp, |it| it.sp).ok();
            let named = index.filter(|&it| candidates[it].address.value() == record.ip);
            (record, named)
        };
        Self { records: found.into_iter().take(MOST_RECORDS).map(with_named).collect() }
    }

    /// The records that start in `range`.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = &(Record, Option<usize>)> {
        let first = self.records.partition_point(|it| it.0.place.start < range.start);
        self.records[first..].iter().take_while(move |it| it.0.place.start < range.end)
    }

    pub fn holding(&self, slot: u64) -> impl Iterator<Item = &Record> {
        self.within(0..slot + 1).map(|it| &it.0).filter(move |it| it.place.contains(&slot))
    }

    /// Whether a machine frame leads past `slot`.
    pub fn bypass(&self, slot: u64) -> bool {
        self.within(0..slot).any(|(it, _)| it.kind == RecordKind::MachineFrame && slot < it.sp - 8)
    }
}
