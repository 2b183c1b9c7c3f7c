//! The threads, and the exception that one of them raised.

use std::borrow::Cow;

use minidump_common::format::{
    MINIDUMP_EXCEPTION_STREAM, MINIDUMP_LOCATION_DESCRIPTOR, MINIDUMP_STREAM_TYPE as Stream, MINIDUMP_THREAD,
    MINIDUMP_THREAD_INFO, MINIDUMP_THREAD_NAME,
};
use rustc_hash::FxHashMap;

use super::streams::{Record, counted_list, sized_list};
use super::{Context, Dump, Region};
use crate::registers::Arch;

pub const MAX_THREADS: usize = 1 << 15;
/// How much of one stack is read. A thread gets one megabyte unless it asks for more.
const MAX_STACK: u64 = 64 << 20;
/// How much of the stacks may be read twice, by threads that share one or by a second try at a walk.
const MAX_SHARED_STACK: u64 = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Thread {
    pub id: u32,
    pub teb: u64,
    pub stack: Option<Region>,
    pub(super) context: MINIDUMP_LOCATION_DESCRIPTOR,
}

#[derive(Clone, Debug)]
pub struct Exception {
    pub thread_id: u32,
    pub code: u32,
    pub address: u64,
    pub parameters: Vec<u64>,
    pub(super) context: MINIDUMP_LOCATION_DESCRIPTOR,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

impl Access {
    pub fn name(self) -> &'static str {
        ["read", "write", "execute"][self as usize]
    }
}

impl Exception {
    /// The code of a `throw` in MSVC's ABI.
    pub const CPP: u32 = 0xE06D_7363;

    /// How memory was touched and where, for an access violation, an in-page error or a guard page.
    pub fn access(&self) -> Option<(Access, u64)> {
        match (self.code, &self.parameters[..]) {
            (0xC000_0005 | 0xC000_0006 | 0x8000_0001, &[access, address, ..]) => {
                let known = [(0, Access::Read), (1, Access::Write), (8, Access::Execute)];
                known.into_iter().find(|known| known.0 == access).map(|(_, access)| (access, address))
            }
            _ => None,
        }
    }

    /// Whether it is the failure to fetch an instruction at `ip`.
    pub fn could_not_run(&self, ip: u64) -> bool {
        self.access().is_some_and(|(access, address)| access != Access::Write && address == ip)
    }
}

/// The live part of a thread's stack.
#[derive(Default)]
pub struct Stack<'a> {
    pub start: u64,
    pub bytes: Cow<'a, [u8]>,
}

impl Stack<'_> {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.bytes.len() as u64)
    }

    /// The bytes from `address` to the stack's end.
    #[inline]
    pub fn from(&self, address: u64) -> Option<&[u8]> {
        self.bytes.get(usize::try_from(address.checked_sub(self.start)?).ok()?..)
    }

    /// The pointer at `address`.
    #[inline]
    pub fn word(&self, arch: Arch, address: u64) -> Option<u64> {
        arch.word_at(self.from(address)?, 0)
    }
}

/// The listed threads, and whether all of them are there.
pub(super) fn parse_threads(stream: &[u8], address_mask: u64) -> (Vec<Thread>, bool) {
    let (records, is_whole) = counted_list(stream, 48);
    let threads = MINIDUMP_THREAD::each(records).take(MAX_THREADS).map(|thread| {
        let stack =
            Region { start: thread.stack.start_of_memory_range & address_mask, ..(&thread.stack).into() };
        let stack = Some(stack).filter(|stack| stack.len != 0);
        Thread { id: thread.thread_id, teb: thread.teb & address_mask, stack, context: thread.thread_context }
    });
    (threads.collect(), is_whole && records.len() <= MAX_THREADS * 48)
}

pub(super) fn parse_exception(stream: &[u8], address_mask: u64) -> Option<Exception> {
    let stream = MINIDUMP_EXCEPTION_STREAM::parse(stream)?;
    let record = stream.exception_record;
    let parameters = record.exception_information.iter().take(record.number_parameters as usize);
    // Writers that are asked for a snapshot leave a record with no code.
    (record.exception_code != 0).then(|| Exception {
        thread_id: stream.thread_id,
        code: record.exception_code,
        address: record.exception_address & address_mask,
        parameters: parameters.map(|parameter| parameter & address_mask).collect(),
        context: stream.thread_context,
    })
}

impl Dump {
    fn context_at(&self, location: MINIDUMP_LOCATION_DESCRIPTOR) -> Option<Context> {
        Context::parse(self.arch?, &self.context_bytes(location))
    }

    pub(super) fn context_bytes(&self, location: MINIDUMP_LOCATION_DESCRIPTOR) -> Cow<'_, [u8]> {
        self.file().read_some(location.rva.into(), Context::MAX_LEN.min(location.data_size as usize))
    }

    /// The registers when the dump was written. A thread that raised an exception is in its handler by then.
    pub fn thread_context(&self, index: usize) -> Option<Context> {
        match self.inside_wow64() {
            Some(wow64) => wow64.threads.get(index)?.clone(),
            None => self.context_at(self.threads.get(index)?.context),
        }
    }

    /// The registers that a walk starts from: the exception's, for the thread that raised it.
    pub fn start_context(&self, index: usize) -> Option<Context> {
        let exception = self.exception.as_ref().filter(|_| self.exception_thread == Some(index));
        exception
            .and_then(|exception| match self.inside_wow64() {
                Some(wow64) => wow64.exception.clone(),
                None => self.context_at(exception.context),
            })
            .or_else(|| self.thread_context(index))
    }

    /// A thread's stack from `sp` up.
    pub fn stack(&self, index: usize, sp: u64) -> Stack<'_> {
        // After an overflow the stack pointer lies below what could be captured.
        let listed = self.threads[index]
            .stack
            .filter(|stack| sp < stack.end() && stack.start.saturating_sub(sp) < MAX_STACK);
        // A WOW64 thread has two stacks, and either may be the listed one.
        let listed = listed
            .filter(|stack| self.wow64.is_none() || stack.start <= sp || self.memory.region(sp).is_none());
        let Some(region) = listed.or_else(|| self.memory.region(sp)) else { return Stack::default() };
        let start = sp.max(region.start);
        let len = (region.end() - start).min(MAX_STACK) as usize;
        let bytes = match region.offset {
            0 => self.memory.read_some(start, len),
            offset => self.file().read_some(offset + (start - region.start), len),
        };
        Stack { start, bytes }
    }

    /// What reading every thread's stack may come to. Past it, many threads name the same bytes.
    pub fn most_stack_bytes(&self) -> u64 {
        2 * self.file().source().len() + MAX_SHARED_STACK
    }

    /// Names by OS thread id.
    pub fn thread_names(&self) -> FxHashMap<u32, String> {
        MINIDUMP_THREAD_NAME::each(counted_list(&self.stream(Stream::ThreadNamesStream), 12).0)
            .take(MAX_THREADS)
            .filter_map(|entry| Some((entry.thread_id, self.file().string(entry.thread_name_rva)?)))
            .filter(|(_, name)| !name.is_empty())
            .collect()
    }

    /// User and kernel CPU seconds by OS thread id.
    pub fn thread_times(&self) -> FxHashMap<u32, (f64, f64)> {
        let seconds = |ticks: u64| ticks as f64 / 1e7;
        sized_list::<MINIDUMP_THREAD_INFO>(&self.stream(Stream::ThreadInfoListStream))
            .into_iter()
            .map(|info| (info.thread_id, (seconds(info.user_time), seconds(info.kernel_time))))
            .collect()
    }
}
