//! Numbers, enumerators and strings as text.

use super::types::{Number, Type};
use super::value::{Absence, Known, Value, mask};
use crate::bytes::u32_at;

/// How much of a string literal stands for its name.
const LITERAL_LETTERS: u64 = 60;

pub fn number(value: &Value, kind: Number, size: u64) -> Known<String> {
    let number = value.integer()?;
    Ok(match (kind, number) {
        (Number::Float, _) if size == 4 => format!("{:?}", value.float()? as f32),
        (Number::Float, _) => format!("{:?}", value.float()?),
        (Number::Bool, 0 | 1) => (number == 1).to_string(),
        (Number::Letter, 0x20..0x7F) => format!("{number} '{}'", number as u8 as char),
        (Number::Unsigned, _) => (number as u128).to_string(),
        _ => number.to_string(),
    })
}

pub fn enumerator(ty: Type, number: i128) -> String {
    // Compilers disagree on the sign of an enumerator's record.
    let bits = |value: i128| value as u128 & mask(8 * ty.size());
    let all = ty.enumerators();
    if let Some((name, _)) = all.iter().find(|&&(_, value)| bits(value) == bits(number)) {
        return name.clone();
    }
    let is_flag = |value: i128| bits(value).is_power_of_two();
    let set: Vec<_> = all.iter().filter(|&&(_, value)| is_flag(value) && value & number != 0).collect();
    let are_flags = all.iter().all(|&(_, value)| value == 0 || is_flag(value));
    if are_flags && set.len() > 1 && set.iter().fold(0, |sum, (_, value)| sum | bits(*value)) == bits(number)
    {
        return format!("{number} ({})", set.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(" | "));
    }
    number.to_string()
}

#[derive(Clone, Copy)]
pub enum Length {
    Exactly(u64),
    /// Within a buffer of so many letters, if that is known.
    UpToNul(Option<u64>),
}

pub fn literal_text(first: &Value) -> Known<String> {
    text(first, Length::UpToNul(None), LITERAL_LETTERS)
}

/// Up to `letters` of it in quotes, followed by `...` if it goes on.
pub fn text(first: &Value, length: Length, letters: u64) -> Known<String> {
    let size = first.ty.size().clamp(1, 4) as usize;
    let most = match length {
        Length::Exactly(0) => return Ok("\"\"".into()),
        Length::Exactly(len) | Length::UpToNul(Some(len)) => len,
        Length::UpToNul(None) => u64::MAX,
    };
    let bytes = first.ty.program.bytes(first.address()?, most.min(letters) as usize * size);
    let count = bytes.len() / size;
    if count == 0 {
        return Err(Absence::NotInDump);
    }
    let nul = bytes.chunks_exact(size).position(|letter| letter.iter().all(|&byte| byte == 0));
    let end = nul.filter(|_| matches!(length, Length::UpToNul(_)));
    let bytes = &bytes[..end.unwrap_or(count) * size];
    let text = match size {
        1 => String::from_utf8_lossy(bytes).into_owned(),
        2 => String::from_utf16_lossy(
            &bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect::<Vec<_>>(),
        ),
        _ => bytes
            .chunks(4)
            .map(|unit| u32_at(unit, 0).and_then(char::from_u32).unwrap_or('\u{FFFD}'))
            .collect(),
    };
    Ok(format!("{text:?}{}", if end.is_none() && (count as u64) < most { "..." } else { "" }))
}
