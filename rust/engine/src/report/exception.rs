//! What an exception's code and parameters mean.

use minidump_common::errors::{ExceptionCodeWindows, FastFailCode, NtStatusWindows, WinErrorWindows};
use num_traits::FromPrimitive;
use serde::Serialize;

use super::Hex;
use crate::dump::Exception;
use crate::facts;
use crate::process::{Process, Role};
use crate::unwind::Walk;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Crash,
    Assert,
    Ensure,
    Hang,
    GpuCrash,
    OutOfMemory,
    Snapshot,
}

const BREAKPOINT: &str = "breakpoint";

/// Each code's `fault_type`, and the kind of dump that it makes.
const CODES: &[(u32, &str, Kind)] = &[
    (0xC000_0005, "access_violation", Kind::Crash),
    (0xC000_0006, "in_page_error", Kind::Crash),
    (0x8000_0001, "guard_page", Kind::Crash),
    (0x8000_0002, "misaligned_access", Kind::Crash),
    (0xC000_00FD, "stack_overflow", Kind::Crash),
    (0xC000_001D, "illegal_instruction", Kind::Crash),
    (0xC000_0096, "illegal_instruction", Kind::Crash),
    (0xC000_0094, "divide_by_zero", Kind::Crash),
    (0xC000_008E, "divide_by_zero", Kind::Crash),
    (0xC000_0095, "integer_overflow", Kind::Crash),
    (0xC000_008C, "bounds_exceeded", Kind::Crash),
    (0xC000_0008, "invalid_handle", Kind::Crash),
    (0xC000_000D, "invalid_parameter", Kind::Crash),
    (0xC000_0417, "invalid_parameter", Kind::Crash),
    (0xC000_0374, "heap_corruption", Kind::Crash),
    (0xC000_0409, "fail_fast", Kind::Crash),
    (0xC000_0602, "fail_fast", Kind::Crash),
    (0x4000_0015, "abort", Kind::Crash),
    (0xE06D_7363, "cpp_exception", Kind::Crash),
    // GCC's and MinGW's throw.
    (0x2047_4343, "cpp_exception", Kind::Crash),
    (0xE043_4352, "managed_exception", Kind::Crash),
    (0x8000_0003, BREAKPOINT, Kind::Crash),
    (0x4000_001F, BREAKPOINT, Kind::Crash),
    (0xC000_0420, "assertion", Kind::Assert),
    (0xC000_0017, "out_of_memory", Kind::OutOfMemory),
    (0xC000_012D, "out_of_memory", Kind::OutOfMemory),
    // Chromium's.
    (0xE000_0008, "out_of_memory", Kind::OutOfMemory),
    // Windows Error Reporting's, for a window that stopped answering.
    (0xCFFF_FFFF, "hang", Kind::Hang),
    (0xC000_0194, "hang", Kind::Hang),
    // Crashpad's, for a dump without a crash, and a debugger's, when it could not break in.
    (0x0517_A7ED, "snapshot", Kind::Snapshot),
    (0x8000_0007, "snapshot", Kind::Snapshot),
];

#[derive(Serialize)]
pub struct ExceptionReport {
    code: String,
    name: Option<String>,
    fault_type: &'static str,
    access: Option<&'static str>,
    fault_address: Option<Hex>,
    instruction_address: Hex,
    parameters: Vec<Hex>,
    #[serde(flatten)]
    origin: Option<Origin>,
}

/// What the program's PDBs add to an exception.
#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    ThrownType(String),
    MergedCalls(Vec<String>),
}

impl Origin {
    pub fn of(process: &Process) -> Option<Self> {
        let exception = process.dump.exception.as_ref()?;
        let thrown = facts::thrown_type(process, exception).map(Self::ThrownType);
        thrown.or_else(|| facts::merged_calls(process, exception).map(Self::MergedCalls))
    }
}

impl ExceptionReport {
    pub fn new(exception: &Exception, origin: Option<Origin>) -> Self {
        let access = exception.access();
        Self {
            code: format!("0x{:08X}", exception.code),
            name: code_name(exception.code)
                .filter(|_| exception.code >> 30 != 0 || meaning(exception).is_some()),
            fault_type: meaning(exception).map_or("unknown", |meaning| meaning.1),
            access: access.map(|(access, _)| access.name()),
            fault_address: access.map(|(_, address)| Hex(address)),
            instruction_address: Hex(exception.address),
            parameters: exception.parameters.iter().copied().map(Hex).collect(),
            origin,
        }
    }
}

fn meaning(exception: &Exception) -> Option<&'static (u32, &'static str, Kind)> {
    CODES.iter().find(|meaning| meaning.0 == exception.code)
}

/// The name of an exception code, an NTSTATUS, an HRESULT or a Windows error.
pub fn code_name(code: u32) -> Option<String> {
    let exception = ExceptionCodeWindows::from_u32(code).map(|name| format!("{name:?}"));
    let status = || NtStatusWindows::from_u32(code).map(|name| format!("{name:?}"));
    // An HRESULT of facility 7 wraps a Windows error.
    let error = if code >> 16 == 0x8007 { code & 0xFFFF } else { code };
    exception.or_else(status).or_else(|| WinErrorWindows::from_u32(error).map(|name| format!("{name:?}")))
}

pub fn fail_fast_name(code: u64) -> Option<String> {
    FastFailCode::from_u64(code).map(|name| format!("{name:?}"))
}

/// What kind of dump it is, given the relevant thread's walk.
pub fn kind(process: &Process, walk: Option<&Walk>) -> Kind {
    if let Some(kind) = process.dump.unreal.as_ref().and_then(|crash| crash.kind) {
        return kind;
    }
    let Some(exception) = &process.dump.exception else { return Kind::Snapshot };
    let is_windows = |address| process.module_at(address).is_some_and(|module| module.role != Role::Program);
    match meaning(exception) {
        // A debugger breaks in on a thread of its own, or in the loader, with none of the program on the stack.
        Some((_, BREAKPOINT, _))
            if walk.is_some_and(|walk| walk.frames.iter().all(|it| is_windows(it.address.lookup()))) =>
        {
            Kind::Snapshot
        }
        meaning => meaning.map_or(Kind::Crash, |meaning| meaning.2),
    }
}
