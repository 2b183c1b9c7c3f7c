//! A minidump. Each stream stands alone: a damaged or truncated one costs only itself.

mod annotations;
mod context;
mod file;
mod memory;
mod modules;
mod streams;
mod system;
mod threads;
mod wow64;

use std::borrow::Cow;
use std::sync::Arc;

pub use context::Context;
pub use file::DumpFile;
pub use memory::{Memory, Region};
use minidump_common::format::{MINIDUMP_STREAM_TYPE as Stream, MINIDUMP_SYSTEM_INFO};
pub use modules::{ModuleInfo, ModuleList, UnloadedModule};
pub(crate) use streams::sized_list;
use streams::{Record, Streams};
pub use system::System;
pub use threads::{Access, Exception, Stack, Thread};
pub use wow64::Wow64;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::bytes::u32_at;
use crate::registers::Arch;
use crate::source::Source;
use crate::{Error, Result, unreal};

/// One read of this much brings the whole of a small dump, and the lists of most others.
const HEAD: u64 = 64 << 10;
/// How much of the relevant stack, and of the file's end, goes into the id.
const ID_SAMPLE: usize = 4096;

pub struct Dump {
    pub memory: Arc<Memory>,
    pub system: Option<System>,
    /// `None` for a CPU whose stacks are not walked.
    pub arch: Option<Arch>,
    /// In the dump's order; then the exception's thread, if the dump does not list it.
    pub threads: Vec<Thread>,
    pub modules: ModuleList,
    pub exception: Option<Exception>,
    pub exception_thread: Option<usize>,
    /// What Unreal Engine recorded. `unreal::open` sets it.
    pub unreal: Option<Box<unreal::Crash>>,
    /// Whether a user's name stays in the paths that a report shows.
    pub shows_personal_data: bool,
    /// Set for a 64-bit dump of a 32-bit process.
    pub wow64: Option<Wow64>,
    threads_are_whole: bool,
}

impl Dump {
    pub fn open(source: impl Into<Arc<Source>>) -> Result<Self> {
        let file = DumpFile::new(source.into(), 0..HEAD)?;
        let streams = Streams::read(&file)?;
        let stream = |kind| streams.get(&file, kind);
        let system = MINIDUMP_SYSTEM_INFO::parse(&stream(Stream::SystemInfoStream)).map(System);
        let arch = system.as_ref().and_then(System::arch);
        let address_mask = if arch == Some(Arch::X86) { u32::MAX.into() } else { u64::MAX };
        let modules = ModuleList::new(stream(Stream::ModuleListStream), address_mask);
        let (mut threads, threads_are_whole) =
            threads::parse_threads(&stream(Stream::ThreadListStream), address_mask);
        let exception = threads::parse_exception(&stream(Stream::ExceptionStream), address_mask);
        let exception_thread = exception.as_ref().map(|exception| {
            threads.iter().position(|thread| thread.id == exception.thread_id).unwrap_or_else(|| {
                threads.push(Thread {
                    id: exception.thread_id,
                    teb: 0,
                    stack: None,
                    context: exception.context,
                });
                threads.len() - 1
            })
        });
        if threads.is_empty() && modules.is_empty() {
            return Err(if streams.is_truncated(&file) {
                Error::TruncatedDump("it ends before its threads and modules".into())
            } else {
                Error::DamagedDump("it holds no threads, modules or exception".into())
            });
        }
        let stacks = threads.iter().filter_map(|thread| thread.stack).collect();
        let memory = Arc::new(Memory::new(file, streams, stacks, address_mask));
        let mut dump = Self {
            memory,
            system,
            arch,
            threads,
            modules,
            exception,
            exception_thread,
            unreal: None,
            shows_personal_data: false,
            wow64: None,
            threads_are_whole,
        };
        if dump.system.as_ref().and_then(System::cpu_name).is_none() {
            dump.arch = dump
                .threads
                .iter()
                .find_map(|thread| Context::guess_arch(&dump.context_bytes(thread.context)));
        }
        dump.enter_wow64();
        Ok(dump)
    }

    pub fn file(&self) -> &DumpFile {
        &self.memory.file
    }

    /// As much of a stream as the file holds; empty if there is none.
    pub fn stream(&self, kind: Stream) -> Cow<'_, [u8]> {
        self.memory.streams.get(self.file(), kind)
    }

    /// The offset and length of a stream of any type, a writer's own included.
    pub fn locate_stream(&self, kind: u32) -> Option<(u64, usize)> {
        self.memory.streams.locate(kind)
    }

    /// The thread that matters: the one that Unreal says hung, else the one that the dump was written for.
    pub fn relevant_thread(&self) -> Option<usize> {
        self.unreal.as_ref().and_then(|crash| crash.thread).or_else(|| self.own_thread())
    }

    /// The exception's thread, else the one that asked for the dump, else the first.
    fn own_thread(&self) -> Option<usize> {
        self.exception_thread.or_else(|| {
            let breakpad = self.stream(Stream::BreakpadInfoStream);
            let requester = u32_at(&breakpad, 8).filter(|_| breakpad[0] & 2 != 0);
            let listed = self.threads.iter().position(|thread| Some(thread.id) == requester);
            listed.or((!self.threads.is_empty()).then_some(0))
        })
    }

    /// When the dump was written, in seconds since 1970.
    pub fn timestamp(&self) -> Option<u32> {
        Some(self.memory.streams.header.time_date_stamp).filter(|&time| time != 0)
    }

    pub fn is_full(&self) -> bool {
        self.locate_stream(Stream::Memory64ListStream as u32).is_some()
    }

    pub fn process_id(&self) -> Option<u32> {
        let info = self.stream(Stream::MiscInfoStream);
        u32_at(&info, 8).filter(|_| info[4] & 1 != 0)
    }

    /// 96 bits of the file's length and of the parts in which any two dumps differ.
    pub fn id(&self) -> String {
        let len = self.file().source().len();
        let mut hash = u128::from(len);
        let mut add = |bytes: &[u8]| hash = hash.rotate_left(17) ^ xxh3_128_with_seed(bytes, hash as u64);
        add(self.file().window());
        if len > HEAD {
            add(&self.file().read_some(len - ID_SAMPLE as u64, ID_SAMPLE));
            for kind in [Stream::ThreadListStream, Stream::ExceptionStream, Stream::MiscInfoStream] {
                add(&self.stream(kind));
            }
            if let Some(exception) = &self.exception {
                add(&self.context_bytes(exception.context));
            }
            if let Some(thread) = self.own_thread().map(|index| &self.threads[index]) {
                add(&self.context_bytes(thread.context));
                add(&self.file().read_some(thread.stack.map_or(0, |stack| stack.offset), ID_SAMPLE));
            }
        }
        format!("{:024x}", hash >> 32)
    }

    /// What is missing from the dump, or cannot be read in it.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.memory.streams.is_truncated(self.file()) || self.memory.is_truncated() {
            let len = self.file().source().len();
            warnings
                .push(format!("The dump is truncated: it ends after {len} bytes, and the rest is left out."));
        }
        let lists = [
            ("thread", Stream::ThreadListStream, self.threads_are_whole, threads::MAX_THREADS),
            ("module", Stream::ModuleListStream, self.modules.is_whole, modules::MAX_MODULES),
        ];
        for (what, kind, is_whole, limit) in lists {
            if !is_whole {
                warnings.push(format!("The {what} list is cut short, damaged or over {limit} long."));
            } else if self.locate_stream(kind as u32).is_none() {
                warnings.push(format!("The dump has no {what} list."));
            }
        }
        let exception = self.locate_stream(Stream::ExceptionStream as u32);
        if exception.is_some() && self.stream(Stream::ExceptionStream).len() < 168 {
            warnings.push("The exception record is cut short or damaged, so the crash is not known.".into());
        }
        if let Some(os) = self.system.as_ref().and_then(System::other_os) {
            warnings.push(format!("The dump is from {os}, not Windows: its stacks are guessed."));
        }
        warnings.extend(self.wow64.as_ref().and_then(Wow64::warning));
        if self.arch.is_none() {
            let cpu = self.system.as_ref().and_then(System::cpu_name).unwrap_or("unknown");
            warnings.push(format!("The stacks of this dump's CPU ({cpu}) cannot be walked."));
        }
        warnings
    }
}
