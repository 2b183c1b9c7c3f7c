//! What the engine says of a walk's frames: which only report the failure, and what they are called.

use std::hash::{Hash, Hasher};

use super::Crash;
use super::stacks::is_named;
use crate::dump::Dump;
use crate::process::{Module, Process};
use crate::symbols::Call;
use crate::unwind::{Frame, Trust, Walk};

/// The address of a frame that the engine gave only a name for.
pub const UNKNOWN_ADDRESS: u64 = 0;
const CORE_MODULE: &str = "-Core.dll";

#[derive(Default)]
pub struct Labels<'a> {
    /// How many physical frames, from the top, are the engine's reporting code.
    pub reporting: usize,
    /// For each physical frame, or for none.
    calls: Vec<Option<&'a Call>>,
    /// For each physical frame, the module of one with no address; or for none.
    modules: Vec<Option<usize>>,
}

impl<'a> Labels<'a> {
    /// `walk` is that of the thread that matters.
    pub fn of(process: &'a Process, walk: &Walk) -> Self {
        let Some(crash) = &process.dump.unreal else { return Self::default() };
        let mut labels =
            Self { reporting: reporting_frames(process, crash, &walk.frames), ..Self::default() };
        if crash.addresses.is_empty() && walk.frames.last().is_some_and(|frame| frame.trust == Trust::Given) {
            labels.name_from_the_end(&process.dump, crash, &walk.frames);
        } else if !crash.named.is_empty() {
            labels.name_by_modules(process, crash, &walk.frames);
        }
        labels
    }

    pub fn call(&self, physical: usize) -> Option<&'a Call> {
        *self.calls.get(physical)?
    }

    pub fn module(&self, process: &'a Process, physical: usize) -> Option<&'a Module> {
        process.module((*self.modules.get(physical)?)?)
    }

    /// The modules that frames with no address lie in.
    pub fn modules(&self) -> impl Iterator<Item = usize> {
        self.modules.iter().flatten().copied()
    }

    fn name_from_the_end(&mut self, dump: &Dump, crash: &'a Crash, frames: &[Frame]) {
        let unnamed = || std::iter::repeat_n(None, frames.len().saturating_sub(crash.named.len()));
        let named = || unnamed().chain(crash.named.iter().map(Some));
        let modules = dump.all_modules();
        self.calls = named().map(|frame| frame?.call.as_ref()).collect();
        self.modules = named()
            .map(|frame| {
                frame.and_then(|frame| modules.iter().position(|it| is_named(it.name(), &frame.module)))
            })
            .collect();
    }

    /// The named stack has no addresses, so it counts only where its modules are those of sure frames, in order.
    fn name_by_modules(&mut self, process: &Process, crash: &'a Crash, frames: &[Frame]) {
        let in_modules = frames.iter().enumerate().filter_map(|(index, frame)| {
            Some((index, frame.trust, process.module_at(frame.address.lookup())?.key.code_file.as_str()))
        });
        let in_modules: Vec<_> = in_modules.collect();
        let fits = |run: &&[(usize, Trust, &str)]| {
            run.iter()
                .zip(&crash.named)
                .all(|(frame, named)| frame.1 != Trust::Scan && is_named(frame.2, &named.module))
        };
        let runs: Vec<_> = in_modules.windows(crash.named.len()).filter(fits).collect();
        let run = runs.iter().find(|run| runs.len() == 1 || run[0].0 == self.reporting);
        self.calls = vec![None; frames.len()];
        for (frame, named) in run.into_iter().flat_map(|run| run.iter().zip(&crash.named)) {
            self.calls[frame.0] = named.call.as_ref();
        }
    }
}

impl Hash for Labels<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.reporting, &self.modules).hash(hasher);
        self.calls.iter().for_each(|call| call.map(|it| (&it.function, &it.file, it.line)).hash(hasher));
    }
}

fn reporting_frames(process: &Process, crash: &Crash, frames: &[Frame]) -> usize {
    if !crash.was_raised() || crash.addresses.is_empty() {
        return 0;
    }
    let head = crash.head();
    let stated = match crash.failed_at {
        Some(address) => frames.iter().position(|frame| frame.address.value() == address),
        None if crash.is_context_alone => None,
        None => head.number("NumMinidumpFramesToIgnore").map(|count| count as usize),
    };
    let stated = stated.filter(|&count| count < frames.len()).unwrap_or(0);
    // Unreal 4 and 5.6 count too few: the frames that format the message are left over, and they are in Core.
    // In Unreal 5, a frame there that a check in Core's headers leaves may be the one that failed.
    let is_unreal_4 = head.element("EngineVersion").0.starts_with(b"4.");
    let core = if is_unreal_4 { "/Runtime/Core/Private/" } else { "/Runtime/Core/" };
    let file = crash.failure.as_ref().and_then(|failure| failure.file.as_deref());
    if file.is_none_or(|file| file.replace('\\', "/").contains(core)) {
        return stated;
    }
    let module = |frame: &Frame| process.module_at(frame.address.lookup());
    let is_in_core = |frame: &&Frame| module(frame).is_some_and(|it| it.key.code_file.ends_with(CORE_MODULE));
    stated + frames[stated..].iter().take_while(is_in_core).count()
}
