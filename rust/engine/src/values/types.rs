//! C++ types, read from a PDB one record at a time.

use super::primitives::{PRIMITIVES, VOID};
use super::program::Program;
use crate::symbols::pdb::Pdb;
use crate::symbols::pdb::cursor::Record;
use crate::symbols::pdb::kinds::*;
use crate::symbols::pdb::types::Tag;

const FIRST_RECORD: u32 = 0x1000;
const NULLPTR: u32 = 0x103;
/// A damaged PDB can make a type hold itself.
pub const DEEPEST: u32 = 24;
const LONGEST_NAME: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    Bool,
    Letter,
}

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub program: &'a Program,
    pub pdb: Option<&'a Pdb>,
    index: u32,
    /// Pointers added by a cast or `&`, for which the PDB need have no record.
    stars: u8,
}

/// A type without its qualifiers.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Number {
        kind: Number,
        size: u64,
    },
    Pointer {
        target: Type<'a>,
        size: u64,
        is_reference: bool,
    },
    Array {
        element: Type<'a>,
        size: u64,
    },
    Enum {
        underlying: Type<'a>,
        fields: Type<'a>,
    },
    Class {
        size: u64,
        fields: Type<'a>,
    },
    Function {
        returns: Type<'a>,
    },
    /// Declared, but defined in no PDB at hand; or `void`; or of a kind that is not read.
    Opaque,
}

impl<'a> Type<'a> {
    pub fn new(program: &'a Program, pdb: &'a Pdb, index: u32) -> Self {
        Self { program, pdb: Some(pdb), index, stars: 0 }
    }

    pub fn primitive(program: &'a Program, index: u32) -> Self {
        Self { program, pdb: None, index, stars: 0 }
    }

    /// Another type of the same PDB.
    pub fn sibling(self, index: u32) -> Self {
        Self { index, stars: 0, ..self }
    }

    pub fn pointer(self) -> Self {
        Self { stars: self.stars.saturating_add(1), ..self }
    }

    pub fn record(self) -> Option<Record<'a>> {
        self.pdb
            .filter(|_| self.stars == 0 && self.index >= FIRST_RECORD)?
            .types()
            .ok()?
            .record(self.index)
            .ok()
    }

    fn is_const(self) -> bool {
        let flags =
            self.record().filter(|it| it.kind == LF_MODIFIER).and_then(|mut it| it.body.skip(4)?.u16());
        flags.is_some_and(|flags| flags & 1 != 0)
    }

    fn unqualified(mut self) -> Self {
        for _ in 0..DEEPEST {
            let modifier = self.record().filter(|record| record.kind == LF_MODIFIER);
            let Some(inner) = modifier.and_then(|mut record| record.body.u32()) else { break };
            self.index = inner;
        }
        self
    }

    /// The name of a class, union or enum, with no qualifier.
    pub fn tag_name(self) -> Option<String> {
        Some(Tag::parse(self.unqualified().record()?)?.name.into_owned())
    }

    pub fn shape(self) -> Shape<'a> {
        self.unqualified().read_shape().unwrap_or(Shape::Opaque)
    }

    fn read_shape(self) -> Option<Shape<'a>> {
        let pointer = |target, size| Some(Shape::Pointer { target, size, is_reference: false });
        if self.stars != 0 {
            return pointer(Self { stars: self.stars - 1, ..self }, self.program.word());
        }
        if self.index < FIRST_RECORD {
            let &(_, _, size, kind) = match self.index >> 8 {
                0 => PRIMITIVES.iter().find(|known| known.0 == self.index)?,
                4 => return pointer(self.sibling(self.index & 0xFF), 4),
                _ => return pointer(self.sibling(self.index & 0xFF), self.program.word()),
            };
            return Some(Shape::Number { kind, size: size.into() });
        }
        let record = self.record()?;
        let mut body = record.body;
        let inner = self.sibling(body.u32()?);
        Some(match record.kind {
            LF_POINTER => {
                let attributes = body.u32()?;
                let size = if attributes & 0x1F == 0x0A { 4 } else { self.program.word() };
                match attributes >> 5 & 7 {
                    // A pointer to a member is an offset, or an address and adjustments.
                    2 | 3 => Shape::Number { kind: Number::Unsigned, size: (attributes >> 13 & 0x3F).into() },
                    mode => Shape::Pointer { target: inner, size, is_reference: mode != 0 },
                }
            }
            LF_ARRAY => Shape::Array { element: inner, size: body.skip(4)?.number()? as u64 },
            LF_PROCEDURE | LF_MFUNCTION => Shape::Function { returns: inner },
            _ => {
                let declared = Tag::parse(record)?;
                let (owner, tag) = self.define(&declared).unwrap_or((self, declared));
                let fields = owner.sibling(tag.fields);
                match tag.kind {
                    LF_ENUM => Shape::Enum { underlying: owner.sibling(tag.underlying & 0xFF), fields },
                    _ if tag.is_forward() => Shape::Opaque,
                    _ => Shape::Class { size: tag.size, fields },
                }
            }
        })
    }

    /// A DLL's PDB often only declares a class that another module's defines.
    fn define(self, declared: &Tag) -> Option<(Self, Tag<'a>)> {
        if !declared.is_forward() {
            return None;
        }
        self.pdb.into_iter().chain(self.program.pdbs().map(|(_, pdb)| pdb)).find_map(|pdb| {
            let defined = Self::new(self.program, pdb, pdb.types().ok()?.definition(declared).ok()??);
            Some((defined, Tag::parse(defined.record()?)?))
        })
    }

    /// Zero if it is not known.
    pub fn size(self) -> u64 {
        match self.shape() {
            Shape::Number { size, .. }
            | Shape::Pointer { size, .. }
            | Shape::Array { size, .. }
            | Shape::Class { size, .. } => size,
            Shape::Enum { underlying, .. } => underlying.size(),
            Shape::Function { .. } | Shape::Opaque => 0,
        }
    }

    pub fn target(self) -> Option<Self> {
        match self.shape() {
            Shape::Pointer { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn is_reference(self) -> bool {
        matches!(self.shape(), Shape::Pointer { is_reference: true, .. })
    }

    pub fn is_letter(self) -> bool {
        matches!(self.shape(), Shape::Number { kind: Number::Letter, .. })
    }

    /// A function's declared parameters, after `this`.
    pub fn parameters(self) -> Option<Vec<Self>> {
        let Record { kind, mut body, .. } = self.record()?;
        let list = body.skip(if kind == LF_MFUNCTION { 16 } else { 8 })?.u32()?;
        let mut list = self.sibling(list).record().filter(|record| record.kind == LF_ARGLIST)?.body;
        (0..list.u32()?).map(|_| Some(self.sibling(list.u32()?))).collect()
    }

    /// Whether a function has parameters and is `__cdecl`. The helpers that move the stack have none.
    pub fn leaves_arguments(self) -> bool {
        let record = self.record().filter(|record| record.kind == LF_PROCEDURE);
        record.and_then(|mut record| record.body.skip(4)?.u8()) == Some(0)
            && self.parameters().is_some_and(|it| !it.is_empty())
    }

    pub fn name(self) -> String {
        self.declare(String::new(), &mut 256)
    }

    /// The type's name round `inner`, as C nests declarators: `int (*)[4]`.
    fn declare(self, inner: String, budget: &mut u32) -> String {
        let named = if *budget == 0 || inner.len() > LONGEST_NAME {
            None
        } else {
            *budget -= 1;
            self.try_declare(&inner, budget)
        };
        named.unwrap_or_else(|| format!("?{inner}"))
    }

    fn try_declare(self, inner: &str, budget: &mut u32) -> Option<String> {
        let grouped = || if inner.starts_with(['*', '&']) { format!(" ({inner})") } else { inner.to_owned() };
        let Some(record) = self.record() else {
            return Some(match (self.index, self.stars, self.target()) {
                (NULLPTR, 0, _) => format!("std::nullptr_t{inner}"),
                (.., Some(target)) => target.declare(format!("*{inner}"), budget),
                (VOID, ..) => format!("void{inner}"),
                _ => format!("{}{inner}", PRIMITIVES.iter().find(|known| known.0 == self.index)?.1),
            });
        };
        let mut body = record.body;
        let first = self.sibling(body.u32()?);
        Some(match record.kind {
            LF_MODIFIER if self.is_const() => format!("const {}", first.declare(inner.into(), budget)),
            LF_MODIFIER | LF_BITFIELD => first.declare(inner.into(), budget),
            LF_POINTER => {
                let marks = ["*", "&", " ::*", " ::*", "&&"];
                first.declare(format!("{}{inner}", marks.get((body.u32()? >> 5 & 7) as usize)?), budget)
            }
            LF_ARRAY => {
                let count = self.size().checked_div(first.size()).filter(|&count| count != 0);
                let count = count.map(|count| count.to_string()).unwrap_or_default();
                first.declare(format!("{}[{count}]", grouped()), budget)
            }
            LF_PROCEDURE | LF_MFUNCTION => {
                let name =
                    |it: Self| if it.index == 0 { "...".into() } else { it.declare(String::new(), budget) };
                let parameters: Vec<_> = self.parameters()?.into_iter().map(name).collect();
                first.declare(format!("{}({})", grouped(), parameters.join(", ")), budget)
            }
            _ => format!("{}{inner}", Tag::parse(record)?.name),
        })
    }
}
