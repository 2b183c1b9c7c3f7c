//! C++'s operators on values. An operand that is absent makes the result absent for the same reason.

use super::containers::Container;
use super::primitives::{BOOL, DOUBLE, INT, INT64, UINT, UINT64};
use super::types::{Number, Shape, Type};
use super::value::{Known, Storage, Value};
use crate::{Error, Result};

pub fn invalid(message: String) -> Error {
    Error::InvalidRequest(message)
}

pub fn incomplete(ty: Type) -> Error {
    invalid(format!("no PDB at hand defines `{}`", ty.name()))
}

fn computed(ty: Type, number: Known<i128>) -> Value {
    number.map_or_else(|why| Value::new(ty, Storage::Absent(why)), |number| Value::computed(ty, number))
}

fn is_float(ty: Type) -> bool {
    matches!(ty.shape(), Shape::Number { kind: Number::Float, .. })
}

fn address_of(value: Value) -> Value {
    computed(value.ty.pointer(), value.address().map(i128::from))
}

/// A number, an enum or a pointer. Arrays and smart pointers become pointers.
pub fn scalar(value: Value) -> Result<Value> {
    let value = value.referent();
    match (value.ty.shape(), value.container()) {
        (Shape::Number { .. } | Shape::Enum { .. } | Shape::Pointer { .. }, _) => Ok(value),
        (Shape::Function { .. }, _) => Ok(address_of(value)),
        (Shape::Array { element, .. }, _) => Ok(address_of(value.part(element, 0))),
        (_, Some(Container::Pointer(pointer))) => Ok(pointer),
        _ => Err(invalid(format!("a `{}` is not a number or a pointer", value.ty.name()))),
    }
}

fn dereference(value: Value) -> Result<Value> {
    let name = value.ty.name();
    scalar(value)
        .ok()
        .and_then(|it| it.target())
        .ok_or_else(|| invalid(format!("a `{name}` is not a pointer")))
}

/// `.` and `->` alike, as in a debugger. The members of the dynamic type count too.
pub fn member<'a>(value: Value<'a>, name: &str) -> Result<Value<'a>> {
    let value = value.referent();
    let object = dereference(value.clone()).unwrap_or(value.clone());
    let found = object.member_named(name).or_else(|| object.most_derived()?.member_named(name));
    found.or_else(|| value.member_named(name)).ok_or_else(|| {
        let names: Vec<_> = object.ty.layout().members.into_iter().take(40).map(|it| it.name).collect();
        match object.ty.shape() {
            Shape::Opaque => incomplete(object.ty),
            _ if names.is_empty() => invalid(format!("a `{}` has no members", object.ty.name())),
            _ => invalid(format!(
                "`{}` has no member `{name}`; it has: {}",
                object.ty.name(),
                names.join(", ")
            )),
        }
    })
}

pub fn index<'a>(value: Value<'a>, index: Value<'a>) -> Result<Value<'a>> {
    let (value, index) = (value.referent(), scalar(index)?.integer());
    // A built-in array is often declared shorter than it is, so only a container's length is checked.
    let (first, len) = match (value.elements(), value.container()) {
        (Some(Container::Items(first, _)), _) => (first, None),
        (_, Some(Container::Items(first, len) | Container::Text(first, len))) => (first, len.ok()),
        _ => (dereference(value)?, None),
    };
    match (index, len, first.ty.size()) {
        (.., 0) => Err(incomplete(first.ty)),
        (Ok(index), Some(len), _) if !(0..len.into()).contains(&index) => {
            Err(invalid(format!("index {index} is out of range: the size is {len}")))
        }
        (Ok(index), _, size) => Ok(first.part(first.ty, (index as u64).wrapping_mul(size))),
        (Err(why), ..) => Ok(Value::at(first.ty, Err(why))),
    }
}

pub fn cast<'a>(value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    let value = scalar(value)?;
    let number = match to.shape() {
        Shape::Number { kind: Number::Float, size: 4 } => {
            value.float().map(|it| (it as f32).to_bits().into())
        }
        Shape::Number { kind: Number::Float, .. } => value.float().map(|it| it.to_bits().into()),
        Shape::Number { kind: Number::Bool, .. } => value.float().map(|it| (it != 0.0).into()),
        Shape::Number { .. } | Shape::Enum { .. } if is_float(value.ty) => value.float().map(|it| it as i128),
        Shape::Number { .. } | Shape::Enum { .. } => value.integer(),
        Shape::Pointer { target, .. } => value.integer().and_then(|address| {
            let shift =
                value.target().filter(|_| address != 0).and_then(|object| base_shift(&object, target));
            Ok(address.wrapping_add(shift.unwrap_or(Ok(0))?))
        }),
        _ => return Err(invalid(format!("cast to `{}*` to see the object at an address", to.name()))),
    };
    Ok(computed(to, number))
}

/// How far a pointer moves in a cast to a base class or to a derived one.
fn base_shift<'a>(object: &Value<'a>, to: Type<'a>) -> Option<Known<i128>> {
    let position = |class: Type<'a>, base: Type| {
        let name = base.tag_name();
        class.layout().bases.into_iter().find(|(it, _)| it.tag_name() == name).map(|(_, position)| position)
    };
    let up = position(object.ty, to)
        .map(|position| object.offset_of(position).map(|offset| (offset as i64).into()));
    up.or_else(|| {
        position(to, object.ty).filter(|it| it.virtual_base.is_none()).map(|it| Ok(-i128::from(it.offset)))
    })
}

pub fn unary<'a>(operator: &str, value: Value<'a>) -> Result<Value<'a>> {
    let int = |number| Value::computed(Type::primitive(value.ty.program, INT), number);
    match operator {
        "*" => dereference(value).map(|object| object.most_derived().unwrap_or(object)),
        "&" => Ok(address_of(value.referent())),
        "-" => binary("-", int(0), value),
        "!" => binary("==", int(0), value),
        _ => binary("^", int(-1), value),
    }
}

pub fn binary<'a>(operator: &str, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
    let (left, right) = (scalar(left)?, scalar(right)?);
    let primitive = |index| Type::primitive(left.ty.program, index);
    let floats = is_float(left.ty) || is_float(right.ty);
    let common = primitive(if floats { DOUBLE } else { common_integer(left.ty, right.ty) });
    let promoted = |value: &Value<'a>| cast(value.clone(), common);
    let (a, b) = (promoted(&left)?, promoted(&right)?);
    let both = a.integer().and_then(|a| Ok((a, b.integer()?)));
    let reals = a.float().and_then(|a| Ok((a, b.float()?)));
    let order =
        if floats { reals.map(|(a, b)| a.partial_cmp(&b)) } else { both.map(|(a, b)| Some(a.cmp(&b))) };
    let truth = match operator {
        "==" => Some(order.map(|it| it.is_some_and(|it| it.is_eq()))),
        "!=" => Some(order.map(|it| it.is_none_or(|it| it.is_ne()))),
        "<" => Some(order.map(|it| it.is_some_and(|it| it.is_lt()))),
        "<=" => Some(order.map(|it| it.is_some_and(|it| it.is_le()))),
        ">" => Some(order.map(|it| it.is_some_and(|it| it.is_gt()))),
        ">=" => Some(order.map(|it| it.is_some_and(|it| it.is_ge()))),
        "&&" => Some(a.float().and_then(|a| Ok(a != 0.0 && b.float()? != 0.0))),
        "||" => Some(a.float().and_then(|a| Ok(a != 0.0 || b.float()? != 0.0))),
        _ => None,
    };
    if let Some(truth) = truth {
        return Ok(computed(primitive(BOOL), truth.map(i128::from)));
    }
    if floats {
        let apply: fn(f64, f64) -> f64 = match operator {
            "+" => |a, b| a + b,
            "-" => |a, b| a - b,
            "*" => |a, b| a * b,
            "/" => |a, b| a / b,
            _ => return Err(invalid(format!("`{operator}` needs integers"))),
        };
        return Ok(computed(common, reals.map(|(a, b)| apply(a, b).to_bits().into())));
    }
    let step = |pointer: &Value| pointer.ty.target().map(|target| i128::from(target.size().max(1)));
    let raw = left.integer().and_then(|a| Ok((a, right.integer()?)));
    Ok(match (operator, step(&left), step(&right)) {
        ("-", Some(step), Some(_)) => computed(primitive(INT64), raw.map(|(a, b)| (a - b) / step)),
        ("-", Some(step), None) => computed(left.ty, raw.map(|(a, b)| a.wrapping_sub(b.wrapping_mul(step)))),
        ("+", Some(step), None) => computed(left.ty, raw.map(|(a, b)| a.wrapping_add(b.wrapping_mul(step)))),
        ("+", None, Some(_)) => binary("+", right, left)?,
        ("/" | "%", ..) if b.integer() == Ok(0) => return Err(invalid("division by zero".into())),
        _ => computed(common, both.map(|(a, b)| arithmetic(operator, a, b))),
    })
}

/// The usual arithmetic conversions.
fn common_integer(left: Type, right: Type) -> u32 {
    let size = left.size().max(right.size()).max(4);
    let is_unsigned = |ty: Type| {
        ty.size() == size
            && matches!(ty.shape(), Shape::Number { kind: Number::Unsigned, .. } | Shape::Pointer { .. })
    };
    [[INT, UINT], [INT64, UINT64]][usize::from(size > 4)]
        [usize::from(is_unsigned(left) || is_unsigned(right))]
}

fn arithmetic(operator: &str, a: i128, b: i128) -> i128 {
    match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a / b,
        "%" => a % b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << b.clamp(0, 64),
        _ => a >> b.clamp(0, 64),
    }
}
