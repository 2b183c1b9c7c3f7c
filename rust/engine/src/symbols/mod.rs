//! What a PDB or a Breakpad `.sym` file says about a module's code.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::address::Rva;
use crate::identity::DebugId;
use crate::{Error, Result};

/// How much of a module a symbol file describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Full,
    /// Public symbols only.
    Stripped,
    /// Linked with `/DEBUG:FASTLINK`: the private records stayed in the object files.
    Fastlink,
}

/// One function at an address: the physical one, or a call inlined into it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Qualified, with no parameter list.
    pub function: Arc<str>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

/// Everything that is running at one address.
#[derive(Debug)]
pub struct Location {
    /// Innermost first; the last is the physical function. Never empty.
    pub calls: Vec<Call>,
    /// Where the physical function is entered.
    pub entry: Rva,
    /// Other functions that the linker folded into the same code.
    pub aliases: Vec<Arc<str>>,
}

/// The register that a function's locals or parameters are addressed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameBase {
    None,
    /// RSP, SP, or VFRAME on x86.
    Stack,
    /// RBP, EBP or FP.
    Frame,
    /// R13, EBX or X19, in a frame that is both realigned and dynamic.
    Base,
}

/// A function's `S_FRAMEPROC` record.
#[derive(Clone, Copy, Debug)]
pub struct FrameLayout {
    pub frame_size: u32,
    pub saved_registers_size: u32,
    pub local_base: FrameBase,
    pub parameter_base: FrameBase,
    pub has_alloca: bool,
    /// The record's flags, whole.
    pub flags: u32,
}

/// The function whose code holds an address.
#[derive(Clone, Debug)]
pub struct Function {
    pub entry: Rva,
    /// The block that holds the address: the body, or a block separated from it.
    pub block: Range<Rva>,
    /// `DbgStart..DbgEnd` as offsets from `entry`: after the prolog, before the epilog. Clang gives none.
    pub body: Option<Range<u32>>,
    pub layout: Option<FrameLayout>,
}

/// A symbol file, read lazily and shared between threads.
pub struct Symbols {
    id: DebugId,
}

impl Symbols {
    pub fn open(_path: &Path) -> Result<Self> {
        Err(Error::BadSymbols("no format is supported".into()))
    }

    pub fn debug_id(&self) -> DebugId {
        self.id
    }

    pub fn coverage(&self) -> Coverage {
        Coverage::Full
    }

    /// Names the code at `rva`: from private records, else from public symbols.
    pub fn locate(&self, _rva: Rva) -> Option<Location> {
        None
    }

    pub fn function(&self, _rva: Rva) -> Option<Function> {
        None
    }

    /// Whether `rva` lies in an executable section, when the file says.
    pub fn is_code(&self, _rva: Rva) -> Option<bool> {
        None
    }

    /// Closes the file until it is next read.
    pub fn release(&self) {}
}
