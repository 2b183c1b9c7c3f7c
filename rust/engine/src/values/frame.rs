//! One frame of a stopped thread: what its names mean, and their values.

use rustc_hash::FxHashMap;

use super::locals::{Local, Spot, locals};
use super::primitives::{UINT, UINT64};
use super::program::Program;
use super::registers::{Register, VIRTUAL_FRAME};
use super::types::Type;
use super::value::{Absence, Known, Storage, Value, mask};
use crate::Result;
use crate::process::Module;
use crate::registers::{Arch, Registers};
use crate::symbols::pdb::data::{Datum, Home};
use crate::symbols::pdb::procedure::Procedure;
use crate::symbols::pdb::{Pdb, unless_damaged};
use crate::symbols::{FrameBase, FrameLayout};

/// A physical frame, as the walk left it.
pub struct Stop {
    pub address: u64,
    /// A caller's address is the one after its call; an interrupted frame's has yet to run.
    pub is_caller: bool,
    pub registers: Registers,
    /// Where the caller's frame starts, if the walk is sure.
    pub caller_sp: Option<u64>,
    /// `$T0` of an x86 frame's unwinding program.
    pub virtual_frame: Option<u64>,
    pub teb: u64,
}

pub struct Frame<'a> {
    pub program: &'a Program,
    pub stop: &'a Stop,
    pub code: Option<Code<'a>>,
    /// How many inlined calls deep: 0 is the physical function.
    pub level: usize,
}

/// What the PDB says about a frame's function.
pub struct Code<'a> {
    pub module: &'a Module,
    pub pdb: &'a Pdb,
    pub procedure: Procedure<'a>,
    pub layout: Option<FrameLayout>,
}

impl Stop {
    /// In no function, with no register known.
    pub fn nowhere(mut registers: Registers) -> Self {
        registers.set(registers.arch().sp(), None);
        Self { address: 0, is_caller: false, registers, caller_sp: None, virtual_frame: None, teb: 0 }
    }

    /// An address within the instruction that is running.
    pub fn probe(&self) -> u64 {
        self.address.wrapping_sub(self.is_caller.into())
    }
}

impl<'a> Frame<'a> {
    pub fn new(program: &'a Program, stop: &'a Stop, level: usize) -> Result<Self> {
        let mut code = None;
        if let Some((module, pdb)) = program.pdb_at(stop.probe()) {
            let procedure = unless_damaged(pdb.procedure(module.rva(stop.probe())))?.flatten();
            code = procedure.map(|procedure| Code { module, pdb, layout: procedure.layout(), procedure });
        }
        Ok(Self { program, stop, code, level })
    }

    /// Parameters, then locals. A name stands twice only if nothing tells which of its variables is meant.
    pub fn variables(&self) -> Option<Vec<(String, Value<'a>)>> {
        let code = self.code.as_ref()?;
        let mut declared = locals(&code.procedure, self.program.arch).into_iter().nth(self.level)?;
        let untrue_below = self.untrue_below(code, &declared);
        declared.retain(|local| {
            !local.name.is_empty() && !local.name.starts_with("__$") && !local.name.starts_with('$')
        });
        declared.sort_by_key(|local| !local.is_parameter);
        // An inner block hides an outer one. Optimised code lists its blocks' variables side by side.
        let rank = |local: &Local| (local.depth, local.is_live, !local.spots.is_empty());
        let mut best = FxHashMap::default();
        for (index, local) in declared.iter().enumerate() {
            let first = best.entry(&local.name).or_insert((rank(local), index));
            if rank(local) > first.0 {
                *first = (rank(local), index);
            }
        }
        let meant = declared.iter().enumerate().filter(|&(index, local)| {
            let (top, first) = best[&local.name];
            index == first || rank(local) == top && !local.spots.is_empty()
        });
        Some(meant.map(|(_, local)| (local.name.clone(), self.value(code, local, untrue_below))).collect())
    }

    fn value(&self, code: &Code<'a>, local: &Local, untrue_below: Option<i64>) -> Value<'a> {
        let ty = Type::new(self.program, code.pdb, local.type_index);
        let fits_register = ty.size() <= self.program.word();
        let mut parts = Vec::new();
        let mut whole = Storage::Absent(Absence::OptimizedOut);
        for &(part, spot) in &local.spots {
            if let (Spot::Relative { offset, .. }, Some(end)) = (spot, untrue_below)
                && fits_register
                && i64::from(offset) < end
            {
                continue;
            }
            match (part, self.storage(code, local, spot)) {
                (Some(offset), storage) => parts.push((offset, storage)),
                (None, Storage::Bits(_, len)) if len < ty.size() && ty.layout().members.is_empty() => {}
                (None, storage) if matches!(whole, Storage::Absent(_)) => whole = storage,
                (None, _) => {}
            }
        }
        parts.sort_by_key(|(_, part)| matches!(part, Storage::Absent(_)));
        Value::new(
            ty,
            match whole {
                _ if parts.is_empty() => whole,
                Storage::Memory(address) => Storage::Parts(parts.into(), Some(address)),
                Storage::Absent(_) => Storage::Parts(parts.into(), None),
                _ => whole,
            },
        )
    }

    fn storage(&self, code: &Code<'a>, local: &Local, spot: Spot) -> Storage {
        let address = match spot {
            Spot::Register(register) => return self.register(register),
            Spot::Outside(home) => return self.home(code.module, code.pdb, home),
            Spot::Relative { base, offset, exact } => self.relative(code, base, offset, exact),
            Spot::Frame(offset) => {
                self.frame_base(code, local).and_then(|base| self.relative(code, base, offset, false))
            }
            Spot::Indirect { base, offset, then } => {
                let pointer = self.relative(code, base, offset, false).ok_or(Absence::OptimizedOut);
                let address = pointer.and_then(|pointer| self.program.pointer(pointer));
                return address
                    .map_or_else(Storage::Absent, |it| Storage::Memory(it.wrapping_add_signed(then.into())));
            }
        };
        address.map_or(Storage::Absent(Absence::OptimizedOut), Storage::Memory)
    }

    fn register(&self, register: Register) -> Storage {
        let registers = &self.stop.registers;
        let (bits, skip, len) = match register {
            Register::General { number, skip, len } => (registers.get(number).map(u128::from), skip, len),
            Register::Vector { number, skip, len } => (registers.vector(number), skip, len),
        };
        bits.map_or(Storage::Absent(Absence::OptimizedOut), |bits| {
            Storage::Bits(bits >> (8 * skip) & mask(8 * len), len)
        })
    }

    /// The CodeView register that `Spot::Frame` counts from.
    pub fn frame_base(&self, code: &Code, local: &Local) -> Option<u16> {
        let base = code.layout.map(|it| if local.is_parameter { it.parameter_base } else { it.local_base });
        let [stack, frame, other] = match self.program.arch {
            Arch::X86 => [VIRTUAL_FRAME, 22, 20],
            Arch::X64 => [335, 334, 341],
            Arch::Arm64 => [81, 79, 69],
        };
        match base {
            Some(FrameBase::Stack) => Some(stack),
            Some(FrameBase::Frame) => Some(frame),
            Some(FrameBase::Base) => Some(other),
            Some(FrameBase::None) | None => (self.program.arch == Arch::X86).then_some(frame),
        }
    }

    /// Whether the function addresses its frame from this register, which then keeps its value.
    pub fn is_frame_register(&self, number: usize) -> bool {
        let (arch, layout) = (self.program.arch, self.code.as_ref().and_then(|code| code.layout));
        let registers = &self.stop.registers;
        let is_declared =
            layout.is_some_and(|it| [it.local_base, it.parameter_base].contains(&FrameBase::Frame));
        // MSVC points RBP into a frame for shorter instructions, and still describes the frame from RSP.
        let frame = registers.sp().saturating_sub(256)..self.stop.caller_sp.unwrap_or(0);
        let is_msvc = self.code.as_ref().is_some_and(|code| !code.procedure.module.clang);
        let points_inside = is_msvc && registers.get(number).is_some_and(|it| frame.contains(&it));
        number == arch.sp() || number == arch.fp() && (is_declared || points_inside)
    }

    pub fn relative(&self, code: &Code, base: u16, offset: i32, exact: bool) -> Option<u64> {
        let start = match Register::decode(self.program.arch, base) {
            Some(Register::General { number, .. }) => self.stop.registers.get(number)?,
            _ => self.stop.virtual_frame.filter(|_| base == VIRTUAL_FRAME)?,
        };
        let is_frame_register = matches!(Register::decode(self.program.arch, base),
            Some(Register::General { number, .. }) if number == self.program.arch.fp());
        // A frame pointer that is not yet set, or is restored already, points into a caller's frame.
        let is_callers = is_frame_register && self.stop.caller_sp.is_some_and(|caller| start >= caller);
        let is_valid = exact || self.is_set_up(code) && (self.stop.is_caller || !is_callers);
        is_valid.then(|| start.wrapping_add_signed(offset.into()) & mask(8 * self.program.word()) as u64)
    }

    /// Whether the prolog has run and the epilog has not. A prolog calls `__chkstk`, so callers count too.
    fn is_set_up(&self, code: &Code) -> bool {
        let procedure = &code.procedure;
        let body_start =
            procedure.head().filter(|_| procedure.block.parent.is_none()).map_or(0, |head| head.body.start);
        let declared = code.layout.filter(|_| self.program.arch == Arch::X64);
        let declared = declared.map_or(0, |it| u64::from(it.frame_size) + u64::from(it.saved_registers_size));
        let actual = self.stop.caller_sp.and_then(|caller| caller.checked_sub(self.stop.registers.sp()));
        procedure.past >= body_start && actual.is_none_or(|actual| actual > declared)
    }

    fn home(&self, module: &Module, pdb: &Pdb, home: Home) -> Storage {
        let address = match home {
            Home::Constant(value) => return Storage::Bits(value as u128, 16),
            Home::Static(place) => module.address_of(pdb, place).ok_or(Absence::OptimizedOut),
            Home::Thread(offset) => {
                self.thread_data(module, pdb).map(|data| data.wrapping_add(offset.into()))
            }
            Home::Type => Err(Absence::OptimizedOut),
        };
        address.map_or_else(Storage::Absent, Storage::Memory)
    }

    /// The thread's copy of a module's thread-local data: `TEB.ThreadLocalStoragePointer[_tls_index]`.
    fn thread_data(&self, module: &Module, pdb: &Pdb) -> Known<u64> {
        let index = pdb.data_named("_tls_index").ok().and_then(|data| match data.first()?.home {
            Home::Static(place) => module.address_of(pdb, place),
            _ => None,
        });
        let index = self.program.scalar(index.ok_or(Absence::NotInDump)?, 4, false)? as u64;
        let table = self.program.pointer(self.stop.teb.wrapping_add(11 * self.program.word()))?;
        self.program.pointer(table.wrapping_add(index * self.program.word()))
    }

    pub fn datum(&self, module: &Module, pdb: &'a Pdb, datum: &Datum) -> Value<'a> {
        Value::new(Type::new(self.program, pdb, datum.type_index), self.home(module, pdb, datum.home))
    }

    pub fn register_named(&self, name: &str) -> Option<Value<'a>> {
        let (arch, len) = (self.program.arch, self.program.word());
        let ty = Type::primitive(self.program, if len == 4 { UINT } else { UINT64 });
        if name == arch.instruction_pointer_name() {
            return Some(Value::computed(ty, self.stop.address.into()));
        }
        let number = arch.register_names().iter().position(|&known| known == name)?;
        Some(Value::new(ty, self.register(Register::General { number, skip: 0, len })))
    }
}
