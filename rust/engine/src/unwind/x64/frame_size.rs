//! Rules from a PDB alone. It gives a frame's size, but not which registers were saved, or where.

use iced_x86::{Mnemonic, OpKind, Register};

use crate::address::Rva;
use crate::process::Process;
use crate::registers::Arch;
use crate::symbols::{FrameBase, FrameLayout, Function};
use crate::unwind::Trust;
use crate::unwind::instructions::decode;
use crate::unwind::rule::{FrameRegister, Rule};

const RBP: usize = 5;
const R13: usize = 13;
const HOME_SPACE: u64 = 0x20;
const PAGE: u64 = 4096;
/// A dump holds this much code before an instruction pointer.
const LONGEST_PROLOG: u64 = 128;
/// Clang points RBP at most this far into a frame.
const CLANG_FRAME_OFFSET: u64 = 128;

/// `returned_to` is the frame's place, unless it was interrupted.
pub fn rule(function: &Function, returned_to: Option<Rva>) -> Option<Rule> {
    let layout = function.layout?;
    let size = u64::from(layout.frame_size) + u64::from(layout.saved_registers_size);
    let mut rule = Rule { size, is_complete: false, ..Rule::leaf(Trust::FrameSize) };
    let pushed = pushed(&layout);
    // A prolog calls `__chkstk` between its pushes and its allocation. In clang's, two bytes make a push.
    let probe_end =
        function.body.as_ref().map_or(pushed / 4 + 10, |body| body.start.saturating_sub(1).into());
    let offset = returned_to.map(|rva| u64::from(rva.0.wrapping_sub(function.entry.0)));
    if size >= PAGE && offset.is_some_and(|offset| offset <= probe_end) {
        return Some(Rule { size: pushed, ..rule });
    }
    if function.is_funclet {
        // A debug build leaves out the room for the arguments of calls.
        return Some(Rule {
            size: if size.saturating_sub(pushed) < HOME_SPACE { size + HOME_SPACE } else { size },
            ..rule
        });
    }
    let bases = [layout.local_base, layout.parameter_base];
    if size == 0 || !bases.iter().any(|base| matches!(base, FrameBase::Frame | FrameBase::Base)) {
        return Some(rule);
    }
    let register = if layout.by_clang {
        let is_realigned = layout.local_base != layout.parameter_base;
        let offset = size.saturating_sub(pushed).min(CLANG_FRAME_OFFSET) & !15;
        FrameRegister { number: RBP, offset, is_dynamic: Some(layout.has_alloca || is_realigned) }
    } else {
        // MSVC's size counts from the frame register, which lies above the outgoing arguments.
        let number = if layout.parameter_base == FrameBase::Base { R13 } else { RBP };
        FrameRegister { number, offset: 0, is_dynamic: layout.has_alloca.then_some(true) }
    };
    // Both compilers push RBP first when it holds the frame.
    if register.number == RBP && size >= 8 {
        rule.saved.push((RBP, size - 8));
    }
    rule.frame_register = Some(register);
    Some(rule)
}

pub fn pushed(layout: &FrameLayout) -> u64 {
    // Clang counts the push of RBP as part of the frame.
    let frame_push = if layout.by_clang && layout.parameter_base == FrameBase::Frame { 8 } else { 0 };
    u64::from(layout.saved_registers_size) + frame_push
}

/// What the function pushes, if clang may have put funclets inside it.
pub fn funclet_pushes(function: &Function) -> Option<u64> {
    const HAS_HANDLERS: u32 = 0x10 | 0x40;
    function.layout.filter(|it| it.by_clang && it.flags & HAS_HANDLERS != 0).as_ref().map(pushed)
}

/// The rule at `ip`, if the function entered at `entry` has not yet built the frame that `whole` describes.
pub fn in_prolog(process: &Process, entry: u64, ip: u64, whole: &Rule) -> Option<Rule> {
    let len = ip.checked_sub(entry).filter(|&len| len <= LONGEST_PROLOG)? as usize;
    let code = process.code(entry, len);
    let (mut at, mut size, mut probed, mut has_frame) = (0, 0, 0, false);
    while at < len {
        let instruction = decode(Arch::X64, code.get(at..)?, 0)?;
        let target = (instruction.op0_kind() == OpKind::Register).then(|| instruction.op0_register());
        let immediate = instruction.try_immediate(1).ok();
        let from_stack = [instruction.op1_register(), instruction.memory_base()].contains(&Register::RSP);
        match (instruction.mnemonic(), target) {
            (Mnemonic::Push, _) => size += 8,
            (Mnemonic::Mov, Some(Register::EAX)) => probed = immediate.unwrap_or(0),
            (Mnemonic::Sub, Some(Register::RSP)) => size += u64::from(immediate.unwrap_or(probed) as u32),
            (Mnemonic::Lea | Mnemonic::Mov, Some(Register::RBP | Register::R13)) => has_frame |= from_stack,
            _ => {}
        }
        if size >= whole.size && (has_frame || whole.frame_register.is_none()) {
            return None;
        }
        at += instruction.len();
    }
    Some(Rule { size, is_complete: len == 0, ..Rule::leaf(Trust::FrameSize) })
}
