//! rust-minidump as a library, with one `Symbolizer` shared by every dump.
//!
//! `bulk STORE FOLDER` prints a JSON line with each dump's crashing thread, on all cores.
//! `report STORE FOLDER` prints each dump's whole JSON report on a line, on one core.

use std::io::{Write, stdout};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use minidump::{
    Minidump, MinidumpException, MinidumpMiscInfo, MinidumpModuleList, MinidumpSystemInfo,
    MinidumpThreadList, Module,
};
use minidump_unwind::{CallStack, StackFrame, Symbolizer, SystemInfo, simple_symbol_supplier, walk_stack};
use pollster::block_on;
use rayon::prelude::*;
use serde::Serialize;

/// Below this size one read is faster than a mapping.
const SMALLEST_MAPPED: u64 = 256 << 10;

#[derive(Serialize)]
struct Row<'a> {
    path: &'a Path,
    code: u32,
    stack_frames: Vec<Frame<'a>>,
}

#[derive(Serialize)]
struct Frame<'a> {
    address: u64,
    module: Option<&'a str>,
    module_offset: Option<u64>,
    function: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    inlined: bool,
    trust: &'static str,
}

/// A physical frame, after the calls inlined in it.
fn frames(frame: &StackFrame) -> impl Iterator<Item = Frame<'_>> {
    let inlined = frame.inlines.iter().map(|call| {
        (Some(call.function_name.as_str()), call.source_file_name.as_deref(), call.source_line, true)
    });
    let physical =
        (frame.function_name.as_deref(), frame.source_file_name.as_deref(), frame.source_line, false);
    inlined.chain([physical]).map(|(function, file, line, inlined)| Frame {
        address: frame.resume_address,
        module: frame.module.as_ref().and_then(|module| module.name.rsplit('\\').next()),
        module_offset: frame.module.as_ref().map(|module| frame.resume_address - module.base_address()),
        function,
        file,
        line,
        inlined,
        trust: frame.trust.as_str(),
    })
}

fn crashing_thread(path: &Path, symbolizer: &Symbolizer) -> Result<Vec<u8>> {
    if path.metadata()?.len() < SMALLEST_MAPPED {
        row(path, &Minidump::read(std::fs::read(path)?)?, symbolizer)
    } else {
        row(path, &Minidump::read_path(path)?, symbolizer)
    }
}

fn row<'a>(
    path: &Path,
    dump: &'a Minidump<'a, impl Deref<Target = [u8]>>,
    symbolizer: &Symbolizer,
) -> Result<Vec<u8>> {
    let system: MinidumpSystemInfo = dump.get_stream()?;
    let exception: MinidumpException = dump.get_stream()?;
    let modules: MinidumpModuleList = dump.get_stream()?;
    let threads: MinidumpThreadList = dump.get_stream()?;
    let misc = dump.get_stream::<MinidumpMiscInfo>().ok();
    let memory = dump.get_memory().unwrap_or_default();
    let context = exception.context(&system, misc.as_ref()).context("the exception has no context")?;
    let stack_memory =
        threads.get_thread(exception.thread_id).and_then(|thread| thread.stack_memory(&memory));
    let system = SystemInfo {
        os: system.os,
        os_version: None,
        os_build: None,
        cpu: system.cpu,
        cpu_info: None,
        cpu_microcode_version: None,
        cpu_count: 1,
    };
    let mut stack = CallStack::with_context(context.into_owned());
    block_on(walk_stack(0, (), &mut stack, stack_memory, &modules, &system, symbolizer));
    let code = exception.raw.exception_record.exception_code;
    let row = Row { path, code, stack_frames: stack.frames.iter().flat_map(frames).collect() };
    let mut line = serde_json::to_vec(&row)?;
    line.push(b'\n');
    Ok(line)
}

fn whole_report(path: &Path, symbolizer: &Symbolizer) -> Result<()> {
    let dump = Minidump::read_path(path)?;
    let mut json = Vec::new();
    block_on(minidump_processor::process_minidump(&dump, symbolizer))?.print_json(&mut json, false)?;
    json.push(b'\n');
    Ok(stdout().write_all(&json)?)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mode, store, folder] = arguments.as_slice() else {
        bail!("usage: minidump-peer bulk|report STORE FOLDER");
    };
    let symbolizer = Symbolizer::new(simple_symbol_supplier(vec![store.into()]));
    let paths: Vec<PathBuf> =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    match mode.as_str() {
        "bulk" => paths.par_chunks(32).try_for_each(|chunk| {
            let lines: Vec<_> =
                chunk.iter().map(|path| crashing_thread(path, &symbolizer)).collect::<Result<_>>()?;
            Ok(stdout().lock().write_all(&lines.concat())?)
        }),
        "report" => paths.iter().try_for_each(|path| whole_report(path, &symbolizer)),
        _ => bail!("unknown mode {mode}"),
    }
}
