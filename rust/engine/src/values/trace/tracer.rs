//! Follows a register or a stack slot back through the instructions until the PDB has a name for it.
//!
//! Every path to an instruction must give the same answer, or there is none.

use std::cell::{Cell, OnceCell};

use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register as Iced,
};
use rustc_hash::FxHashSet;

use super::listing::Listing;
use super::term::{Field, Term};
use crate::registers::Arch;
use crate::values::frame::Frame;

/// Instructions visited for one question, over all paths.
const BUDGET: u32 = 2000;
const DEEPEST: u32 = 24;
const MOST_STORES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Register(usize),
    Slot(u64),
}

pub struct Tracer<'f, 'a> {
    pub frame: &'f Frame<'a>,
    pub listing: Listing,
    pub stack_pointers: OnceCell<Vec<Option<u64>>>,
    budget: Cell<u32>,
    depth: Cell<u32>,
}

/// A general register's number.
pub fn number(register: Iced) -> Option<usize> {
    register.is_gpr().then(|| register.full_register().number())
}

pub fn writes(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}

pub fn is_call(instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
}

impl<'f, 'a> Tracer<'f, 'a> {
    pub fn new(frame: &'f Frame<'a>) -> Option<Self> {
        let listing = Listing::read(frame).filter(|_| frame.program.arch != Arch::Arm64)?;
        Some(Self {
            frame,
            listing,
            stack_pointers: OnceCell::new(),
            budget: Cell::new(0),
            depth: Cell::new(0),
        })
    }

    pub fn instruction(&self, index: usize) -> &Instruction {
        &self.listing.instructions[index]
    }

    /// What `holder` holds just before instruction `index`.
    pub fn held(&self, holder: Holder, index: usize) -> Option<Term<'a>> {
        self.named(holder, index).or_else(|| self.origin(holder, index, true))
    }

    /// Where that came from. With `names`, a variable that held it on the way is an answer.
    pub fn origin(&self, holder: Holder, index: usize, names: bool) -> Option<Term<'a>> {
        let depth = self.depth.get();
        if depth == 0 {
            self.budget.set(BUDGET);
        }
        self.depth.set(depth + 1);
        let term = (depth < DEEPEST).then(|| self.search(holder, index, names)).flatten();
        self.depth.set(depth);
        term
    }

    fn search(&self, holder: Holder, index: usize, names: bool) -> Option<Term<'a>> {
        let (mut pending, mut seen) = (vec![index], FxHashSet::default());
        let mut agreed: Option<Term> = None;
        while let Some(after) = pending.pop() {
            let mut predecessors = self.listing.predecessors(after).peekable();
            predecessors.peek()?;
            for before in predecessors.filter(|&before| seen.insert(before)) {
                self.budget.set(self.budget.get().checked_sub(1)?);
                let name = || self.named(holder, before).or_else(|| self.copied(holder, before, index));
                let term = if self.changes(holder, before) {
                    self.new_value(holder, before)?
                } else if let Some(term) = names.then(name).flatten() {
                    term
                } else {
                    pending.push(before);
                    continue;
                };
                if !agreed.get_or_insert(term.clone()).same(&term) {
                    return None;
                }
            }
        }
        agreed
    }

    /// The variable that instruction `copy` gives the holder's value to, if it still has it at `index`.
    fn copied(&self, holder: Holder, copy: usize, index: usize) -> Option<Term<'a>> {
        let instruction = Some(self.instruction(copy)).filter(|it| it.mnemonic() == Mnemonic::Mov)?;
        let twin = Holder::Register(number(instruction.op0_register())?);
        let is_kept = holder == Holder::Register(number(instruction.op1_register())?)
            && copy < index
            && (copy + 1..index).all(|it| !self.changes(twin, it));
        is_kept.then(|| self.named(twin, index))?
    }

    pub fn changes(&self, holder: Holder, index: usize) -> bool {
        let (instruction, program) = (self.instruction(index), self.frame.program);
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(instruction);
        match holder {
            Holder::Register(register) if is_call(instruction) => program.arch.is_volatile(register),
            Holder::Register(register) => info
                .used_registers()
                .iter()
                .any(|it| number(it.register()) == Some(register) && writes(it.access())),
            Holder::Slot(slot) if instruction.mnemonic() == Mnemonic::Push => {
                self.stack_pointer(index) == Some(slot.wrapping_add(program.word()))
            }
            Holder::Slot(slot) => {
                let is_store = instruction.op0_kind() == OpKind::Memory && writes(info.op0_access());
                let past = self.slot(index).filter(|_| is_store).and_then(|start| slot.checked_sub(start));
                past.is_some_and(|past| past < instruction.memory_size().size() as u64)
            }
        }
    }

    /// What an instruction that changes `holder` leaves in it.
    fn new_value(&self, holder: Holder, index: usize) -> Option<Term<'a>> {
        let instruction = self.instruction(index);
        match (holder, instruction.mnemonic()) {
            (Holder::Register(0), Mnemonic::Call) => self.result(index),
            (_, Mnemonic::Call) => None,
            (Holder::Register(_), Mnemonic::Cdqe | Mnemonic::Cwde) => self.held(holder, index),
            (Holder::Register(register), _) if number(instruction.op0_register()) == Some(register) => {
                self.assigned(register, index)
            }
            (Holder::Slot(_), Mnemonic::Push) => self.operand(index, 0),
            (Holder::Slot(slot), Mnemonic::Mov) if self.slot(index) == Some(slot) => self.operand(index, 1),
            _ => None,
        }
    }

    /// The new value of an instruction's first operand.
    fn assigned(&self, register: usize, index: usize) -> Option<Term<'a>> {
        use Mnemonic::*;
        let instruction = self.instruction(index);
        let old = || self.held(Holder::Register(register), index).filter(Term::is_pointer);
        let constant = instruction.try_immediate(1).ok().map(|it| self.signed(it));
        match (instruction.mnemonic(), constant) {
            (Mov | Movzx | Movsx | Movsxd, _) => self.operand(index, 1),
            (Lea, _) => self.pointed(index),
            (Add, Some(constant)) => Some(old()?.plus(constant, false)),
            (Sub, Some(constant)) => Some(old()?.plus(constant.wrapping_neg(), false)),
            (Add, None) => {
                Some(old().or_else(|| self.operand(index, 1).filter(Term::is_pointer))?.plus(0, true))
            }
            _ => None,
        }
    }

    pub fn signed(&self, bits: u64) -> i64 {
        if self.frame.program.arch == Arch::X86 { (bits as i32).into() } else { bits as i64 }
    }

    /// The value of an instruction's operand.
    pub fn operand(&self, index: usize, operand: u32) -> Option<Term<'a>> {
        let instruction = self.instruction(index);
        match instruction.op_kind(operand) {
            OpKind::Register => self.held(Holder::Register(number(instruction.op_register(operand))?), index),
            OpKind::Memory => match self.slot(index) {
                Some(slot) if instruction.memory_index() == Iced::None => {
                    self.held(Holder::Slot(slot), index)
                }
                _ => self.field(index).map(|field| field.term),
            },
            _ => None,
        }
    }

    /// What an instruction's memory operand reads or writes.
    pub fn field(&self, index: usize) -> Option<Field<'a>> {
        self.pointed(index)?.load(self.instruction(index).memory_size().size() as u64)
    }

    /// The register of a memory operand that holds the pointer; the other one holds an index.
    pub fn pointer_register(&self, index: usize) -> Iced {
        let instruction = self.instruction(index);
        let (base, other) = (instruction.memory_base(), instruction.memory_index());
        let is_pointer = |register| {
            number(register)
                .and_then(|it| self.held(Holder::Register(it), index))
                .is_some_and(|it| it.is_pointer())
        };
        let swapped = other != Iced::None
            && instruction.memory_index_scale() == 1
            && !is_pointer(base)
            && is_pointer(other);
        if swapped { other } else { base }
    }

    /// The address of an instruction's memory operand.
    fn pointed(&self, index: usize) -> Option<Term<'a>> {
        let instruction = self.instruction(index);
        let indexed = instruction.memory_index() != Iced::None;
        if matches!(instruction.memory_segment(), Iced::FS | Iced::GS) {
            return None;
        }
        let term = match (self.slot(index), number(self.pointer_register(index))) {
            (Some(slot), _) => self.variable_at(slot, index)?,
            (None, Some(base)) => {
                let pointer = self.held(Holder::Register(base), index).filter(Term::is_pointer)?;
                pointer.plus(self.signed(instruction.memory_displacement64()), false)
            }
            (None, None) => self.global_at(self.absolute(instruction), index)?,
        };
        Some(term.plus(0, indexed))
    }

    /// The address in a memory operand with no base. x86 code in a binary is not relocated.
    pub fn absolute(&self, instruction: &Instruction) -> u64 {
        let address = instruction.memory_displacement64();
        if instruction.is_ip_rel_memory_operand() {
            address
        } else {
            self.frame.program.relocate(address, instruction.ip())
        }
    }

    /// The address of a memory operand in this frame, less any index.
    pub fn slot(&self, index: usize) -> Option<u64> {
        let (instruction, arch) = (self.instruction(index), self.frame.program.arch);
        let base = match number(instruction.memory_base())? {
            base if base == arch.sp() => self.stack_pointer(index)?,
            base if self.frame.is_frame_register(base) => self.frame.stop.registers.get(base)?,
            base => self.stack_pointer(self.copy_of_stack_pointer(base, index)?)?,
        };
        Some(base.wrapping_add_signed(self.signed(instruction.memory_displacement64())))
    }

    /// Unoptimised clang stores arguments through a copy of the stack pointer that it makes just before.
    fn copy_of_stack_pointer(&self, register: usize, index: usize) -> Option<usize> {
        let mut recent = (index.saturating_sub(MOST_STORES)..index).rev();
        let copy = recent.find(|&it| self.changes(Holder::Register(register), it))?;
        let instruction = self.instruction(copy);
        let is_copy = instruction.mnemonic() == Mnemonic::Mov && instruction.op1_register() == Iced::ESP;
        (is_copy && (copy + 1..=index).all(|it| self.listing.predecessors(it).eq([it - 1]))).then_some(copy)
    }
}
