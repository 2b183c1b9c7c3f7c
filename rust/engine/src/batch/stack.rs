//! A stack apart from where its modules were loaded.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use super::Subject;
use crate::catalog::ModuleKey;
use crate::dump::Access;
use crate::facts::throw_info;
use crate::process::{Module, Process};
use crate::report::{Origin, StackReport};
use crate::symbols::Coverage;

const FAIL_FAST: u32 = 0xC000_0409;

pub struct Stack {
    /// As JSON, at the addresses of the first dump that had them.
    pub frames: String,
    pub modules: Vec<StackModule>,
    pub detail: Option<String>,
    pub(super) origin: Option<Origin>,
    /// The physical frame that holds each of `frames`.
    pub(super) physical: Vec<usize>,
}

/// A module that a frame lands in, and which of its files are at hand.
pub struct StackModule {
    pub key: ModuleKey,
    pub has_binary: bool,
    pub coverage: Option<Coverage>,
}

fn files(module: &Module) -> (bool, Option<Coverage>) {
    (module.image().is_some(), module.symbols().map(|symbols| symbols.coverage()))
}

impl Stack {
    pub(super) fn new(process: &Process, subject: &Subject, used: &[usize]) -> Self {
        let frames = StackReport::new(process, &subject.walk, &subject.labels).stack_frames;
        let modules = used.iter().filter_map(|&index| process.module(index)).map(|module| {
            let (has_binary, coverage) = files(module);
            StackModule { key: module.key.clone(), has_binary, coverage }
        });
        Self {
            frames: serde_json::to_string(&frames).expect("a frame has only text for keys"),
            modules: modules.collect(),
            detail: subject.detail.clone(),
            origin: Origin::of(process),
            physical: frames.iter().map(|frame| frame.physical).collect(),
        }
    }
}

/// A hash of all that a `Stack` and its signature follow from.
pub(super) fn key(process: &Process, subject: &Subject, used: &[usize]) -> u64 {
    let mut hasher = Xxh3Default::new();
    let offset = |address| Some(process.module_at(address)?.rva(address).0);
    let fault = process.dump.exception.as_ref().map(|exception| {
        let subcode = exception.parameters.first().filter(|_| exception.code == FAIL_FAST);
        // One function can throw several types from one instruction.
        let thrown = throw_info(exception).and_then(offset);
        // A merged read is seen only where the code is at hand.
        let read = exception
            .access()
            .filter(|&(access, _)| access == Access::Read)
            .map(|_| (offset(exception.address), process.dump.memory.region(exception.address).is_some()));
        (exception.code, subcode, thrown, read)
    });
    (subject.kind, &subject.detail, &subject.labels, fault, used.len()).hash(&mut hasher);
    for module in used.iter().filter_map(|&index| process.module(index)) {
        let (has_binary, coverage) = files(module);
        (&module.key, has_binary, coverage.map(|coverage| coverage as u8)).hash(&mut hasher);
    }
    for frame in &subject.walk.frames {
        let place = process.module_at(frame.address.lookup()).map(|module| {
            (used.partition_point(|&index| index < module.index) as u32, module.rva(frame.address.value()))
        });
        let (module, offset) = place.map_or((u32::MAX, 0), |(module, rva)| (module, rva.0));
        [module, offset, frame.trust as u32, frame.address.is_interrupted().into()].hash(&mut hasher);
    }
    hasher.finish()
}
