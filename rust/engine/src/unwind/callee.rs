//! What can be running beneath a return address, going by the call before it. Only a search asks.

use iced_x86::FlowControl;
use rustc_hash::FxHashSet;

use super::instructions::{LONGEST_INSTRUCTION, decode_at, is_tail_call};
use super::site::Call;
use crate::address::Rva;
use crate::image::Image;
use crate::process::{Module, Role};
use crate::registers::Arch;

/// How much of a function, and of those that it jumps to, is read.
const MOST_INSTRUCTIONS: usize = 1500;

#[derive(Debug)]
pub enum Callee {
    Unknown,
    /// A function of the same module, or one that has taken its place by a tail call.
    Function(Rva, Jumps),
    Import {
        module: String,
        role: Role,
    },
    Pointer,
    /// A PDB lists both kinds of call, and does not tell them apart.
    PointerOrImport,
    /// The PDB lists no such call here, so any call is direct.
    SomeFunction,
}

/// Where a function can jump.
#[derive(Debug, Default)]
pub struct Jumps {
    /// Sorted.
    targets: Vec<Rva>,
    /// Through a pointer or an import, to any function at all.
    pub leave: bool,
    /// Some of its code was not followed.
    pub are_partial: bool,
}

impl Callee {
    pub fn new(module: &Module, returned_to: Rva, call: Call) -> Self {
        match (call, module.image()) {
            (Call::Direct(entry), Some(image)) => Self::Function(entry, Jumps::from(image, entry)),
            (Call::Import(slot), Some(image)) => image
                .imported_from(slot)
                .map_or(Self::Unknown, |module| Self::Import { role: Role::of_import(&module), module }),
            (Call::Indirect, _) => Self::Pointer,
            _ => match module.symbols().and_then(|symbols| symbols.follows_indirect_call(returned_to)) {
                Some(true) => Self::PointerOrImport,
                Some(false) => Self::SomeFunction,
                None => Self::Unknown,
            },
        }
    }
}

impl Jumps {
    fn from(image: &Image, entry: Rva) -> Self {
        let mut jumps = Self { are_partial: image.arch() == Some(Arch::Arm64), ..Self::default() };
        let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
        while let Some(at) = pending.pop() {
            if !seen.insert(at) {
                continue;
            }
            let instruction = decode_at(image, at, LONGEST_INSTRUCTION);
            let Some(instruction) = instruction.filter(|_| seen.len() < MOST_INSTRUCTIONS) else {
                jumps.are_partial = true;
                continue;
            };
            let [next, target] =
                [instruction.next_ip(), instruction.near_branch_target()].map(|it| Rva(it as u32));
            match instruction.flow_control() {
                flow @ (FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch) => {
                    jumps.targets.push(target);
                    pending.push(target);
                    pending.extend((flow == FlowControl::ConditionalBranch).then_some(next));
                }
                FlowControl::IndirectBranch => {
                    let first_byte = image.read(at, 1).map_or(0, |bytes| bytes[0]);
                    jumps.leave |= is_tail_call(&instruction, first_byte);
                    jumps.are_partial |= !is_tail_call(&instruction, first_byte);
                }
                FlowControl::Next | FlowControl::Call | FlowControl::IndirectCall => pending.push(next),
                _ => {}
            }
        }
        jumps.targets.sort_unstable();
        jumps.targets.dedup();
        jumps
    }

    pub fn reach(&self, entry: Rva) -> bool {
        self.targets.binary_search(&entry).is_ok()
    }
}
