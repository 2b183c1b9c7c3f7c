//! The engine's part of a report.

mod exception;
mod module;
mod stack;
mod text;

use std::collections::BTreeMap;

pub use exception::{ExceptionReport, Kind, Origin, code_name, fail_fast_name, kind};
pub use module::ModuleReport;
use serde::Serialize;
use stack::FoldReport;
pub use stack::{FrameReport, StackReport};
pub use text::{Hex, Text, Time};

use crate::analysis::Analysis;
use crate::dump::{Context, Dump};
use crate::identity::{DebugId, file_name};
use crate::unreal::{self, Labels};
use crate::unwind::WalkEnd;

/// Frames and modules are nearly all of a report, so they are not turned into JSON and back.
pub struct Parts<'a> {
    /// What `dumpcore.report` validates. Its lists of frames and of modules are empty.
    pub json: Vec<u8>,
    /// Each thread's frames.
    pub stacks: Vec<Vec<FrameReport<'a>>>,
    pub modules: Vec<ModuleReport>,
}

type LeftOut = [(); 0];

#[derive(Serialize)]
struct Report<'a> {
    dump_id: String,
    kind: Kind,
    dump_type: &'static str,
    captured_at: Option<Text<Time>>,
    process_id: Option<u32>,
    build: Option<Text<DebugId>>,
    system: SystemReport,
    exception: Option<ExceptionReport>,
    crashing_thread: Option<usize>,
    registers: RegistersReport,
    thread_registers: RegistersReport,
    threads: Vec<ThreadReport<'a>>,
    modules: LeftOut,
    unloaded_modules: Vec<UnloadedReport>,
    annotations: BTreeMap<String, String>,
    unreal: Option<unreal::Facts<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct SystemReport {
    arch: Option<&'static str>,
    wow64: bool,
    os: Option<String>,
    cpu_count: Option<u8>,
}

#[derive(Serialize)]
struct ThreadReport<'a> {
    thread_id: usize,
    os_thread_id: u32,
    name: Option<&'a str>,
    stack_frames: LeftOut,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folds: Vec<FoldReport>,
    walk_end: WalkEnd,
    cpu_user_time_seconds: Option<f64>,
    cpu_kernel_time_seconds: Option<f64>,
}

#[derive(Serialize)]
struct UnloadedReport {
    module: String,
    base: Hex,
    size: u32,
}

struct RegistersReport(Option<Context>);

impl Serialize for RegistersReport {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().flat_map(|Context { ip, registers }| {
            let arch = registers.arch();
            let general =
                registers.known().map(move |(number, value)| (arch.register_names()[number], Hex(value)));
            general.chain([(arch.instruction_pointer_name(), Hex(*ip))])
        }))
    }
}

/// The main module's debug id.
pub fn build(dump: &Dump) -> Option<Text<DebugId>> {
    Some(Text(dump.module(0)?.codeview?.id))
}

pub fn captured_at(dump: &Dump) -> Option<Text<Time>> {
    dump.timestamp().map(|time| Text(Time(time)))
}

pub fn parts(analysis: &Analysis) -> Parts<'_> {
    let Analysis { process, walks, .. } = analysis;
    let dump = &*process.dump;
    let (mut names, times) = (dump.thread_names(), dump.thread_times());
    names.extend(unreal::thread_names(dump));
    let relevant = dump.relevant_thread();
    let mut stacks = Vec::with_capacity(walks.len());
    let threads = dump.threads.iter().zip(walks).enumerate().map(|(index, (thread, walk))| {
        let labels = if Some(index) == relevant { Labels::of(process, walk) } else { Labels::default() };
        let StackReport { stack_frames, folds } = StackReport::new(process, walk, &labels);
        stacks.push(stack_frames);
        ThreadReport {
            thread_id: index,
            os_thread_id: thread.id,
            name: names.get(&thread.id).map(String::as_str),
            stack_frames: [],
            folds,
            walk_end: walk.end,
            cpu_user_time_seconds: times.get(&thread.id).map(|times| times.0),
            cpu_kernel_time_seconds: times.get(&thread.id).map(|times| times.1),
        }
    });
    let unloaded = dump.unloaded_modules().into_iter().map(|module| UnloadedReport {
        module: file_name(&module.path).to_owned(),
        base: Hex(module.base),
        size: module.size,
    });
    let system = dump.system.as_ref();
    let report = Report {
        dump_id: dump.id(),
        kind: kind(process, relevant.map(|index| &walks[index])),
        dump_type: if dump.is_full() { "full" } else { "minidump" },
        captured_at: captured_at(dump),
        process_id: dump.process_id(),
        build: build(dump),
        system: SystemReport {
            arch: dump.arch.map(|arch| arch.name()).or_else(|| system?.cpu_name()),
            wow64: dump.wow64.is_some(),
            os: system.map(|system| system.os(dump.file())),
            cpu_count: system.map(|system| system.cpu_count()),
        },
        exception: dump.exception.as_ref().map(|it| ExceptionReport::new(it, Origin::of(process))),
        crashing_thread: relevant,
        registers: RegistersReport(relevant.and_then(|index| dump.start_context(index))),
        thread_registers: RegistersReport(relevant.and_then(|index| dump.thread_context(index))),
        threads: threads.collect(),
        modules: [],
        unloaded_modules: unloaded.collect(),
        annotations: dump.annotations(),
        unreal: dump.unreal.as_deref().map(unreal::Facts::of),
        warnings: dump.warnings(),
    };
    let modules = dump.all_modules().into_iter().map(|it| ModuleReport::new(it, dump.shows_personal_data));
    let json = serde_json::to_vec(&report).expect("a report has only text for keys");
    Parts { json, stacks, modules: modules.collect() }
}
