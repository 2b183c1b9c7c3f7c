//! Many dumps, each reduced to a row about its relevant thread. What dumps share is worked out once.

mod line;
mod packed;
mod shared;
mod stack;
mod traits;

use std::sync::Arc;

pub use line::Line;
pub use packed::{pack_lines, unpack_lines};
use serde::Serialize;
pub use shared::Shared;
use shared::Shelf;
pub use stack::{Stack, StackModule};

use crate::Result;
use crate::analysis::used_modules;
use crate::catalog::{Catalog, Need};
use crate::dump::Dump;
use crate::identity::DebugId;
use crate::process::Process;
use crate::report::{self, ExceptionReport, Hex, Kind, Text};
use crate::source::Source;
use crate::unreal::{self, Labels};
use crate::unwind::{Walk, WalkEnd};

/// Reads rows, from any number of threads.
pub struct Reader {
    stacks: Shelf<Stack>,
    traits: Option<Shelf<String>>,
}

pub enum Reading {
    Row(Row),
    /// Provide these and read the dump again.
    Needs(Vec<Need>),
}

pub struct Row {
    pub stack: Shared<Stack>,
    pub dump_id: String,
    /// The row's fields other than its stack, as the inside of a JSON object.
    pub head: String,
    /// The address of each of the stack's frames in this dump, separated by spaces.
    pub addresses: String,
    pub build: Option<String>,
    pub captured_at: Option<String>,
    pub machine: Option<String>,
    /// What describes the machine, a line each.
    pub traits: Option<Shared<String>>,
}

#[derive(Serialize)]
struct Head<'a> {
    dump_id: &'a str,
    kind: Kind,
    build: Option<&'a str>,
    captured_at: Option<&'a str>,
    exception: Option<ExceptionReport>,
}

/// What a dump is about.
struct Subject<'a> {
    kind: Kind,
    walk: Walk,
    labels: Labels<'a>,
    /// Tells apart bugs in one function, as a failed expression does.
    detail: Option<String>,
}

impl<'a> Subject<'a> {
    fn of(process: &'a Process) -> Self {
        let walk = process.dump.relevant_thread().map(|index| unreal::walk_relevant(process, index));
        let kind = report::kind(process, walk.as_ref());
        let no_stack = Walk { frames: Vec::new(), end: WalkEnd::NoContext, folds: Vec::new() };
        let walk = walk.unwrap_or(no_stack);
        let detail = process.dump.unreal.as_ref().and_then(|crash| crash.detail.clone());
        Self { kind, labels: Labels::of(process, &walk), walk, detail }
    }
}

impl Reader {
    /// With `traits`, each row describes its machine.
    pub fn new(traits: bool) -> Self {
        Self { stacks: Shelf::default(), traits: traits.then(Shelf::default) }
    }

    pub fn read(&self, dump: Dump, catalog: &Arc<Catalog>) -> Reading {
        let process = Process::new(Arc::new(dump), catalog.clone());
        let dump = &*process.dump;
        let subject = Subject::of(&process);
        let used = used_modules(dump, std::slice::from_ref(&subject.walk), &subject.labels);
        let needs = process.needs(&used);
        if !needs.is_empty() {
            return Reading::Needs(needs);
        }
        let stack = self.stacks.get(stack::key(&process, &subject, &used), || {
            let stack = Stack::new(&process, &subject, &used);
            (stack.frames.len(), stack)
        });
        let mut addresses = Vec::with_capacity(16 * stack.value.physical.len());
        for &index in &stack.value.physical {
            addresses.extend_from_slice(Hex(subject.walk.frames[index].address.value()).spell(&mut [0; 18]));
            addresses.push(b' ');
        }
        addresses.pop();
        let dump_id = dump.id();
        let build = report::build(dump).map(|Text(id)| id.to_string());
        let captured_at = report::captured_at(dump).map(|Text(time)| time.to_string());
        let head = Head {
            dump_id: &dump_id,
            kind: subject.kind,
            build: build.as_deref(),
            captured_at: captured_at.as_deref(),
            exception: dump.exception.as_ref().map(|it| ExceptionReport::new(it, stack.value.origin.clone())),
        };
        let mut json = Vec::with_capacity(512);
        serde_json::to_writer(&mut json, &head).expect("a row has only text for keys");
        Reading::Row(Row {
            stack,
            dump_id,
            head: str::from_utf8(&json[1..json.len() - 1]).expect("JSON is UTF-8").to_owned(),
            addresses: String::from_utf8(addresses).expect("hex is ASCII"),
            build,
            captured_at,
            machine: dump.client_id().or_else(|| unreal::machine(dump)),
            traits: self.traits.as_ref().map(|shelf| traits::of(dump, shelf)),
        })
    }
}

/// A dump's build. No stack is walked.
pub fn build(source: Source) -> Result<Option<DebugId>> {
    Ok(report::build(&Dump::open(source)?).map(|Text(id)| id))
}
