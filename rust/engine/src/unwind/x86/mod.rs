//! x86: the PDB's frame records, else the code, else the chain of frame pointers.

mod chain;
mod choice;
mod frame_data;
mod trace;

use super::instructions::call_before;
use super::rule::Rule;
use super::scan::weights::{self, Tables};
use super::site::{Site, site_of};
use super::{Cpu, Frame, Scene};
use crate::Result;
use crate::address::Rva;
use crate::bytes::{u16_at, u32_at};
use crate::dump::Context;
use crate::process::{Module, Process};
use crate::registers::Arch;

const EBX: usize = 3;
const ESP: usize = 4;
const EBP: usize = 5;
const ESI: usize = 6;
const EDI: usize = 7;

/// Of 32-bit Windows, and of WOW64.
const USER_CODE_SEGMENTS: [u16; 2] = [0x1B, 0x23];
/// The dispatcher pushes little more than its two arguments below the records that they point to.
const DISPATCHER_FRAME: u64 = 0x40;

pub(super) struct X86;

/// What only an x86 walk asks about a place.
#[derive(Debug, Default)]
pub(super) struct Facts {
    /// The bytes of arguments that its function takes on the stack.
    parameters: Option<u64>,
    exit: Option<trace::Exit>,
    /// A function starts here.
    is_entry: bool,
}

impl Cpu for X86 {
    const ARCH: Arch = Arch::X86;
    const SLOT_STEP: u64 = 4;
    const SLOT_PHASE: u64 = 0;
    const SMALLEST_FRAME: u64 = 0;
    const HAS_FRAME_RECORDS: bool = true;
    const WEIGHTS: Tables = weights::X86;

    fn describe(module: &Module, rva: Rva, interrupted: bool) -> Result<Site> {
        let inside = Rva(rva.0.wrapping_sub((!interrupted).into()));
        let (mut site, mut facts, mut end) = (Site::default(), Facts::default(), None);
        let in_image = module.image().map(|image| image.is_code(inside));
        site.is_code = in_image.or_else(|| module.symbols()?.is_code(inside));
        if let Some(image) = module.image().filter(|_| !interrupted) {
            site.call = call_before(image, rva);
        }
        if !site.can_be_returned_to() {
            return Ok(site);
        }
        if let Some(symbols) = module.symbols() {
            if let Some(function) = symbols.try_function(inside)? {
                (site.entry, end) = (Some(function.entry), Some(function.block.end));
            }
            let record = symbols.frame_data(inside);
            site.rule = record.as_ref().and_then(frame_data::rule);
            site.rule = site.rule.or_else(|| Rule::from_cfi(Arch::X86, symbols, inside));
            let parameters = record.map(|it| it.parameter_size).or_else(|| symbols.parameter_size(inside));
            facts.parameters = parameters.map(u64::from);
            facts.is_entry = end.is_none_or(|end| end == rva)
                && symbols.try_function(rva)?.is_some_and(|it| it.entry == rva);
        }
        if let Some(image) = module.image() {
            // A call that never returns can be its function's last instruction.
            let code = |at: u64| {
                let left =
                    end.and_then(|end| u64::from(end.0).checked_sub(at)).filter(|_| at >= rva.0.into());
                image.read_some(
                    Rva(at as u32),
                    left.map_or(trace::WINDOW, |it| trace::WINDOW.min(it as usize)),
                )
            };
            facts.exit = trace::exit(code, rva.0.into(), interrupted);
            site.rule = site.rule.or_else(|| Some(facts.exit.as_ref()?.rule.clone()));
        }
        Ok(Site { x86: Some(Box::new(facts)), ..site })
    }

    fn step(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Frame> {
        choice::caller(scene, frame, callee)
    }

    /// The dispatcher is passed an exception record and a context, which lie just above its frame.
    fn dispatched_context(scene: &Scene, sp: u64) -> Option<Context> {
        let word = |at| scene.stack.word(Arch::X86, at);
        (sp..sp + DISPATCHER_FRAME / 2).step_by(4).find_map(|slot| {
            let (exception, context) = (word(slot)?, word(slot + 4)?);
            if !(slot + 8..=sp + DISPATCHER_FRAME).contains(&exception.min(context)) {
                return None;
            }
            let record = scene.stack.from(context)?;
            let is_context = u32_at(record, 0)? & 0xFF_0003 == 0x1_0003
                && USER_CODE_SEGMENTS.contains(&u16_at(record, 0xBC)?);
            let above = context..scene.stack.end();
            is_context
                .then(|| Context::parse(Arch::X86, record))?
                .filter(|it| above.contains(&it.registers.sp()))
        })
    }
}

/// `$T0` of an x86 frame's program, which its variables are addressed from. Its caller shows where its return
/// address lies.
pub fn virtual_frame(process: &Process, frame: &Frame, caller: Option<&Frame>) -> Option<u64> {
    let site = (frame.registers.arch() == Arch::X86).then(|| site_of::<X86>(process, frame.address))??;
    let slot =
        caller.filter(|it| !it.address.is_interrupted()).and_then(|it| it.registers.sp().checked_sub(4));
    let program = site.rule.as_ref()?.program.as_ref()?;
    program.run(&frame.registers, slot, |at| process.dump.memory.word(at, 4))?.virtual_frame()
}
