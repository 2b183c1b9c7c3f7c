//! The variables that a function's records declare, and where each is at one instruction.

use super::registers::Register;
use crate::registers::Arch;
use crate::symbols::pdb::cursor::{Cursor, Record};
use crate::symbols::pdb::data::{Datum, Home};
use crate::symbols::pdb::kinds::*;
use crate::symbols::pdb::procedure::{Procedure, Scope};
use crate::symbols::pdb::sections::Place;

const IS_PARAMETER: u16 = 1;
const DEEPEST_BLOCK: u32 = 128;

#[derive(Clone, Copy)]
pub enum Spot {
    Register(Register),
    /// At an offset from a CodeView register. `exact`: the record follows that register through the prolog.
    Relative {
        base: u16,
        offset: i32,
        exact: bool,
    },
    /// At an offset from the register that the function names for its locals or its parameters.
    Frame(i32),
    /// Behind a pointer that lies at an offset from a register.
    Indirect {
        base: u16,
        offset: i32,
        then: i32,
    },
    Outside(Home),
}

pub struct Local {
    pub name: String,
    pub type_index: u32,
    pub is_parameter: bool,
    /// How many blocks hold it.
    pub depth: u32,
    /// The best first. One with an offset holds only that part of the variable.
    pub spots: Vec<(Option<u64>, Spot)>,
    /// A live range holds the instruction.
    pub is_live: bool,
}

struct Reader<'a> {
    arch: Arch,
    place: Place,
    clang: bool,
    /// Beside its live ranges MSVC lists parameters at their home slots, which optimised code never fills.
    has_live_ranges: bool,
    scope: &'a Scope,
    locals: Vec<Local>,
}

/// The variables of the physical function, then of each call inlined at the address. Outer blocks come first.
pub fn locals(procedure: &Procedure, arch: Arch) -> Vec<Vec<Local>> {
    let has_live_ranges = procedure.has_live_ranges();
    let read = |scope, parent: Option<Record>| {
        let (place, clang) = (procedure.place, procedure.module.clang);
        let mut reader = Reader { arch, place, clang, has_live_ranges, scope, locals: Vec::new() };
        parent.inspect(|&parent| reader.read(parent, 0));
        reader.locals
    };
    let own = procedure.scopes.iter().flat_map(|scope| read(scope, scope.root())).collect();
    std::iter::once(own)
        .chain(procedure.sites().iter().map(|site| read(site.scope, Some(site.record))))
        .collect()
}

impl Reader<'_> {
    fn read(&mut self, parent: Record, depth: u32) {
        let mut blocks = Vec::new();
        // Live ranges belong to the `S_LOCAL` right before them, and to no other kind of record.
        let mut takes_ranges = false;
        let mut slots = Vec::new();
        for record in self.scope.children(parent) {
            if (S_DEFRANGE..=S_DEFRANGE_REGISTER_REL).contains(&record.kind) {
                let Some(index) = self.locals.len().checked_sub(1).filter(|_| takes_ranges) else { continue };
                if record.kind == S_DEFRANGE_FRAMEPOINTER_REL_FULL_SCOPE {
                    slots.extend({ record.body }.i32().map(|offset| (index, offset)));
                } else if let Some(spot) = self.live_spot(record) {
                    self.locals[index].spots.push(spot);
                    self.locals[index].is_live = true;
                }
                continue;
            }
            if record.kind == S_BLOCK32 && depth < DEEPEST_BLOCK && self.is_inside(record.body) == Some(true)
            {
                blocks.push(record);
            }
            let local = self.declaration(record, depth);
            takes_ranges = local.is_some() && record.kind == S_LOCAL;
            self.locals.extend(local);
        }
        // A variable's own slot may be out of date while a live range has the whole of it elsewhere.
        for (index, offset) in slots {
            let spots = &mut self.locals[index].spots;
            if spots.iter().all(|(part, _)| part.is_some()) {
                spots.push((None, Spot::Frame(offset)));
            }
        }
        for block in blocks {
            self.read(block, depth + 1);
        }
    }

    fn is_inside(&self, mut block: Cursor) -> Option<bool> {
        let len = block.skip(8)?.u32()?;
        Some(self.place.within(block.place()?, len).is_some())
    }

    fn declaration(&self, record: Record, depth: u32) -> Option<Local> {
        let mut body = record.body;
        let (type_index, spot, is_parameter) = match record.kind {
            S_LOCAL => (body.u32()?, None, body.u16()? & IS_PARAMETER != 0),
            S_REGREL32 | S_BPREL32 | S_REGISTER | S_REGREL32_INDIR if self.has_live_ranges => return None,
            S_REGISTER => (body.u32()?, Register::decode(self.arch, body.u16()?).map(Spot::Register), false),
            S_BPREL32 => {
                let offset = body.i32()?;
                (body.u32()?, Some(Spot::Frame(offset)), offset > 0)
            }
            S_REGREL32 => {
                let (offset, type_index) = (body.i32()?, body.u32()?);
                (type_index, Some(Spot::Relative { base: body.u16()?, offset, exact: false }), false)
            }
            S_REGREL32_INDIR => {
                let (offset, type_index, then) = (body.i32()?, body.u32()?, body.i32()?);
                (type_index, Some(Spot::Indirect { base: body.u16()?, offset, then }), false)
            }
            _ => {
                let Datum { name, type_index, home } =
                    Datum::parse(record).filter(|_| record.kind != S_UDT)?;
                // Clang writes a constant for any variable that is given one on some path, or in some part.
                let is_true = !(self.clang && matches!(home, Home::Constant(_)));
                let spots = is_true.then_some((None, Spot::Outside(home))).into_iter().collect();
                return Some(Local { name, type_index, is_parameter: false, depth, spots, is_live: false });
            }
        };
        let spots = spot.map(|spot| (None, spot)).into_iter().collect();
        Some(Local { name: body.name().into_owned(), type_index, is_parameter, depth, spots, is_live: false })
    }

    fn live_spot(&self, Record { kind, mut body, .. }: Record) -> Option<(Option<u64>, Spot)> {
        let spot = match kind {
            S_DEFRANGE_FRAMEPOINTER_REL => (None, Spot::Frame(body.i32()?)),
            S_DEFRANGE_REGISTER | S_DEFRANGE_SUBFIELD_REGISTER => {
                let register = Register::decode(self.arch, body.u16()?)?;
                // MSVC marks ranges where the register holds the variable on some paths only.
                if body.u16()? & 1 != 0 {
                    return None;
                }
                let part =
                    if kind == S_DEFRANGE_REGISTER { None } else { Some(u64::from(body.u32()? & 0xFFF)) };
                (part, Spot::Register(register))
            }
            S_DEFRANGE_REGISTER_REL => {
                let (base, flags, offset) = (body.u16()?, body.u16()?, body.i32()?);
                let part = (flags & 1 != 0).then_some(u64::from(flags >> 4));
                (part, Spot::Relative { base, offset, exact: !self.clang })
            }
            _ => return None,
        };
        let past = self.place.within(body.place()?, body.u16()?.into())?;
        let mut gaps = std::iter::from_fn(|| Some((u32::from(body.u16()?), u32::from(body.u16()?))));
        (!gaps.any(|(start, len)| (start..start + len).contains(&past))).then_some(spot)
    }
}
