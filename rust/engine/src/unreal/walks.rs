//! Each thread's walk, along the stack that the engine recorded for it if there is one.

use rustc_hash::FxHashMap;

use super::Crash;
use super::labels::UNKNOWN_ADDRESS;
use super::stacks::{self, is_named};
use crate::dump::Dump;
use crate::process::{Process, Role};
use crate::registers::Arch;
use crate::unwind::{Frame, Guide, Walk, WalkEnd, walk, walk_guided};

/// Once the other threads have this many frames together, the rest of them get only their top one.
const MAX_OTHER_FRAMES: usize = 1 << 18;

/// The walk of the thread that matters, which is at `index`.
pub fn walk_relevant(process: &Process, index: usize) -> Walk {
    let Some(crash) = &process.dump.unreal else { return walk(process, index) };
    let walk = walk_guided(process, index, Guide { addresses: &crash.addresses, is_binding: true });
    let mut modules = walk.frames.iter().filter_map(|frame| process.module_at(frame.address.lookup()));
    if crash.addresses.is_empty()
        && !crash.named.is_empty()
        && modules.all(|module| module.role != Role::Program || module.symbols().is_none())
    {
        return by_names_alone(process, crash, walk);
    }
    walk
}

/// One walk for each of the dump's threads.
pub fn walk_all(process: &Process) -> Vec<Walk> {
    let dump = &*process.dump;
    let threads = dump.unreal.as_deref().map(Crash::whole).unwrap_or_default().element("Threads");
    let recorded: FxHashMap<_, _> =
        threads.elements("Thread").map(|it| (it.number("ThreadID"), it.element("CallStack"))).collect();
    let relevant = dump.relevant_thread();
    let is_binding = dump.unreal.as_ref().is_some_and(|crash| crash.is_context_alone);
    let mut other_frames = 0;
    let walks = dump.threads.iter().enumerate().map(|(index, thread)| {
        if Some(index) == relevant {
            return walk_relevant(process, index);
        }
        if other_frames >= MAX_OTHER_FRAMES || process.has_reread_stacks() {
            return Walk::top_frame(process, index);
        }
        let addresses = recorded.get(&Some(thread.id.into())).map(|&stack| stacks::addresses(dump, stack));
        let guide = Guide { addresses: &addresses.unwrap_or_default(), is_binding };
        let walk = walk_guided(process, index, guide);
        other_frames += walk.depth();
        walk
    });
    walks.collect()
}

/// Older versions name a stack but give no addresses. That tells more than addresses with no names do.
fn by_names_alone(process: &Process, crash: &Crash, mut walk: Walk) -> Walk {
    walk.frames.truncate(1);
    let top = walk.frames.first().and_then(|frame| process.module_at(frame.address.lookup()));
    let is_listed = top.is_some_and(|module| is_named(&module.key.code_file, &crash.named[0].module));
    let unknown = Frame::given(process.dump.arch.unwrap_or(Arch::X64), UNKNOWN_ADDRESS);
    walk.frames.extend(std::iter::repeat_n(unknown, crash.named.len() - usize::from(is_listed)));
    let is_whole = crash.named.last().is_some_and(|frame| is_named("ntdll.dll", &frame.module));
    Walk {
        end: if is_whole { WalkEnd::ThreadStart } else { WalkEnd::NoCallerFound },
        folds: Vec::new(),
        ..walk
    }
}

/// The thread on whose stack the exception happened. Unreal 4.20 gives the id of the one that writes the dump.
pub(super) fn faulting_thread(dump: &Dump) -> Option<usize> {
    let sp = dump.start_context(dump.exception_thread?)?.registers.sp();
    dump.threads.iter().position(|it| it.stack.is_some_and(|stack| (stack.start..stack.end()).contains(&sp)))
}

/// The thread whose stack holds the return addresses of `frames`, for XML that lists no threads.
pub(super) fn thread_holding(dump: &Dump, frames: &[u64]) -> Option<usize> {
    let (arch, callers) = (dump.arch?, frames.get(1..).filter(|callers| !callers.is_empty())?);
    let mut allowance = dump.most_stack_bytes();
    let holds = |&index: &usize| {
        // The thread that reports a hang has a copy of the stack that it reports.
        let is_worth_reading = Some(index) != dump.exception_thread && allowance > 0;
        let Some(context) = dump.thread_context(index).filter(|_| is_worth_reading) else { return false };
        let stack = dump.stack(index, context.registers.sp());
        allowance = allowance.saturating_sub(stack.bytes.len() as u64);
        let mut words = stack.bytes.chunks(arch.word()).filter_map(|word| arch.word_at(word, 0));
        callers.iter().all(|&address| words.any(|word| word == address))
    };
    (0..dump.threads.len()).find(holds)
}
