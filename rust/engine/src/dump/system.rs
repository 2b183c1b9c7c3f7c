//! The machine that wrote the dump.

use minidump_common::format::MINIDUMP_SYSTEM_INFO;

use super::DumpFile;
use crate::registers::Arch;

const CPUS: &[(u16, &str, Option<Arch>)] = &[
    (0, "x86", Some(Arch::X86)),
    (9, "x64", Some(Arch::X64)),
    (10, "x86", Some(Arch::X86)),
    (12, "arm64", Some(Arch::Arm64)),
    (1, "mips", None),
    (3, "ppc", None),
    (5, "arm", None),
    (6, "ia64", None),
    (0x8001, "sparc", None),
    (0x8002, "ppc64", None),
    // Breakpad's own context layout, from before Windows had one.
    (0x8003, "arm64", None),
    (0x8004, "mips64", None),
];

const OTHER_SYSTEMS: &[(u32, &str)] = &[
    (0x8000, "Unix"),
    (0x8101, "macOS"),
    (0x8102, "iOS"),
    (0x8201, "Linux"),
    (0x8202, "Solaris"),
    (0x8203, "Android"),
    (0x8204, "PS3"),
    (0x8205, "NaCl"),
    (0x8206, "Fuchsia"),
];

pub struct System(pub(super) MINIDUMP_SYSTEM_INFO);

impl System {
    fn cpu(&self) -> Option<&'static (u16, &'static str, Option<Arch>)> {
        CPUS.iter().find(|cpu| cpu.0 == self.0.processor_architecture)
    }

    pub fn arch(&self) -> Option<Arch> {
        self.cpu()?.2
    }

    pub fn cpu_name(&self) -> Option<&'static str> {
        Some(self.cpu()?.1)
    }

    pub fn cpu_count(&self) -> u8 {
        self.0.number_of_processors
    }

    /// The operating system's name, unless it is Windows.
    pub fn other_os(&self) -> Option<&'static str> {
        OTHER_SYSTEMS.iter().find(|(id, _)| *id == self.0.platform_id).map(|(_, name)| *name)
    }

    /// Such as "Windows 6.1.7601 Service Pack 1".
    pub fn os(&self, file: &DumpFile) -> String {
        let MINIDUMP_SYSTEM_INFO { major_version, minor_version, build_number, csd_version_rva, .. } = self.0;
        let name = self.other_os().unwrap_or("Windows");
        let extra = file.string(csd_version_rva.into()).unwrap_or_default();
        format!("{name} {major_version}.{minor_version}.{build_number} {extra}").trim_end().to_owned()
    }
}
