//! Walking a stack: exactly where the modules' files allow, by a search of the stack where they do not.

mod arm64;
mod callee;
mod fold;
mod guided;
mod instructions;
mod postfix;
mod rule;
mod scan;
mod site;
mod walk;
mod x64;
mod x86;

pub use fold::Fold;
pub use guided::{Guide, walk_guided};
pub use instructions::reaches;
pub(crate) use instructions::{LONGEST_INSTRUCTION, decode};
#[cfg(feature = "fitting")]
pub use scan::lattice;
use serde::Serialize;
pub use site::Site;
pub use x86::virtual_frame;

use crate::Result;
use crate::address::{CodeAddress, Rva};
use crate::dump::{Context, Stack};
use crate::image::Image;
use crate::process::{Module, Process};
use crate::registers::{Arch, Registers};

/// How a frame was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    Context,
    UnwindInfo,
    FrameSize,
    FramePointer,
    Scan,
    /// The program recorded it, as only Unreal Engine does.
    Given,
}

impl Trust {
    /// What a report calls each, in their order.
    pub const NAMES: [&str; 6] = ["context", "unwind_info", "frame_size", "frame_pointer", "scan", "unreal"];
}

impl Serialize for Trust {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.serialize_str(Self::NAMES[*self as usize])
    }
}

/// Why a walk ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WalkEnd {
    ThreadStart,
    NoCallerFound,
    StackNotInDump,
    NoContext,
    UnsupportedCpu,
    FrameLimit,
}

/// A physical frame.
#[derive(Clone, Debug)]
pub struct Frame {
    pub address: CodeAddress,
    pub trust: Trust,
    pub registers: Registers,
}

impl Frame {
    fn new(address: CodeAddress, trust: Trust, registers: Registers) -> Self {
        Self { address, trust, registers }
    }

    fn interrupted(context: Context, trust: Trust) -> Self {
        Self::new(CodeAddress::Instruction(context.ip), trust, context.registers)
    }
}

/// A thread's stack, innermost frame first.
#[derive(Debug)]
pub struct Walk {
    pub frames: Vec<Frame>,
    pub end: WalkEnd,
    pub folds: Vec<Fold>,
}

impl Walk {
    /// Only where the thread at `index` is.
    pub fn top_frame(process: &Process, index: usize) -> Self {
        let top = process.dump.start_context(index).map(|it| Frame::interrupted(it, Trust::Context));
        Self { frames: Vec::from_iter(top), end: WalkEnd::FrameLimit, folds: Vec::new() }
    }

    /// How many frames were walked, the folded ones included.
    pub fn depth(&self) -> usize {
        self.frames.len() + self.folds.iter().map(|fold| fold.omitted).sum::<usize>()
    }
}

/// What one thread's walk can see.
struct Scene<'a> {
    process: &'a Process,
    stack: Stack<'a>,
}

/// What differs from one CPU to another.
trait Cpu: Sized {
    const ARCH: Arch;
    /// A return address lies where `address % SLOT_STEP == SLOT_PHASE`.
    const SLOT_STEP: u64;
    const SLOT_PHASE: u64;
    /// The least that a function which calls another keeps below its own return address.
    const SMALLEST_FRAME: u64;
    /// Whether frames commonly keep the caller's frame pointer just below their return address.
    const HAS_FRAME_RECORDS: bool;
    const WEIGHTS: scan::weights::Tables;

    /// What a module's files say about a frame at `rva`.
    fn describe(module: &Module, rva: Rva, interrupted: bool) -> Result<Site>;

    /// The caller of `frame`, where that takes no search of the whole stack.
    fn step(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Frame>;

    /// The context that the kernel left at `sp` when it turned a thread aside to one of ntdll's dispatchers.
    fn dispatched_context(scene: &Scene, sp: u64) -> Option<Context>;

    /// The records that exceptions have left on the stack above `from`, from the lowest up.
    fn exception_records(_: &Scene, _from: u64) -> Vec<scan::Record> {
        Vec::new()
    }

    /// The size of the frame at `sp`, if it is a block of the function at `site` that an exception runs.
    fn funclet_size(_: &Scene, _: &Site, _sp: u64) -> Option<u64> {
        None
    }

    /// The address that a word of the stack holds, if it is a return address.
    #[inline]
    fn without_signature(word: u64) -> u64 {
        word
    }
}

/// Walks the thread at `index`, from its exception if it raised one.
pub fn walk(process: &Process, index: usize) -> Walk {
    let ended = |end| Walk { frames: Vec::new(), end, folds: Vec::new() };
    match process.dump.start_context(index) {
        Some(context) => walk_from(process, index, context),
        None if process.dump.arch.is_none() => ended(WalkEnd::UnsupportedCpu),
        None => ended(WalkEnd::NoContext),
    }
}

/// Walks the stack of the thread at `index` from any state that it was in.
pub fn walk_from(process: &Process, index: usize, context: Context) -> Walk {
    let scene = Scene { process, stack: process.stack(index, context.registers.sp()) };
    let mut frames = Vec::with_capacity(32);
    frames.push(Frame::interrupted(context, Trust::Context));
    let end = match frames[0].registers.arch() {
        Arch::X64 => walk::callers::<x64::X64>(&scene, &mut frames),
        Arch::X86 => walk::callers::<x86::X86>(&scene, &mut frames),
        Arch::Arm64 => walk::callers::<arm64::Arm64>(&scene, &mut frames),
    };
    let folds = fold::fold(&mut frames);
    Walk { frames, end, folds }
}

/// Where the function that holds `rva` is entered, if the binary's table of functions lists it.
pub fn table_function(image: &Image, rva: Rva) -> Option<Rva> {
    match image.arch()? {
        Arch::X64 => x64::table_function(image, rva),
        Arch::Arm64 => arm64::table_function(image, rva),
        Arch::X86 => None,
    }
}
