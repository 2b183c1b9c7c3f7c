//! Where the stack pointer stands at each instruction of a function.

use iced_x86::Mnemonic;

use super::tracer::{Tracer, is_call, number};
use crate::registers::Arch;

impl Tracer<'_, '_> {
    /// On x64 it stands still between prolog and epilog.
    pub fn stack_pointer(&self, index: usize) -> Option<u64> {
        match self.frame.program.arch {
            Arch::X86 => *self.stack_pointers.get_or_init(|| self.follow_stack_pointer()).get(index)?,
            _ => Some(self.frame.stop.registers.sp()),
        }
    }

    /// Outwards from the current instruction and from the entry, as far as each step's change is known.
    fn follow_stack_pointer(&self) -> Vec<Option<u64>> {
        let count = self.listing.instructions.len();
        let mut neighbours = vec![Vec::new(); count];
        for after in 0..count {
            for before in self.listing.predecessors(after) {
                if let Some(change) = self.stack_change(before) {
                    neighbours[before].push((after, change));
                    neighbours[after].push((before, -change));
                }
            }
        }
        let stop = self.frame.stop;
        let at_entry = stop.caller_sp.filter(|_| self.starts_at_entry()).map(|sp| (0, sp.wrapping_sub(4)));
        let mut pending: Vec<_> =
            at_entry.into_iter().chain([(self.listing.current, stop.registers.sp())]).collect();
        let mut known = vec![None; count];
        while let Some((index, sp)) = pending.pop() {
            if known[index].is_none() {
                known[index] = Some(sp);
                pending.extend(
                    neighbours[index].iter().map(|&(next, change)| (next, sp.wrapping_add_signed(change))),
                );
            }
        }
        known
    }

    fn starts_at_entry(&self) -> bool {
        let entry = self
            .frame
            .code
            .as_ref()
            .and_then(|code| code.module.address_of(code.pdb, code.procedure.entry()));
        entry == Some(self.instruction(0).ip())
    }

    fn stack_change(&self, index: usize) -> Option<i64> {
        let instruction = self.instruction(index);
        if is_call(instruction) {
            // A profiler's hook has no arguments to pop. What follows a call that never returns is jumped to.
            let is_hook = index == 0 && self.starts_at_entry();
            let returns = index + 1 < self.listing.instructions.len()
                && self.listing.predecessors(index + 1).eq([index]);
            return (is_hook || returns && self.callee(index)?.1.leaves_arguments()).then_some(0);
        }
        let constant = || instruction.try_immediate(1).ok().map(|it| self.signed(it));
        match (instruction.mnemonic(), number(instruction.op0_register()) == Some(Arch::X86.sp())) {
            (Mnemonic::Add, true) => constant(),
            (Mnemonic::Sub, true) => constant().map(|it| -it),
            (Mnemonic::Leave, _) | (_, true) => None,
            _ => Some(instruction.stack_pointer_increment().into()),
        }
    }
}
