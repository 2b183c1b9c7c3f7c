//! Choosing among the few callers that a frame can have.
//!
//! A rule that counts from ESP leaves open how many arguments were pushed, and a frame pointer may belong to
//! a frame further out. Each reading has a cost, and so have the next steps from it. The cheapest wins.

mod cost;
mod readings;
mod stop;

use self::cost::{CONTRADICTION, Cost, DEAD_END, UNEXPECTED};
use self::stop::Stop;
use super::{EBP, chain};
use crate::address::CodeAddress;
use crate::process::Role;
use crate::unwind::rule::Rule;
use crate::unwind::{Frame, Scene, Trust};

const LOOKAHEAD: usize = 3;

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

impl Stop<'_> {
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
}
