//! An open minidump.

use std::sync::Arc;

use dumpcore_engine::analysis::Analysis;
use dumpcore_engine::source::Source;
use dumpcore_engine::{Error, Result, dump, report};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::convert::{CrashInput, detached, raise};
use crate::files::{Catalog, ModuleKey, Need};
use crate::records::{self, Record};

type ReportParts<'py> = (Vec<u8>, Vec<Vec<Record<'py>>>, Vec<Record<'py>>);

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Dump {
    dump: Mutex<Option<Arc<dump::Dump>>>,
    analysis: Mutex<Option<Arc<Analysis>>>,
}

impl Dump {
    pub fn dump(&self) -> Result<Arc<dump::Dump>> {
        self.dump.lock().clone().ok_or_else(|| Error::InvalidRequest("the dump is closed".into()))
    }

    /// The last walk.
    pub fn analysis(&self) -> Result<Arc<Analysis>> {
        self.dump()?;
        self.analysis
            .lock()
            .clone()
            .ok_or_else(|| Error::InvalidRequest("the dump has not been walked".into()))
    }
}

#[pymethods]
impl Dump {
    #[new]
    #[pyo3(signature = (source, personal_data = false))]
    fn new(py: Python<'_>, source: CrashInput, personal_data: bool) -> PyResult<Self> {
        let dump = detached(py, || source.open(Source::open, personal_data))?;
        Ok(Self { dump: Mutex::new(Some(Arc::new(dump))), analysis: Mutex::default() })
    }

    #[getter]
    fn dump_id(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || Ok(self.dump()?.id()))
    }

    #[getter]
    fn detail(&self) -> PyResult<Option<String>> {
        Ok(self.dump().map_err(raise)?.unreal.as_ref().and_then(|crash| crash.detail.clone()))
    }

    fn walk(&self, py: Python<'_>, catalog: &Catalog) -> PyResult<Vec<Need>> {
        detached(py, || {
            let analysis = Arc::new(Analysis::new(self.dump()?, catalog.0.clone()));
            *self.analysis.lock() = Some(analysis.clone());
            Ok(analysis.needs().into_iter().map(Need::from).collect())
        })
    }

    fn used_modules(&self) -> PyResult<Vec<(usize, ModuleKey)>> {
        let analysis = self.analysis().map_err(raise)?;
        let modules = analysis.used_modules.iter().filter_map(|&index| analysis.process.module(index));
        Ok(modules.map(|module| (module.index, ModuleKey(module.key.clone()))).collect())
    }

    fn report<'py>(&self, frame: Record<'py>, module: Record<'py>) -> PyResult<ReportParts<'py>> {
        let analysis = self.analysis().map_err(raise)?;
        let parts = detached(frame.py(), || Ok(report::parts(&analysis)))?;
        Ok((parts.json, records::stacks(&frame, &parts.stacks)?, records::modules(&module, &parts.modules)?))
    }

    fn read_memory(&self, py: Python<'_>, address: u64, size: usize) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.dump()?.memory.read_some(address, size).into_owned()))
    }

    fn close(&self) {
        (*self.dump.lock(), *self.analysis.lock()) = (None, None);
    }
}

#[pyfunction]
pub fn code_name(code: u32) -> Option<String> {
    report::code_name(code)
}

#[pyfunction]
pub fn fail_fast_name(code: u64) -> Option<String> {
    report::fail_fast_name(code)
}
