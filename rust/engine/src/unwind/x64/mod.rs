//! x64: unwind tables, else the PDB's frame sizes, else the code around the instruction pointer.

mod frame_size;
mod funclet;
mod saved;
mod tables;
mod trace;

pub(super) use tables::table_function;

use super::instructions::call_before;
use super::rule::Rule;
use super::scan::Record;
use super::scan::weights::{self, Tables};
use super::site::{Call, Site, is_return_address, site_of};
use super::{Cpu, Frame, Scene, Trust};
use crate::Result;
use crate::address::{CodeAddress, Rva};
use crate::dump::Context;
use crate::process::Module;
use crate::registers::{Arch, Registers};
use crate::symbols::Symbols;

/// Windows maps nothing below this.
const LOWEST_ADDRESS: u64 = 0x1_0000;
const CONTEXT_SIZE: u64 = 0x4D0;

pub(super) struct X64;

impl Cpu for X64 {
    const ARCH: Arch = Arch::X64;
    const SLOT_STEP: u64 = 16;
    const SLOT_PHASE: u64 = 8;
    /// The callee's home space, and the padding that aligns it.
    const SMALLEST_FRAME: u64 = 0x28;
    const HAS_FRAME_RECORDS: bool = false;
    const WEIGHTS: Tables = weights::X64;

    fn describe(module: &Module, rva: Rva, interrupted: bool) -> Result<Site> {
        let inside = Rva(rva.0.wrapping_sub((!interrupted).into()));
        let mut site = Site::default();
        if let Some(image) = module.image() {
            site.is_code = Some(image.is_code(inside));
            if site.is_code == Some(false) {
                return Ok(site);
            }
            if !interrupted {
                site.call = call_before(image, rva);
            }
            match tables::rule(image, inside, rva) {
                Some(Some((entry, rule))) => (site.entry, site.rule) = (Some(entry), Some(rule)),
                Some(None) => site.is_unlisted = true,
                None => {}
            }
        }
        if let Some(symbols) = module.symbols().filter(|_| site.rule.is_none()) {
            site.is_code = site.is_code.or(symbols.is_code(inside));
            if !interrupted && site.call == Call::Unknown && is_entered_at(symbols, rva)? {
                site.call = Call::Absent;
            }
            if let Some(function) = symbols.try_function(inside)? {
                site.entry = Some(function.entry);
                site.rule =
                    frame_size::rule(&function, (!interrupted).then_some(rva)).filter(|_| !site.is_unlisted);
                site.pushed = function.layout.as_ref().map_or(0, frame_size::pushed);
                site.funclet_pushes = frame_size::funclet_pushes(&function);
            }
            site.rule = site.rule.or_else(|| Rule::from_cfi(Arch::X64, symbols, inside));
        }
        Ok(site)
    }

    fn step(scene: &Scene, frame: &Frame, _: Option<&Frame>) -> Option<Frame> {
        match frame.address {
            CodeAddress::Instruction(ip) => step_interrupted(scene, frame, ip),
            CodeAddress::Return(_) => {
                let site = site_of::<Self>(scene.process, frame.address)?;
                // Wine's dispatchers pretend that the leaf which they interrupted called them.
                let leaf = site.is_unlisted.then(|| Rule::leaf(Trust::UnwindInfo));
                let by_rule = || site.rule.as_ref().or(leaf.as_ref())?.apply(scene, &frame.registers);
                let caller = step_funclet(scene, site, &frame.registers).or_else(by_rule)?;
                (site.is_in_tables() || is_plausible(scene, &caller)).then_some(caller)
            }
        }
    }

    fn dispatched_context(scene: &Scene, sp: u64) -> Option<Context> {
        saved::context(scene, sp).or_else(|| saved::system_call(scene, sp))
    }

    fn exception_records(scene: &Scene, from: u64) -> Vec<Record> {
        saved::all(scene, from)
    }

    fn funclet_size(scene: &Scene, site: &Site, sp: u64) -> Option<u64> {
        funclet::size(scene, site, sp)
    }
}

/// No call returns there: Windows would take it for the next function's, so compilers pad a last call.
fn is_entered_at(symbols: &Symbols, rva: Rva) -> Result<bool> {
    Ok(match symbols.try_function(rva)? {
        Some(function) => function.entry == rva,
        None => symbols.thunk_target(rva).is_some(),
    })
}

/// The caller, if the frame is in a funclet that its site's rule does not describe.
fn step_funclet(scene: &Scene, site: &Site, registers: &Registers) -> Option<Frame> {
    let size = funclet::size(scene, site, registers.sp())?;
    Rule { size, is_complete: false, ..Rule::leaf(Trust::FrameSize) }.apply(scene, registers)
}

/// An interrupted frame may be in its prolog or its epilog, where its function's rule does not hold.
fn step_interrupted(scene: &Scene, frame: &Frame, ip: u64) -> Option<Frame> {
    let ip = trace::past_jumps(scene.process, ip);
    let site = site_of::<X64>(scene.process, CodeAddress::Instruction(ip));
    let rule = site.as_ref().and_then(|site| site.rule.as_ref());
    let is_leaf = match &site {
        Some(site) => site.is_unlisted || site.is_code == Some(false),
        None => {
            ip < LOWEST_ADDRESS
                || scene.process.dump.exception.as_ref().is_some_and(|it| it.could_not_run(ip))
        }
    };
    let checked = |caller: Option<Frame>| caller.filter(|caller| is_plausible(scene, caller));
    let known = match rule {
        // A converted rule describes only a function's body, as a frame size does.
        Some(rule) if rule.trust == Trust::UnwindInfo && rule.program.is_none() => {
            let epilog =
                trace::epilog(scene, ip, &frame.registers, rule.trust).filter(|_| !rule.is_machine_frame);
            return epilog.or_else(|| rule.apply(scene, &frame.registers));
        }
        Some(rule) => checked(trace::epilog(scene, ip, &frame.registers, rule.trust).or_else(|| {
            if let Some(caller) = step_funclet(scene, site?, &frame.registers) {
                return Some(caller);
            }
            let entry = scene.process.module_at(ip).zip(site?.entry);
            entry
                .and_then(|(module, entry)| {
                    frame_size::in_prolog(scene.process, module.address(entry), ip, rule)
                })
                .as_ref()
                .unwrap_or(rule)
                .apply(scene, &frame.registers)
        })),
        None if is_leaf => checked(Rule::leaf(Trust::UnwindInfo).apply(scene, &frame.registers)),
        None => None,
    };
    known.or_else(|| checked(trace::to_return(scene, ip, &frame.registers)))
}

fn is_plausible(scene: &Scene, caller: &Frame) -> bool {
    is_return_address::<X64>(scene.process, caller.address.value())
}
