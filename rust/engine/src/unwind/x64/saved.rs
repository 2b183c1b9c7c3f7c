//! The records that Windows saves on a stack when it turns a thread aside.

use std::ops::RangeInclusive;

use super::{CONTEXT_SIZE, X64};
use crate::address::CodeAddress;
use crate::bytes::{u16_at, u32_at};
use crate::dump::Context;
use crate::process::Role;
use crate::registers::{Arch, Registers};
use crate::unwind::Scene;
use crate::unwind::scan::{Record, RecordKind};
use crate::unwind::site::{is_return_address, site_of};

const USER_CODE_SEGMENT: u16 = 0x33;
/// A machine frame is an instruction pointer, and a stack pointer this far above it.
const MACHINE_SP: u64 = 0x18;
const MACHINE_FRAME_SIZE: u64 = 0x28;
const DISPATCH_SIZE: u64 = 0x50;
const EXCEPTION_SIZE: u64 = 0x98;
/// A `throw` has four parameters: one of these, the object, its type, and the base of the type's module.
const CXX_MAGIC: RangeInclusive<u32> = 0x1993_0520..=0x1993_0522;
const THROW_SIZE: u64 = 0x20;
/// The home space and the arguments of a dispatcher that calls back from within a system call.
const CALLBACK_ARGUMENTS: u64 = 0x30;

/// The `CONTEXT` at `at`, if it is of a frame further up the stack.
#[inline]
pub fn context(scene: &Scene, at: u64) -> Option<Context> {
    let record = scene.stack.from(at)?;
    if u16_at(record, 0x38)? != USER_CODE_SEGMENT || u32_at(record, 0x30)? & 0xFF_FF03 != 0x10_0003 {
        return None;
    }
    let above = at.saturating_add(CONTEXT_SIZE)..scene.stack.end();
    Context::parse(Arch::X64, record).filter(|context| above.contains(&context.registers.sp()))
}

#[inline]
fn machine_frame(scene: &Scene, at: u64) -> Option<(u64, u64)> {
    let sp = scene.stack.word(Arch::X64, at.checked_add(MACHINE_SP)?)?;
    (at.saturating_add(MACHINE_FRAME_SIZE)..scene.stack.end()).contains(&sp).then_some(())?;
    Some((scene.stack.word(Arch::X64, at)?, sp))
}

/// The system call that a window procedure or an APC runs within, if the frame at `sp` is their dispatcher's.
#[inline]
pub fn system_call(scene: &Scene, sp: u64) -> Option<Context> {
    let at = sp.checked_add(CALLBACK_ARGUMENTS)?;
    let bare = |(ip, sp)| Context { ip, registers: Registers::at(Arch::X64, sp) };
    let saved =
        context(scene, at).or_else(|| machine_frame(scene, at).filter(|it| it.1 % 16 == 8).map(bare))?;
    let word = |at| scene.stack.word(Arch::X64, at);
    let module = scene.process.module_at(saved.ip)?;
    let has_stubs = module.role == Role::Ntdll
        || ["win32u.dll", "user32.dll"].iter().any(|name| module.key.code_file.eq_ignore_ascii_case(name));
    // A stub has no frame, and the dispatcher's own tables do better than this.
    (has_stubs
        && saved.registers.sp() % 16 == 8
        && is_return_address::<X64>(scene.process, word(saved.registers.sp())?)
        && site_of::<X64>(scene.process, CodeAddress::Return(word(sp.wrapping_sub(8))?))
            .is_none_or(|site| !site.is_in_tables()))
    .then_some(saved)
}

/// Every record above `from`, from the lowest up.
pub fn all(scene: &Scene, from: u64) -> Vec<Record> {
    let record = |at: u64| {
        let new = |kind, size: u64, ip, sp| Record { kind, place: at..at.saturating_add(size), ip, sp };
        let word = |offset| scene.stack.word(Arch::X64, at.checked_add(offset)?);
        if let Some(context) = context(scene, at).filter(|_| at.is_multiple_of(16)) {
            return Some(new(RecordKind::Context, CONTEXT_SIZE, context.ip, context.registers.sp()));
        }
        if let Some((ip, sp)) = machine_frame(scene, at).filter(|&(_, sp)| sp - at > CONTEXT_SIZE) {
            // A dispatch's record starts as a machine frame does, but for the module's base in its second word.
            if word(8) == Some(scene.process.module_at(ip)?.base) {
                return Some(new(RecordKind::Dispatch, DISPATCH_SIZE, ip, sp));
            }
            let returns = sp % 16 == 0 && scene.stack.word(Arch::X64, sp - 8) == Some(ip);
            return returns.then(|| new(RecordKind::MachineFrame, MACHINE_FRAME_SIZE, ip, sp));
        }
        if word(0).is_some_and(|magic| CXX_MAGIC.contains(&(magic as u32))) {
            // The copy in an exception's record follows the number of its parameters.
            let is_copy =
                scene.stack.word(Arch::X64, at.wrapping_sub(8)).is_some_and(|count| count as u32 == 4);
            let has_type = scene.process.module_at(word(0x10)?)?.base == word(0x18)?;
            return (has_type && !is_copy).then(|| new(RecordKind::Throw, THROW_SIZE, 0, 0));
        }
        // A code that is no success and a few flags, no nested record, an address, and up to 15 parameters.
        let head = word(0).filter(|&head| head as u32 >> 29 != 0 && head >> 40 == 0 && word(8) == Some(0))?;
        let ip = word(0x10).filter(|_| word(0x18).is_some_and(|count| count as u32 <= 15))?;
        (scene.process.dump.modules.find(head).is_none() && scene.process.module_at(ip).is_some())
            .then(|| new(RecordKind::Exception, EXCEPTION_SIZE, ip, 0))
    };
    (from & !7..scene.stack.end()).step_by(8).filter_map(record).collect()
}
