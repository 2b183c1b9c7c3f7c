//! A value as the report shows it: text, and children to a bounded depth and length.

use serde::Serialize;

use super::containers::Container;
use super::members::{Layout, Position, VTABLE_POINTER};
use super::spelling::{Length, enumerator, number, text};
use super::types::{DEEPEST, Shape, Type};
use super::value::{Absence, Known, Storage, Value};

/// How much of a value is shown.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Levels of children.
    pub depth: u32,
    pub items: u64,
    pub letters: u64,
    /// Children in all, at every level.
    pub nodes: usize,
}

impl Limits {
    pub fn listing(depth: u32) -> Self {
        Self { depth: depth.min(DEEPEST), items: 16, letters: 256, nodes: 256 }
    }

    pub fn single(depth: u32) -> Self {
        Self { depth: depth.min(DEEPEST), items: 100, letters: 4096, nodes: 2048 }
    }
}

#[derive(Serialize)]
pub struct Variable {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(serialize_with = "state")]
    pub state: Known<()>,
    pub value: Option<String>,
    pub children: Option<Vec<Variable>>,
}

fn state<S: serde::Serializer>(state: &Known<()>, out: S) -> Result<S::Ok, S::Error> {
    match state {
        Ok(()) => out.serialize_str("available"),
        Err(why) => why.serialize(out),
    }
}

/// A value's own text, and its children with how many there are in all.
struct View<'a> {
    text: Known<Option<String>>,
    children: Vec<(String, Value<'a>)>,
    count: u64,
}

impl Variable {
    fn note(name: String, type_name: String, value: String) -> Self {
        Self { name, type_name, state: Ok(()), value: Some(value), children: None }
    }

    /// The name of an object's dynamic type.
    pub fn type_of(name: String, value: Value) -> Self {
        let object = value.referent();
        let is_polymorphic = object.ty.member(VTABLE_POINTER).is_some();
        let class = if is_polymorphic { object.dynamic_class() } else { Some(object.ty) };
        let state = class.map(drop).ok_or(object.address().err().unwrap_or(Absence::NotInDump));
        Self { name, type_name: "std::type_info".into(), state, value: class.map(Type::name), children: None }
    }

    pub fn show(name: String, value: &Value, limits: Limits) -> Self {
        let View { text, children, count } = View::of(value, limits);
        let shown = if limits.depth == 0 { 0 } else { children.len().min(limits.nodes) };
        // Each child gets an equal share, so that a large first member does not hide the rest.
        let nodes = (limits.nodes - shown) / children.iter().filter(|(_, it)| it.may_nest()).count().max(1);
        let inner = Limits { depth: limits.depth.saturating_sub(1), nodes, ..limits };
        let mut children: Vec<_> =
            children.into_iter().take(shown).map(|(name, it)| Self::show(name, &it, inner)).collect();
        if shown != 0 && (shown as u64) < count {
            children.push(Self::note("...".into(), String::new(), format!("{} more", count - shown as u64)));
        }
        Self {
            name,
            type_name: value.ty.name(),
            state: text.as_ref().map(drop).map_err(|&why| why),
            value: text.ok().and_then(|text| text.or_else(|| (shown == 0).then(|| "{...}".into()))),
            children: (shown != 0).then_some(children),
        }
    }

    /// A type's size, with the offsets of its bases and members, or its enumerators.
    pub fn layout(name: String, ty: Type) -> Self {
        let Layout { members, bases } = ty.layout();
        let place = |position: Position| {
            format!(
                "{}+{:#x}",
                if position.virtual_base.is_some() { "virtual base " } else { "" },
                position.offset
            )
        };
        let bases = bases
            .into_iter()
            .map(|(base, position)| Self::note("(base)".into(), base.name(), place(position)));
        let members = members.into_iter().map(|member| {
            let bits = member.bits.map(|(first, width)| format!(", {width} bits from bit {first}"));
            let place = place(member.position) + &bits.unwrap_or_default();
            let inherited = member.owner.tag_name().filter(|owner| Some(owner) != ty.tag_name().as_ref());
            let name = inherited.map_or(member.name.clone(), |owner| format!("{owner}::{}", member.name));
            Self::note(name, member.ty.name(), place)
        });
        let enumerators =
            ty.enumerators().into_iter().map(|(name, value)| Self::note(name, ty.name(), value.to_string()));
        let children: Vec<_> = bases.chain(members).chain(enumerators).collect();
        Self {
            children: (!children.is_empty()).then_some(children),
            ..Self::note(name, ty.name(), format!("{} bytes", ty.size()))
        }
    }
}

impl Value<'_> {
    fn may_nest(&self) -> bool {
        !matches!(self.ty.shape(), Shape::Number { .. } | Shape::Enum { .. })
    }

    /// Whether any of an object is there to show.
    fn presence(&self) -> Known<()> {
        match &self.storage {
            &Storage::Memory(address) => self.ty.program.scalar(address, 1, false).map(drop),
            Storage::Parts(parts, None)
                if !parts
                    .iter()
                    .any(|(at, it)| *at < self.ty.size() && !matches!(it, Storage::Absent(_))) =>
            {
                Err(Absence::OptimizedOut)
            }
            &Storage::Absent(why) => Err(why),
            _ => Ok(()),
        }
    }
}

impl<'a> View<'a> {
    fn leaf(text: Known<String>) -> Self {
        Self { text: text.map(Some), children: Vec::new(), count: 0 }
    }

    fn with(self, children: Vec<(String, Value<'a>)>) -> Self {
        Self { count: children.len() as u64, children, ..self }
    }

    fn of(value: &Value<'a>, limits: Limits) -> Self {
        match value.ty.shape() {
            Shape::Number { kind, size } => Self::leaf(number(value, kind, size)),
            Shape::Enum { .. } => Self::leaf(value.integer().map(|number| enumerator(value.ty, number))),
            Shape::Pointer { is_reference: true, target, .. } if !target.is_reference() => {
                match value.pointer() {
                    Ok(0) => Self::leaf(Ok("0x0".into())),
                    address => Self::object(&Value::at(target, address), limits),
                }
            }
            Shape::Pointer { target, .. } => Self::pointer(value.pointer(), target, limits),
            Shape::Array { element, size } if element.is_letter() && value.address().is_ok() => {
                let count = Some(size / element.size()).filter(|&count| count != 0);
                Self::leaf(text(&value.part(element, 0), Length::UpToNul(count), limits.letters))
            }
            Shape::Array { .. } | Shape::Class { .. } => Self::aggregate(value, limits),
            Shape::Function { .. } => {
                Self::leaf(value.address().map(|address| value.ty.program.describe(address)))
            }
            Shape::Opaque => Self::leaf(value.presence().map(|()| "{no definition in the PDB}".into())),
        }
    }

    /// Something reached through a pointer or a reference, which may be of a derived class.
    fn object(value: &Value<'a>, limits: Limits) -> Self {
        // A smart pointer is followed at once, so one that leads to itself would never end.
        let Some(whole) = value.most_derived().filter(|it| it.container().is_none()) else {
            return Self::of(value, limits);
        };
        Self { text: Ok(Some(format!("({})", whole.ty.name()))), ..Self::of(&whole, limits) }
    }

    fn pointer(address: Known<u64>, target: Type<'a>, limits: Limits) -> Self {
        let Ok(start @ 1..) = address else { return Self::leaf(address.map(|_| "0x0".into())) };
        let object = Value::at(target, address);
        let labelled = |label: Option<String>| {
            Self::leaf(Ok(label.map_or(format!("{start:#x}"), |label| format!("{start:#x} {label}"))))
        };
        let inside = match target.shape() {
            Shape::Function { .. } => return Self::leaf(Ok(target.program.describe(start))),
            Shape::Opaque => return labelled(None),
            _ if target.is_letter() => Self::leaf(text(&object, Length::UpToNul(None), limits.letters)),
            Shape::Class { .. } if !matches!(object.container(), Some(Container::Pointer(_))) => {
                Self::object(&object, limits)
            }
            _ => return labelled(None).with(vec![("*".into(), object)]),
        };
        match inside.text {
            Ok(label) => Self { text: labelled(label).text, ..inside },
            Err(_) => labelled(None).with(vec![("*".into(), object)]),
        }
    }

    fn aggregate(value: &Value<'a>, limits: Limits) -> Self {
        if let Err(why) = value.presence() {
            return Self::leaf(Err(why));
        }
        match value.elements().or_else(|| value.container()) {
            Some(Container::Pointer(pointer)) => Self::of(&pointer, limits),
            Some(Container::Text(first, len)) => {
                Self::leaf(len.and_then(|len| text(&first, Length::Exactly(len), limits.letters)))
            }
            Some(Container::Items(first, len)) => {
                let (count, size) = (len.unwrap_or(0), first.ty.size());
                // Elements that the dump lacks are all alike: one says it.
                let most = if first.presence() == Err(Absence::NotInDump) { 1 } else { limits.items };
                let item =
                    |index: u64| (format!("[{index}]"), first.part(first.ty, index.wrapping_mul(size)));
                let children = (0..count.min(most)).map(item).collect();
                Self { text: len.map(|len| Some(format!("size={len}"))), children, count }
            }
            None => {
                let members = value.ty.layout().members.into_iter().filter(|it| it.name != VTABLE_POINTER);
                let children: Vec<_> = members.map(|it| (it.name.clone(), value.member(&it))).collect();
                Self { text: Ok(children.is_empty().then(|| "{}".into())), children: Vec::new(), count: 0 }
                    .with(children)
            }
        }
    }
}
