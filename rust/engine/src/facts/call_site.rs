//! What a caller called. This names a system function whose own module has no symbols.

use std::borrow::Cow;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};
use object::pe::IMAGE_DIRECTORY_ENTRY_IMPORT;

use super::{linked_bytes, publics_at};
use crate::address::Rva;
use crate::bytes::{u32_at, until_nul};
use crate::image::Image;
use crate::process::Process;
use crate::registers::Arch;
use crate::symbols::names::undecorate;
use crate::unwind::{LONGEST_INSTRUCTION, decode};

/// How far back the code is read, longest first. A dump holds 128 bytes before a thread's position.
const WINDOWS: [u64; 3] = [96, 32, 8];
const MAX_THUNKS: usize = 3;
const MAX_IMPORT_TABLE: usize = 64 << 10;

pub struct CallSite {
    pub callee: Option<String>,
    pub return_address: u64,
    /// The addresses in the module that were loaded since the branch before the call, in order.
    pub constants: Vec<u64>,
}

/// Code, and what to add to an absolute address in it.
fn code(process: &Process, address: u64, len: usize) -> Option<(Cow<'_, [u8]>, u64)> {
    let linked = || linked_bytes(process, address, len).filter(|(bytes, _)| bytes.len() == len);
    match process.dump.memory.read(address, len) {
        Some(captured) => Some((captured, 0)),
        None => linked().map(|(bytes, shift)| (bytes.into(), shift)),
    }
}

/// The last call among the instructions that end at `address`.
pub fn last_call(process: &Process, address: u64) -> Option<CallSite> {
    let (arch, module) = (process.dump.arch?, process.dump.modules.find(address)?);
    let (bytes, shift) =
        WINDOWS.into_iter().find_map(|len| code(process, address.checked_sub(len)?, len as usize))?;
    // Decoding that starts inside an instruction soon falls into step, so the longest run is the true one.
    let run = (0..bytes.len()).find_map(|skip| decode_all(arch, &bytes[skip..], address))?;
    let at = run.iter().rposition(|it| it.mnemonic() == Mnemonic::Call)?;
    let straight = run[..at].iter().rev().take_while(|it| it.flow_control() == FlowControl::Next);
    let mut constants: Vec<_> = straight.filter_map(|it| constant(it, shift)).collect();
    constants.retain(|&constant| process.dump.modules.find(constant) == Some(module));
    constants.reverse();
    Some(CallSite { callee: callee(process, run[at], shift), return_address: run[at].next_ip(), constants })
}

pub(super) fn decode_all(arch: Arch, mut bytes: &[u8], end: u64) -> Option<Vec<Instruction>> {
    let mut run = Vec::new();
    while !bytes.is_empty() {
        let instruction = decode(arch, bytes, end - bytes.len() as u64)?;
        bytes = &bytes[instruction.len()..];
        run.push(instruction);
    }
    Some(run)
}

fn constant(instruction: &Instruction, shift: u64) -> Option<u64> {
    // MinGW reaches another module's data through a pointer, whose own name tells which.
    let is_pointer = instruction.is_ip_rel_memory_operand() && instruction.op0_register().size() == 8;
    if instruction.mnemonic() == Mnemonic::Lea || is_pointer {
        return fixed_address(instruction, shift);
    }
    let last = instruction.op_count().checked_sub(1)?;
    Some(instruction.try_immediate(last).ok()?.wrapping_add(shift))
}

fn fixed_address(instruction: &Instruction, shift: u64) -> Option<u64> {
    match (instruction.memory_base(), instruction.memory_index()) {
        (Register::RIP, _) => Some(instruction.memory_displacement64()),
        (Register::None, Register::None) => Some(instruction.memory_displacement64().wrapping_add(shift)),
        _ => None,
    }
}

fn callee(process: &Process, mut branch: Instruction, mut shift: u64) -> Option<String> {
    for _ in 0..=MAX_THUNKS {
        if branch.op0_kind() == OpKind::Memory {
            return imported(process, fixed_address(&branch, shift)?);
        }
        let target = branch.near_branch_target();
        let next = code(process, target, LONGEST_INSTRUCTION)
            .and_then(|(bytes, shift)| Some((decode(process.dump.arch?, &bytes, target)?, shift)));
        let Some(jump) = next.filter(|(it, _)| it.mnemonic() == Mnemonic::Jmp) else {
            let module = process.module_at(target)?;
            let rva = module.rva(target);
            let rva = module.symbols().and_then(|symbols| symbols.thunk_target(rva)).unwrap_or(rva);
            let location = module.locate(rva).filter(|location| location.entry == rva)?;
            return Some(location.calls.last()?.function.to_string());
        };
        (branch, shift) = jump;
    }
    None
}

/// The function whose address the loader writes at `slot`.
fn imported(process: &Process, slot: u64) -> Option<String> {
    let module = process.module_at(slot)?;
    if let Some(name) = module.image().and_then(|image| import_name(image, module.rva(slot))) {
        return Some(undecorate(&name, false));
    }
    let is_x86 = process.dump.arch == Some(Arch::X86);
    publics_at(process, slot).iter().find_map(|name| Some(undecorate(name.strip_prefix("__imp_")?, is_x86)))
}

fn import_name(image: &Image, slot: Rva) -> Option<String> {
    let (arch, table) = (image.arch()?, image.headers.directory(IMAGE_DIRECTORY_ENTRY_IMPORT));
    let table = image.read_some(Rva(table.start), table.len().min(MAX_IMPORT_TABLE));
    // Each library has a list of slots, and a list of names that runs beside it.
    let libraries = table.as_chunks::<20>().0.iter().filter_map(|it| Some((u32_at(it, 16)?, u32_at(it, 0)?)));
    let (slots, names) = libraries.filter(|&(slots, names)| slots <= slot.0 && names != 0).max()?;
    let len = (slot.0 - slots) as usize + arch.word();
    let entries = image.read(Rva(names), Some(len).filter(|&len| len <= MAX_IMPORT_TABLE)?)?;
    let entries = entries.chunks_exact(arch.word()).map(|it| arch.word_at(it, 0).filter(|&entry| entry != 0));
    let entry = *entries.collect::<Option<Vec<_>>>()?.last()?;
    // The top bit marks an import by number. A hint of two bytes precedes a name.
    let name = image.read_some(Rva(u32::try_from(entry).ok().filter(|it| it >> 31 == 0)? + 2), 512);
    Some(String::from_utf8_lossy(until_nul(&name)).into_owned()).filter(|name| !name.is_empty())
}
