//! What Unreal Engine recorded about a crash: its kind, its message, and the engine's own stacks.

mod facts;
mod kinds;
mod labels;
mod message;
mod stacks;
mod stand_in;
mod walks;
mod xml;

use std::sync::{Arc, OnceLock};

pub use facts::{Facts, machine, thread_names, traits};
pub use labels::Labels;
use message::AssertInfo;
pub use message::Failure;
use stacks::Named;
pub use walks::{walk_all, walk_relevant};
use xml::{Document, Xml};

use crate::Result;
use crate::dump::Dump;
use crate::report::Kind;
use crate::source::Source;

/// The stream in which Unreal 4 embeds the XML. Unreal 5 writes it too, but fills it with unrelated memory.
const CONTEXT_STREAM: u32 = 0x1_0000;
/// The lists that make up most of a crash context. Nearly all that a triage row needs lies before them.
const LONG_LISTS: &[&str] = &["<Threads>", "<Modules>", "</RuntimeProperties>"];
/// Four times the engine's own limit.
const LONGEST_MESSAGE: usize = 64 << 10;
/// How the engine's programs are called, in part.
const PROGRAMS: &[&str] = &["UnrealEditor", "UnrealGame", "UE4Editor", "UE4Game", "-Win64-"];

pub struct Crash {
    /// `None` where the exception alone tells it.
    pub kind: Option<Kind>,
    /// What tells it from other crashes in the same function.
    pub detail: Option<String>,
    /// The thread that hung, which need not be the one that said so.
    pub thread: Option<usize>,
    /// Whether there is no dump, only the XML.
    is_context_alone: bool,
    document: Option<Document>,
    head_len: usize,
    whole: OnceLock<Vec<u8>>,
    message: String,
    /// Whether the message is from the stack, as the XML has none.
    is_from_assert_info: bool,
    failure: Option<Failure>,
    /// The relevant thread's frames.
    addresses: Vec<u64>,
    /// The return address in the code that failed, if the engine says which it is.
    failed_at: Option<u64>,
    named: Vec<Named>,
}

/// Opens a dump, or a crash context that stands for one. `context` is the XML that came with a dump.
pub fn open(source: Source, context: Option<Source>, personal_data: bool) -> Result<Dump> {
    let whole = |source: Arc<Source>| Document::open(source, 0..xml::LARGEST);
    let (source, context) = (Arc::new(source), context.and_then(|context| whole(Arc::new(context))));
    let (mut dump, context, is_context_alone) = match Dump::open(source.clone()) {
        Ok(dump) => (dump, context, false),
        // The engine leaves an empty dump when it fails to write one.
        Err(error) => (Dump::open(stand_in::dump(whole(source).or(context).ok_or(error)?))?, None, true),
    };
    dump.shows_personal_data = personal_data;
    if dump.locate_stream(CONTEXT_STREAM).is_some() {
        dump.exception_thread = walks::faulting_thread(&dump).or(dump.exception_thread);
    }
    let beside = context.map(with_head).filter(|(document, len)| {
        let process_id = document.part(0..*len).number("ProcessId");
        process_id.zip(dump.process_id()).is_none_or(|(stated, real)| stated == u64::from(real))
    });
    let embedded = || {
        let (offset, len) = dump.locate_stream(CONTEXT_STREAM)?;
        Document::open(dump.file().source().clone(), offset..offset + len as u64).map(with_head)
    };
    dump.unreal = Crash::new(&dump, beside.or_else(embedded), is_context_alone).map(Box::new);
    Ok(dump)
}

fn with_head(mut document: Document) -> (Document, usize) {
    let len = document.read_to(0, LONG_LISTS).unwrap_or_else(|| document.read_all().0.len());
    (document, len)
}

impl Crash {
    fn new(dump: &Dump, context: Option<(Document, usize)>, is_context_alone: bool) -> Option<Self> {
        let code = dump.exception.as_ref().map(|exception| exception.code);
        let has_own_code = code.and_then(kinds::of_code).is_some();
        let (document, head_len) = context.unzip();
        let head = document.as_ref().zip(head_len).map(|(it, len)| it.part(0..len)).unwrap_or_default();
        let stated =
            head.get("ErrorMessage").map(|text| text[..text.floor_char_boundary(LONGEST_MESSAGE)].to_owned());
        let mut addresses = stacks::addresses(dump, head.element("PCallStack"));
        let wants_info = has_own_code && (stated.is_none() || addresses.is_empty());
        let info = wants_info.then(|| AssertInfo::read(dump)).flatten().filter(|it| !it.message.is_empty());
        let is_from_assert_info = stated.is_none() && info.is_some();
        let message =
            stated.or_else(|| Some(info.as_ref()?.message.trim_end().to_owned())).unwrap_or_default();
        let failure = Failure::parse(&message);
        if document.is_none() && failure.is_none() && !is_from_engine(dump, has_own_code) {
            return None;
        }
        if let Some(info) = info.filter(|_| addresses.is_empty()) {
            addresses = message::listed_stack(&info.message);
            if addresses.is_empty() && dump.modules.find(info.place).is_some() {
                addresses.push(info.place);
            }
        }
        if is_context_alone {
            addresses.drain(..stand_in::handler_frames(head).min(addresses.len()));
        }
        let kind = kinds::decide(head, code, &message, failure.as_ref());
        let mut crash = Self {
            // An exception tells more kinds of plain crash apart than the engine does.
            kind: if code.is_some() {
                kind.filter(|&kind| kind != Kind::Crash)
            } else {
                kind.or(Some(Kind::Crash))
            },
            detail: kinds::detail(kind, &message, failure.as_ref()),
            thread: None,
            is_context_alone,
            named: stacks::named(head.element("CallStack"), dump.shows_personal_data),
            head_len: head.0.len(),
            whole: OnceLock::new(),
            document,
            message,
            is_from_assert_info,
            failure,
            addresses,
            failed_at: None,
        };
        crash.choose_stack(dump);
        Some(crash)
    }

    /// The part of the XML before its long lists.
    fn head(&self) -> Xml<'_> {
        self.document.as_ref().map(|document| document.part(0..self.head_len)).unwrap_or_default()
    }

    fn whole(&self) -> Xml<'_> {
        Xml(self.whole.get_or_init(|| self.document.clone().map(Document::into_text).unwrap_or_default()))
    }

    /// Whether the engine stopped the program, or reported it, by raising an exception.
    fn was_raised(&self) -> bool {
        self.kind.is_some_and(|kind| !matches!(kind, Kind::Crash | Kind::Hang))
    }

    /// Finds a hung thread, and the frames that `PCallStack` lacks and `Threads` has: in Unreal 5 the reporting
    /// frames, and in 4.26 the outermost few.
    fn choose_stack(&mut self, dump: &Dump) {
        let ip = dump.exception_thread.and_then(|index| dump.start_context(index)).map(|context| context.ip);
        let is_hang = self.kind == Some(Kind::Hang);
        // A watchdog may wait at the same address as the thread that it reports.
        let has_top = !is_hang && ip.is_some_and(|ip| self.addresses.contains(&ip));
        let last = stacks::portable(self.head().element("PCallStack")).last();
        if has_top && last.is_some_and(|frame| frame.module.eq_ignore_ascii_case(b"ntdll")) {
            return;
        }
        self.failed_at = self
            .addresses
            .first()
            .copied()
            .filter(|_| self.was_raised() && !has_top && !self.is_context_alone);
        if let Some((id, whole)) = self.crashed_thread(dump) {
            self.thread = dump.threads.iter().position(|it| is_hang && Some(u64::from(it.id)) == id);
            let agrees = |&start: &usize| whole[start..].iter().zip(&self.addresses).all(|(a, b)| a == b);
            if let Some(start) = (0..whole.len()).find(agrees) {
                let above = if self.failed_at.is_some() { &whole[..start] } else { &[] };
                let below = whole.get(start + self.addresses.len()..).unwrap_or_default();
                self.addresses = [above, &self.addresses, below].concat();
            }
        }
        if is_hang && self.thread.is_none() {
            self.thread = walks::thread_holding(dump, &self.addresses);
        }
    }

    /// The id and the stack of the thread that the XML marks.
    fn crashed_thread(&mut self, dump: &Dump) -> Option<(Option<u64>, Vec<u64>)> {
        let document = self.document.as_mut()?;
        let mark = document.read_to(self.head_len, &["<IsCrashed>true", "</Threads>", "<Modules>"])?;
        let end = document.read_to(mark, &["</Thread>", "</Threads>", "<Modules>"])?;
        let start = memchr::memmem::rfind(document.part(0..mark).0, b"<Thread>")?;
        let thread = document.part(start..end);
        thread
            .is_set("IsCrashed")
            .then(|| (thread.number("ThreadID"), stacks::addresses(dump, thread.element("CallStack"))))
    }
}

/// Whether the engine wrote a dump that has neither the XML nor a message.
fn is_from_engine(dump: &Dump, has_own_code: bool) -> bool {
    let is_program = || dump.module(0).is_some_and(|it| PROGRAMS.iter().any(|part| it.name().contains(part)));
    dump.locate_stream(CONTEXT_STREAM).is_some() && (has_own_code || is_program())
}
