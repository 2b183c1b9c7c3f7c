//! What a register holds, in the words of the source.

use std::cmp::Reverse;

use crate::values::containers::{Family, family};
use crate::values::members::{Member, VTABLE_POINTER};
use crate::values::types::{DEEPEST, Shape, Type};

const LONGEST_TEXT: usize = 512;

#[derive(Clone)]
pub struct Term<'a> {
    pub text: String,
    pub ty: Type<'a>,
    /// The register holds the address of `text`, not its value.
    pub is_address: bool,
    /// What has been added to it since.
    pub offset: i64,
    /// An index has been added too.
    pub indexed: bool,
    /// The function whose names `text` uses: how many inlined calls deep, at which instruction.
    pub scope: Option<(usize, u64)>,
}

/// A scalar in an object.
pub struct Field<'a> {
    pub term: Term<'a>,
    /// The outermost member on the way to it, after its class: `Pawn::position.x`.
    pub member: Option<String>,
    pub is_smart_pointer: bool,
}

impl<'a> Term<'a> {
    pub fn new(text: String, ty: Type<'a>, scope: Option<(usize, u64)>) -> Self {
        Self { text, ty, is_address: false, offset: 0, indexed: false, scope }
    }

    pub fn address(self) -> Self {
        Self { is_address: true, ..self }
    }

    pub fn plus(self, offset: i64, indexed: bool) -> Self {
        Self { offset: self.offset.wrapping_add(offset), indexed: self.indexed || indexed, ..self }
    }

    pub fn same(&self, other: &Self) -> bool {
        (&self.text, self.is_address, self.offset) == (&other.text, other.is_address, other.offset)
    }

    pub fn is_pointer(&self) -> bool {
        self.is_address || self.ty.target().is_some()
    }

    /// What lies at the address that the register holds. `size` tells a union's members apart.
    pub fn load(&self, size: u64) -> Option<Field<'a>> {
        let is_object = self.is_address || self.ty.is_reference();
        let mut ty = if self.is_address { self.ty } else { self.ty.target()? };
        let mut text =
            if self.text.starts_with('*') { format!("({})", self.text) } else { self.text.clone() };
        let (mut offset, mut indexed) = (self.offset, self.indexed);
        let mut separator = if is_object { "." } else { "->" };
        let stride = i64::try_from(ty.size()).ok().filter(|&size| size != 0)?;
        let is_class = matches!(ty.shape(), Shape::Class { .. });
        let is_within = (0..stride).contains(&offset);
        if !is_object && (!is_within || indexed && !holds_array(ty, offset as u64)) {
            // Past the end of one object of a class lies a derived class's member as likely as the next one.
            if is_class && !indexed {
                return None;
            }
            text += &subscript(offset.div_euclid(stride), std::mem::take(&mut indexed));
            (offset, separator) = (offset.rem_euclid(stride), ".");
        } else if !is_within {
            return None;
        } else if !is_object && !is_class {
            text = if matches!(ty.shape(), Shape::Array { .. }) {
                format!("(*{text})")
            } else {
                format!("*{text}")
            };
        }
        let (mut offset, mut member) = (offset as u64, None::<String>);
        // A smart pointer or a vector stands for the pointer inside it.
        let (mut is_hidden, mut is_smart_pointer) = (false, false);
        for _ in 0..DEEPEST {
            // A string instruction has no size, and a vector register takes a small object whole.
            let is_copied =
                offset == 0 && !indexed && member.is_some() && (size == 0 || size > 8 && size == ty.size());
            let step = match ty.shape() {
                _ if is_copied => {
                    return Some(Field { term: Self::new(text, ty, self.scope), member, is_smart_pointer });
                }
                Shape::Array { element, .. } => {
                    let index = offset.checked_div(element.size())?;
                    (ty, offset) = (element, offset % element.size());
                    subscript(index as i64, std::mem::take(&mut indexed))
                }
                Shape::Class { .. } => {
                    let stands_in = matches!(family(ty), Some(Family::Pointer | Family::Vector));
                    if stands_in && !is_hidden && separator == "->" {
                        text = format!("(*{text})");
                    }
                    let found = member_at(ty, offset, size)?;
                    is_hidden |= stands_in && found.position.offset == 0 && offset == 0;
                    is_smart_pointer |= is_hidden && family(ty) == Some(Family::Pointer);
                    (ty, offset) = (found.ty, offset - found.position.offset);
                    let step = format!("{separator}{}", found.name);
                    if member.is_none() {
                        member = Some(format!("{}::{}", found.owner.tag_name()?, found.name));
                        text += if is_hidden { "" } else { &step };
                        separator = ".";
                        continue;
                    }
                    step
                }
                _ if offset != 0 || text.len() > LONGEST_TEXT => return None,
                _ => return Some(Field { term: Self::new(text, ty, self.scope), member, is_smart_pointer }),
            };
            separator = ".";
            if !is_hidden {
                text += &step;
                member.iter_mut().for_each(|member| *member += &step);
            }
        }
        None
    }
}

fn subscript(index: i64, indexed: bool) -> String {
    if indexed { "[...]".into() } else { format!("[{index}]") }
}

fn member_at(class: Type<'_>, offset: u64, size: u64) -> Option<Member<'_>> {
    let mut members = class.layout().members;
    members.retain(|it| it.position.virtual_base.is_none() && it.position.offset <= offset);
    members.sort_by_key(|it| Reverse(it.position.offset));
    // An empty base or member shares its offset with a real one, and a union's members share theirs.
    let is_empty = |ty: Type| matches!(ty.shape(), Shape::Class { .. }) && ty.layout().members.is_empty();
    // The nearest come first, because each member's size may cost a search for its type.
    members.chunk_by(|one, other| one.position.offset == other.position.offset).find_map(|alike| {
        let holding = alike.iter().filter(|it| offset - it.position.offset < it.ty.size());
        holding.min_by_key(|it| (is_empty(it.ty), it.ty.size() != size, it.name != VTABLE_POINTER)).cloned()
    })
}

fn holds_array(mut ty: Type, mut offset: u64) -> bool {
    for _ in 0..DEEPEST {
        let Some(member) = member_at(ty, offset, 0) else { break };
        (ty, offset) = (member.ty, offset - member.position.offset);
    }
    matches!(ty.shape(), Shape::Array { .. })
}
