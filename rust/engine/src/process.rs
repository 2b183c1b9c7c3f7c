//! A dump joined to its modules' files. A module is looked up only when an address lands in it.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::address::Rva;
use crate::catalog::{Catalog, Files, ModuleKey, Need, Sought};
use crate::dump::{Dump, ModuleInfo, Stack};
use crate::image::Image;
use crate::symbols::Symbols;

/// Few of a thousand modules are ever loaded, so their slots are made this many at a time.
const SLOTS: usize = 8;

type Slots = [OnceLock<Option<Box<Module>>>; SLOTS];

pub struct Process {
    pub dump: Arc<Dump>,
    catalog: Arc<Catalog>,
    modules: Vec<OnceLock<Box<Slots>>>,
    stack_bytes_read: AtomicU64,
}

pub struct Module {
    /// Its place in the dump's list.
    pub index: usize,
    pub base: u64,
    pub key: ModuleKey,
    pub role: Role,
    pub files: Arc<Files>,
}

/// What a module is to the stacks that pass through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Ntdll,
    Kernel32,
    KernelBase,
    /// The C and C++ runtime libraries.
    Runtime,
    System,
    Program,
}

/// How file names start, in lower case.
const ROLES: &[(&str, Role)] = &[
    ("ntdll.dll", Role::Ntdll),
    ("kernel32.dll", Role::Kernel32),
    ("kernelbase.dll", Role::KernelBase),
    ("ucrtbase", Role::Runtime),
    ("vcruntime", Role::Runtime),
    ("msvcr", Role::Runtime),
    ("msvcp", Role::Runtime),
    ("libstdc++", Role::Runtime),
    ("libc++", Role::Runtime),
    ("libgcc_s", Role::Runtime),
    ("libwinpthread", Role::Runtime),
];

fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

impl Role {
    fn by_name(name: &str) -> Option<Self> {
        ROLES.iter().find(|(start, _)| starts_with_ignoring_case(name, start)).map(|&(_, role)| role)
    }

    /// Of the module that an import table names. The loader resolves an API set to one of Windows' DLLs.
    pub fn of_import(name: &str) -> Self {
        let sets = [("api-ms-win-crt-", Self::Runtime), ("api-ms-win-core-", Self::KernelBase)];
        let set = sets.into_iter().find(|(start, _)| starts_with_ignoring_case(name, start));
        set.map(|(_, role)| role).or(Self::by_name(name)).unwrap_or(Self::Program)
    }
}

fn role(info: &ModuleInfo) -> Role {
    let on_drive = info.path.split_once(':').map_or("", |(_, path)| path);
    let is_under = |folder| starts_with_ignoring_case(on_drive, folder);
    let is_system = (is_under(r"\windows\") || is_under(r"\winnt\")) && !is_under(r"\windows\temp\");
    Role::by_name(info.name()).unwrap_or(if is_system { Role::System } else { Role::Program })
}

impl Module {
    #[inline]
    pub fn rva(&self, address: u64) -> Rva {
        Rva(address.wrapping_sub(self.base) as u32)
    }

    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.base) < self.key.code_id.size.into()
    }

    pub fn address(&self, rva: Rva) -> u64 {
        self.base.wrapping_add(rva.0.into())
    }

    /// Its binary: the matching file, else what the dump captured of it.
    pub fn image(&self) -> Option<&Image> {
        self.files.image.as_deref()
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        self.files.symbols.as_deref()
    }
}

impl Process {
    pub fn new(dump: Arc<Dump>, catalog: Arc<Catalog>) -> Self {
        let modules = (0..dump.modules.len().div_ceil(SLOTS)).map(|_| OnceLock::new()).collect();
        Self { dump, catalog, modules, stack_bytes_read: AtomicU64::new(0) }
    }

    /// A thread's stack from `sp` up, to be walked.
    pub fn stack(&self, index: usize, sp: u64) -> Stack<'_> {
        let stack = self.dump.stack(index, sp);
        self.stack_bytes_read.fetch_add(stack.bytes.len() as u64, Ordering::Relaxed);
        stack
    }

    /// Whether the walks so far have read more than threads that each have their own stack can hold.
    pub fn has_reread_stacks(&self) -> bool {
        self.stack_bytes_read.load(Ordering::Relaxed) > self.dump.most_stack_bytes()
    }

    #[inline]
    pub fn module_at(&self, address: u64) -> Option<&Module> {
        self.module(self.dump.modules.find(address)?)
    }

    #[inline]
    pub fn module(&self, index: usize) -> Option<&Module> {
        let slots = self.modules.get(index / SLOTS)?.get_or_init(Box::default);
        slots[index % SLOTS].get_or_init(|| self.load(index).map(Box::new)).as_deref()
    }

    fn load(&self, index: usize) -> Option<Module> {
        let info = self.dump.module(index)?;
        let role = role(&info);
        let key = ModuleKey {
            code_file: info.name().to_owned(),
            code_id: info.code_id,
            codeview: info.codeview,
            is_system: role != Role::Program,
        };
        let mut files = self.catalog.get(&key);
        if files.image.is_none()
            && let Some(image) = Image::loaded(&self.dump.memory, info.base)
        {
            // What is learned from one dump's memory is not shared with other dumps.
            files = Arc::new(Files::new(Some(Arc::new(image)), files.symbols.clone(), files.sought));
        }
        Some(Module { index, base: info.base, key, role, files })
    }

    /// Up to `len` bytes of code: as the dump captured them, else from the module's binary.
    pub fn code(&self, address: u64, len: usize) -> Cow<'_, [u8]> {
        let captured = self.dump.memory.read_some(address, len);
        if captured.len() == len {
            return captured;
        }
        let in_file = || {
            let module = self.module_at(address)?;
            let image = module.image().filter(|image| image.is_code(module.rva(address)))?;
            Some(image.read_some(module.rva(address), len))
        };
        in_file().filter(|bytes| bytes.len() > captured.len()).unwrap_or(captured)
    }

    /// What to look for before walking again, given the modules that frames landed in.
    ///
    /// Local files come first, because they change where frames land, and so what is worth a download.
    pub fn needs(&self, used: &[usize]) -> Vec<Need> {
        let need = |module: &Module, fetch| Need { key: module.key.clone(), fetch };
        let slots = self.modules.iter().filter_map(OnceLock::get).flat_map(|slots| slots.iter());
        let touched = slots.filter_map(|module| module.get()?.as_deref());
        let unsought = touched.filter(|module| module.files.sought == Sought::Nowhere);
        let mut needs: Vec<_> = unsought.map(|module| need(module, false)).collect();
        if needs.is_empty() {
            let used = used.iter().filter_map(|&index| self.module(index));
            needs.extend(used.filter(|it| it.files.sought == Sought::Locally).map(|it| need(it, true)));
        }
        needs
    }
}
