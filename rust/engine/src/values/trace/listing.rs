//! The instructions of a frame's function, and which can run before which.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction};
use rustc_hash::FxHashMap;

use crate::values::frame::Frame;

/// Of a larger function, only this much on each side of the address is read.
const REACH: u64 = 32 << 10;
/// A dump holds about this much before an instruction pointer.
const WINDOW: u64 = 128;
/// Decoding that starts inside an instruction falls into step after a few.
const UNSURE: usize = 3;

pub struct Listing {
    pub instructions: Vec<Instruction>,
    /// The instruction that was interrupted, or the call that is running.
    pub current: usize,
    jumps: FxHashMap<u64, Vec<usize>>,
}

impl Listing {
    pub fn read(frame: &Frame) -> Option<Self> {
        let probe = frame.stop.probe();
        let block =
            frame.code.as_ref().map(|it| (u64::from(it.procedure.past), u64::from(it.procedure.block.len)));
        let (past, len) = block.unwrap_or((WINDOW, 2 * WINDOW));
        let end = probe.saturating_add((len - past).min(REACH));
        let from = |back: u64, unsure| Self::decode(frame, probe.checked_sub(back)?, end, unsure);
        let whole = block.filter(|_| past <= REACH).and_then(|_| from(past, 0));
        whole.or_else(|| (0..=past.min(WINDOW)).rev().find_map(|back| from(back, UNSURE)))
    }

    fn decode(frame: &Frame, start: u64, end: u64, unsure: usize) -> Option<Self> {
        let (program, stop) = (frame.program, frame.stop);
        let bytes = program.bytes(start, (end - start) as usize);
        let mut decoder = Decoder::with_ip(8 * program.word() as u32, &bytes, start, DecoderOptions::NONE);
        let mut instructions: Vec<_> = decoder.iter().collect();
        let position = |it: &Instruction| if stop.is_caller { it.next_ip() } else { it.ip() };
        let current = instructions.iter().position(|it| position(it) == stop.address && !it.is_invalid())?;
        let is_call =
            matches!(instructions[current].flow_control(), FlowControl::Call | FlowControl::IndirectCall);
        if stop.is_caller && !is_call {
            return None;
        }
        let skipped = unsure.min(current);
        instructions.drain(..skipped);
        let mut jumps: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, instruction) in instructions.iter().enumerate() {
            if matches!(
                instruction.flow_control(),
                FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch
            ) {
                jumps.entry(instruction.near_branch_target()).or_default().push(index);
            }
        }
        Some(Self { instructions, current: current - skipped, jumps })
    }

    pub fn predecessors(&self, index: usize) -> impl Iterator<Item = usize> {
        use FlowControl::*;
        // Padding after a jump or a return runs on no path.
        let mut before = self.instructions[..index].iter().rev().skip_while(|it| self.is_padding(it));
        let falls_through = before.next().is_some_and(|it| {
            !matches!(
                it.flow_control(),
                UnconditionalBranch | IndirectBranch | Return | Interrupt | Exception
            )
        });
        let jumps = self.jumps.get(&self.instructions[index].ip()).into_iter().flatten().copied();
        falls_through.then(|| index - 1).into_iter().chain(jumps)
    }

    fn is_padding(&self, instruction: &Instruction) -> bool {
        instruction.mnemonic() == iced_x86::Mnemonic::Nop && !self.jumps.contains_key(&instruction.ip())
    }
}
