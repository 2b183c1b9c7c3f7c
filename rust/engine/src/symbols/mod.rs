//! What a PDB or a Breakpad `.sym` file says about a module's code.

mod breakpad;
mod demangling;
mod lazy;
pub(crate) mod names;
pub mod pdb;
mod srcsrv;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use self::breakpad::Breakpad;
use self::pdb::{Pdb, unless_damaged};
use crate::address::Rva;
use crate::identity::DebugId;
use crate::source::Source;
use crate::{Error, Result};

/// MSVC's marks for code that a debugger must, or must not, step into; and clang's for "no line".
const HIDDEN_LINES: [u32; 3] = [0xFE_EFEE, 0xF0_0F00, 0];
const DEEPEST_INLINING: usize = 256;
/// An inlined function whose name the file lacks.
const UNNAMED_INLINE: &str = "<inlined call>";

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
    /// Clang and MSVC count a frame from different places.
    pub by_clang: bool,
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
    /// It is a block that an exception runs, and reaches its parent's variables through the frame register.
    pub is_funclet: bool,
}

/// How an x86 frame is laid out over a range of code: FrameData, FPO, or Breakpad's `STACK WIN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameData {
    pub block: Range<Rva>,
    /// Every size is in bytes.
    pub prolog_size: u32,
    pub parameter_size: u32,
    pub saved_registers_size: u32,
    pub locals_size: u32,
    pub rule: FrameRule,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// Postfix assignments, such as `$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =`.
    Program(Arc<str>),
    /// `uses_ebp`: EBP is saved and used as any other register. `has_frame_pointer`: a usual EBP frame.
    Fpo { uses_ebp: bool, has_frame_pointer: bool },
}

/// A register, such as `.cfa`, `.ra` or `$rbx`, and the postfix expression for its value in the caller.
pub type CfiRule = (String, String);

/// The digest of a source file as it was compiled.
pub struct Checksum {
    /// As `hashlib` names it.
    pub algorithm: &'static str,
    pub digest: Vec<u8>,
}

/// Where a source index says that a file came from. It is a stranger's text: to show, not to open.
#[derive(Default)]
pub struct Origin {
    pub url: Option<String>,
    /// The version control system, the file's path in it, and its revision.
    pub system: Option<String>,
    pub path: Option<String>,
    pub revision: Option<String>,
}

/// A symbol file, read lazily and shared between threads.
pub struct Symbols {
    source: Arc<Source>,
    format: Format,
}

enum Format {
    Pdb(Box<Pdb>),
    Breakpad(Box<Breakpad>),
}

/// How a `.sym` starts that was written with Windows PowerShell's `>`.
const UTF16_BREAKPAD: &[u8] = b"\xFF\xFEM\0O\0D\0U\0L\0E\0";

/// Files that are taken for symbols, by their first bytes.
const FOREIGN: [(&[u8], &str); 5] = [
    (b"BSJB", "it is a portable PDB, which describes .NET code only"),
    (b"Microsoft C/C++ program database 2", "it is a PDB from before Visual C++ 7"),
    (b"Microsoft MSFZ", "it is a compressed PDB (PDZ); expand it with pdbtool"),
    (b"MSCF", "it is a cabinet that has not been expanded"),
    (b"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"),
];

impl Symbols {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Source::open_cached(path)?)
    }

    pub fn new(source: Source) -> Result<Self> {
        let source = Arc::new(source);
        let start = source.read(0, source.len().min(64) as usize)?.into_owned();
        if start.starts_with(UTF16_BREAKPAD) {
            let text = crate::bytes::utf16(&source.read(0, source.len() as usize)?);
            return Self::new(Source::Memory(Box::new(text.into_bytes())));
        }
        let format = if start.starts_with(pdb::MAGIC) {
            Format::Pdb(Box::new(Pdb::open(source.clone())?))
        } else if Breakpad::recognises(&start) {
            Format::Breakpad(Box::new(Breakpad::open(source.clone())?))
        } else {
            let known = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic));
            let why = known.map_or("it is neither a PDB nor a Breakpad .sym file", |(_, why)| why);
            return Err(Error::BadSymbols(why.into()));
        };
        Ok(Self { source, format })
    }

    /// The PDB, which alone has types and variables.
    pub fn pdb(&self) -> Option<&Pdb> {
        match &self.format {
            Format::Pdb(pdb) => Some(pdb),
            Format::Breakpad(_) => None,
        }
    }

    pub fn debug_id(&self) -> DebugId {
        match &self.format {
            Format::Pdb(pdb) => pdb.debug_id(),
            Format::Breakpad(sym) => sym.id,
        }
    }

    pub fn coverage(&self) -> Coverage {
        match &self.format {
            Format::Pdb(pdb) => pdb.coverage,
            Format::Breakpad(sym) => sym.coverage,
        }
    }

    /// Names the code at `rva`: from private records, else from public symbols.
    ///
    /// Fails only if the file cannot be read just now, so an `Ok` is safe to keep.
    pub fn try_locate(&self, rva: Rva) -> Result<Option<Location>> {
        match &self.format {
            Format::Pdb(pdb) => unless_damaged(pdb.locate(rva)).map(Option::flatten),
            Format::Breakpad(sym) => sym.locate(rva),
        }
    }

    pub fn function(&self, rva: Rva) -> Option<Function> {
        self.try_function(rva).ok()?
    }

    /// Fails as `try_locate` does.
    pub fn try_function(&self, rva: Rva) -> Result<Option<Function>> {
        match &self.format {
            Format::Pdb(pdb) => unless_damaged(pdb.function(rva)).map(Option::flatten),
            Format::Breakpad(sym) => sym.function(rva),
        }
    }

    /// Whether `rva` lies in an executable section, when the file says.
    pub fn is_code(&self, rva: Rva) -> Option<bool> {
        self.pdb()?.sections().ok()?.is_code(rva)
    }

    /// Whether `rva` follows a call through a pointer or an import, when the file says.
    pub fn follows_indirect_call(&self, rva: Rva) -> Option<bool> {
        self.pdb()?.procedure(Rva(rva.0.checked_sub(1)?)).ok()??.ends_indirect_call()
    }

    /// Where an incremental link's thunk at `rva` jumps to.
    pub fn thunk_target(&self, rva: Rva) -> Option<Rva> {
        self.pdb()?.thunk_target(rva).ok()?
    }

    /// The innermost x86 frame record that holds `rva`. One with a program is preferred.
    pub fn frame_data(&self, rva: Rva) -> Option<FrameData> {
        match &self.format {
            Format::Pdb(pdb) => pdb.frame_data(rva).ok()?,
            Format::Breakpad(sym) => sym.frame_data(rva).ok()?,
        }
    }

    /// The bytes of stack arguments of the x86 function at `rva`, whoever pops them.
    pub fn parameter_size(&self, rva: Rva) -> Option<u32> {
        match &self.format {
            Format::Pdb(pdb) => pdb.parameter_size(rva).ok()?,
            Format::Breakpad(sym) => sym.parameter_size(rva).ok()?,
        }
    }

    /// The `STACK CFI` rules in force at `rva`, one for each register.
    pub fn cfi_rules(&self, rva: Rva) -> Option<Vec<CfiRule>> {
        match &self.format {
            Format::Pdb(_) => None,
            Format::Breakpad(sym) => sym.cfi_rules(rva).ok()?,
        }
    }

    /// `path` is spelled as a frame gives it.
    pub fn source_checksum(&self, path: &str) -> Result<Option<Checksum>> {
        self.pdb().map_or(Ok(None), |pdb| unless_damaged(pdb.source_checksum(path)).map(Option::flatten))
    }

    pub fn source_origin(&self, path: &str) -> Result<Option<Origin>> {
        self.pdb().map_or(Ok(None), |pdb| unless_damaged(pdb.source_origin(path)).map(Option::flatten))
    }

    /// Closes the file until it is next read.
    pub fn release(&self) {
        self.source.release();
    }
}
