//! A dump with every thread walked.

use std::sync::Arc;

use crate::catalog::{Catalog, Need};
use crate::dump::Dump;
use crate::process::Process;
use crate::unreal::{self, Labels};
use crate::unwind::Walk;

pub struct Analysis {
    pub process: Process,
    /// One for each of the dump's threads.
    pub walks: Vec<Walk>,
    /// The modules that frames land in, in the dump's order.
    pub used_modules: Vec<usize>,
}

impl Analysis {
    pub fn new(dump: Arc<Dump>, catalog: Arc<Catalog>) -> Self {
        let process = Process::new(dump, catalog);
        let walks = unreal::walk_all(&process);
        let labels = process.dump.relevant_thread().map(|index| Labels::of(&process, &walks[index]));
        let used_modules = used_modules(&process.dump, &walks, &labels.unwrap_or_default());
        Self { process, walks, used_modules }
    }

    /// The walks are final once this is empty.
    pub fn needs(&self) -> Vec<Need> {
        self.process.needs(&self.used_modules)
    }
}

/// The modules that the frames of `walks` land in, in the dump's order.
pub fn used_modules(dump: &Dump, walks: &[Walk], labels: &Labels) -> Vec<usize> {
    let frames = walks.iter().flat_map(|walk| &walk.frames);
    let mut used: Vec<_> = frames.filter_map(|frame| dump.modules.find(frame.address.lookup())).collect();
    used.extend(labels.modules());
    used.sort_unstable();
    used.dedup();
    used
}
