//! A 32-bit process in a dump that a 64-bit program wrote.
//!
//! Such a dump records each thread's 64-bit state. While a thread is in the kernel, WOW64 keeps its 32-bit
//! registers in memory that the thread's TEB points to, which only a full dump holds.

use minidump_common::format::MINIDUMP_LOCATION_DESCRIPTOR;

use super::{Context, Dump};
use crate::bytes::u16_at;
use crate::registers::{Arch, Registers};

/// `wow64.dll` is loaded right after the program and ntdll.
const FIRST_MODULES: usize = 12;
/// `TlsSlots[1]` of a 64-bit TEB. A `CONTEXT` follows the first four bytes of what it points to.
const CPU_AREA: u64 = 0x1488;
const CODE_SEGMENT_32: u16 = 0x23;
/// Where the 32-bit TEB lies, past the 64-bit one.
const TEB_32: u64 = 0x2000;
const ADDRESS_MASK: u64 = u32::MAX as u64;

const HOW_TO_CAPTURE: &str = "To get them, write a full dump, or use a 32-bit writer such as \
    C:\\Windows\\SysWOW64\\Taskmgr.exe or procdump without -64.";

pub struct Wow64 {
    /// The 32-bit registers of each thread, and of the exception.
    pub(super) threads: Vec<Option<Context>>,
    pub(super) exception: Option<Context>,
}

impl Wow64 {
    fn has_contexts(&self) -> bool {
        self.exception.is_some() || self.threads.iter().any(Option::is_some)
    }

    pub(super) fn warning(&self) -> Option<String> {
        let (missing, all) = (self.threads.iter().filter(|it| it.is_none()).count(), self.threads.len());
        let which =
            if missing == all { "its threads".into() } else { format!("{missing} of its {all} threads") };
        (missing > 0).then(|| {
            format!(
                "This is a 64-bit dump of a 32-bit (WOW64) process, and the 32-bit context of {which} was \
                 not captured, so their 32-bit stacks cannot be shown. {HOW_TO_CAPTURE}"
            )
        })
    }
}

impl Dump {
    /// Makes this a dump of the 32-bit process, if it holds any of that process's registers.
    pub(super) fn enter_wow64(&mut self) {
        if !self.has_wow64_modules() {
            return;
        }
        let threads = self.threads.iter().map(|it| self.running(it.context).or_else(|| self.saved(it.teb)));
        let exception = self.exception.as_ref().and_then(|exception| self.running(exception.context));
        let wow64 = Wow64 { threads: threads.collect(), exception };
        if wow64.has_contexts() {
            self.arch = Some(Arch::X86);
            self.threads
                .iter_mut()
                .filter(|it| it.teb != 0)
                .for_each(|it| it.teb = it.teb.wrapping_add(TEB_32));
        }
        self.wow64 = Some(wow64);
    }

    /// The 32-bit contexts, if they stand in for those that the dump records.
    pub(super) fn inside_wow64(&self) -> Option<&Wow64> {
        self.wow64.as_ref().filter(|_| self.arch == Some(Arch::X86))
    }

    fn has_wow64_modules(&self) -> bool {
        let is_wow64 =
            |index| self.module(index).is_some_and(|it| it.name().eq_ignore_ascii_case("wow64.dll"));
        // A 32-bit program lies low and few others do, which spares most dumps the reading of names.
        matches!(self.arch, Some(Arch::X64 | Arch::Arm64))
            && self.modules.main_base().is_some_and(|base| base <= ADDRESS_MASK)
            && (1..FIRST_MODULES).any(is_wow64)
    }

    /// The registers of a thread that was stopped in 32-bit code.
    fn running(&self, location: MINIDUMP_LOCATION_DESCRIPTOR) -> Option<Context> {
        let record = self.context_bytes(location);
        match Context::guess_arch(&record)? {
            Arch::X86 => Context::parse(Arch::X86, &record),
            Arch::X64 if u16_at(&record, 0x38) == Some(CODE_SEGMENT_32) => {
                let wide = Context::parse(Arch::X64, &record)?;
                let mut registers = Registers::at(Arch::X86, 0);
                for number in 0..Arch::X86.register_names().len() {
                    registers.set(number, wide.registers.get(number).map(|value| value & ADDRESS_MASK));
                    registers.set_vector(number, wide.registers.vector(number));
                }
                Some(Context { ip: wide.ip & ADDRESS_MASK, registers })
            }
            _ => None,
        }
    }

    /// The registers that a thread had when it left 32-bit code. WOW64 saves only those that a call keeps.
    fn saved(&self, teb: u64) -> Option<Context> {
        let area = self.memory.word(teb.checked_add(CPU_AREA)?, 8)?;
        let mut context =
            Context::parse(Arch::X86, &self.memory.read_some(area.checked_add(4)?, Context::MAX_LEN))?;
        context.registers.forget_volatile();
        Some(context)
    }
}
