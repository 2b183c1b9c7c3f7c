//! Reading many dumps in one call.

use std::collections::HashSet;
use std::path::PathBuf;

use dumpcore_engine::batch::{self, Reading};
use dumpcore_engine::error::guarded;
use dumpcore_engine::source::{Source, stamp_of};
use dumpcore_engine::unreal;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{CrashInput, raise};
use crate::files::{Catalog, ModuleKey, Need, coverage_name};

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Batches(batch::Reader);

type Read = (Vec<Py<PyAny>>, Vec<Option<String>>, Vec<Need>);

#[pymethods]
impl Batches {
    #[new]
    fn new(traits: bool) -> Self {
        Self(batch::Reader::new(traits))
    }

    fn read(
        &self,
        py: Python<'_>,
        catalog: &Catalog,
        sources: Vec<CrashInput>,
        stamped: bool,
    ) -> PyResult<Read> {
        let read = |source: CrashInput| {
            let sources = source.sources(Source::open_cached);
            let stamp = sources.as_ref().ok().filter(|_| stamped).and_then(|(dump, _)| dump.stamp());
            let dump = || sources.and_then(|(dump, context)| unreal::open(dump, context, false));
            (guarded(|| Ok(self.0.read(dump()?, &catalog.0))), stamp)
        };
        let (readings, stamps): (Vec<_>, _) = py.detach(|| sources.into_iter().map(read).unzip());
        let mut needs = HashSet::new();
        let rows = readings.into_iter().map(|reading| match reading {
            Ok(Reading::Row(row)) => Row(row).into_py_any(py),
            Ok(Reading::Needs(more)) => {
                needs.extend(more);
                Ok(py.None())
            }
            Err(error) => Ok(raise(error).into_value(py).into_any()),
        });
        Ok((rows.collect::<PyResult<_>>()?, stamps, needs.into_iter().map(Need::from).collect()))
    }
}

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Row(batch::Row);

type Facts<'a> = (u64, u64, &'a str, &'a str, &'a str, Option<&'a str>, Option<&'a str>, Option<&'a str>);
type StackModule = (ModuleKey, bool, Option<&'static str>);

#[pymethods]
impl Row {
    fn facts(&self) -> Facts<'_> {
        let row = &self.0;
        (
            row.stack.key,
            row.traits.as_ref().map_or(0, |traits| traits.key),
            &row.dump_id,
            &row.head,
            &row.addresses,
            row.build.as_deref(),
            row.captured_at.as_deref(),
            row.machine.as_deref(),
        )
    }

    fn stack(&self) -> (&str, Option<&str>, Vec<StackModule>) {
        let stack = &self.0.stack.value;
        let modules = (stack.modules.iter())
            .map(|it| (ModuleKey(it.key.clone()), it.has_binary, it.coverage.map(coverage_name)));
        (&stack.frames, stack.detail.as_deref(), modules.collect())
    }

    fn traits(&self) -> &str {
        self.0.traits.as_ref().map_or("", |traits| &traits.value)
    }
}

#[pyfunction]
pub fn builds(py: Python<'_>, sources: Vec<CrashInput>) -> Vec<Option<String>> {
    let build = |source: CrashInput| {
        Some(guarded(|| batch::build(source.into_dump().open(Source::open)?)).ok()??.to_string())
    };
    py.detach(|| sources.into_iter().map(build).collect())
}

#[pyfunction]
pub fn stamps(py: Python<'_>, paths: Vec<PathBuf>) -> Vec<Option<String>> {
    py.detach(|| paths.iter().map(|path| stamp_of(path)).collect())
}
