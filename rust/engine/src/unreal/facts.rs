//! The fields of a crash context that a report or a triage shows.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{Crash, Failure, kinds};
use crate::dump::Dump;
use crate::report::Kind;

/// Each field of `dumpcore.report.Unreal`, and the elements that may give it, the best first.
const FIELDS: &[(&str, &[&str])] = &[
    ("crash_type", &["CrashType"]),
    ("engine_version", &["EngineVersion"]),
    ("build_version", &["BuildVersion"]),
    ("build_configuration", &["BuildConfiguration"]),
    ("game_name", &["GameName"]),
    ("engine_mode", &["EngineMode"]),
    ("gpu", GPU),
    ("gpu_driver", DRIVER),
    ("rhi", RHI),
    ("cpu", &["Misc.CPUBrand"]),
    ("map", MAP),
    ("crash_guid", &["CrashGUID"]),
    ("command_line", &["CommandLine"]),
    ("user_name", &["UserName"]),
    ("machine_id", &["MachineId"]),
    ("login_id", &["LoginId"]),
    ("account_id", &["EpicAccountId"]),
];
const NUMBERS: &[(&str, &str)] = &[
    ("seconds_since_start", "SecondsSinceStart"),
    ("total_memory", "MemoryStats.TotalPhysical"),
    ("available_memory", "MemoryStats.AvailablePhysical"),
    ("used_memory", "MemoryStats.UsedPhysical"),
    ("failed_allocation", "MemoryStats.OOMAllocationSize"),
];
/// The primary GPU is the one that drives the desktop, which on a laptop is not the one that the game uses.
const GPU: &[&str] = &["RHI.AdapterName", "Misc.PrimaryGPUBrand"];
const DRIVER: &[&str] = &["RHI.UserDriverVersion", "RHI.InternalDriverVersion"];
const RHI: &[&str] = &["RHI.RHIName"];
const MAP: &[&str] = &["MapName", "CurrentMap", "Map"];
const TRAITS: &[(&str, &[&str])] = &[("gpu", GPU), ("driver", DRIVER), ("rhi", RHI), ("map", MAP)];

/// The engine's part of `dumpcore.report.Unreal`. It holds personal data, which Python takes out.
#[derive(Serialize)]
pub struct Facts<'a> {
    error_message: Option<&'a str>,
    message_source: Option<&'static str>,
    #[serde(flatten)]
    failure: Option<&'a Failure>,
    gpu_error: Option<&'static str>,
    has_context: bool,
    has_dump: bool,
    #[serde(flatten)]
    fields: serde_json::Map<String, serde_json::Value>,
}

impl<'a> Facts<'a> {
    pub fn of(crash: &'a Crash) -> Self {
        let xml = crash.whole();
        let texts = FIELDS
            .iter()
            .map(|&(field, names)| (field.into(), names.iter().find_map(|it| xml.get(it)).into()));
        // The engine writes 0 for what it did not measure.
        let numbers = NUMBERS
            .iter()
            .map(|&(field, name)| (field.into(), xml.number(name).filter(|&it| it != 0).into()));
        let error_message = Some(crash.message.as_str()).filter(|message| !message.is_empty());
        Self {
            error_message,
            message_source: error_message
                .map(|_| if crash.is_from_assert_info { "stack" } else { "crash_context" }),
            failure: crash.failure.as_ref(),
            gpu_error: kinds::gpu_error(&crash.message).filter(|_| crash.kind == Some(Kind::GpuCrash)),
            has_context: crash.document.is_some(),
            has_dump: !crash.is_context_alone,
            fields: texts.chain(numbers).collect(),
        }
    }
}

/// The names that the engine gave its threads, by OS thread id.
pub fn thread_names(dump: &Dump) -> impl Iterator<Item = (u32, String)> {
    let threads = dump.unreal.as_deref().map(Crash::whole).unwrap_or_default().element("Threads");
    let names = threads
        .elements("Thread")
        .filter_map(|it| Some((it.number("ThreadID")? as u32, it.get("ThreadName")?)));
    names.filter(|(_, name)| name != "Unknown")
}

/// Tells one machine from another without saying which it is.
pub fn machine(dump: &Dump) -> Option<String> {
    let id = dump.unreal.as_ref()?.head().get("MachineId")?;
    Some(format!("{:016x}", xxh3_64(id.as_bytes())))
}

/// What the crash context adds to the description of a machine, as pairs like `gpu` and its name.
pub fn traits(dump: &Dump) -> Vec<(&'static str, String)> {
    let Some(crash) = &dump.unreal else { return Vec::new() };
    let places = [crash.whole().element("EngineData"), crash.whole().element("GameData"), crash.head()];
    let value =
        |names: &[&str]| names.iter().find_map(|name| places.iter().find_map(|place| place.get(name)));
    TRAITS.iter().filter_map(|&(name, names)| Some((name, value(names)?))).collect()
}
