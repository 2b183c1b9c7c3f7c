//! Steps from a PDB alone. It gives a frame's size, but not where in it the return address was saved.

use super::{FP, LR, is_plausible, return_address};
use crate::registers::{Arch, Registers};
use crate::symbols::{FrameBase, Function};
use crate::unwind::rule::{Link, Rule};
use crate::unwind::{Frame, Scene, Trust};

/// The registers that a frame can save at its top, and the arguments of a variadic function.
const SAVED_WORDS: u64 = 32;

/// The rule of a function with no frame record. MSVC gives one to every function that calls another.
pub fn rule(function: &Function) -> Option<Rule> {
    let layout = function.layout.filter(|it| it.by_clang && it.parameter_base == FrameBase::Stack)?;
    let frame_size = u64::from(layout.frame_size) + u64::from(layout.saved_registers_size);
    let link = Some(Link { frame_size, resumes: false });
    Some(Rule { size: frame_size.saturating_sub(8), link, ..Rule::leaf(Trust::FrameSize) })
}

/// The link register is the last of the general ones to be saved, and so lies highest.
pub fn caller(scene: &Scene, callee: &Registers, frame_size: u64) -> Option<Frame> {
    let top = callee.sp().checked_add(frame_size)?;
    let mut registers = Registers::at(Arch::Arm64, top);
    registers.set(FP, callee.get(FP));
    let saved =
        (1..=SAVED_WORDS.min(frame_size / 8)).map(|index| scene.stack.word(Arch::Arm64, top - 8 * index));
    let link = if frame_size == 0 { callee.get(LR) } else { None };
    let words =
        saved.chain([link]).map(|word| word.map(return_address).filter(|&it| is_plausible(scene, it)));
    let mut found = words.zip(0..).filter_map(|(address, depth)| Some((address?, depth)));
    // The topmost word may be padding that holds a leftover.
    let address = match found.next()? {
        (top, 0) => found.next().filter(|next| next.1 == 1).map_or(top, |next| next.0),
        (address, _) => address,
    };
    Some(Frame::new(address, Trust::FrameSize, registers))
}
