//! Running an interrupted function on to its return, following only the stack and the frame record.

use super::instructions::{Instruction, decode};
use super::{FP, LR, SP, return_address};
use crate::bytes::u32_at;
use crate::registers::{Arch, Registers};
use crate::unwind::{Frame, Scene, Trust};

const MAX_STEPS: usize = 300;

/// Where an interrupted function has its return address.
pub enum Finding {
    /// A path to the return gave the caller.
    Caller(Box<Frame>),
    /// In the link register, which the function has yet to save.
    InRegister,
    /// On the stack, for the function calls another with no more ado.
    Saved,
    Nothing,
}

#[derive(Clone)]
struct Path {
    ip: u64,
    registers: Registers,
    /// The words that the run has stored, oldest first.
    written: Vec<(u64, Option<u64>)>,
}

pub fn follow(scene: &Scene, ip: u64, callee: &Registers) -> Finding {
    let mut registers = Registers::at(Arch::Arm64, callee.sp());
    [FP, LR].into_iter().for_each(|number| registers.set(number, callee.get(number)));
    let mut paths = vec![Path { ip, registers, written: Vec::new() }];
    let (mut seen, mut finding) = (Vec::new(), Finding::Nothing);
    while let Some(mut path) = paths.pop() {
        while seen.len() < MAX_STEPS && !seen.contains(&path.ip) {
            let at = path.ip;
            seen.push(at);
            let Some(word) = u32_at(&scene.process.code(at, 4), 0) else { break };
            path.ip = at.wrapping_add(4);
            let mut note = |found| {
                if matches!(finding, Finding::Nothing) {
                    finding = found;
                }
            };
            match decode(word) {
                Instruction::Return => match path.caller() {
                    Some(caller) => return Finding::Caller(Box::new(caller)),
                    None => break,
                },
                Instruction::Call(_) => {
                    note(Finding::Saved);
                    path.registers.set(LR, None);
                }
                Instruction::Jump(Some(offset)) => path.ip = at.wrapping_add_signed(offset),
                // A tail call follows an epilog, and a `switch` does not.
                Instruction::Jump(None) if path.registers.sp() > callee.sp() => {
                    return path.caller().map_or(finding, |caller| Finding::Caller(Box::new(caller)));
                }
                Instruction::Branch(offset) => {
                    paths.push(Path { ip: at.wrapping_add_signed(offset), ..path.clone() })
                }
                // A thread goes on from the breakpoint that it stopped at.
                Instruction::Trap if at == ip => {}
                Instruction::Trap | Instruction::Jump(None) => break,
                Instruction::MovesStack => path.registers.set(SP, None),
                Instruction::Add { target, source, amount } => {
                    let sum = path.registers.get(source).filter(|_| target >= FP);
                    path.registers.set(target, sum.map(|value| value.wrapping_add_signed(amount)));
                }
                Instruction::Transfer { is_load, registers, at, step } => {
                    if !is_load && registers.contains(&Some(LR)) {
                        note(Finding::InRegister);
                    }
                    path.transfer(scene, is_load, registers, at, step);
                }
                Instruction::Other => {}
            }
        }
    }
    finding
}

impl Path {
    fn caller(&self) -> Option<Frame> {
        let mut registers = Registers::at(Arch::Arm64, self.registers.get(SP)?);
        registers.set(FP, self.registers.get(FP));
        Some(Frame::new(return_address(self.registers.get(LR)?), Trust::Scan, registers))
    }

    fn transfer(&mut self, scene: &Scene, is_load: bool, numbers: [Option<usize>; 2], at: i64, step: i64) {
        let sp = self.registers.get(SP);
        for (number, offset) in numbers.into_iter().zip([at, at + 8]) {
            let Some(number @ (FP | LR)) = number else { continue };
            let address = sp.map(|sp| sp.wrapping_add_signed(offset));
            if is_load {
                let written = self.written.iter().rfind(|it| Some(it.0) == address);
                let value = written.map_or_else(|| scene.stack.word(Arch::Arm64, address?), |it| it.1);
                self.registers.set(number, value);
            } else {
                self.written.extend(address.map(|address| (address, self.registers.get(number))));
            }
        }
        self.registers.set(SP, sp.map(|sp| sp.wrapping_add_signed(step)));
    }
}

/// The bytes of stack that running `code` straight through takes.
pub fn allocated(code: &[u8]) -> u64 {
    let steps = code.as_chunks().0.iter().map(|&word| match decode(u32::from_le_bytes(word)) {
        Instruction::Add { target: SP, source: SP, amount: step } | Instruction::Transfer { step, .. } => {
            step
        }
        _ => 0,
    });
    steps.sum::<i64>().min(0).unsigned_abs()
}
