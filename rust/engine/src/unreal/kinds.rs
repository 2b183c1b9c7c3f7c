//! Which kind of crash the engine reported.

use super::message::Failure;
use super::xml::Xml;
use crate::identity::file_name;
use crate::report::Kind;

const CRASH_TYPES: &[(&str, Kind)] = &[
    ("Crash", Kind::Crash),
    ("Assert", Kind::Assert),
    ("Ensure", Kind::Ensure),
    ("Stall", Kind::Hang),
    ("Hang", Kind::Hang),
    ("GPUCrash", Kind::GpuCrash),
    ("OutOfMemory", Kind::OutOfMemory),
];

/// What versions without a `CrashType` say instead.
const FLAGS: &[(&str, Kind)] =
    &[("IsEnsure", Kind::Ensure), ("IsStall", Kind::Hang), ("IsAssert", Kind::Assert)];

/// The codes that the engine raises. Older versions raise 1, for asserts and ensures alike.
const CODES: &[(u32, Kind)] = &[
    (0x1, Kind::Assert),
    (0x103, Kind::Hang),
    (0x4000, Kind::Assert),
    (0x8000, Kind::GpuCrash),
    (0xC000, Kind::OutOfMemory),
    (0xB_DB30, Kind::Ensure),
];

/// Versions that lack a type for these report them as a fatal error or an ensure with such words.
const FATAL_MESSAGES: &[(&str, Kind)] = &[
    ("Ran out of memory allocating", Kind::OutOfMemory),
    ("Out of video memory", Kind::OutOfMemory),
    ("D3D device being lost", Kind::GpuCrash),
    ("GPU Crashed or D3D Device Removed", Kind::GpuCrash),
    ("Hang detected on", Kind::Hang),
];

/// The plain `DEVICE_REMOVED` comes with every other reason, so it follows them.
const GPU_ERRORS: &[(&str, &str)] = &[
    ("887A0006", "DXGI_ERROR_DEVICE_HUNG"),
    ("887A0007", "DXGI_ERROR_DEVICE_RESET"),
    ("887A0020", "DXGI_ERROR_DRIVER_INTERNAL_ERROR"),
    ("887A0001", "DXGI_ERROR_INVALID_CALL"),
    ("887A0005", "DXGI_ERROR_DEVICE_REMOVED"),
    ("VK_ERROR_DEVICE_LOST", "VK_ERROR_DEVICE_LOST"),
];

pub fn of_code(code: u32) -> Option<Kind> {
    CODES.iter().find(|row| row.0 == code).map(|row| row.1)
}

/// `None` where the engine does not say.
pub fn decide(xml: Xml, code: Option<u32>, message: &str, failure: Option<&Failure>) -> Option<Kind> {
    let crash_type = xml.get("CrashType").unwrap_or_default();
    let stated = CRASH_TYPES.iter().find(|row| row.0.eq_ignore_ascii_case(&crash_type));
    let stated = stated.or_else(|| FLAGS.iter().find(|row| xml.is_set(row.0))).map(|row| row.1);
    let worded = message.starts_with("Ensure condition failed").then_some(Kind::Ensure);
    let kind = stated.or(worded).or(code.and_then(of_code)).or(failure.map(|_| Kind::Assert));
    let is_check = failure.is_some_and(|failure| failure.expression.is_some());
    if is_check || !matches!(kind, None | Some(Kind::Crash | Kind::Assert | Kind::Ensure)) {
        return kind;
    }
    let fatal = FATAL_MESSAGES.iter().find(|row| message.contains(row.0)).map(|row| row.1);
    let is_out_of_memory = kind != Some(Kind::Ensure) && xml.is_set("MemoryStats.bIsOOM");
    fatal.or(is_out_of_memory.then_some(Kind::OutOfMemory)).or(kind)
}

/// Why the GPU was lost.
pub fn gpu_error(message: &str) -> Option<&'static str> {
    let message = message.to_ascii_uppercase();
    GPU_ERRORS.iter().find(|(code, name)| message.contains(code) || message.contains(name)).map(|row| row.1)
}

/// What tells this crash from others in the same function. It holds no formatted value and no line number.
pub fn detail(kind: Option<Kind>, message: &str, failure: Option<&Failure>) -> Option<String> {
    match kind? {
        Kind::Assert | Kind::Ensure => {
            failure?.expression.clone().or_else(|| Some(file_name(failure?.file.as_ref()?).to_owned()))
        }
        // A stall's message is the name of the scope that ran past its time.
        Kind::Hang => {
            (!message.is_empty() && !message.contains(char::is_whitespace)).then(|| message.to_owned())
        }
        Kind::GpuCrash => gpu_error(message).map(str::to_owned),
        _ => None,
    }
}
