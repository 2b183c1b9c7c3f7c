//! A walk's frames with their names, and the calls inlined into them.

use std::sync::Arc;

use serde::Serialize;

use super::Hex;
use crate::process::Process;
use crate::symbols::{Call, Location};
use crate::unreal::Labels;
use crate::unwind::{Trust, Walk};

pub struct StackReport<'a> {
    pub stack_frames: Vec<FrameReport<'a>>,
    pub(super) folds: Vec<FoldReport>,
}

#[derive(Clone, Serialize)]
pub struct FrameReport<'a> {
    pub index: usize,
    pub address: Hex,
    pub module: Option<&'a str>,
    pub module_offset: Option<Hex>,
    pub function: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub inlined: bool,
    pub trust: Trust,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<&'static str>,
    /// Its index among the walk's frames.
    #[serde(skip)]
    pub physical: usize,
}

#[derive(Serialize)]
pub(super) struct FoldReport {
    before_index: usize,
    omitted: usize,
    cycle_length: Option<usize>,
}

impl<'a> StackReport<'a> {
    pub fn new(process: &'a Process, walk: &Walk, labels: &Labels<'a>) -> Self {
        let mut frames = Vec::with_capacity(walk.frames.len());
        for (physical, frame) in walk.frames.iter().enumerate() {
            let module = process.module_at(frame.address.lookup());
            let unnamed = FrameReport {
                index: frames.len(),
                address: Hex(frame.address.value()),
                module: module
                    .or_else(|| labels.module(process, physical))
                    .map(|module| module.key.code_file.as_str()),
                module_offset: module.map(|module| Hex(frame.address.value() - module.base)),
                function: None,
                file: None,
                line: None,
                inlined: false,
                trust: frame.trust,
                aliases: Vec::new(),
                role: (physical < labels.reporting).then_some("reporting"),
                physical,
            };
            let location = module.and_then(|module| module.locate(module.rva(frame.address.lookup())));
            // An export or a public symbol says less than the crash context, which has the line.
            let has_line = |location: &Arc<Location>| location.calls.iter().any(|call| call.line.is_some());
            let recorded = labels.call(physical);
            let Some(location) = location.filter(|location| recorded.is_none() || has_line(location)) else {
                frames.push(match recorded.cloned() {
                    Some(Call { function, file, line }) => {
                        FrameReport { function: Some(function), file, line, ..unnamed }
                    }
                    None => unnamed,
                });
                continue;
            };
            frames.extend(location.calls.iter().enumerate().map(|(depth, call)| {
                let inlined = depth + 1 < location.calls.len();
                FrameReport {
                    index: unnamed.index + depth,
                    function: Some(call.function.clone()),
                    file: call.file.clone(),
                    line: call.line,
                    inlined,
                    aliases: if inlined { Vec::new() } else { location.aliases.clone() },
                    ..unnamed.clone()
                }
            }));
        }
        let folds = walk.folds.iter().map(|fold| FoldReport {
            before_index: frames.partition_point(|frame| frame.physical < fold.before),
            omitted: fold.omitted,
            cycle_length: fold.cycle_length,
        });
        Self { folds: folds.collect(), stack_frames: frames }
    }
}
