//! A read that the compiler merged into its caller's instruction.
//!
//! In `total += Weight()`, the inlined function's last read and the caller's sum become one
//! `add eax, [rcx+8]`, which the PDB gives to the caller alone. But a pointer that was made inside a call
//! which returns a number has not left that call, so the read through it is the call's.

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register};

use super::call_site::decode_all;
use crate::dump::{Access, Exception};
use crate::process::Process;
use crate::registers::Arch;
use crate::symbols::pdb::Pdb;
use crate::symbols::pdb::kinds::LF_MODIFIER;
use crate::unwind::{LONGEST_INSTRUCTION, decode};

/// A dump holds 128 bytes before a thread's position.
const WINDOW: u32 = 96;
/// A larger displacement is a table's address, and the register an index into it.
const LARGEST_MEMBER: u64 = 0xFFFF;
/// The built-in types other than `void` and pointers.
const NUMBERS: std::ops::Range<u32> = 0x08..0x100;

/// The inlined functions, innermost first, that made the faulting read and that the stack lacks.
pub fn merged_calls(process: &Process, exception: &Exception) -> Option<Vec<String>> {
    exception.access().filter(|&(access, _)| access == Access::Read)?;
    let module = process.module_at(exception.address)?;
    let (pdb, fault) = (module.symbols()?.pdb()?, module.rva(exception.address));
    let at_fault = pdb.procedure(fault).ok()??;
    let maker = module.rva(pointers_maker(process, exception.address, at_fault.past.min(WINDOW))?);
    let at_maker = pdb.procedure(maker).ok()??;
    let (running, making) = (at_fault.sites(), at_maker.sites());
    let shared = running.iter().zip(&making).take_while(|(a, b)| a.record.next == b.record.next).count();
    let returned = |id| result(pdb, pdb.global_id(at_maker.module, id).ok()?);
    let reader =
        making[shared..].iter().rposition(|it| returned(it.id).is_some_and(|it| NUMBERS.contains(&it)))?;
    let location = module.locate(maker)?;
    let outermost_first = location.calls.iter().rev().skip(1 + shared).take(reader + 1);
    Some(outermost_first.rev().map(|call| call.function.to_string()).collect())
}

/// The type that the function `id` returns.
fn result(pdb: &Pdb, id: u32) -> Option<u32> {
    let (types, signature) = (pdb.types().ok()?, pdb.ids().ok()?.record(id).ok()?.body.skip(4)?.u32()?);
    let returned = types.record(signature).ok()?.body.u32()?;
    let modifier = types.record(returned).ok().filter(|record| record.kind == LF_MODIFIER);
    modifier.map_or(Some(returned), |mut record| record.body.u32())
}

/// If the instruction at `address` both reads through a pointer and computes: the one that last set that
/// pointer, within `reach` bytes and with no branch or other use of the pointer between.
fn pointers_maker(process: &Process, address: u64, reach: u32) -> Option<u64> {
    let arch = process.dump.arch.filter(|&arch| arch != Arch::Arm64)?;
    let faulting = decode(arch, &process.code(address, LONGEST_INSTRUCTION), address)?;
    let pointer = Some(faulting.memory_base().full_register()).filter(|base| base.is_gpr())?;
    let is_plain_base = (faulting.memory_index() == Register::None || faulting.memory_index_scale() > 1)
        && faulting.memory_displacement64() <= LARGEST_MEMBER;
    if !is_plain_base || !computes(&faulting) {
        return None;
    }
    let bytes = process.code(address.checked_sub(reach.into())?, reach as usize);
    let starts = 0..if bytes.len() == reach as usize { bytes.len() } else { 0 };
    let run = starts.into_iter().find_map(|skip| decode_all(arch, &bytes[skip..], address))?;
    let mut factory = InstructionInfoFactory::new();
    for earlier in run.iter().rev().take_while(|it| it.flow_control() == FlowControl::Next) {
        let info = factory.info(earlier);
        let mut uses = info.used_registers().iter().filter(|it| it.register().full_register() == pointer);
        if uses.any(|it| !matches!(it.access(), OpAccess::Read | OpAccess::CondRead)) {
            return Some(earlier.ip());
        }
        if info.used_memory().iter().any(|it| it.base().full_register() == pointer) {
            return None;
        }
    }
    None
}

/// A plain load, or a call through memory, is one step of the source and has its own line.
fn computes(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    instruction.flow_control() == FlowControl::Next
        && !matches!(
            instruction.mnemonic(),
            Mov | Movss
                | Movsd
                | Movups
                | Movaps
                | Movdqu
                | Movdqa
                | Movq
                | Movd
                | Vmovss
                | Vmovsd
                | Vmovups
                | Vmovaps
                | Vmovdqu
                | Vmovdqa
                | Vmovq
                | Vmovd
        )
}
