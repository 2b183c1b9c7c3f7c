//! What one x86 or x64 instruction touches.

use iced_x86::{InstructionInfoFactory, OpAccess, OpKind, Register};

use crate::process::Process;
use crate::registers::Arch;
use crate::unwind::{LONGEST_INSTRUCTION, decode};

pub struct Instruction {
    /// In lower case; `invalid` for bytes that are no instruction.
    pub mnemonic: String,
    /// The CPU extension that it belongs to, as Intel's manuals name it.
    pub extension: String,
    /// The whole register, if the first operand is a general one.
    pub register: Option<&'static str>,
    pub memory: Vec<MemoryUse>,
}

/// `base + index * scale + displacement`, from the thread's own block if `thread_local`.
pub struct MemoryUse {
    pub base: Option<&'static str>,
    pub index: Option<&'static str>,
    pub scale: u32,
    pub displacement: i64,
    pub size: usize,
    pub writes: bool,
    pub thread_local: bool,
}

/// `None` if the code is neither in the dump nor in a binary.
pub fn instruction(process: &Process, address: u64) -> Option<Instruction> {
    let arch = process.dump.arch.filter(|&arch| arch != Arch::Arm64)?;
    let code = process.code(address, LONGEST_INSTRUCTION);
    let Some(decoded) = decode(arch, &code, address) else {
        let (mnemonic, extension) = ("invalid".into(), String::new());
        let invalid = Instruction { mnemonic, extension, register: None, memory: Vec::new() };
        return (code.len() == LONGEST_INSTRUCTION).then_some(invalid);
    };
    let name = |register: Register| {
        let number = register.is_gpr().then(|| register.full_register().number())?;
        arch.register_names().get(number).copied()
    };
    let mut factory = InstructionInfoFactory::new();
    let memory = factory.info(&decoded).used_memory().iter().map(|used| MemoryUse {
        base: name(used.base()),
        index: name(used.index()),
        scale: used.scale(),
        displacement: match arch {
            Arch::X86 => (used.displacement() as i32).into(),
            _ => used.displacement() as i64,
        },
        size: used.memory_size().size(),
        writes: !matches!(used.access(), OpAccess::Read | OpAccess::CondRead),
        thread_local: matches!(used.segment(), Register::FS | Register::GS),
    });
    Some(Instruction {
        mnemonic: format!("{:?}", decoded.mnemonic()).to_lowercase(),
        extension: decoded.cpuid_features().last().map(|it| format!("{it:?}")).unwrap_or_default(),
        register: name(decoded.op0_register()).filter(|_| decoded.op0_kind() == OpKind::Register),
        memory: memory.collect(),
    })
}
