//! What lies at an address, by name, and where instructions start.

use iced_x86::{Decoder, DecoderOptions};

use super::primitives::{CHAR, WCHAR};
use super::program::Program;
use super::spelling::literal_text;
use super::types::Type;
use super::value::Value;
use crate::registers::Arch;
use crate::symbols::Call;
use crate::symbols::names::undecorate;
use crate::symbols::pdb::data::Home;
use crate::unwind;

/// How the names of string literals start, and their letters' types.
const LITERALS: [(&str, u32); 2] = [("??_C@_0", CHAR), ("??_C@_1", WCHAR)];
const LONGEST_INSTRUCTION: u64 = unwind::LONGEST_INSTRUCTION as u64;
/// Further from a function's start than this, decoding starts at a guess.
const LONGEST_RUN: u64 = 1 << 20;

impl Program {
    /// The innermost call at an instruction.
    pub fn source_position(&self, address: u64) -> Option<Call> {
        let module = self.module_at(address)?;
        module.locate(module.rva(address))?.calls.first().cloned()
    }

    /// `module!name+0x10`, or `module+0x1234` where there is no name.
    pub fn name_address(&self, address: u64) -> Option<String> {
        let module = self.module_at(address)?;
        let file = &module.key.code_file;
        Some(match self.function_at(address).or_else(|| self.datum_at(address)) {
            Some((name, 0)) => format!("{file}!{name}"),
            Some((name, past)) => {
                format!("{file}!{name}{}{:#x}", if past < 0 { '-' } else { '+' }, past.abs())
            }
            None => format!("{file}+{:#x}", module.rva(address).0),
        })
    }

    /// The address, with its name if it has one.
    pub fn describe(&self, address: u64) -> String {
        self.name_address(address).map_or(format!("{address:#x}"), |name| format!("{address:#x} {name}"))
    }

    fn function_at(&self, address: u64) -> Option<(String, i64)> {
        let module = self.module_at(address)?;
        let rva = module.rva(address);
        let is_code =
            module.image().map(|image| image.is_code(rva)).or_else(|| module.symbols()?.is_code(rva));
        let location = module.locate(rva).filter(|_| is_code != Some(false))?;
        Some((location.calls.last()?.function.to_string(), i64::from(rva.0) - i64::from(location.entry.0)))
    }

    /// The global or static variable that holds an address, with its type, and how far into it.
    pub fn variable_at(&self, address: u64) -> Option<(String, Type<'_>, u32)> {
        let (module, pdb) = self.pdb_at(address)?;
        let place = pdb.sections().ok()?.place(module.rva(address)).ok()??;
        pdb.data_near(place).ok()?.into_iter().find_map(|datum| {
            let (Home::Static(start), ty) = (datum.home, Type::new(self, pdb, datum.type_index)) else {
                return None;
            };
            // Reading a type costs more than this test.
            place.within(start, u32::MAX)?;
            Some((datum.name, ty, place.within(start, u32::try_from(ty.size()).ok()?.max(1))?))
        })
    }

    /// A public symbol has no length, so it names its own address alone.
    fn datum_at(&self, address: u64) -> Option<(String, i64)> {
        if let Some((name, _, past)) = self.variable_at(address) {
            return Some((name, past.into()));
        }
        let (module, pdb) = self.pdb_at(address)?;
        let place = pdb.sections().ok()?.place(module.rva(address)).ok()??;
        let public = pdb.publics(place).ok()?.into_iter().find(|it| it.start == place)?;
        let literal = LITERALS.iter().find(|(start, _)| public.name.starts_with(start));
        let Some(&(_, letter)) = literal else { return Some((undecorate(&public.name, pdb.is_x86()), 0)) };
        let text = literal_text(&Value::at(Type::primitive(self, letter), Ok(address)));
        Some((text.unwrap_or("`string'".into()), 0))
    }

    /// The start of the instruction that holds `address`, after those of up to `count` before it.
    pub fn instruction_starts(&self, address: u64, count: usize) -> Vec<u64> {
        let reach = (count as u64 + 4) * LONGEST_INSTRUCTION;
        let block = self.module_at(address).and_then(|module| {
            Some(module.address(module.symbols()?.function(module.rva(address))?.block.start))
        });
        let from_block = block.filter(|&start| address.wrapping_sub(start) <= LONGEST_RUN);
        // Decoding that starts inside an instruction falls into step after a few, which are left out.
        let guessed = || {
            let first = address.saturating_sub(reach).max(from_block.unwrap_or(0));
            let start = (first..address)
                .find(|&at| self.bytes(at, (address - at) as usize).len() as u64 == address - at)?;
            (start..address).take(LONGEST_INSTRUCTION as usize).find_map(|start| {
                let starts = self.decode_up_to(start, address).filter(|it| it.last() == Some(&address))?;
                Some(starts[(starts.len() - 1).min(3)..].to_vec())
            })
        };
        let starts = if self.arch == Arch::Arm64 {
            let before = (0..=count as u64).map_while(|back| (address & !3).checked_sub(4 * back));
            let mut starts: Vec<_> = before.take_while(|&at| self.bytes(at, 4).len() == 4).collect();
            starts.reverse();
            Some(starts).filter(|starts| !starts.is_empty())
        } else {
            from_block.and_then(|start| self.decode_up_to(start, address)).or_else(guessed)
        };
        let mut starts = starts.unwrap_or(vec![address]);
        starts.split_off(starts.len().saturating_sub(count + 1))
    }

    fn decode_up_to(&self, start: u64, address: u64) -> Option<Vec<u64>> {
        let bytes = self.bytes(start, (address - start + LONGEST_INSTRUCTION) as usize);
        if bytes.len() as u64 <= address - start {
            return None;
        }
        let decoder = Decoder::with_ip(8 * self.word() as u32, &bytes, start, DecoderOptions::NONE);
        Some(decoder.into_iter().map(|it| it.ip()).take_while(|ip| (start..=address).contains(ip)).collect())
    }
}
