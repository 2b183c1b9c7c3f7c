//! The records of the function that holds an address.

use std::ops::Range;

use super::cursor::{Cursor, Record};
use super::inlines;
use super::kinds::*;
use super::lines::Line;
use super::module::{Block, Module};
use super::sections::Place;
use crate::Result;
use crate::symbols::{DEEPEST_INLINING, FrameBase, FrameLayout};

pub struct Procedure<'a> {
    pub module: &'a Module,
    /// The address that was asked for.
    pub place: Place,
    /// The block that holds it, and how far into it.
    pub block: &'a Block,
    pub past: u32,
    /// The function's body, and those of the functions folded into it.
    pub bodies: &'a [Block],
    /// The body's records, then those of the separated block.
    pub scopes: Vec<Scope>,
}

/// A record, and the records nested in it.
pub struct Scope {
    bytes: Vec<u8>,
    /// Records refer to each other by their offsets in the module's stream.
    base: u32,
}

/// The fields of a function's first record.
pub struct Head {
    pub name: String,
    pub body: Range<u32>,
    /// In the type stream. Zero for a thunk.
    pub signature: u32,
}

/// An inlined call that is running at the address.
pub struct Site<'a> {
    pub id: u32,
    pub line: Line,
    pub scope: &'a Scope,
    pub record: Record<'a>,
}

impl Scope {
    fn read(module: &Module, block: &Block) -> Result<Self> {
        let base = block.records.start;
        Ok(Self { bytes: module.stream.part(base, block.records.len() as u32).all()?, base })
    }

    pub fn root(&self) -> Option<Record<'_>> {
        Record::at(&self.bytes, 0)
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        Record::all(&self.bytes, 0).map(|(_, record)| record)
    }

    fn end_of(&self, mut record: Record) -> usize {
        let end = record.body.skip(4).and_then(Cursor::u32).unwrap_or(0);
        record.next.max(end.saturating_sub(self.base) as usize)
    }

    /// The records directly inside `parent`.
    pub fn children<'a>(&'a self, parent: Record) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let (mut at, end) = (parent.next, self.end_of(parent));
        std::iter::from_fn(move || {
            let record = Record::at(self.bytes.get(..end)?, at)?;
            let nests = matches!(record.kind, S_BLOCK32 | S_INLINESITE | S_INLINESITE2 | S_SEPCODE);
            at = if nests { self.end_of(record) } else { record.next };
            Some(record)
        })
    }

    pub fn head(&self) -> Option<Head> {
        let Record { kind, mut body, .. } = self.root()?;
        if kind == S_THUNK32 {
            return Some(Head { name: body.skip(21)?.name().into_owned(), body: 0..0, signature: 0 });
        }
        let (start, end, signature) = (body.skip(16)?.u32()?, body.u32()?, body.u32()?);
        let signature = if matches!(kind, S_GPROC32 | S_LPROC32) { signature } else { 0 };
        Some(Head { name: body.skip(7)?.name().into_owned(), body: start..end, signature })
    }
}

impl<'a> Procedure<'a> {
    pub fn find(module: &'a Module, place: Place) -> Result<Option<Self>> {
        let nearest = module.blocks_up_to(place);
        let Some(block) = nearest.first() else { return Ok(None) };
        let Some(past) = place.within(block.start, block.len) else { return Ok(None) };
        let entry = block.parent.unwrap_or(block.start);
        let bodies = module.blocks_up_to(entry);
        let Some(body) = bodies.first().filter(|body| body.start == entry && body.parent.is_none()) else {
            return Ok(None);
        };
        let mut scopes = vec![Scope::read(module, body)?];
        if block.parent.is_some() {
            scopes.push(Scope::read(module, block)?);
        }
        Ok(Some(Self { module, place, block, past, bodies, scopes }))
    }

    pub fn entry(&self) -> Place {
        self.bodies[0].start
    }

    pub fn head(&self) -> Option<Head> {
        self.scopes[0].head()
    }

    /// Whether its records follow variables from place to place.
    pub fn has_live_ranges(&self) -> bool {
        self.scopes[0].records().any(|record| record.kind == S_LOCAL)
    }

    /// Whether the address is the last byte of a call through a pointer or an import. Only MSVC lists those.
    pub fn ends_indirect_call(&self) -> Option<bool> {
        const CALL_LENGTHS: [u32; 5] = [2, 3, 4, 6, 7];
        self.layout().filter(|layout| !layout.by_clang)?;
        let calls = self.scopes.iter().flat_map(Scope::records).filter(|it| it.kind == S_CALLSITEINFO);
        let mut lengths = calls.filter_map(|mut call| self.place.within(call.body.place()?, 7));
        Some(lengths.any(|past| CALL_LENGTHS.contains(&(past + 1))))
    }

    pub fn folded_names(&self, most: usize) -> Result<Vec<String>> {
        let others = self.bodies[1..].iter().filter(|body| body.parent.is_none()).take(most);
        let heads = others.map(|body| Ok(Scope::read(self.module, body)?.head().map(|head| head.name)));
        heads.filter_map(Result::transpose).collect()
    }

    pub fn layout(&self) -> Option<FrameLayout> {
        const BASES: [FrameBase; 4] = [FrameBase::None, FrameBase::Stack, FrameBase::Frame, FrameBase::Base];
        let scope = &self.scopes[0];
        let mut body = scope.children(scope.root()?).find(|record| record.kind == S_FRAMEPROC)?.body;
        let (frame_size, saved_registers_size) = (body.u32()?, body.skip(8)?.u32()?);
        let flags = body.skip(6)?.u32()?;
        Some(FrameLayout {
            frame_size,
            saved_registers_size,
            local_base: BASES[(flags >> 14 & 3) as usize],
            parameter_base: BASES[(flags >> 16 & 3) as usize],
            has_alloca: flags & 1 != 0,
            by_clang: self.module.clang,
            flags,
        })
    }

    /// The inlined calls at the address, outermost first.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let mut sites = Vec::new();
        for (scope, block) in self.scopes.iter().zip([self.module.ordinal(self.block), 0]) {
            if sites.is_empty() {
                self.collect_sites(scope, block, &mut sites);
            }
        }
        sites
    }

    fn collect_sites<'s>(&self, scope: &'s Scope, block: u32, sites: &mut Vec<Site<'s>>) {
        let (mut at, mut end) = (0, scope.bytes.len());
        while let Some(record) = Record::at(&scope.bytes[..end], at) {
            at = record.next;
            if !matches!(record.kind, S_INLINESITE | S_INLINESITE2) {
                continue;
            }
            match self.site(scope, record, block) {
                Some(site) if sites.len() < DEEPEST_INLINING => {
                    sites.push(site);
                    end = end.min(scope.end_of(record));
                }
                _ => at = scope.end_of(record),
            }
        }
    }

    fn site<'s>(&self, scope: &'s Scope, record: Record<'s>, block: u32) -> Option<Site<'s>> {
        let mut body = record.body;
        let id = body.skip(8)?.u32()?;
        if record.kind == S_INLINESITE2 {
            let _invocations = body.u32()?;
        }
        let first = self.module.inlinees.get(&id).copied();
        let line = inlines::line_at(body, first.unwrap_or(Line { file: 0, number: 0 }), block, self.past)?;
        Some(Site { id, line: Line { number: first.map_or(0, |_| line.number), ..line }, scope, record })
    }
}
