//! A minidump made from a crash context that came without one, so that all else treats it like any dump.
//!
//! It has the threads and the modules that the XML's stacks mention, and the XML embedded. It has no memory.

use minidump_common::format::{MINIDUMP_SIGNATURE, MINIDUMP_STREAM_TYPE as Stream, MINIDUMP_VERSION};

use super::CONTEXT_STREAM;
use super::stacks::{self, is_named};
use super::xml::{Document, Xml};
use crate::identity::file_name;
use crate::source::Source;

/// The XML gives no sizes. An address belongs to the nearest module below it, so any large one does.
const MODULE_SIZE: u32 = 0x7000_0000;
const MAX_MODULES: usize = 256;
const MAX_LISTED_MODULES: usize = 1 << 13;
const HEADER: usize = 32;
const STREAMS: usize = 4;
const ACCESS_VIOLATION: u32 = 0xC000_0005;
/// How the engine's message goes on after `Unhandled Exception: `, the code, and the kind of access.
const EXCEPTIONS: &[(&str, u32, Option<u32>)] = &[
    ("EXCEPTION_ACCESS_VIOLATION reading address 0x", ACCESS_VIOLATION, Some(0)),
    ("EXCEPTION_ACCESS_VIOLATION writing address 0x", ACCESS_VIOLATION, Some(1)),
    ("EXCEPTION_ACCESS_VIOLATION", ACCESS_VIOLATION, None),
    ("EXCEPTION_STACK_OVERFLOW", 0xC000_00FD, None),
    ("EXCEPTION_INT_DIVIDE_BY_ZERO", 0xC000_0094, None),
];
/// `TimeOfCrash` counts tenths of a microsecond from the year 1.
const TICKS_A_SECOND: u64 = 10_000_000;
const SECONDS_BEFORE_1970: u64 = 62_135_596_800;

pub fn dump(mut document: Document) -> Source {
    let xml = document.read_all();
    let mut file = vec![0; HEADER + 12 * STREAMS];
    let modules = modules(xml).into_iter().map(|(base, path)| {
        let (name, size) = (file.len() as u32, if base == 0 { 0 } else { MODULE_SIZE });
        file.extend((2 * path.encode_utf16().count() as u32).to_le_bytes());
        file.extend(path.encode_utf16().flat_map(u16::to_le_bytes));
        record(&[base as u32, (base >> 32) as u32, size, 0, 0, name], 108)
    });
    let modules = list(&modules.collect::<Vec<_>>());
    let threads = list(&thread_ids(xml).into_iter().map(|id| record(&[id], 48)).collect::<Vec<_>>());
    let exception = exception(xml);
    let streams: [(u32, &[u8]); STREAMS] = [
        (Stream::ModuleListStream as u32, &modules),
        (Stream::ThreadListStream as u32, &threads),
        (
            if exception.is_some() { Stream::ExceptionStream as u32 } else { 0 },
            &exception.unwrap_or_default(),
        ),
        (CONTEXT_STREAM, xml.0),
    ];
    let seconds =
        xml.number("TimeOfCrash").and_then(|it| (it / TICKS_A_SECOND).checked_sub(SECONDS_BEFORE_1970));
    let time = seconds.and_then(|seconds| seconds.try_into().ok()).unwrap_or(0);
    let mut head =
        record(&[MINIDUMP_SIGNATURE, MINIDUMP_VERSION, STREAMS as u32, HEADER as u32, 0, time], HEADER);
    for (kind, bytes) in streams {
        head.extend(record(&[kind, bytes.len() as u32, file.len() as u32], 12));
        file.extend(bytes);
    }
    file[..head.len()].copy_from_slice(&head);
    Source::Memory(Box::new(file))
}

/// How many frames of `PCallStack` are Unreal 4's handler. With no dump to say where the fault is, the named
/// stack does: it starts there.
pub fn handler_frames(head: Xml) -> usize {
    let portable = stacks::portable(head.element("PCallStack"));
    let modules: Vec<_> = portable.map(|frame| String::from_utf8_lossy(frame.module)).collect();
    let text = head.element("CallStack").text();
    let named = || text.lines().filter_map(|line| line.trim().split('!').next());
    let agrees = |&start: &usize| modules[start..].iter().zip(named()).all(|(it, name)| is_named(it, name));
    let starts_in_handler = modules.first().is_some_and(|module| module.eq_ignore_ascii_case("ntdll"));
    (0..modules.len()).find(agrees).filter(|_| starts_in_handler).unwrap_or(0)
}

/// The exception that the message spells out, so that the crash shares a bucket with those that have a dump.
fn exception(xml: Xml) -> Option<Vec<u8>> {
    let message = xml.get("ErrorMessage")?;
    let text = message.strip_prefix("Unhandled Exception: ")?;
    let &(start, code, access) = EXCEPTIONS.iter().find(|row| text.starts_with(row.0))?;
    let fault = stacks::portable(xml.element("PCallStack")).nth(handler_frames(xml))?;
    let ip = fault.base.wrapping_add(fault.offset);
    let mut fields = vec![thread_ids(xml)[0], 0, code, 0, 0, 0, ip as u32, (ip >> 32) as u32];
    let address =
        text[start.len()..].split_whitespace().next().and_then(|it| u64::from_str_radix(it, 16).ok());
    if let Some((access, address)) = access.zip(address) {
        fields.extend([2, 0, access, 0, address as u32, (address >> 32) as u32]);
    }
    Some(record(&fields, 168))
}

fn record(fields: &[u32], len: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = fields.iter().flat_map(|field| field.to_le_bytes()).collect();
    bytes.resize(len, 0);
    bytes
}

fn list(records: &[Vec<u8>]) -> Vec<u8> {
    [record(&[records.len() as u32], 4), records.concat()].concat()
}

/// The thread that crashed comes first, which makes it the relevant one.
fn thread_ids(xml: Xml) -> Vec<u32> {
    let threads = xml.element("Threads").elements("Thread");
    let mut ids: Vec<_> =
        threads.map(|it| (!it.is_set("IsCrashed"), it.number("ThreadID").unwrap_or(0))).collect();
    ids.sort_by_key(|&(is_other, _)| is_other);
    let unlisted = ids.first().is_none_or(|&(is_other, _)| is_other).then_some(0);
    unlisted.into_iter().chain(ids.into_iter().map(|(_, id)| id as u32)).collect()
}

/// Each base and path, the program's first. A module that no portable stack mentions has the base 0.
fn modules(xml: Xml) -> Vec<(u64, String)> {
    let program = xml.get("ExecutableName").unwrap_or_default();
    let threads = xml.element("Threads").elements("CallStack");
    let frames = [xml.element("PCallStack")].into_iter().chain(threads).flat_map(stacks::portable);
    let mut modules: Vec<(u64, String)> = Vec::new();
    for frame in frames.filter(|frame| frame.base != 0 && !frame.module.is_empty()) {
        if modules.len() < MAX_MODULES && modules.iter().all(|it| it.0 != frame.base) {
            modules.push((frame.base, Xml(frame.module).text()));
        }
    }
    let named = stacks::named(xml.element("CallStack"), false).into_iter().map(|frame| frame.module);
    for name in named.chain([program.clone()]).filter(|name| !name.is_empty()) {
        if modules.len() < MAX_MODULES && !modules.iter().any(|it| is_named(&it.1, &name)) {
            modules.push((0, name));
        }
    }
    modules.sort_by_key(|it| it.1 != program);
    let listed = xml.element("Modules").text();
    let files: Vec<_> =
        listed.lines().take(MAX_LISTED_MODULES).map(str::trim).map(|it| (file_name(it), it)).collect();
    for (_, name) in &mut modules {
        let mut alike = files.iter().filter(|(file, _)| file.len() == name.len() + ".dll".len());
        let path = alike.find(|(file, _)| is_named(file, name)).map(|&(_, path)| path.to_owned());
        *name = path.unwrap_or_else(|| format!("{name}.{}", if *name == program { "exe" } else { "dll" }));
    }
    modules
}
