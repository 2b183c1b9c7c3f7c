//! Reads a C++ expression and computes it as it goes. Nothing is called and nothing is written.

use super::frame::Frame;
use super::operators::{self, invalid};
use super::primitives::{BOOL, DOUBLE, INT, INT64, UINT64, VOID};
use super::types::Type;
use super::value::Value;
use crate::Result;

const LONGEST: usize = 2048;
const DEEPEST: u32 = 64;

/// Each with how tightly it binds. An operator stands before those that it starts with.
const BINARY: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];
const NAMED_CASTS: [&str; 2] = ["static_cast", "reinterpret_cast"];

struct Parser<'f, 'a> {
    frame: &'f Frame<'a>,
    rest: &'f str,
    depth: u32,
}

pub fn evaluate<'a>(frame: &Frame<'a>, expression: &str) -> Result<Value<'a>> {
    if expression.len() > LONGEST {
        return Err(invalid(format!("an expression may have {LONGEST} characters at most")));
    }
    let mut parser = Parser { frame, rest: expression, depth: 0 };
    let value = parser.binary(0)?;
    if parser.rest.trim().is_empty() { Ok(value) } else { Err(parser.expected("an operator")) }
}

impl<'f, 'a> Parser<'f, 'a> {
    fn accept(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> crate::Error {
        invalid(match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        })
    }

    fn close(&mut self, token: &str) -> Result<Value<'a>> {
        let value = self.binary(0)?;
        if self.accept(token) { Ok(value) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn primitive(&self, index: u32) -> Type<'a> {
        Type::primitive(self.frame.program, index)
    }

    fn binary(&mut self, weakest: u8) -> Result<Value<'a>> {
        let mut left = self.unary()?;
        while let Some(&(operator, strength)) =
            BINARY.iter().find(|it| self.rest.trim_start().starts_with(it.0))
            && strength > weakest
        {
            self.accept(operator);
            left = operators::binary(operator, left, self.binary(strength)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value<'a>> {
        if self.depth == DEEPEST {
            return Err(invalid(format!("an expression may nest {DEEPEST} deep at most")));
        }
        self.depth += 1;
        let value = if let Some(operator) = ["*", "&", "-", "!", "~"].into_iter().find(|it| self.accept(it)) {
            operators::unary(operator, self.unary()?)
        } else if let Some(ty) = self.type_between('(', ')') {
            operators::cast(self.unary()?, ty)
        } else {
            self.postfix()
        };
        self.depth -= 1;
        value
    }

    /// Takes a type in brackets, if that comes next. A variable hides a type of its name.
    fn type_between(&mut self, open: char, close: char) -> Option<Type<'a>> {
        let (name, rest) = bracketed(self.rest.trim_start(), open, close)?;
        let ty =
            self.frame.type_named(name).filter(|_| matches!(self.frame.lookup(name.trim()), Ok(None)))?;
        self.rest = rest;
        Some(ty)
    }

    fn postfix(&mut self) -> Result<Value<'a>> {
        let mut value = self.primary()?;
        loop {
            value = if self.accept("->") || self.accept(".") {
                let name = self.word().ok_or_else(|| self.expected("a member's name"))?;
                operators::member(value.clone(), name)
                    .or_else(|error| self.frame.static_member(&value, name).ok_or(error))?
            } else if self.accept("[") {
                operators::index(value, self.close("]")?)?
            } else if self.accept("(") {
                return Err(invalid("a function cannot be called in a dump".into()));
            } else {
                return Ok(value);
            };
        }
    }

    fn take(&mut self, len: usize) -> Option<&'f str> {
        let word;
        (word, self.rest) = self.rest.trim_start().split_at(len);
        Some(word).filter(|word| !word.is_empty())
    }

    fn word(&mut self) -> Option<&'f str> {
        self.take(word_len(self.rest.trim_start()))
    }

    /// `a::b<int>::c`, perhaps after `module!`.
    fn name(&mut self) -> Option<&'f str> {
        let text = self.rest.trim_start();
        let mut rest = text;
        loop {
            rest = &rest[word_len(rest)..];
            let after_arguments = bracketed(rest, '<', '>').and_then(|(_, after)| after.strip_prefix("::"));
            let after_module = [".exe!", ".dll!", "!"].iter().find_map(|mark| rest.strip_prefix(mark));
            let after_module = after_module.filter(|after| !after.starts_with('='));
            let Some(more) = rest.strip_prefix("::").or(after_arguments).or(after_module) else { break };
            rest = more;
        }
        self.take(text.len() - rest.len())
    }

    fn primary(&mut self) -> Result<Value<'a>> {
        if self.accept("(") {
            return self.close(")");
        }
        if self.accept("@") || self.accept("$") {
            let name = self.word().unwrap_or_default().to_ascii_lowercase();
            return self
                .frame
                .register_named(&name)
                .ok_or_else(|| invalid(format!("there is no register `{name}`")));
        }
        if self.rest.trim_start().starts_with(|letter: char| letter.is_ascii_digit()) {
            return self.number();
        }
        let name = self.name().ok_or_else(|| self.expected("a name or a number"))?;
        Ok(match name {
            "true" | "false" => Value::computed(self.primitive(BOOL), (name == "true").into()),
            "nullptr" | "NULL" => Value::computed(self.primitive(VOID).pointer(), 0),
            "sizeof" => {
                let ty = self
                    .type_between('(', ')')
                    .map_or_else(|| self.unary().map(|it| it.referent().ty), Ok)?;
                let size =
                    Some(ty.size()).filter(|&size| size != 0).ok_or_else(|| operators::incomplete(ty))?;
                Value::computed(self.primitive(UINT64), size.into())
            }
            _ if NAMED_CASTS.contains(&name) => {
                let ty =
                    self.type_between('<', '>').ok_or_else(|| self.expected("a type in angle brackets"))?;
                if !self.accept("(") {
                    return Err(self.expected("`(`"));
                }
                let value = self.close(")")?;
                let is_raw = name == "reinterpret_cast" && value.ty.target().is_some();
                let value =
                    if is_raw { operators::cast(value, self.primitive(VOID).pointer())? } else { value };
                operators::cast(value, ty)?
            }
            _ => self
                .frame
                .lookup(name)?
                .or_else(|| self.frame.register_named(name))
                .ok_or_else(|| self.unknown(name))?,
        })
    }

    fn unknown(&self, name: &str) -> crate::Error {
        let variables = self.frame.variables();
        let names = variables
            .map(|all| all.into_iter().take(40).map(|(name, _)| name).collect::<Vec<_>>().join(", "));
        invalid(match names.as_deref() {
            None => format!("`{name}` is not known, and this frame has no private symbols"),
            Some("") => format!("`{name}` is no variable or type here; the frame has no variables"),
            Some(names) => format!("`{name}` is no variable or type here; the frame has: {names}"),
        })
    }

    /// Debuggers print an address with a backtick in the middle.
    fn number(&mut self) -> Result<Value<'a>> {
        let text = self.rest.trim_start();
        let len = text.find(|letter: char| !letter.is_ascii_alphanumeric() && !".`'".contains(letter));
        let written = self.take(len.unwrap_or(text.len())).unwrap_or_default();
        let digits = written.replace(['`', '\''], "").to_ascii_lowercase();
        let whole = digits.trim_end_matches(['u', 'l']);
        let integer = match whole.strip_prefix("0x").or(written.contains('`').then_some(whole)) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => whole.parse(),
        };
        if let Ok(number) = integer {
            let fits =
                [(i32::MAX as u64, INT), (i64::MAX as u64, INT64)].into_iter().find(|it| number <= it.0);
            return Ok(Value::computed(self.primitive(fits.map_or(UINT64, |it| it.1)), number.into()));
        }
        let float = digits.trim_end_matches('f').parse::<f64>().ok().filter(|_| digits.contains('.'));
        let float =
            float.ok_or_else(|| invalid(format!("`{written}` is not a number; write hex as 0x1F")))?;
        Ok(Value::computed(self.primitive(DOUBLE), float.to_bits().into()))
    }
}

fn word_len(text: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())
}

/// What stands between the bracket that `text` starts with and its partner, and what follows.
fn bracketed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let text = text.strip_prefix(open)?;
    let mut depth = 1;
    let end = text.find(|letter| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}
