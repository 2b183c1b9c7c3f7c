//! What a class or an enum holds.

use super::primitives::VOID;
use super::types::{DEEPEST, Shape, Type};
use crate::symbols::pdb::cursor::Cursor;
use crate::symbols::pdb::kinds::*;

/// The name that debuggers give to the pointer to a class's virtual functions.
pub const VTABLE_POINTER: &str = "__vfptr";
const MOST_FIELDS: usize = 1 << 16;
const MOST_BASES: usize = 1024;

/// Where something lies in an object.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: u64,
    /// In a virtual base: the offset of the pointer to the table of bases, and the row that places it.
    pub virtual_base: Option<(u64, u64)>,
}

#[derive(Clone)]
pub struct Member<'a> {
    pub name: String,
    /// The class that declares it.
    pub owner: Type<'a>,
    pub ty: Type<'a>,
    pub position: Position,
    /// A bit field's first bit and width.
    pub bits: Option<(u8, u8)>,
}

/// A class with everything that it inherits. Bases' members come first.
#[derive(Default)]
pub struct Layout<'a> {
    pub members: Vec<Member<'a>>,
    pub bases: Vec<(Type<'a>, Position)>,
}

enum Field {
    Member {
        ty: u32,
        offset: u64,
        name: String,
    },
    Base {
        ty: u32,
        position: Position,
    },
    Enumerator {
        value: i128,
        name: String,
    },
    Typedef {
        ty: u32,
        name: String,
    },
    VtablePointer,
    /// The list goes on in another record.
    More(u32),
    Other,
}

impl Field {
    fn parse(cursor: &mut Cursor) -> Option<Self> {
        while cursor.0.first().is_some_and(|&byte| byte >= 0xF0) {
            cursor.skip(1)?;
        }
        let (kind, attributes) = (cursor.u16()?, cursor.u16()?);
        if kind == LF_ENUMERATE {
            return Some(Self::Enumerator { value: cursor.number()?, name: cursor.name().into_owned() });
        }
        let ty = cursor.u32()?;
        Some(match kind {
            LF_MEMBER => {
                Self::Member { ty, offset: cursor.number()? as u64, name: cursor.name().into_owned() }
            }
            LF_BCLASS => {
                Self::Base { ty, position: Position { offset: cursor.number()? as u64, virtual_base: None } }
            }
            LF_VBCLASS | LF_IVBCLASS => {
                let virtual_base = Some((cursor.skip(4)?.number()? as u64, cursor.number()? as u64));
                Self::Base { ty, position: Position { offset: 0, virtual_base } }
            }
            LF_NESTTYPE | LF_NESTTYPEEX => Self::Typedef { ty, name: cursor.name().into_owned() },
            LF_VFUNCTAB => Self::VtablePointer,
            LF_INDEX => Self::More(ty),
            LF_FRIENDCLS => Self::Other,
            LF_STMEMBER | LF_METHOD | LF_FRIENDFCN | LF_ONEMETHOD => {
                let introduces_virtual = kind == LF_ONEMETHOD && matches!(attributes >> 2 & 7, 4 | 6);
                cursor.skip(if introduces_virtual { 4 } else { 0 })?.name_bytes();
                Self::Other
            }
            _ => return None,
        })
    }
}

fn fields(list: Type) -> impl Iterator<Item = Field> {
    let mut cursor = list.record().filter(|record| record.kind == LF_FIELDLIST).map(|record| record.body);
    std::iter::from_fn(move || {
        let field = Field::parse(cursor.as_mut()?)?;
        if let Field::More(next) = field {
            cursor = list.sibling(next).record().map(|record| record.body);
        }
        Some(field)
    })
    .take(MOST_FIELDS)
}

impl<'a> Type<'a> {
    pub fn layout(self) -> Layout<'a> {
        let mut layout = Layout::default();
        layout.add(self, Position::default(), 0);
        layout
    }

    /// The most derived member of that name.
    pub fn member(self, name: &str) -> Option<Member<'a>> {
        self.layout().members.into_iter().rfind(|member| member.name == name)
    }

    pub fn enumerators(self) -> Vec<(String, i128)> {
        let Shape::Enum { fields: list, .. } = self.shape() else { return Vec::new() };
        let enumerator =
            |field| if let Field::Enumerator { name, value } = field { Some((name, value)) } else { None };
        fields(list).filter_map(enumerator).collect()
    }

    pub fn typedef(self, wanted: &str) -> Option<Self> {
        let Shape::Class { fields: list, .. } = self.shape() else { return None };
        fields(list).find_map(|field| match field {
            Field::Typedef { ty, name } if name == wanted => Some(list.sibling(ty)),
            _ => None,
        })
    }
}

impl<'a> Layout<'a> {
    fn add(&mut self, class: Type<'a>, at: Position, depth: u32) {
        let Shape::Class { fields: list, .. } = class.shape() else { return };
        let inside = |offset| Position { offset: at.offset.wrapping_add(offset), ..at };
        for field in fields(list) {
            if self.members.len() > MOST_FIELDS {
                return;
            }
            let (name, ty, offset) = match field {
                // The most derived class lists every virtual base, and it alone places them.
                Field::Base { position, .. } if position.virtual_base.is_some() && depth != 0 => continue,
                Field::Base { ty, position } if depth < DEEPEST && self.bases.len() < MOST_BASES => {
                    let position =
                        if position.virtual_base.is_some() { position } else { inside(position.offset) };
                    self.bases.push((list.sibling(ty), position));
                    self.add(list.sibling(ty), position, depth + 1);
                    continue;
                }
                Field::Member { ty, offset, name } => (name, list.sibling(ty), offset),
                Field::VtablePointer => (VTABLE_POINTER.into(), list.sibling(VOID).pointer().pointer(), 0),
                _ => continue,
            };
            let (ty, bits) = bit_field(ty).map_or((ty, None), |(ty, bits)| (ty, Some(bits)));
            self.members.push(Member { name, owner: class, ty, position: inside(offset), bits });
        }
    }
}

fn bit_field(ty: Type<'_>) -> Option<(Type<'_>, (u8, u8))> {
    let mut body = ty.record().filter(|record| record.kind == LF_BITFIELD)?.body;
    let (underlying, width, first) = (body.u32()?, body.u8()?, body.u8()?);
    Some((ty.sibling(underlying), (first, width)))
}
