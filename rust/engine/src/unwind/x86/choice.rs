//! Choosing among the few callers that a frame can have.
//!
//! A rule that counts from ESP leaves open how many arguments were pushed, and a frame pointer may belong to
//! a frame further out. Each reading has a cost, and so have the next steps from it. The cheapest wins.

use std::borrow::Cow;

use super::trace::{self, Exit};
use super::{EBP, Facts, X86, chain};
use crate::address::CodeAddress;
use crate::process::{Module, Role};
use crate::registers::{Arch, Registers};
use crate::unwind::rule::Rule;
use crate::unwind::site::{Call, Site, site_in};
use crate::unwind::{Frame, Scene, Trust};

type Cost = u32;

/// The return address is not where the known sizes put it.
const UNEXPECTED: Cost = 4;
/// The call before it goes to another function, which must then have jumped to this one.
const TAIL_CALL: Cost = 5;
/// It looks like a pointer to a function or to data.
const POINTER: Cost = 4;
const ALIGNED: Cost = 2;
/// For each possible return address that lies nearer.
const SKIPPED: Cost = 2;
/// A function that no file describes has no frame pointer: seldom so in Windows, unless it is a leaf.
const FRAMELESS: Cost = 2;
const FRAMELESS_IN_SYSTEM: Cost = 7;
const CONTRADICTION: Cost = 12;
const DEAD_END: Cost = 10;

const LOOKAHEAD: usize = 3;
const MOST_READINGS: usize = 5;
/// How far above its least size a frame's return address is looked for.
const MOST_PUSHED: u64 = 256;
/// How far above a function with no frame pointer and no rule.
const LARGEST_FRAMELESS: u64 = 512;
/// The most that memcpy and its kin push.
const LARGEST_LEAF: u64 = 16;
const LONGEST_PUSHES: u64 = 16;
/// The first page of a module holds its headers.
const HEADERS: u32 = 0x1000;

/// A frame, and what is known of its code.
struct Stop<'a> {
    scene: &'a Scene<'a>,
    frame: &'a Frame,
    module: Option<&'a Module>,
    site: Option<&'a Site>,
}

/// What a frame's callee was passed on the stack, and what it pops, in bytes.
#[derive(Clone, Copy, Default)]
struct Arguments {
    passed: Option<u64>,
    popped: Option<u64>,
}

pub fn caller(scene: &Scene, frame: &Frame, callee: Option<&Frame>) -> Option<Frame> {
    let stop = Stop::new(scene, frame);
    if let Some(caller) = callee.and_then(|callee| stop.past_system_stub(callee)) {
        return Some(caller);
    }
    if stop.needs_search(callee) {
        return None;
    }
    let mut readings =
        stop.readings(&|| callee.map(|it| Stop::new(scene, it).arguments()).unwrap_or_default());
    if let [(cost, _), ref others @ ..] = readings[..]
        && (cost == 0 || (others.is_empty() && cost < UNEXPECTED))
    {
        return Some(readings.swap_remove(0).1);
    }
    let (cost, index) = stop.cheapest(&readings, LOOKAHEAD)?;
    // A poor reading with nothing to bear it out is left to the search of the whole stack.
    (cost < CONTRADICTION + UNEXPECTED || readings[index].0 < UNEXPECTED)
        .then(|| readings.swap_remove(index).1)
}

impl<'a> Stop<'a> {
    fn new(scene: &'a Scene, frame: &'a Frame) -> Self {
        let module = scene.process.module_at(frame.address.lookup());
        Self { scene, frame, module, site: module.and_then(|module| site_in::<X86>(module, frame.address)) }
    }

    fn role(&self) -> Option<Role> {
        Some(self.module?.role)
    }

    fn facts(&self) -> Option<&Facts> {
        self.site?.x86.as_deref()
    }

    fn word(&self, address: u64) -> Option<u64> {
        self.scene.stack.word(Arch::X86, address)
    }

    /// Whether all that speaks for a caller is a frame pointer that cannot be relied on.
    fn needs_search(&self, callee: Option<&Frame>) -> bool {
        // Symbols leave out the record of a function only if it has a frame pointer.
        let has_rule = self.site.is_some_and(|site| site.rule.is_some());
        let Some(module) = self.module.filter(|it| !has_rule && it.symbols().is_none()) else { return false };
        let (known, sp) = (self.frame.registers.get(EBP), self.frame.registers.sp());
        // The chain was judged when it entered the module.
        let is_judged = self.frame.trust == Trust::FramePointer
            && callee.is_some_and(|it| it.trust == Trust::FramePointer && module.holds(it.address.lookup()));
        if is_judged || (known.is_some() && module.role != Role::Program) || self.is_astray() {
            return false;
        }
        let at = known.or_else(|| chain::recover(self.scene, sp));
        !at.is_some_and(|at| chain::is_sound(self.scene, module, at))
            && self.exit().is_none_or(|it| !it.is_exact)
    }

    /// From the binary, else from the code that the dump holds around an instruction pointer.
    fn exit(&self) -> Option<Cow<'_, Exit>> {
        match (self.facts().and_then(|facts| facts.exit.as_ref()), self.frame.address) {
            (None, CodeAddress::Instruction(ip)) => {
                trace::exit(|ip| self.scene.process.code(ip, trace::WINDOW), ip, true).map(Cow::Owned)
            }
            (exit, _) => exit.map(Cow::Borrowed),
        }
    }

    fn arguments(&self) -> Arguments {
        let popped = self.exit().and_then(|exit| exit.popped);
        let passed = self.facts().and_then(|facts| facts.parameters).or(popped.filter(|&popped| popped > 0));
        Arguments { passed, popped }
    }

    /// The cost of the best reading with its next `depth` steps, and its index.
    fn cheapest(&self, readings: &[(Cost, Frame)], depth: usize) -> Option<(Cost, usize)> {
        let mut best: Option<(Cost, usize)> = None;
        for (index, (cost, caller)) in readings.iter().enumerate() {
            if best.is_some_and(|best| best.0 <= *cost) {
                break;
            }
            let onward = if depth == 0 || caller.address.value() == 0 {
                0
            } else {
                let next = Stop::new(self.scene, caller);
                next.cheapest(&next.readings(&|| self.arguments()), depth - 1).map_or(DEAD_END, |best| best.0)
            };
            best = best.into_iter().chain([(cost + onward.min(DEAD_END), index)]).min();
        }
        best
    }

    /// The callers that the frame can have, cheapest first.
    fn readings(&self, callee: &dyn Fn() -> Arguments) -> Vec<(Cost, Frame)> {
        let rule = self.site.and_then(|site| site.rule.as_ref());
        let exit = self.exit();
        let registers = &self.frame.registers;
        let certain = |rule: &Rule| {
            let mut caller = rule.apply(self.scene, registers)?;
            self.evidence(caller.address.value())?;
            if self.site.is_some_and(|site| site.is_in_tables()) {
                caller.trust = Trust::UnwindInfo;
            }
            Some(vec![(0, caller)])
        };
        // A record does not follow a function through its epilog, and MSVC's not through its prolog either.
        if self.frame.address.is_interrupted() {
            let exact = exit.as_ref().filter(|exit| exit.is_exact && exit.rule.frame_register.is_none());
            let found = exact.and_then(|exit| certain(&exit.rule));
            let early =
                || if self.is_astray() { Some(Rule::leaf(Trust::UnwindInfo)) } else { self.in_prolog() };
            if let Some(found) = found.or_else(|| certain(&early()?)) {
                return found;
            }
        }
        let mut readings = match rule.or(exit.as_ref().map(|exit| &exit.rule)) {
            Some(rule) if rule.frame_register.is_some() => self.by_frame_register(rule).into_iter().collect(),
            Some(rule) => self.by_size(rule, exit.as_deref(), callee()),
            None => Vec::new(),
        };
        if readings.iter().all(|reading| reading.0 >= UNEXPECTED) {
            let doubt = if rule.is_some_and(|rule| rule.program.is_some()) { CONTRADICTION } else { 0 };
            readings.extend(self.by_chain().into_iter().map(|(cost, caller)| (cost + doubt, caller)));
        }
        readings.sort_by_key(|reading| reading.0);
        readings.truncate(MOST_READINGS);
        readings
    }

    /// Whether the thread was sent where there is no code.
    fn is_astray(&self) -> bool {
        let (ip, exception) = (self.frame.address.value(), &self.scene.process.dump.exception);
        self.site.is_some_and(|site| site.is_code == Some(false))
            || exception.as_ref().is_some_and(|exception| exception.could_not_run(ip))
    }

    /// The rule of a function that has done no more than push, as one does before it calls `__SEH_prolog`.
    fn in_prolog(&self) -> Option<Rule> {
        let entry = self.module?.address(self.site?.entry?);
        let len = self.frame.address.value().checked_sub(entry).filter(|&len| len <= LONGEST_PUSHES)?;
        trace::after_pushes(&self.scene.process.code(entry, len as usize), len as usize)
    }

    /// Whether the call before `address` goes straight to this frame's function.
    fn is_called_from(&self, address: CodeAddress) -> bool {
        let module = self.module.filter(|own| own.holds(address.lookup()));
        let call = module.and_then(|module| site_in::<X86>(module, address)).map(|site| site.call);
        call.is_some() && call == self.site.and_then(|site| site.entry).map(Call::Direct)
    }

    /// `KiFastSystemCallRet` returns to a stub that has no frame, and whose code the dump lacks.
    fn past_system_stub(&self, callee: &Frame) -> Option<Frame> {
        let (CodeAddress::Instruction(ip), Some(ntdll), None) = (callee.address, self.module, &self.site)
        else {
            return None;
        };
        let is_fast_call = || *self.scene.process.code(ip.wrapping_sub(2), 3) == [0x0F, 0x34, 0xC3];
        let caller = (ntdll.role == Role::Ntdll && is_fast_call()).then(|| Rule::leaf(Trust::Scan))?;
        caller
            .apply(self.scene, &self.frame.registers)
            .filter(|it| self.evidence(it.address.value()).is_some())
    }

    fn by_frame_register(&self, rule: &Rule) -> Option<(Cost, Frame)> {
        let (register, mut registers) = (rule.frame_register?, Cow::Borrowed(&self.frame.registers));
        let sp = registers.sp();
        if register.number == EBP && registers.get(EBP).is_none() {
            registers.to_mut().set(EBP, chain::recover(self.scene, sp));
        }
        let mut caller = rule.apply(self.scene, &registers).filter(|caller| caller.registers.sp() > sp)?;
        if rule.program.is_none() {
            caller = chain::past_copy(self.scene, caller);
        }
        // A handler that runs on its parent's frame pointer is far from it, and so is a frame with `alloca`.
        let pushed = (caller.registers.sp() - 4).checked_sub(sp + rule.size);
        let fit =
            if pushed.is_some_and(|pushed| pushed <= MOST_PUSHED || rule.program.is_none()) { 0 } else { 3 };
        let address = caller.address.value();
        let is_chained = || caller.registers.get(EBP).is_some_and(|at| chain::is_record(self.scene, sp, at));
        let evidence = match self.evidence(address) {
            Some(cost) => cost.min(UNEXPECTED - 1),
            None if address == 0 || (self.scene.process.module_at(address).is_none() && is_chained()) => 0,
            None => return None,
        };
        Some((fit.max(evidence), caller))
    }

    fn by_size(&self, rule: &Rule, exit: Option<&Exit>, callee: Arguments) -> Vec<(Cost, Frame)> {
        let (sp, frame_pointer) = (self.frame.registers.sp(), self.frame.registers.get(EBP));
        let saves_ebp = rule.saved.iter().any(|saved| saved.0 == EBP);
        let traced = exit.filter(|exit| exit.rule.frame_register.is_none()).map(|exit| exit.rule.size);
        let is_exact = exit.is_some_and(|exit| exit.is_exact) || rule.program.is_some();
        let is_calling = !self.frame.address.is_interrupted();
        // The code shows that the caller pops the arguments, or else it is all there is to go by.
        let is_cleaned_up = traced > Some(rule.size) || (is_exact && rule.program.is_none());
        let expected = [
            (traced.zip(callee.popped).map(|(size, popped)| size + popped), if is_exact { 0 } else { 1 }),
            (callee.passed.map(|passed| rule.size + passed).filter(|_| rule.program.is_some()), 0),
            (traced, if is_calling && is_cleaned_up { 0 } else { 2 }),
            // Clang may keep room for arguments inside the frame.
            (Some(rule.size), if is_calling { 2 } else { 0 }),
        ];
        let record = frame_pointer.filter(|&at| !saves_ebp && chain::is_record(self.scene, sp, at));
        let reading = |size: u64, fit: Cost, trust| {
            let passes_record = record.is_some_and(|at| (sp + rule.size..=sp + size).contains(&at));
            let cost =
                fit + self.evidence(self.word(sp + size)?)? + if passes_record { CONTRADICTION } else { 0 };
            let mut registers = self.frame.registers.clone();
            registers.set_sp(sp + size.checked_sub(rule.size)?);
            Some((cost, Frame { trust, ..rule.apply(self.scene, &registers)? }))
        };
        let mut sure = expected.iter().filter(|it| it.1 == 0).filter_map(|it| reading(it.0?, 0, rule.trust));
        if let Some((_, caller)) = sure.find(|reading| reading.0 <= if is_calling { ALIGNED } else { 0 }) {
            return vec![(0, caller)];
        }
        let is_foreseen = callee.passed.is_some();
        let guessed = if rule.program.is_some() { Trust::FrameSize } else { Trust::Scan };
        let (mut readings, mut skipped) = (Vec::new(), 0);
        for pushed in (0..=MOST_PUSHED).step_by(4) {
            let size = rule.size + pushed;
            let unforeseen = if is_foreseen { UNEXPECTED } else { 1 } + skipped + (pushed / 32) as Cost;
            let fit = expected.iter().filter(|it| it.0 == Some(size)).map(|it| it.1).min();
            let trust = if fit.is_some() { rule.trust } else { guessed };
            let fit = fit.unwrap_or(Cost::MAX).min(unforeseen);
            let Some((cost, caller)) = reading(size, fit, trust) else { continue };
            if skipped == 0 && cost == fit && self.is_called_from(caller.address) {
                return vec![(0, caller)];
            }
            skipped += if cost == fit { SKIPPED } else { 0 };
            readings.push((cost, caller));
        }
        readings
    }

    /// The caller that the frame pointer gives, and those below it that a frameless function would have.
    fn by_chain(&self) -> Vec<(Cost, Frame)> {
        let sp = self.frame.registers.sp();
        let at = self.frame.registers.get(EBP).or_else(|| chain::recover(self.scene, sp));
        let Some((at, chained)) = at.and_then(|at| Some((at, chain::caller(self.scene, sp, at)?))) else {
            return Vec::new();
        };
        let is_leaf = self.frame.address.is_interrupted();
        let is_library = self.role() == Some(Role::Runtime);
        let is_program = matches!(self.role(), Some(Role::Program) | None);
        let doubt = if is_leaf {
            UNEXPECTED
        } else if is_program {
            3
        } else {
            0
        };
        let cost = doubt + self.call_evidence(chained.address.value());
        let mut readings = vec![(cost, chained)];
        let frameless = if is_leaf || is_program || is_library { FRAMELESS } else { FRAMELESS_IN_SYSTEM };
        let slots = (sp..at.min(sp + LARGEST_FRAMELESS)).step_by(4).take_while(|_| cost > frameless);
        let rivals = slots.filter_map(|slot| {
            let address = CodeAddress::Return(self.word(slot)?);
            let module = self.scene.process.module_at(address.lookup())?;
            let is_described = site_in::<X86>(module, address).is_some_and(|site| site.rule.is_some());
            let left_library =
                is_leaf && is_library && module.role != Role::Runtime && slot - sp <= LARGEST_LEAF;
            // A callee that saved this frame pointer has returned, or the register would point at its record.
            let has_returned = slot > sp && self.word(slot - 4) == Some(at);
            let cost = frameless
                + self.evidence(address.value())?
                + ((slot - sp) / if is_leaf { LARGEST_LEAF } else { 128 }) as Cost;
            let mut registers = Registers::at(Arch::X86, slot + 4);
            registers.set(EBP, Some(at));
            ((is_described || left_library) && !has_returned)
                .then(|| (cost, Frame::new(address, Trust::Scan, registers)))
        });
        readings.extend(rivals.take(MOST_READINGS));
        readings
    }

    /// The cost of taking `value` for this frame's return address, unless it cannot be one.
    fn evidence(&self, value: u64) -> Option<Cost> {
        let address = CodeAddress::Return(value);
        let module = self.scene.process.module_at(address.lookup()).filter(|it| it.rva(value).0 > HEADERS)?;
        let Some(site) = site_in::<X86>(module, address) else {
            let is_late = module.rva(value).0 / 7 > module.key.code_id.size / 8;
            return Some(if is_late { POINTER } else { ALIGNED * Cost::from(value.is_multiple_of(16)) });
        };
        // A Breakpad file does not say where data lies, only where its functions do.
        let is_data = site.is_code.is_none() && site.entry.is_none() && site.rule.is_none();
        let is_entry = site.x86.as_ref().is_some_and(|facts| facts.is_entry);
        let is_pointer = site.call == Call::Unknown && (is_data || is_entry);
        site.can_be_returned_to()
            .then(|| if is_pointer { POINTER + SKIPPED } else { self.call_cost(module, site) })
    }

    fn call_evidence(&self, value: u64) -> Cost {
        let address = CodeAddress::Return(value);
        let module = self.scene.process.module_at(address.lookup());
        module.and_then(|module| Some(self.call_cost(module, site_in::<X86>(module, address)?))).unwrap_or(0)
    }

    /// How ill the call at `site` of `module` agrees with this frame being its callee.
    fn call_cost(&self, module: &Module, site: &Site) -> Cost {
        let Some(own) = self.module else { return 0 };
        let entry = self.site.and_then(|site| site.entry);
        match (site.call, own.index == module.index) {
            (Call::Direct(target), true) if entry.is_none_or(|entry| entry == target) => 0,
            (Call::Direct(_), true) => TAIL_CALL,
            (Call::Direct(_), false) | (Call::Import, true) => 2 * TAIL_CALL,
            _ => 0,
        }
    }
}
