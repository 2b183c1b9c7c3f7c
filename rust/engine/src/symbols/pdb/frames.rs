//! What an x86 PDB says about stack frames: FrameData, and the older FPO records.

use super::Pdb;
use super::dbi::Extra;
use super::msf::Stream;
use crate::Result;
use crate::address::Rva;
use crate::symbols::{FrameData, FrameRule};

const FRAME_DATA_SIZE: u32 = 32;
const FPO_SIZE: u32 = 16;
/// A function's records nest, so the nearest may end before the address while an earlier one holds it.
const MOST_NESTED: usize = 64;

pub struct FrameTables {
    frame_data: Stream,
    fpo: Stream,
}

impl Pdb {
    pub fn frame_data(&self, rva: Rva) -> Result<Option<FrameData>> {
        let tables = self.frames.get_or_load(|| {
            let frame_data = self.dbi.extra(&self.msf, Extra::FrameData)?;
            // Some linkers put a four-byte relocation first.
            let frame_data = frame_data.after(frame_data.len() % FRAME_DATA_SIZE);
            Ok(FrameTables { frame_data, fpo: self.dbi.extra(&self.msf, Extra::Fpo)? })
        })?;
        let sections = self.sections()?;
        let Some(original) = sections.original_rva(rva)? else { return Ok(None) };
        if let Some(at) = covering(&tables.frame_data, FRAME_DATA_SIZE, original)? {
            let [start, len, locals_size, parameter_size, _, program, sizes] =
                tables.frame_data.fields(at)?;
            return Ok(Some(FrameData {
                block: sections.block(rva, original - start, len)?,
                prolog_size: sizes & 0xFFFF,
                parameter_size,
                saved_registers_size: sizes >> 16,
                locals_size,
                rule: FrameRule::Program(self.string(program)?.trim_end().into()),
            }));
        }
        let Some(at) = covering(&tables.fpo, FPO_SIZE, original)? else { return Ok(None) };
        let [start, len, locals, packed] = tables.fpo.fields(at)?;
        Ok(Some(FrameData {
            block: sections.block(rva, original - start, len)?,
            prolog_size: packed >> 16 & 0xFF,
            parameter_size: (packed & 0xFFFF) * 4,
            saved_registers_size: (packed >> 24 & 7) * 4,
            locals_size: locals.saturating_mul(4),
            rule: FrameRule::Fpo { uses_ebp: packed >> 28 & 1 != 0, has_frame_pointer: packed >> 30 == 3 },
        }))
    }
}

/// The innermost row that holds `rva`. Rows of both kinds begin with a start and a length.
fn covering(table: &Stream, size: u32, rva: u32) -> Result<Option<u32>> {
    for at in table.rows_up_to(size, |at| Ok(table.u32(at)?.cmp(&rva)))?.take(MOST_NESTED) {
        let [start, len] = table.fields(at)?;
        if rva.checked_sub(start).is_some_and(|past| past < len) {
            return Ok(Some(at));
        }
    }
    Ok(None)
}
