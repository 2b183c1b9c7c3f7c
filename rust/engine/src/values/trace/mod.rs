//! Joins a frame's instruction to the source: which expression each operand is. It needs no heap.

mod listing;
mod names;
mod stack;
mod term;
mod tracer;

use iced_x86::{
    FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register as Iced, UsedMemory,
};
use serde::Serialize;

use self::term::Term;
use self::tracer::{Holder, Tracer, is_call, number, writes};
use super::expression::evaluate;
use super::frame::Frame;
use super::value::mask;
use crate::registers::Arch;

/// RCX, RDX, R8 and R9.
const X64_ARGUMENTS: [usize; 4] = [1, 2, 8, 9];

#[derive(Serialize)]
pub struct Operands {
    address: u64,
    mnemonic: String,
    accesses: Vec<Access>,
    target: Option<Operand>,
    divisor: Option<Operand>,
    arguments: Vec<Operand>,
}

#[derive(Serialize)]
struct Access {
    write: bool,
    size: usize,
    address: Option<u64>,
    displacement: i64,
    indexed: bool,
    base: Operand,
    member: Option<String>,
    expression: Option<String>,
}

#[derive(Default, Serialize)]
struct Operand {
    location: Option<String>,
    value: Option<u64>,
    expression: Option<String>,
    #[serde(rename = "type")]
    type_name: Option<String>,
    offset: i64,
    function: Option<String>,
    origin: Option<String>,
}

pub fn operands(frame: &Frame) -> Option<Operands> {
    let tracer = Tracer::new(frame)?;
    let instruction = tracer.instruction(tracer.listing.current);
    let mut factory = InstructionInfoFactory::new();
    let used =
        factory.info(instruction).used_memory().iter().filter(|it| it.access() != OpAccess::NoMemAccess);
    let is_indirect =
        matches!(instruction.flow_control(), FlowControl::IndirectCall | FlowControl::IndirectBranch);
    let divides = matches!(instruction.mnemonic(), Mnemonic::Div | Mnemonic::Idiv);
    Some(Operands {
        address: instruction.ip(),
        mnemonic: format!("{:?}", instruction.mnemonic()).to_lowercase(),
        accesses: used.map(|memory| tracer.access(memory)).collect(),
        target: is_indirect.then(|| tracer.first_operand()),
        divisor: divides.then(|| tracer.first_operand()),
        arguments: if is_call(instruction) { tracer.arguments() } else { Vec::new() },
    })
}

impl<'a> Tracer<'_, 'a> {
    fn register_value(&self, register: Iced) -> Option<u64> {
        match number(register) {
            Some(number) => {
                let skip = if matches!(register, Iced::AH | Iced::CH | Iced::DH | Iced::BH) { 8 } else { 0 };
                Some(self.frame.stop.registers.get(number)? >> skip & mask(8 * register.size() as u64) as u64)
            }
            None => (register.is_segment_register() && !matches!(register, Iced::FS | Iced::GS)).then_some(0),
        }
    }

    fn access(&self, memory: &UsedMemory) -> Access {
        let current = self.listing.current;
        let instruction = self.instruction(current);
        let is_explicit = instruction.op_kinds().any(|kind| kind == OpKind::Memory)
            && (memory.base() == instruction.memory_base() || instruction.is_ip_rel_memory_operand());
        let base = if is_explicit { self.pointer_register(current) } else { memory.base() };
        let size = memory.memory_size().size();
        let held = number(base).and_then(|base| self.held(Holder::Register(base), current));
        let field = if is_explicit { self.field(current) } else { held.and_then(|it| it.load(size as u64)) };
        let address = match (memory.base(), memory.index(), memory.segment()) {
            (Iced::None, Iced::None, Iced::DS) => Some(self.absolute(instruction)),
            _ => memory.virtual_address(0, |register, _, _| self.register_value(register)),
        };
        Access {
            write: writes(memory.access()),
            size,
            address,
            displacement: self.signed(memory.displacement()),
            indexed: memory.index() != Iced::None,
            base: self.in_register(base),
            member: field.as_ref().and_then(|field| field.member.clone()),
            expression: field.map(|field| field.term.text),
        }
    }

    fn in_register(&self, register: Iced) -> Operand {
        let Some(number) = number(register) else { return Operand::default() };
        let location = Some(format!("{register:?}").to_lowercase());
        Operand { location, ..self.in_holder(Holder::Register(number), self.register_value(register)) }
    }

    fn in_holder(&self, holder: Holder, value: Option<u64>) -> Operand {
        let term = self.held(holder, self.listing.current);
        let origin = self.origin(holder, self.listing.current, false);
        let origin = origin.filter(|origin| {
            term.as_ref().is_some_and(|it| it.text != origin.text && it.offset == origin.offset)
        });
        Operand { origin: origin.map(|it| spelled(&it)), ..self.describe(term, value) }
    }

    fn first_operand(&self) -> Operand {
        let current = self.listing.current;
        let instruction = self.instruction(current);
        if instruction.op0_kind() == OpKind::Register {
            return self.in_register(instruction.op0_register());
        }
        let address = match instruction.memory_base() {
            Iced::None if instruction.memory_index() == Iced::None => Some(self.absolute(instruction)),
            _ => instruction.virtual_address(0, 0, |register, _, _| self.register_value(register)),
        };
        let size = instruction.memory_size().size() as u64;
        let value = address.and_then(|it| self.frame.program.scalar(it, size, true).ok()).map(|it| it as u64);
        match self.slot(current).filter(|_| instruction.memory_index() == Iced::None) {
            Some(slot) => self.in_holder(Holder::Slot(slot), value),
            None => self.describe(self.operand(current, 0), value),
        }
    }

    /// The first four, whether or not the callee takes as many. On x86 they are those on the stack.
    fn arguments(&self) -> Vec<Operand> {
        let (program, registers) = (self.frame.program, &self.frame.stop.registers);
        let argument = |position: usize| {
            if program.arch == Arch::X64 {
                return self.in_register(Iced::RAX + X64_ARGUMENTS[position] as u32);
            }
            let slot = registers.sp().wrapping_add(4 * position as u64);
            let location = Some(format!("[esp+{}]", 4 * position));
            // Past the last argument lie the caller's own variables.
            if self.variable_at(slot, self.listing.current).is_some() {
                return Operand::default();
            }
            Operand { location, ..self.in_holder(Holder::Slot(slot), program.pointer(slot).ok()) }
        };
        (0..X64_ARGUMENTS.len()).map(argument).collect()
    }

    fn describe(&self, term: Option<Term<'a>>, value: Option<u64>) -> Operand {
        let Some(term) = term else { return Operand { value, ..Operand::default() } };
        let (frame, expression) = (self.frame, spelled(&term));
        let function_at = |(level, address): (usize, u64)| {
            let (module, pdb) = frame.program.pdb_at(address)?;
            Some(pdb.locate(module.rva(address)).ok()??.calls.iter().rev().nth(level)?.function.to_string())
        };
        let function = term.scope.and_then(function_at);
        // A callee has overwritten the register, but the expression may still have its value.
        let evaluated = || {
            let level = term.scope.map_or(0, |(level, _)| level);
            let is_running = function.is_none() || function == frame.function_name(level);
            let scope =
                Frame::new(frame.program, frame.stop, level).ok().filter(|_| is_running && !term.indexed)?;
            let value = evaluate(&scope, &expression).ok()?;
            let bits =
                value.pointer().ok().filter(|_| term.is_address || value.ty.size() == term.ty.size())?;
            Some(bits.wrapping_add_signed(term.offset))
        };
        Operand {
            location: None,
            value: value.or_else(evaluated),
            type_name: Some(if term.is_address { term.ty.pointer() } else { term.ty }.name()),
            offset: term.offset,
            origin: None,
            expression: Some(expression),
            function,
        }
    }
}

fn spelled(term: &Term) -> String {
    format!("{}{}", if term.is_address { "&" } else { "" }, term.text)
}
