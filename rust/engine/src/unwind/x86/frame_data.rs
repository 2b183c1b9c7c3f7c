//! Rules from a PDB's FrameData and FPO records, and from Breakpad's copy of them.
//!
//! A frame with no frame pointer has the arguments of its running call below it, which no record counts.
//! Its rule's size is then only the least that it can be.

use std::sync::Arc;

use super::{EBP, EBX, EDI, ESI, ESP};
use crate::registers::Arch;
use crate::symbols::{FrameData, FrameRule};
use crate::unwind::Trust;
use crate::unwind::postfix::Program;
use crate::unwind::rule::{FrameRegister, LOST, Probe, Rule};

/// What the two kinds of FPO record mean.
const WITH_FRAME_POINTER: &str = "$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + =";
const WITHOUT_FRAME_POINTER: &str = "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =";

pub fn rule(frame: &FrameData) -> Option<Rule> {
    let (text, loses_ebp) = match frame.rule {
        FrameRule::Program(ref text) => (&**text, false),
        FrameRule::Fpo { has_frame_pointer: true, .. } => (WITH_FRAME_POINTER, false),
        FrameRule::Fpo { uses_ebp, .. } => (WITHOUT_FRAME_POINTER, uses_ebp),
    };
    let program = Program::frame_data(text, frame)?;
    let probe = Probe::run(Arch::X86, &program)?;
    let (origin, above) = Probe::origin(probe.return_address()?)?;
    let is_based_on_ebp = probe.virtual_frame().and_then(Probe::origin).is_some_and(|it| it.0 == EBP);
    let size = u64::from(frame.locals_size) + u64::from(frame.saved_registers_size);
    let framed = |number, above: u64| {
        let size = size.max(above);
        (size, Some(FrameRegister { number, offset: size - above, is_dynamic: None }))
    };
    let (size, frame_register) = match origin {
        // A handler that runs in its parent's frame is given its parent's sizes.
        Probe::SEARCH if is_based_on_ebp => (0, None),
        // MSVC leaves a realigned frame to the search, though EBP points into it.
        Probe::SEARCH if text.contains('@') && probe.register(EBP) == Some(Probe::value(origin) - 4) => {
            framed(EBP, 4)
        }
        Probe::SEARCH => (size, None),
        ESP => (above, None),
        number => framed(number, above),
    };
    // Older programs name only EBX and EBP. MSVC does not count a frame pointer among the saved registers.
    let counts_ebp = probe.virtual_frame() != probe.register(EBP);
    let named =
        probe.registers().filter(|&(number, _)| number != ESP && (number != EBP || counts_ebp)).count();
    let is_complete = named * 4 >= frame.saved_registers_size as usize;
    let lost = [(EBX, !is_complete), (ESI, !is_complete), (EDI, !is_complete), (EBP, loses_ebp)];
    let saved = lost.into_iter().filter(|&(number, is_lost)| is_lost || probe.assigns(number));
    Some(Rule {
        size,
        frame_register,
        saved: saved.map(|(number, _)| (number, LOST)).collect(),
        program: Some(Arc::new(program)),
        ..Rule::leaf(Trust::UnwindInfo)
    })
}
