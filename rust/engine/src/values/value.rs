//! A typed thing, and where its bytes are.

use std::rc::Rc;

use serde::Serialize;

use super::members::{Member, Position, VTABLE_POINTER};
use super::types::{Number, Shape, Type};
use crate::symbols::names::vtable_class;

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// The compiler kept it nowhere at this instruction, or in a register that a callee overwrote.
    #[error("optimised out")]
    OptimizedOut,
    #[error("not in the dump")]
    NotInDump,
}

pub type Known<T> = Result<T, Absence>;

#[derive(Clone)]
pub enum Storage {
    Memory(u64),
    /// The whole of it, in a register or computed: the bits, and how many bytes of them count.
    Bits(u128, u64),
    /// An object that the optimiser split. Each part is one scalar, at its offset in the object.
    /// The rest of it may lie at an address.
    Parts(Rc<[(u64, Storage)]>, Option<u64>),
    Absent(Absence),
}

#[derive(Clone)]
pub struct Value<'a> {
    pub ty: Type<'a>,
    pub storage: Storage,
    pub bits: Option<(u8, u8)>,
}

impl Storage {
    fn at(&self, offset: u64) -> Self {
        match self {
            Self::Memory(address) => Self::Memory(address.wrapping_add(offset)),
            &Self::Bits(bits, len) if offset < len => Self::Bits(bits >> (8 * offset), len - offset),
            Self::Bits(..) => Self::Absent(Absence::OptimizedOut),
            Self::Parts(parts, rest) => Self::Parts(
                parts.iter().filter_map(|(at, part)| Some((at.checked_sub(offset)?, part.clone()))).collect(),
                rest.map(|address| address.wrapping_add(offset)),
            ),
            Self::Absent(_) => self.clone(),
        }
    }
}

impl<'a> Value<'a> {
    pub fn new(ty: Type<'a>, storage: Storage) -> Self {
        Self { ty, storage, bits: None }
    }

    pub fn computed(ty: Type<'a>, value: i128) -> Self {
        Self::new(ty, Storage::Bits(value as u128, 16))
    }

    pub fn at(ty: Type<'a>, address: Known<u64>) -> Self {
        Self::new(ty, address.map_or_else(Storage::Absent, Storage::Memory))
    }

    pub fn address(&self) -> Known<u64> {
        match self.storage {
            Storage::Memory(address) | Storage::Parts(_, Some(address)) => Ok(address),
            Storage::Absent(why) => Err(why),
            _ => Err(Absence::OptimizedOut),
        }
    }

    fn load(&self, storage: &Storage, size: u64) -> Known<u128> {
        match storage {
            &Storage::Memory(address) => self.ty.program.scalar(address, size, self.ty.target().is_some()),
            &Storage::Bits(bits, len) if size <= len => Ok(bits & mask(8 * size)),
            Storage::Bits(..) => Err(Absence::OptimizedOut),
            Storage::Parts(parts, _) => {
                let part = |offset| parts.iter().find(|(at, _)| *at == offset).map(|(_, part)| part);
                let first = part(0).ok_or(Absence::OptimizedOut)?;
                match (size, part(4)) {
                    // x86 keeps a 64-bit integer in two halves.
                    (8, Some(high)) => Ok(self.load(first, 4)? | self.load(high, 4)? << 32),
                    _ if parts.iter().any(|&(at, _)| (1..size).contains(&at)) => Err(Absence::OptimizedOut),
                    // A part's record has no size, so a stack slot may hold one half alone.
                    _ if size > self.ty.program.word() && matches!(first, Storage::Memory(_)) => {
                        Err(Absence::OptimizedOut)
                    }
                    _ => self.load(first, size),
                }
            }
            &Storage::Absent(why) => Err(why),
        }
    }

    /// A number, enum or pointer, with its sign extended. A float gives its bits.
    pub fn integer(&self) -> Known<i128> {
        let size = self.ty.size().clamp(1, 16);
        let raw = self.load(&self.storage, size)?;
        let (first, width) = self.bits.map_or((0, 8 * size), |(first, width)| (first.min(127), width.into()));
        let unused = 128 - width.clamp(1, 128);
        let top = raw >> first << unused;
        let ty = if let Shape::Enum { underlying, .. } = self.ty.shape() { underlying } else { self.ty };
        let signed = matches!(ty.shape(), Shape::Number { kind: Number::Signed, .. }) || ty.name() == "char";
        Ok(if signed { top as i128 >> unused } else { (top >> unused) as i128 })
    }

    pub fn float(&self) -> Known<f64> {
        let bits = self.integer()?;
        Ok(match self.ty.shape() {
            Shape::Number { kind: Number::Float, size: 4 } => f32::from_bits(bits as u32).into(),
            Shape::Number { kind: Number::Float, .. } => f64::from_bits(bits as u64),
            _ => bits as f64,
        })
    }

    pub fn pointer(&self) -> Known<u64> {
        self.integer().map(|address| address as u64)
    }

    /// Something of type `ty`, `offset` bytes into this.
    pub fn part(&self, ty: Type<'a>, offset: u64) -> Self {
        match self.storage.at(offset) {
            Storage::Parts(parts, Some(address)) if parts.iter().all(|&(at, _)| at >= ty.size()) => {
                Self::at(ty, Ok(address))
            }
            storage => Self::new(ty, storage),
        }
    }

    pub fn member(&self, member: &Member<'a>) -> Self {
        match self.offset_of(member.position) {
            Ok(offset) => Self { bits: member.bits, ..self.part(member.ty, offset) },
            Err(why) => Self::at(member.ty, Err(why)),
        }
    }

    pub fn member_named(&self, name: &str) -> Option<Self> {
        Some(self.member(&self.ty.member(name)?))
    }

    pub fn offset_of(&self, position: Position) -> Known<u64> {
        let Some((pointer, row)) = position.virtual_base else { return Ok(position.offset) };
        let program = self.ty.program;
        let table = program.scalar(self.address()?.wrapping_add(pointer), program.word(), true)? as u64;
        let entry = |row: u64| Ok(program.scalar(table.wrapping_add(row.wrapping_mul(4)), 4, false)? as i32);
        // The first row leads back to the start of the class. Only Microsoft's layout has such a table.
        if !(-(pointer.min(1 << 30) as i32)..=0).contains(&entry(0)?) {
            return Err(Absence::NotInDump);
        }
        Ok(pointer.wrapping_add(position.offset).wrapping_add_signed(entry(row)?.into()))
    }

    /// What a pointer or a reference points to.
    pub fn target(&self) -> Option<Self> {
        Some(Self::at(self.ty.target()?, self.pointer()))
    }

    /// A reference stands for what it refers to.
    pub fn referent(self) -> Self {
        self.target().filter(|_| self.ty.is_reference()).unwrap_or(self)
    }

    /// The class whose table of virtual functions the object has.
    pub fn dynamic_class(&self) -> Option<Type<'a>> {
        let program = self.ty.program;
        let members = self.ty.layout().members;
        let table = members.iter().find(|it| it.name == VTABLE_POINTER && it.position.offset == 0)?;
        let table = self.member(table).pointer().ok()?;
        let (module, pdb) = program.pdb_at(table)?;
        let place = pdb.sections().ok()?.place(module.rva(table)).ok()??;
        let mut publics = pdb.publics(place).ok()?;
        publics.retain(|public| public.start == place);
        // The linker folds equal tables, and then they tell no class.
        let [public] = &publics[..] else { return None };
        Some(Type::new(program, pdb, pdb.types().ok()?.find(&vtable_class(&public.name)?).ok()??))
    }

    /// The whole object, when it is of a class derived from its type.
    pub fn most_derived(&self) -> Option<Self> {
        let (address, class, name) = (self.address().ok()?, self.dynamic_class()?, self.ty.tag_name()?);
        let mut bases = class.layout().bases;
        bases.retain(|(base, _)| base.tag_name().as_ref() == Some(&name));
        let [(_, position)] = bases[..] else { return None };
        let offset = if position.virtual_base.is_some() { self.offset_in_whole()? } else { position.offset };
        Some(Self::at(class, Ok(address.wrapping_sub(offset))))
            .filter(|it| it.offset_of(position) == Ok(offset))
    }

    /// The record of run-time type information, which a table of virtual functions follows, has this.
    fn offset_in_whole(&self) -> Option<u64> {
        let program = self.ty.program;
        let table = program.pointer(self.address().ok()?).ok()?;
        let locator = program.pointer(table.wrapping_sub(program.word())).ok()?;
        Some(program.scalar(locator.wrapping_add(4), 4, false).ok()? as u64)
    }
}

pub fn mask(bits: u64) -> u128 {
    u128::MAX.checked_shr(128u64.saturating_sub(bits) as u32).unwrap_or(0)
}
