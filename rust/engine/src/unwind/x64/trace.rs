//! Running an interrupted function on to its return, following only what moves the stack.

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use crate::address::CodeAddress;
use crate::process::Process;
use crate::registers::{Arch, Registers};
use crate::unwind::instructions::{LONGEST_INSTRUCTION, decode, is_tail_call};
use crate::unwind::{Frame, Scene, Trust};

/// A dump holds half of this on each side of an instruction pointer.
const WINDOW: usize = 256;
const LONGEST_EPILOG: usize = 18;
const MAX_JUMPS: usize = 4;
const MAX_STEPS: usize = 300;

/// A jump changes nothing on the stack, so its target's rule holds at it, be it a tail call or not.
pub fn past_jumps(process: &Process, mut ip: u64) -> u64 {
    for _ in 0..MAX_JUMPS {
        let jump = decode(Arch::X64, &process.code(ip, LONGEST_INSTRUCTION), ip);
        let Some(jump) = jump.filter(Instruction::is_jmp_short_or_near) else { break };
        ip = jump.near_branch_target();
    }
    ip
}

/// The caller, if `ip` is in an epilog: perhaps one move of the stack pointer, pops, then a way out.
pub fn epilog(scene: &Scene, ip: u64, registers: &Registers, trust: Trust) -> Option<Frame> {
    let code = scene.process.code(ip, 64);
    let mut machine = Machine { scene, registers: registers.clone(), written: Vec::new() };
    let mut at = 0;
    for count in 0..LONGEST_EPILOG {
        let instruction = decode(Arch::X64, code.get(at..)?, ip + at as u64)?;
        let moves_sp = instruction.op0_register() == Register::RSP;
        match instruction.mnemonic() {
            Mnemonic::Ret => return machine.returned(trust),
            Mnemonic::Jmp if count > 0 || is_tail_call(&instruction, code[at]) => {
                return machine.returned(trust);
            }
            Mnemonic::Add | Mnemonic::Lea | Mnemonic::Mov if count == 0 && moves_sp => {}
            Mnemonic::Pop | Mnemonic::Vzeroupper if count > 0 || instruction.op_count() > 0 => {}
            _ => return None,
        }
        machine.run(&instruction)?;
        at += instruction.len();
    }
    None
}

/// The caller, by any path through the code at hand that ends in a return.
pub fn to_return(scene: &Scene, ip: u64, registers: &Registers) -> Option<Frame> {
    let mut paths = vec![(ip, Machine { scene, registers: registers.clone(), written: Vec::new() })];
    let (mut start, mut code) = (ip, scene.process.code(ip, WINDOW));
    let mut seen = Vec::new();
    while let Some((mut ip, mut machine)) = paths.pop() {
        while seen.len() < MAX_STEPS && !seen.contains(&ip) {
            seen.push(ip);
            let at = ip.wrapping_sub(start) as usize;
            if at >= code.len() || (code.len() == WINDOW && at + LONGEST_INSTRUCTION > WINDOW) {
                (start, code) = (ip, scene.process.code(ip, WINDOW));
            }
            let bytes = &code[(ip - start) as usize..];
            let Some(instruction) = decode(Arch::X64, bytes, ip) else { break };
            ip = instruction.next_ip();
            match instruction.flow_control() {
                FlowControl::Return => return machine.returned(Trust::Scan),
                FlowControl::IndirectBranch if is_tail_call(&instruction, bytes[0]) => {
                    return machine.returned(Trust::Scan);
                }
                FlowControl::UnconditionalBranch => ip = instruction.near_branch_target(),
                FlowControl::ConditionalBranch => {
                    paths.push((instruction.near_branch_target(), machine.clone()))
                }
                FlowControl::Call | FlowControl::IndirectCall => machine.registers.forget_volatile(),
                // A thread goes on from the breakpoint that it stopped at; any other is padding.
                FlowControl::Interrupt if seen.len() == 1 && instruction.mnemonic() == Mnemonic::Int3 => {}
                FlowControl::Next if machine.run(&instruction).is_some() => {}
                _ => break,
            }
        }
    }
    None
}

#[derive(Clone)]
struct Machine<'a> {
    scene: &'a Scene<'a>,
    registers: Registers,
    /// The words that the run has stored, oldest first.
    written: Vec<(u64, Option<u64>)>,
}

impl Machine<'_> {
    fn returned(&self, trust: Trust) -> Option<Frame> {
        let sp = self.register(Register::RSP)?;
        let address = CodeAddress::Return(self.load(sp)?);
        let mut registers = self.registers.clone();
        registers.forget_volatile();
        registers.set_sp(sp.checked_add(8)?);
        Some(Frame::new(address, trust, registers))
    }

    fn load(&self, address: u64) -> Option<u64> {
        let written = self.written.iter().rfind(|(at, _)| *at == address);
        written.map_or_else(|| self.scene.stack.word(Arch::X64, address), |&(_, value)| value)
    }

    fn register(&self, register: Register) -> Option<u64> {
        self.registers.get(register.is_gpr64().then(|| register.number())?)
    }

    fn address(&self, instruction: &Instruction) -> Option<u64> {
        let base = self
            .register(instruction.memory_base())
            .filter(|_| instruction.memory_index() == Register::None)?;
        Some(base.wrapping_add(instruction.memory_displacement64()))
    }

    fn operand(&self, instruction: &Instruction, index: u32) -> Option<u64> {
        match instruction.op_kind(index) {
            OpKind::Register => self.register(instruction.op_register(index)),
            OpKind::Memory => self.load(self.address(instruction)?),
            _ => instruction.try_immediate(index).ok(),
        }
    }

    /// Fails when it needs a stack pointer that has been lost.
    fn run(&mut self, instruction: &Instruction) -> Option<()> {
        let sp = self.register(Register::RSP);
        let target = instruction.op0_register();
        let both = || self.operand(instruction, 0).zip(self.operand(instruction, 1));
        let value = match instruction.mnemonic() {
            Mnemonic::Push => {
                self.written.push((sp?.wrapping_sub(8), self.operand(instruction, 0)));
                self.registers.set_sp(sp?.wrapping_sub(8));
                return Some(());
            }
            Mnemonic::Leave => {
                let frame = self.register(Register::RBP)?;
                self.registers.set(Register::RBP.number(), self.load(frame));
                self.registers.set_sp(frame.wrapping_add(8));
                return Some(());
            }
            Mnemonic::Mov if instruction.op0_kind() == OpKind::Memory => {
                let value = self.operand(instruction, 1).filter(|_| instruction.memory_size().size() == 8);
                self.written.extend(self.address(instruction).map(|address| (address, value)));
                return Some(());
            }
            Mnemonic::Pop if target.is_gpr64() => {
                self.registers.set(target.number(), self.load(sp?));
                self.registers.set_sp(sp?.wrapping_add(8));
                return Some(());
            }
            Mnemonic::Mov => self.operand(instruction, 1),
            Mnemonic::Lea => self.address(instruction),
            Mnemonic::Add => both().map(|(a, b)| a.wrapping_add(b)),
            Mnemonic::Sub => both().map(|(a, b)| a.wrapping_sub(b)),
            _ => None,
        };
        match value.filter(|_| target.is_gpr64()) {
            Some(_) => self.registers.set(target.number(), value),
            None => self.forget_results(instruction),
        }
        Some(())
    }

    fn forget_results(&mut self, instruction: &Instruction) {
        for used in InstructionInfoFactory::new().info(instruction).used_registers() {
            let register = used.register();
            if matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                continue;
            } else if register.is_gpr() {
                self.registers.set(register.full_register().number(), None);
            } else if register.is_vector_register() {
                self.registers.set_vector(register.number(), None);
            }
        }
    }
}
