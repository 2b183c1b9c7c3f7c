//! Strings, sequences and smart pointers of Microsoft's, GCC's and LLVM's libraries and of Unreal.
//!
//! Libraries move their members between wrappers from version to version, but seldom rename them. So a
//! member is looked for by its name at any depth.

use super::types::{Shape, Type};
use super::value::{Absence, Known, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    String,
    Vector,
    FixedArray,
    Pointer,
    UnrealString,
    UnrealArray,
}

/// A class's name up to its template arguments, less any inline namespace.
const FAMILIES: [(&str, Family); 17] = [
    ("std::basic_string", Family::String),
    ("std::basic_string_view", Family::String),
    ("std::vector", Family::Vector),
    ("std::array", Family::FixedArray),
    ("std::unique_ptr", Family::Pointer),
    ("std::shared_ptr", Family::Pointer),
    ("TUniquePtr", Family::Pointer),
    ("TSharedPtr", Family::Pointer),
    ("TSharedRef", Family::Pointer),
    ("TObjectPtr", Family::Pointer),
    ("TRefCountPtr", Family::Pointer),
    ("Microsoft::WRL::ComPtr", Family::Pointer),
    ("FString", Family::UnrealString),
    ("FUtf8String", Family::UnrealString),
    ("FAnsiString", Family::UnrealString),
    ("TArray", Family::UnrealArray),
    ("TArrayView", Family::UnrealArray),
];
const INLINE_NAMESPACES: [&str; 2] = ["__cxx11::", "__1::"];
const STRING_DATA: &[&str] = &["_Ptr", "_Mydata", "_M_p", "_M_str"];
const STRING_LENGTH: &[&str] = &["_Mysize", "_M_string_length", "_M_len"];
const VECTOR_BEGIN: &[&str] = &["_Myfirst", "_M_start", "__begin_"];
const VECTOR_END: &[&str] = &["_Mylast", "_M_finish", "__end_"];
const FIXED_ELEMENTS: &[&str] = &["_Elems", "_M_elems", "__elems_"];
const POINTERS: &[&str] = &[
    "_Myval2",
    "_Ptr",
    "_M_head_impl",
    "_M_ptr",
    "__ptr_",
    "Ptr",
    "Object",
    "DebugPtr",
    "Reference",
    "ptr_",
];
const MOST_SEARCHED: u32 = 128;
/// No real container is longer. One that says so is damaged or not yet constructed.
const LONGEST: u64 = 1 << 40;

pub enum Container<'a> {
    /// The first element and how many there are.
    Text(Value<'a>, Known<u64>),
    Items(Value<'a>, Known<u64>),
    Pointer(Value<'a>),
}

pub fn family(ty: Type) -> Option<Family> {
    let name = ty.tag_name()?;
    let (template, arguments) = name.split_once('<').unwrap_or((&name, ">"));
    let template =
        INLINE_NAMESPACES.iter().fold(template.to_owned(), |name, inline| name.replace(inline, ""));
    let is_nested_class = !arguments.ends_with('>');
    let is_bit_set = template == "std::vector" && arguments.starts_with("bool,");
    let known = FAMILIES.iter().find(|(known, _)| *known == template);
    known.filter(|_| !is_nested_class && !is_bit_set).map(|&(_, family)| family)
}

impl<'a> Value<'a> {
    /// `None` also for one whose members make no sense, which is then shown as it is.
    pub fn container(&self) -> Option<Container<'a>> {
        let container = match family(self.ty)? {
            Family::String => self.standard_string()?,
            Family::Vector => self.vector()?,
            Family::FixedArray => return self.find(FIXED_ELEMENTS, |_| true)?.elements(),
            Family::Pointer => Container::Pointer(self.find(POINTERS, is_pointer)?),
            Family::UnrealArray => self.unreal_array().map(|(first, len)| Container::Items(first, len))?,
            Family::UnrealString => {
                let (first, len) = self.member_named("Data")?.unreal_array()?;
                Container::Text(first, len.map(|with_nul| with_nul.saturating_sub(1)))
            }
        };
        match container {
            Container::Text(_, Ok(LONGEST..)) | Container::Items(_, Ok(LONGEST..)) => None,
            _ => Some(container),
        }
    }

    /// A built-in array's.
    pub fn elements(&self) -> Option<Container<'a>> {
        let Shape::Array { element, size } = self.ty.shape() else { return None };
        Some(Container::Items(self.part(element, 0), Ok(size.checked_div(element.size()).unwrap_or(0))))
    }

    /// The shallowest member with one of `names`.
    fn find(&self, names: &[&str], fits: fn(Type) -> bool) -> Option<Self> {
        let mut queue = std::collections::VecDeque::from([self.clone()]);
        for _ in 0..MOST_SEARCHED {
            let holder = queue.pop_front()?;
            for member in holder.ty.layout().members {
                if names.contains(&&*member.name) && fits(member.ty) {
                    return Some(holder.member(&member));
                }
                queue.extend(member.ty.tag_name().map(|_| holder.member(&member)));
            }
        }
        None
    }

    fn count(&self, names: &[&str]) -> Option<Known<u64>> {
        Some(self.find(names, |ty| matches!(ty.shape(), Shape::Number { .. }))?.pointer())
    }

    fn standard_string(&self) -> Option<Container<'a>> {
        let (len, mut first) = (self.count(STRING_LENGTH)?, self.find(STRING_DATA, is_pointer)?.target()?);
        // Microsoft's keeps a short text in the object, and says so by its capacity.
        if let (Some(buffer), Some(capacity)) = (self.find(&["_Buf"], |_| true), self.count(&["_Myres"])) {
            match (capacity, len) {
                (Ok(capacity), Ok(len)) if len > capacity => return None,
                (Ok(capacity), _) if capacity >= buffer.ty.size().checked_div(first.ty.size())? => {}
                (Ok(_), _) => first = buffer.part(first.ty, 0),
                (Err(why), _) => first = Self::at(first.ty, Err(why)),
            }
        }
        Some(Container::Text(first, len))
    }

    fn vector(&self) -> Option<Container<'a>> {
        let (begin, end) = (self.find(VECTOR_BEGIN, is_pointer)?, self.find(VECTOR_END, is_pointer)?);
        let first = begin.target()?;
        let (bytes, size) =
            (begin.pointer().and_then(|begin| Ok(end.pointer()?.wrapping_sub(begin))), first.ty.size());
        let is_whole = size != 0 && !bytes.is_ok_and(|bytes| bytes % size != 0);
        is_whole.then(|| Container::Items(first, bytes.map(|bytes| bytes / size)))
    }

    fn unreal_array(&self) -> Option<(Self, Known<u64>)> {
        let len = self.member_named("ArrayNum")?.pointer();
        if let (Ok(len), Some(Ok(most))) = (len, self.member_named("ArrayMax").map(|it| it.pointer()))
            && (len > most || most >= LONGEST)
        {
            return None;
        }
        // The allocator's pointer has no type, and an inline allocator uses it only once it is full.
        let allocator = self.member_named("AllocatorInstance");
        let holder = allocator.as_ref().unwrap_or(self);
        let heap = holder.member_named("SecondaryData").unwrap_or(holder.clone());
        let pointer = heap.find(&["Data", "DataPtr"], is_pointer);
        let element = self.ty.typedef("ElementType").or_else(|| self.first_template_argument())?;
        let first = match (pointer.map(|it| it.pointer()), holder.member_named("InlineData")) {
            (None | Some(Ok(0)), Some(inline)) => inline.part(element, 0),
            (address, _) => Self::at(element, address.unwrap_or(Err(Absence::OptimizedOut))),
        };
        Some((first, len))
    }

    fn first_template_argument(&self) -> Option<Type<'a>> {
        let name = self.ty.tag_name()?;
        let (_, arguments) = name.split_once('<')?;
        let mut depth = 0;
        let end = arguments.find(|letter| {
            depth += i32::from(matches!(letter, '<' | '(')) - i32::from(matches!(letter, '>' | ')'));
            depth < 0 || depth == 0 && letter == ','
        })?;
        self.ty.program.type_named(&arguments[..end], self.ty.pdb)
    }
}

fn is_pointer(ty: Type) -> bool {
    ty.target().is_some() && !ty.is_reference()
}
