//! The questions that can be asked of a walked dump. Structured answers are JSON.

use std::sync::Arc;

use serde::Serialize;

use super::expression::evaluate;
use super::frame::{Frame, Stop};
use super::operators::scalar;
use super::program::Program;
use super::render::{Limits, Variable};
use super::trace::operands;
use crate::analysis::Analysis;
use crate::catalog::{Catalog, Need};
use crate::registers::{Arch, Registers};
use crate::symbols::Call;
use crate::unwind::{Trust, virtual_frame};
use crate::{Error, Result};

/// A frame of the report. It goes by address, because not every frame there comes from the walk.
#[derive(Clone, Copy)]
pub struct FramePlace {
    pub thread: usize,
    pub address: u64,
    /// How many physical frames before it have the same address.
    pub repeat: usize,
    /// How many inlined calls deep: 0 is the physical function.
    pub level: usize,
}

pub struct Inspector(Program);

fn json(answer: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(answer).map_err(|error| Error::Internal(error.to_string()))
}

impl Inspector {
    pub fn new(analysis: Arc<Analysis>, catalog: Arc<Catalog>) -> Self {
        let arch = analysis.process.dump.arch.unwrap_or(Arch::X64);
        Self(Program::new(analysis, catalog, arch))
    }

    /// The modules that the answers so far led to, and whose files nobody has looked for.
    pub fn needs(&self) -> Vec<Need> {
        self.0.needs()
    }

    fn stop(&self, place: FramePlace) -> Option<Stop> {
        let walk = self.0.analysis.walks.get(place.thread)?;
        let same = walk.frames.iter().enumerate().filter(|(_, frame)| frame.address.value() == place.address);
        let (index, frame) = { same }.nth(place.repeat)?;
        let is_before_fold = walk.folds.iter().any(|fold| fold.before == index + 1);
        let next = walk.frames.get(index + 1).filter(|_| !is_before_fold);
        let caller = next.filter(|it| it.trust != Trust::Scan);
        Some(Stop {
            address: place.address,
            is_caller: !frame.address.is_interrupted(),
            registers: frame.registers.clone(),
            caller_sp: caller.map(|caller| caller.registers.sp()),
            virtual_frame: virtual_frame(&self.0.analysis.process, frame, next),
            teb: self.0.dump().threads.get(place.thread)?.teb,
        })
    }

    fn scope(&self, place: Option<FramePlace>) -> Stop {
        place
            .and_then(|place| self.stop(place))
            .unwrap_or_else(|| Stop::nowhere(Registers::at(self.0.arch, 0)))
    }

    /// A list of variables, or null for a frame with no private symbols or no registers.
    pub fn variables(&self, place: FramePlace, depth: u32) -> Result<Vec<u8>> {
        let Some(stop) = self.stop(place) else { return json(&()) };
        let variables = Frame::new(&self.0, &stop, place.level)?.variables();
        let show = |(name, value)| Variable::show(name, &value, Limits::listing(depth));
        json(&variables.map(|variables| variables.into_iter().map(show).collect::<Vec<_>>()))
    }

    /// The value of an expression, or the layout of a type. With no frame, only globals have names.
    pub fn evaluate(&self, place: Option<FramePlace>, expression: &str, depth: u32) -> Result<Vec<u8>> {
        let stop = self.scope(place);
        let frame = Frame::new(&self.0, &stop, place.map_or(0, |place| place.level))?;
        let name = expression.trim().to_owned();
        if let Some(object) = name.strip_prefix("typeid").filter(|rest| rest.trim_start().starts_with('(')) {
            return json(&Variable::type_of(name.clone(), evaluate(&frame, object)?));
        }
        json(&match evaluate(&frame, expression) {
            Ok(value) => Variable::show(name, &value, Limits::single(depth)),
            Err(error) => Variable::layout(name, frame.type_named(expression).ok_or(error)?),
        })
    }

    /// The value of a number or a pointer, or the address of anything else.
    pub fn address_of(&self, place: Option<FramePlace>, expression: &str) -> Result<u64> {
        let stop = self.scope(place);
        let value = evaluate(&Frame::new(&self.0, &stop, place.map_or(0, |place| place.level))?, expression)?
            .referent();
        let address = scalar(value.clone()).map_or_else(|_| value.address(), |it| it.pointer());
        address.map_err(|why| Error::InvalidRequest(format!("`{}` is {why}", expression.trim())))
    }

    /// The frame's instruction in the words of the source, or null if its code is not at hand.
    pub fn operands(&self, place: FramePlace) -> Result<Vec<u8>> {
        let Some(stop) = self.stop(place) else { return json(&()) };
        json(&operands(&Frame::new(&self.0, &stop, 0)?))
    }

    pub fn name_address(&self, address: u64) -> Option<String> {
        self.0.name_address(address)
    }

    pub fn source_position(&self, address: u64) -> Option<Call> {
        self.0.source_position(address)
    }

    /// An address within the instruction that a frame is running.
    pub fn running(&self, place: FramePlace) -> Option<u64> {
        Some(self.stop(place)?.probe())
    }

    pub fn instruction_starts(&self, address: u64, count: usize) -> Vec<u64> {
        self.0.instruction_starts(address, count)
    }

    pub fn read_code(&self, address: u64, len: usize) -> Vec<u8> {
        self.0.bytes(address, len)
    }
}
