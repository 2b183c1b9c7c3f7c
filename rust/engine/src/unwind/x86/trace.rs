//! Rules from code: following a function on to its return, in terms of the registers that it has now.

use std::borrow::Cow;
use std::collections::VecDeque;

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use rustc_hash::FxHashSet;

use super::{EBP, EBX, EDI, ESI, ESP};
use crate::registers::Arch;
use crate::unwind::Trust;
use crate::unwind::instructions::{LONGEST_INSTRUCTION, decode};
use crate::unwind::rule::{FrameRegister, LOST, Rule};

pub const WINDOW: usize = 256;
const MAX_STEPS: usize = 400;

/// A way out of a function.
#[derive(Clone, Debug)]
pub struct Exit {
    /// From a return address, it holds once the running call has popped what it pops.
    pub rule: Rule,
    /// The bytes of arguments that the function's own return pops.
    pub popped: Option<u64>,
    /// Whether nothing was assumed about a call on the way.
    pub is_exact: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Unknown,
    /// What a register held at the start, plus a number.
    Sum(usize, i32),
    /// The word at such a sum.
    At(usize, i32),
}

impl Value {
    fn plus(self, more: i32) -> Self {
        match self {
            Self::Sum(register, offset) => Self::Sum(register, offset.wrapping_add(more)),
            _ => Self::Unknown,
        }
    }
}

/// One way through the code.
#[derive(Clone)]
struct Path {
    ip: u64,
    registers: [Value; 8],
    pushes: Vec<(Value, Value)>,
    /// The bytes pushed since the last call, and whether that call is the last instruction run.
    arguments: i32,
    has_just_called: bool,
    is_exact: bool,
}

/// The way out from `ip` that passes the fewest calls. `code` gives up to `WINDOW` bytes.
pub fn exit<'a>(code: impl Fn(u64) -> Cow<'a, [u8]>, ip: u64, interrupted: bool) -> Option<Exit> {
    let registers = std::array::from_fn(|number| Value::Sum(number, 0));
    let first =
        Path { ip, registers, pushes: Vec::new(), arguments: 0, has_just_called: false, is_exact: true };
    let mut paths = VecDeque::from([first]);
    let (mut start, mut window) = (ip, code(ip));
    let (mut seen, mut factory) = (FxHashSet::default(), InstructionInfoFactory::new());
    let mut framed = None;
    while let Some(mut path) = paths.pop_front() {
        while seen.len() < MAX_STEPS && seen.insert(path.ip) {
            let at = path.ip.wrapping_sub(start) as usize;
            if at >= window.len() || (window.len() == WINDOW && at + LONGEST_INSTRUCTION > WINDOW) {
                (start, window) = (path.ip, code(path.ip));
            }
            let Some(instruction) = decode(Arch::X86, &window[(path.ip - start) as usize..], path.ip) else {
                break;
            };
            path.ip = instruction.next_ip();
            if std::mem::take(&mut path.has_just_called) {
                // `__SEH_epilog` and its kin take down their caller's frame.
                if framed.is_some() && instruction.mnemonic() == Mnemonic::Ret {
                    break;
                }
                path.settle_call(&instruction);
            }
            let is_import = instruction.op0_kind() == OpKind::Memory
                && [instruction.memory_base(), instruction.memory_index()] == [Register::None; 2];
            match instruction.flow_control() {
                FlowControl::Return => {
                    let popped = Some(instruction.try_immediate(0).unwrap_or(0));
                    return path.exit(path.registers[ESP], popped).or(framed.map(|it| Exit { popped, ..it }));
                }
                FlowControl::IndirectBranch if is_import => {
                    return path.exit(path.registers[ESP], None).or(framed);
                }
                FlowControl::UnconditionalBranch => path.ip = instruction.near_branch_target(),
                FlowControl::ConditionalBranch => {
                    paths.push_front(Path { ip: instruction.near_branch_target(), ..path.clone() })
                }
                FlowControl::Call | FlowControl::IndirectCall => {
                    path.registers[..EBX].fill(Value::Unknown);
                    paths.push_back(Path { has_just_called: true, is_exact: false, ..path });
                    break;
                }
                // A thread goes on from the breakpoint that it stopped at; any other is padding.
                FlowControl::Interrupt if interrupted && seen.len() == 1 && instruction.len() == 1 => {}
                FlowControl::Next => {
                    let before = path.registers[EBP];
                    path.run(&instruction, &mut factory);
                    match (before, path.registers[EBP]) {
                        // A prolog sets its frame pointer. After a call it is the next function's.
                        (Value::Sum(EBP, 0), frame @ Value::Sum(ESP, _)) if path.registers[ESP] == frame => {
                            let is_own = interrupted && path.is_exact;
                            path.registers[EBP] = path.load(frame);
                            if is_own && matches!(path.registers[EBP], Value::Sum(EBP, 0) | Value::At(ESP, 0))
                            {
                                return path.exit(frame.plus(4), None);
                            }
                            break;
                        }
                        (_, Value::At(EBP, offset))
                            if path.registers[ESP] == Value::Sum(EBP, offset.wrapping_add(4)) =>
                        {
                            framed = path.exit(path.registers[ESP], None);
                        }
                        (Value::Sum(EBP, 0), _) if instruction.memory_base() == Register::EBP => {
                            framed = framed.or(Some(Exit {
                                rule: frame_pointer_rule(),
                                popped: None,
                                is_exact: false,
                            }));
                        }
                        _ => {}
                    }
                }
                _ => break,
            }
        }
    }
    framed
}

/// The rule after the first `len` bytes of a function's `code`, if they leave every kept register alone.
pub fn after_pushes(code: &[u8], len: usize) -> Option<Rule> {
    let (mut at, mut size) = (0, 0);
    while at < len {
        let instruction = decode(Arch::X86, code.get(at..)?, 0)?;
        match (instruction.mnemonic(), instruction.op0_register()) {
            (Mnemonic::Push, _) => size += 4,
            (Mnemonic::Mov, Register::EAX) => {}
            _ => return None,
        }
        at += instruction.len();
    }
    Some(Rule { size, ..Rule::leaf(Trust::FrameSize) })
}

/// A function that began with `push ebp; mov ebp, esp`.
fn frame_pointer_rule() -> Rule {
    Rule {
        size: 4,
        frame_register: Some(FrameRegister { number: EBP, offset: 0, is_dynamic: None }),
        saved: vec![(EBP, 0)],
        is_complete: false,
        ..Rule::leaf(Trust::FramePointer)
    }
}

impl Path {
    /// The exit whose return address lies at `slot`.
    fn exit(&self, slot: Value, popped: Option<u64>) -> Option<Exit> {
        let Value::Sum(base @ (ESP | EBP | EBX), above @ 0..) = slot else { return None };
        let kept = [EBX, EBP, ESI, EDI].map(|number| (number, self.registers[number]));
        let offset = |value| {
            if let Value::At(from, offset) = value
                && from == base
            {
                Some(offset)
            } else {
                None
            }
        };
        let lowest = kept.iter().filter_map(|it| offset(it.1)).fold(0, i32::min);
        let depth = if base == ESP { 0 } else { -i64::from(lowest) };
        let from_base = |offset: i32| u64::try_from(i64::from(offset) + depth).ok();
        let changed = kept.into_iter().filter(|&(number, value)| value != Value::Sum(number, 0));
        let frame_register = FrameRegister { number: base, offset: depth as u64, is_dynamic: None };
        let rule = Rule {
            size: from_base(above)?,
            frame_register: (base != ESP).then_some(frame_register),
            saved: changed
                .map(|(number, value)| (number, offset(value).and_then(from_base).unwrap_or(LOST)))
                .collect(),
            ..Rule::leaf(if base == ESP { Trust::Scan } else { Trust::FramePointer })
        };
        Some(Exit { rule, popped, is_exact: self.is_exact || base != ESP })
    }

    /// Judges what a call popped by the instruction after it.
    fn settle_call(&mut self, next: &Instruction) {
        let popped = match (next.mnemonic(), next.op0_register()) {
            (Mnemonic::Add, Register::ESP) | (Mnemonic::Pop, Register::ECX) => return,
            // The caller takes back the room that its arguments had.
            (Mnemonic::Sub, Register::ESP) => next.try_immediate(1).unwrap_or(0) as i32,
            _ => self.arguments,
        };
        (self.registers[ESP], self.arguments) = (self.registers[ESP].plus(popped), 0);
    }

    fn load(&self, address: Value) -> Value {
        let Value::Sum(register, offset) = address else { return Value::Unknown };
        self.pushes.iter().rfind(|push| push.0 == address).map_or(Value::At(register, offset), |push| push.1)
    }

    fn register(&self, register: Register) -> Value {
        if register.is_gpr32() { self.registers[register.number()] } else { Value::Unknown }
    }

    fn address(&self, instruction: &Instruction) -> Value {
        match instruction.memory_index() {
            Register::None => {
                self.register(instruction.memory_base()).plus(instruction.memory_displacement32() as i32)
            }
            _ => Value::Unknown,
        }
    }

    fn pop(&mut self) -> Value {
        let sp = self.registers[ESP];
        self.registers[ESP] = sp.plus(4);
        self.load(sp)
    }

    fn run(&mut self, instruction: &Instruction, factory: &mut InstructionInfoFactory) {
        let (target, sp) = (instruction.op0_register(), self.registers[ESP]);
        let immediate = instruction.try_immediate(1).ok().map(|value| value as i32);
        let value = match (instruction.mnemonic(), immediate) {
            (Mnemonic::Push, _) => {
                self.pushes.push((sp.plus(-4), self.register(target)));
                (self.registers[ESP], self.arguments) = (sp.plus(-4), self.arguments + 4);
                return;
            }
            (Mnemonic::Leave, _) => {
                self.registers[ESP] = self.registers[EBP];
                self.registers[EBP] = self.pop();
                return;
            }
            _ if !target.is_gpr32() => return self.forget_results(instruction, factory),
            (Mnemonic::Pop, _) => {
                self.arguments = (self.arguments - 4).max(0);
                self.pop()
            }
            (Mnemonic::Mov, _) if instruction.op1_kind() == OpKind::Memory => {
                self.load(self.address(instruction))
            }
            (Mnemonic::Mov, _) => self.register(instruction.op1_register()),
            (Mnemonic::Lea, _) => self.address(instruction),
            (Mnemonic::Add, Some(more)) => self.register(target).plus(more),
            (Mnemonic::Sub, Some(less)) => self.register(target).plus(less.wrapping_neg()),
            _ => return self.forget_results(instruction, factory),
        };
        if target == Register::ESP {
            self.arguments = 0;
        }
        self.registers[target.number()] = value;
    }

    fn forget_results(&mut self, instruction: &Instruction, factory: &mut InstructionInfoFactory) {
        let sp = self.registers[ESP];
        for used in factory.info(instruction).used_registers() {
            if used.register().is_gpr() && !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                self.registers[used.register().full_register32().number()] = Value::Unknown;
            }
        }
        if instruction.is_stack_instruction() {
            self.registers[ESP] = sp.plus(instruction.stack_pointer_increment());
        }
    }
}
