//! The callers that a frame can have: by its frame register, by its size, or by the chain of frame pointers.

use std::borrow::Cow;

use super::cost::{ALIGNED, CONTRADICTION, Cost, FRAMELESS, FRAMELESS_IN_SYSTEM, SKIPPED, UNEXPECTED};
use super::stop::{Arguments, Stop};
use crate::address::CodeAddress;
use crate::process::Role;
use crate::registers::{Arch, Registers};
use crate::unwind::rule::Rule;
use crate::unwind::site::site_in;
use crate::unwind::x86::trace::Exit;
use crate::unwind::x86::{EBP, X86, chain};
use crate::unwind::{Frame, Trust};

const MOST_READINGS: usize = 5;
/// How far above its least size a frame's return address is looked for.
const MOST_PUSHED: u64 = 256;
/// How far above a function with no frame pointer and no rule.
const LARGEST_FRAMELESS: u64 = 512;
/// The most that memcpy and its kin push.
const LARGEST_LEAF: u64 = 16;

impl Stop<'_> {
    /// The callers that the frame can have, cheapest first.
    pub fn readings(&self, callee: &dyn Fn() -> Arguments) -> Vec<(Cost, Frame)> {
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
}
