//! Breakpad's text symbol files.

mod index;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::index::{Entry, Fields, Index, covering, up_to};
use super::lazy::Lazy;
use super::names::without_signature;
use super::{
    Call, CfiRule, Coverage, DEEPEST_INLINING, FrameData, FrameRule, Function, HIDDEN_LINES, Location,
};
use crate::address::Rva;
use crate::identity::DebugId;
use crate::source::Source;
use crate::{Error, Result};

const BOM: &[u8] = "\u{FEFF}".as_bytes();

pub struct Breakpad {
    source: Arc<Source>,
    pub id: DebugId,
    pub coverage: Coverage,
    index: Lazy<Index>,
}

/// A file's number and a line.
type Position = (u32, u32);

impl Breakpad {
    pub fn recognises(start: &[u8]) -> bool {
        start.strip_prefix(BOM).unwrap_or(start).starts_with(b"MODULE ")
    }

    pub fn open(source: Arc<Source>) -> Result<Self> {
        let head = String::from_utf8_lossy(&source.read(0, source.len().min(4096) as usize)?).into_owned();
        let id = head.split_whitespace().nth(3).and_then(parse_id);
        let id = id.ok_or_else(|| Error::BadSymbols("its MODULE line has no debug id".into()))?;
        let coverage = if head.contains("\nFILE ") { Coverage::Full } else { Coverage::Stripped };
        Ok(Self { source, id, coverage, index: Lazy::default() })
    }

    fn index(&self) -> Result<&Index> {
        self.index.get_or_load(|| Index::read(&self.source))
    }

    fn text(&self, span: &Range<u64>) -> Result<String> {
        let bytes = self.source.read(span.start, (span.end - span.start) as usize)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
    }

    /// The name in a `FILE` or `INLINE_ORIGIN` record.
    fn numbered(&self, table: &FxHashMap<u32, Range<u64>>, number: u32) -> Result<Option<String>> {
        let Some(span) = table.get(&number) else { return Ok(None) };
        Ok(self.text(span)?.splitn(3, ' ').nth(2).map(str::to_owned))
    }

    /// The `FUNC` that holds `rva`, or else a `PUBLIC` with no other function's start in between.
    fn symbol(&self, rva: Rva) -> Result<Option<&Entry>> {
        let index = self.index()?;
        Ok(covering(&index.functions, rva.0).or_else(|| {
            let public = up_to(&index.publics, rva.0).next()?;
            let function = up_to(&index.functions, rva.0).next();
            function.is_none_or(|function| function.start < public.start).then_some(public)
        }))
    }

    pub fn locate(&self, rva: Rva) -> Result<Option<Location>> {
        let (index, Some(entry)) = (self.index()?, self.symbol(rva)?) else { return Ok(None) };
        let text = self.text(&entry.text)?;
        let mut lines = text.lines().map(Fields);
        let Some((_, name)) = lines.next().and_then(parse_head) else { return Ok(None) };
        let (mut inlines, mut position) = (Vec::new(), None);
        for mut fields in lines {
            if fields.accept("INLINE") {
                inlines.extend(parse_inline(fields, rva.0));
            } else {
                position = parse_line(fields, rva.0).or(position);
            }
        }
        inlines.sort_by_key(|&(depth, ..)| depth);
        inlines.dedup_by_key(|&mut (depth, ..)| depth);
        let call = |name: &str, position: Option<Position>| -> Result<Call> {
            let position = position.filter(|(_, line)| !HIDDEN_LINES.contains(line));
            let file = position.map(|(file, _)| self.numbered(&index.files, file)).transpose()?.flatten();
            let function = without_signature(name).into();
            Ok(Call { function, file: file.map(Arc::from), line: position.map(|(_, line)| line) })
        };
        let mut calls = Vec::new();
        for &(_, origin, call_site) in inlines.iter().take(DEEPEST_INLINING).rev() {
            let name = self.numbered(&index.origins, origin)?;
            calls.push(call(name.as_deref().unwrap_or(super::UNNAMED_INLINE), position.replace(call_site))?);
        }
        calls.push(call(name, position)?);
        Ok(Some(Location { calls, entry: Rva(entry.start), aliases: Vec::new() }))
    }

    pub fn function(&self, rva: Rva) -> Result<Option<Function>> {
        let entry = covering(&self.index()?.functions, rva.0);
        Ok(entry.map(|it| Function {
            entry: Rva(it.start),
            block: block(it),
            body: None,
            layout: None,
            is_funclet: false,
        }))
    }

    pub fn parameter_size(&self, rva: Rva) -> Result<Option<u32>> {
        if let Some(frame) = self.frame_data(rva)? {
            return Ok(Some(frame.parameter_size));
        }
        let Some(entry) = self.symbol(rva)? else { return Ok(None) };
        Ok(parse_head(Fields(&self.text(&entry.text)?)).map(|(size, _)| size))
    }

    pub fn frame_data(&self, rva: Rva) -> Result<Option<FrameData>> {
        let index = self.index()?;
        let entry = covering(&index.frame_data, rva.0).or_else(|| covering(&index.fpo, rva.0));
        let Some(entry) = entry else { return Ok(None) };
        Ok(parse_frame_data(&self.text(&entry.text)?, block(entry)))
    }

    pub fn cfi_rules(&self, rva: Rva) -> Result<Option<Vec<CfiRule>>> {
        let Some(entry) = covering(&self.index()?.cfi, rva.0) else { return Ok(None) };
        let text = self.text(&entry.text)?;
        let mut rules: Vec<CfiRule> = Vec::new();
        for mut fields in text.lines().map(Fields) {
            let first = fields.accept("STACK CFI") && fields.accept("INIT");
            if fields.hex().is_none_or(|start| start > rva.0) {
                break;
            }
            for word in fields.0.split_whitespace().skip(first.into()) {
                if let Some(register) = word.strip_suffix(':') {
                    rules.retain(|(other, _)| other != register);
                    rules.push((register.to_owned(), String::new()));
                } else if let Some((_, expression)) = rules.last_mut() {
                    expression.extend([if expression.is_empty() { "" } else { " " }, word]);
                }
            }
        }
        Ok(Some(rules))
    }
}

fn block(entry: &Entry) -> Range<Rva> {
    Rva(entry.start)..Rva(entry.start.saturating_add(entry.len))
}

fn parse_id(text: &str) -> Option<DebugId> {
    let (guid, age) = text.split_at_checked(32)?;
    let mut guid = u128::from_str_radix(guid, 16).ok()?.to_be_bytes();
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    Some(DebugId { guid, age: u32::from_str_radix(age, 16).ok()? })
}

/// `FUNC [m] address size parameter_size name`, or `PUBLIC` with no size.
fn parse_head(mut fields: Fields<'_>) -> Option<(u32, &str)> {
    let is_function = fields.word() == "FUNC";
    fields.accept("m");
    fields.word();
    if is_function {
        fields.word();
    }
    Some((fields.hex()?, fields.0))
}

fn holds(fields: &mut Fields, rva: u32) -> Option<bool> {
    let (start, len) = (fields.hex()?, fields.hex()?);
    Some(rva.checked_sub(start).is_some_and(|past| past < len))
}

/// `address size line file`
fn parse_line(mut fields: Fields, rva: u32) -> Option<Position> {
    let line = holds(&mut fields, rva)?.then(|| fields.decimal())??;
    Some((fields.decimal()?, line))
}

/// `depth call_line call_file origin (address size)+`
fn parse_inline(mut fields: Fields, rva: u32) -> Option<(u32, u32, Position)> {
    let (depth, line, file, origin) =
        (fields.decimal()?, fields.decimal()?, fields.decimal()?, fields.decimal()?);
    while !holds(&mut fields, rva)? {}
    Some((depth, origin, (file, line)))
}

/// `STACK WIN type address size prolog epilog parameters saved locals max_stack has_program rest`
fn parse_frame_data(text: &str, block: Range<Rva>) -> Option<FrameData> {
    let mut fields = Fields(text.splitn(6, ' ').nth(5)?);
    let [prolog_size, _, parameter_size, saved_registers_size, locals_size, _, has_program] =
        [(); 7].map(|()| fields.hex());
    let rule = match has_program? {
        0 => FrameRule::Fpo { uses_ebp: fields.hex()? != 0, has_frame_pointer: false },
        _ => FrameRule::Program(fields.0.into()),
    };
    Some(FrameData {
        block,
        prolog_size: prolog_size?,
        parameter_size: parameter_size?,
        saved_registers_size: saved_registers_size?,
        locals_size: locals_size?,
        rule,
    })
}
