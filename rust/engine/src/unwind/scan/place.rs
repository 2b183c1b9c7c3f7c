//! A frame, real or supposed, with what the search needs to know of it.

use crate::address::CodeAddress;
use crate::process::{Module, Role};
use crate::registers::Arch;
use crate::unwind::Cpu;
use crate::unwind::rule::{FrameRegister, Rule};
use crate::unwind::site::{Call, Site, site_in};

pub const NO_TWIN: u64 = 0;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub address: CodeAddress,
    pub sp: u64,
    pub module: Option<&'a Module>,
    /// Code outside every module counts as the program's.
    pub role: Role,
    pub known: Known,
    pub shape: Shape,
    pub site: Option<&'a Site>,
    /// The stack pointers of the nearest candidates with the same address, below and above.
    pub twins: [u64; 2],
    /// Where a stack cookie lies that was made with this frame's stack pointer.
    pub cookie: Option<u64>,
    /// Whether a `CONTEXT` on the stack holds its address and its stack pointer, as a raised exception's does.
    pub is_in_context: bool,
}

/// What the module's files say of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Nothing,
    IsCode,
    InFunction,
    FollowsCall,
    /// A function's first byte, or a place that no function with a frame holds.
    Unlikely,
    Impossible,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Unknown,
    /// The return address lies this far above the stack pointer.
    Fixed(u64),
    /// It lies at least `size` above.
    Dynamic {
        size: u64,
        register: FrameRegister,
    },
}

impl<'a> Place<'a> {
    pub fn new<C: Cpu>(module: Option<&'a Module>, address: CodeAddress, sp: u64) -> Self {
        let mut place = Self {
            address,
            sp,
            module,
            role: module.map_or(Role::Program, |module| module.role),
            known: Known::Nothing,
            shape: Shape::Unknown,
            site: None,
            twins: [NO_TWIN; 2],
            cookie: None,
            is_in_context: false,
        };
        let Some((module, site)) = module.and_then(|it| Some((it, site_in::<C>(it, address)?))) else {
            return place;
        };
        place.site = Some(site);
        place.known = match site.entry {
            _ if !site.can_be_returned_to() => Known::Impossible,
            _ if site.is_unlisted => Known::Unlikely,
            _ if site.call != Call::Unknown => Known::FollowsCall,
            Some(entry) if entry == module.rva(address.value()) => Known::Unlikely,
            Some(_) => Known::InFunction,
            None if site.is_code.is_some() => Known::IsCode,
            None => Known::Nothing,
        };
        if let Some(rule) = site.rule.as_ref().filter(|rule| !rule.is_machine_frame) {
            place.shape = match rule.frame_register.filter(|register| register.is_dynamic != Some(false)) {
                Some(register) => Shape::Dynamic { size: rule.size, register },
                // An x86 frame grows by the arguments that it pushes.
                None if C::ARCH == Arch::X86 => {
                    let register = FrameRegister { number: C::ARCH.sp(), offset: 0, is_dynamic: None };
                    Shape::Dynamic { size: rule.size, register }
                }
                None => Shape::Fixed(rule.size),
            };
        }
        place
    }

    /// Its site's rule, if that is what fixes its size.
    pub fn fixed_rule(&self) -> Option<&'a Rule> {
        self.site?.rule.as_ref().filter(|rule| matches!(self.shape, Shape::Fixed(size) if size == rule.size))
    }

    /// The number and the value of its frame register, if it has one and its size is fixed.
    pub fn frame_register(&self) -> Option<(usize, u64)> {
        let register = self.fixed_rule()?.frame_register?;
        Some((register.number, self.sp.wrapping_add(register.offset)))
    }

    #[inline]
    pub fn shares_module(&self, other: &Self) -> bool {
        self.module.is_some() & (self.module.map(std::ptr::from_ref) == other.module.map(std::ptr::from_ref))
    }
}
