//! ARM64: unwind tables, else the code around the instruction pointer, else the chain of frame records.

mod codes;
mod frame_size;
mod instructions;
mod tables;
mod trace;

pub(super) use instructions::reaches;
use trace::Finding;

use super::rule::{Link, Rule};
use super::scan::weights::{self, Tables};
use super::site::{Site, is_return_address, site_of};
use super::{Cpu, Frame, Scene, Trust};
use crate::Result;
use crate::address::{CodeAddress, Rva};
use crate::bytes::u32_at;
use crate::dump::Context;
use crate::image::Image;
use crate::process::Module;
use crate::registers::{Arch, Registers};

const FP: usize = 29;
pub(super) const LR: usize = 30;
const SP: usize = 31;

/// The bits of an address in user space. A signed return address has its signature above them.
const ADDRESS_MASK: u64 = (1 << 47) - 1;
const CONTEXT_SIZE: u64 = 0x390;
/// How much of a callee's frame may lie above its frame record.
const LARGEST_FRAME: u64 = 0x1000;
/// A dump holds this much code before an instruction pointer.
const LONGEST_PROLOG: u64 = 128;
/// With no symbols, a link register this near the instruction pointer is left from the function's own call.
const SAME_FUNCTION: u64 = 0x400;

pub(super) struct Arm64;

impl Cpu for Arm64 {
    const ARCH: Arch = Arch::Arm64;
    const SLOT_STEP: u64 = 8;
    const SLOT_PHASE: u64 = 0;
    const SMALLEST_FRAME: u64 = 0;
    const HAS_FRAME_RECORDS: bool = true;
    /// No real stacks are at hand to fit its own to, and its frame records are like x86's.
    const WEIGHTS: Tables = weights::X86;

    fn describe(module: &Module, rva: Rva, interrupted: bool) -> Result<Site> {
        let inside = Rva(rva.0.wrapping_sub(if interrupted { 0 } else { 4 }));
        let mut site = Site::default();
        let in_image = module.image().map(|image| image.is_code(inside));
        site.is_code = in_image.or_else(|| module.symbols()?.is_code(inside));
        if let Some(image) = module.image().filter(|_| site.can_be_returned_to()) {
            if !interrupted {
                site.call = instructions::call_before(image, rva);
            }
            match tables::rule(image, inside) {
                Some(Some((entry, rule))) => (site.entry, site.rule) = (Some(entry), Some(rule)),
                Some(None) => site.is_unlisted = true,
                None => {}
            }
        }
        if let Some(symbols) = module.symbols().filter(|_| site.rule.is_none()) {
            let function = symbols.try_function(inside)?;
            site.entry = function.as_ref().map(|function| function.entry);
            let by_size = || frame_size::rule(&function?).filter(|_| !site.is_unlisted);
            site.rule = Rule::from_cfi(Arch::Arm64, symbols, inside).or_else(by_size);
        }
        Ok(site)
    }

    fn step(scene: &Scene, frame: &Frame, _: Option<&Frame>) -> Option<Frame> {
        let site = site_of::<Self>(scene.process, frame.address);
        let rule = site.as_ref().and_then(|site| site.rule.as_ref());
        let exact = rule.filter(|rule| rule.trust == Trust::UnwindInfo);
        if let Some(caller) = exact.and_then(|rule| rule.apply(scene, &frame.registers)) {
            return Some(caller);
        }
        let interrupted = || step_interrupted(scene, frame, site);
        let by_size = || by_rule(scene, rule.filter(|_| exact.is_none())?, &frame.registers);
        let known = frame.address.is_interrupted().then(interrupted).flatten().or_else(by_size);
        known.or_else(|| by_frame_record(scene, &frame.registers))
    }

    fn dispatched_context(scene: &Scene, sp: u64) -> Option<Context> {
        let record = scene.stack.from(sp)?;
        let is_user_mode = u32_at(record, 4)? & 0x1F == 0;
        let above = sp.saturating_add(CONTEXT_SIZE)..scene.stack.end();
        let is_context = u32_at(record, 0)? & 0xFF_FF03 == 0x40_0003 && is_user_mode;
        is_context
            .then(|| Context::parse(Arch::Arm64, record))?
            .filter(|it| above.contains(&it.registers.sp()))
    }

    fn without_signature(word: u64) -> u64 {
        word & ADDRESS_MASK
    }
}

pub(super) fn table_function(image: &Image, rva: Rva) -> Option<Rva> {
    Some(tables::rule(image, rva)??.0)
}

pub(super) fn return_address(link: u64) -> CodeAddress {
    CodeAddress::Return(Arm64::without_signature(link))
}

fn is_plausible(scene: &Scene, address: CodeAddress) -> bool {
    address.value().is_multiple_of(4) && is_return_address::<Arm64>(scene.process, address.value())
}

fn by_rule(scene: &Scene, rule: &Rule, callee: &Registers) -> Option<Frame> {
    match rule.link {
        Some(link) if rule.trust == Trust::FrameSize => frame_size::caller(scene, callee, link.frame_size),
        _ => rule.apply(scene, callee),
    }
}

/// With no table to say so, an interrupted function may not have saved its return address, or not any more.
fn step_interrupted(scene: &Scene, frame: &Frame, site: Option<&Site>) -> Option<Frame> {
    let (process, ip, registers) = (scene.process, frame.address.value(), &frame.registers);
    let through_link = |trust, frame_size| {
        let link = Some(Link { frame_size, resumes: false });
        let rule = Rule { link, is_complete: trust == Trust::UnwindInfo, ..Rule::leaf(trust) };
        let mut caller = rule.apply(scene, registers).filter(|caller| is_plausible(scene, caller.address))?;
        caller.registers.set(FP, registers.get(FP));
        Some(caller)
    };
    let is_astray = process.dump.exception.as_ref().is_some_and(|exception| exception.could_not_run(ip));
    if is_astray || site.is_some_and(|site| site.is_unlisted || site.is_code == Some(false)) {
        return through_link(Trust::UnwindInfo, 0);
    }
    let finding = match trace::follow(scene, ip, registers) {
        Finding::Caller(mut caller) if is_plausible(scene, caller.address) => {
            // `__security_push_cookie` returns with more on the stack than it found.
            caller.registers.set_sp(caller.registers.sp().max(registers.sp()));
            return Some(*caller);
        }
        finding => finding,
    };
    let entry = site.and_then(|site| Some(process.module_at(ip)?.address(site.entry?)));
    let run = entry
        .and_then(|entry| ip.checked_sub(entry).filter(|&len| len <= LONGEST_PROLOG).map(|len| (entry, len)));
    let prolog = run.map(|(entry, len)| trace::allocated(&process.code(entry, len as usize)));
    let link = return_address(registers.get(LR)?);
    let is_own_call = match entry {
        Some(_) => site_of::<Arm64>(process, link).and_then(|it| it.entry) == site?.entry,
        None => link.value().abs_diff(ip) < SAME_FUNCTION,
    };
    let recorded = by_frame_record(scene, registers).is_some_and(|caller| caller.address == link);
    // Until a call has returned to a function, the link register is as its caller set it.
    if !matches!(finding, Finding::InRegister) && (recorded || is_own_call) {
        return None;
    }
    match prolog {
        Some(allocated) => through_link(Trust::FrameSize, allocated),
        None => through_link(Trust::Scan, 0).map(|caller| settle(scene, caller)),
    }
}

/// Windows asks every function that calls another to point its frame pointer at its caller's, then `lr`.
fn by_frame_record(scene: &Scene, callee: &Registers) -> Option<Frame> {
    let at = callee.get(FP).filter(|&at| at >= callee.sp() && at.is_multiple_of(8))?;
    let (next, link) =
        (scene.stack.word(Arch::Arm64, at)?, scene.stack.word(Arch::Arm64, at.checked_add(8)?)?);
    let mut registers = Registers::at(Arch::Arm64, at.checked_add(16)?);
    registers.set(FP, Some(next));
    let address = return_address(link);
    // Generated code lies in no module, but keeps the chain.
    let is_generated =
        scene.process.module_at(address.value()).is_none() && next > at && scene.stack.from(next).is_some();
    (is_plausible(scene, address) || is_generated || (next, link) == (0, 0))
        .then(|| settle(scene, Frame::new(address, Trust::FramePointer, registers)))
}

/// Raises a stack pointer that is only known to be this much, to where the frame's own rule fits.
fn settle(scene: &Scene, mut frame: Frame) -> Frame {
    let site = site_of::<Arm64>(scene.process, frame.address);
    let Some(rule) = site.as_ref().and_then(|site| site.rule.as_ref()) else { return frame };
    let least = frame.registers.sp().checked_next_multiple_of(16).unwrap_or(u64::MAX);
    let sp = match rule.frame_register {
        Some(register) => frame.registers.get(FP).and_then(|value| value.checked_sub(register.offset)),
        None => (least..least.saturating_add(LARGEST_FRAME)).step_by(16).find(|&sp| {
            let mut registers = frame.registers.clone();
            registers.set_sp(sp);
            by_rule(scene, rule, &registers).is_some_and(|caller| is_plausible(scene, caller.address))
        }),
    };
    frame.registers.set_sp(sp.filter(|&sp| sp >= least).unwrap_or(frame.registers.sp()));
    frame
}
