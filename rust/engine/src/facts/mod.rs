//! Plain facts that a diagnosis rests on. What they mean is decided in Python.

mod address_space;
mod call_site;
mod handles;
mod instruction;
mod merged_read;
mod thrown;

pub use address_space::{Page, mapped_ranges, page};
pub use call_site::{CallSite, last_call};
pub use handles::{Handle, handles};
pub use instruction::{Instruction, MemoryUse, instruction};
pub use merged_read::merged_calls;
pub use thrown::{throw_info, thrown_type};

use crate::dump::Context;
use crate::process::Process;
use crate::report::StackReport;
pub use crate::symbols::names::type_name;
use crate::unwind::walk_from;

/// Bytes of the binary that holds `address`, as linked, and what to add to an address found in them.
pub fn linked_bytes(process: &Process, address: u64, len: usize) -> Option<(Vec<u8>, u64)> {
    let module = process.module_at(address)?;
    let image = module.image()?;
    let bytes = image.read_some(module.rva(address), len).into_owned();
    Some((bytes, module.base.wrapping_sub(image.assumed_base())))
}

/// The public symbols that start at `address`, as the linker spelled them.
pub fn publics_at(process: &Process, address: u64) -> Vec<String> {
    let found = || {
        let module = process.module_at(address)?;
        let pdb = module.symbols()?.pdb()?;
        let place = pdb.sections().ok()?.place(module.rva(address)).ok()??;
        let publics = pdb.globals().ok()?.publics_up_to(place).ok()?;
        Some(publics.into_iter().filter(|public| public.start == place).map(|public| public.name).collect())
    };
    found().unwrap_or_default()
}

/// The JSON of the stack that starts from the `CONTEXT` which lies at `address` on a thread's stack.
pub fn stack_from(process: &Process, thread: usize, address: u64) -> Option<Vec<u8>> {
    process.dump.threads.get(thread)?;
    let context =
        Context::parse(process.dump.arch?, &process.dump.memory.read_some(address, Context::MAX_LEN))?;
    let walk = walk_from(process, thread, context);
    serde_json::to_vec(&StackReport::new(process, &walk, &Default::default()).stack_frames).ok()
}

/// The size of the locals of the function that holds `address`, as its PDB gives it.
pub fn frame_size(process: &Process, address: u64) -> Option<u32> {
    let module = process.module_at(address)?;
    Some(module.symbols()?.function(module.rva(address))?.layout?.frame_size)
}
