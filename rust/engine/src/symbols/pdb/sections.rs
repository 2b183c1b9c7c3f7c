//! Between the PDB's section offsets and the image's RVAs.
//!
//! A tool that rearranges code after linking leaves the records as they were, and adds two OMAP tables
//! that translate to and from the linker's RVAs.

use std::ops::Range;

use super::dbi::{Dbi, Extra};
use super::msf::{Msf, Stream};
use crate::Result;
use crate::address::Rva;
use crate::bytes::u32_at;

const HEADER_SIZE: usize = 40;
const EXECUTABLE: u32 = 0x2000_0020;

/// A position as the PDB's records give it. Sections count from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub section: u16,
    pub offset: u32,
}

impl Place {
    /// How far past `start` this lies, if within `len` bytes of it.
    pub fn within(self, start: Self, len: u32) -> Option<u32> {
        self.offset.checked_sub(start.offset).filter(|&past| self.section == start.section && past < len)
    }
}

struct Section {
    range: Range<u32>,
    executable: bool,
}

pub struct Sections {
    image: Vec<Section>,
    /// As the linker laid them out, when the image was rearranged.
    original: Vec<Section>,
    to_original: Stream,
    from_original: Stream,
}

impl Sections {
    pub fn read(msf: &Msf, dbi: &Dbi) -> Result<Self> {
        let headers = |extra| -> Result<Vec<Section>> {
            let bytes = dbi.extra(msf, extra)?.all()?;
            Ok(bytes
                .as_chunks::<HEADER_SIZE>()
                .0
                .iter()
                .filter_map(|header| Section::parse(header))
                .collect())
        };
        Ok(Self {
            image: headers(Extra::Sections)?,
            original: headers(Extra::OriginalSections)?,
            to_original: dbi.extra(msf, Extra::OmapToOriginal)?,
            from_original: dbi.extra(msf, Extra::OmapFromOriginal)?,
        })
    }

    fn linked(&self) -> &[Section] {
        if self.original.is_empty() || self.to_original.is_empty() { &self.image } else { &self.original }
    }

    pub fn is_code(&self, rva: Rva) -> Option<bool> {
        // Syzygy rearranges code and leaves the linker's headers as the only ones.
        let rva = if self.original.is_empty() { self.original_rva(rva).ok()?? } else { rva.0 };
        let mut sections = self.image.iter();
        (!self.image.is_empty()).then(|| sections.any(|it| it.executable && it.range.contains(&rva)))
    }

    /// The RVA that the linker gave to what now lies at `rva`.
    pub fn original_rva(&self, rva: Rva) -> Result<Option<u32>> {
        Ok(translate(&self.to_original, rva.0)?.map(|(original, _)| original))
    }

    pub fn final_rva(&self, original: u32) -> Result<Option<Rva>> {
        Ok(translate(&self.from_original, original)?.map(|(rva, _)| Rva(rva)))
    }

    pub fn place(&self, rva: Rva) -> Result<Option<Place>> {
        Ok(self.original_rva(rva)?.and_then(|rva| self.place_of_original(rva)))
    }

    pub fn place_of_original(&self, rva: u32) -> Option<Place> {
        let (section, number) =
            self.linked().iter().zip(1..=u16::MAX).find(|(it, _)| it.range.contains(&rva))?;
        Some(Place { section: number, offset: rva - section.range.start })
    }

    pub fn rva(&self, place: Place) -> Result<Option<Rva>> {
        let section = self.linked().get(usize::from(place.section).wrapping_sub(1));
        match section.and_then(|section| section.range.start.checked_add(place.offset)) {
            Some(original) => self.final_rva(original),
            None => Ok(None),
        }
    }

    /// Of `len` bytes of code in which `rva` is `past` the start, the part that still lies round `rva`.
    pub fn block(&self, rva: Rva, past: u32, len: u32) -> Result<Range<Rva>> {
        let run = translate(&self.to_original, rva.0)?.map_or(rva.0..rva.0, |(_, run)| run);
        let (start, end) = (rva.0.saturating_sub(past), rva.0.saturating_add(len - past));
        Ok(Rva(start.max(run.start))..Rva(end.min(run.end)))
    }
}

impl Section {
    fn parse(header: &[u8]) -> Option<Self> {
        let (size, start, flags) = (u32_at(header, 8)?, u32_at(header, 12)?, u32_at(header, 36)?);
        Some(Self { range: start..start.saturating_add(size), executable: flags & EXECUTABLE != 0 })
    }
}

/// Where `rva` goes, and the run of addresses that moves with it. A target of zero marks dropped code.
fn translate(omap: &Stream, rva: u32) -> Result<Option<(u32, Range<u32>)>> {
    if omap.is_empty() {
        return Ok(Some((rva, 0..u32::MAX)));
    }
    let Some(at) = omap.rows_up_to(8, |at| Ok(omap.u32(at)?.cmp(&rva)))?.next() else { return Ok(None) };
    let [from, to] = omap.fields(at)?;
    let end = if at + 8 < omap.len() { omap.u32(at + 8)? } else { u32::MAX };
    Ok((to != 0).then(|| (to.wrapping_add(rva.wrapping_sub(from)), from..end)))
}
