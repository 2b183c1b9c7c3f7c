//! Binaries, symbol files and the catalog that joins them to modules.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dumpcore_engine::catalog::{self, Files, Sought};
use dumpcore_engine::image::Image;
use dumpcore_engine::symbols::{self, Coverage};
use pyo3::prelude::*;

use crate::convert::detached;

#[pyclass(module = "dumpcore._native", frozen, eq, hash)]
#[derive(Clone, PartialEq, Hash)]
pub struct ModuleKey(pub catalog::ModuleKey);

#[pymethods]
impl ModuleKey {
    #[getter]
    fn code_file(&self) -> &str {
        &self.0.code_file
    }

    #[getter]
    fn code_id(&self) -> String {
        self.0.code_id.to_string()
    }

    #[getter]
    fn debug_file(&self) -> Option<&str> {
        Some(&self.0.codeview.as_ref()?.file)
    }

    #[getter]
    fn debug_id(&self) -> Option<String> {
        Some(self.0.codeview.as_ref()?.id.to_string())
    }

    #[getter]
    fn is_system(&self) -> bool {
        self.0.is_system
    }
}

#[pyclass(module = "dumpcore._native", frozen, get_all)]
pub struct Need {
    key: ModuleKey,
    fetch: bool,
}

impl From<catalog::Need> for Need {
    fn from(need: catalog::Need) -> Self {
        Self { key: ModuleKey(need.key), fetch: need.fetch }
    }
}

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Binary {
    image: Arc<Image>,
    #[pyo3(get)]
    debug_id: Option<String>,
}

#[pymethods]
impl Binary {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || {
            let image = Arc::new(Image::open(&path)?);
            Ok(Self { debug_id: image.codeview().map(|codeview| codeview.id.to_string()), image })
        })
    }

    #[getter]
    fn code_id(&self) -> String {
        self.image.headers.code_id.to_string()
    }

    fn release(&self) {
        self.image.release();
    }
}

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Symbols(pub Arc<symbols::Symbols>);

pub fn coverage_name(coverage: Coverage) -> &'static str {
    match coverage {
        Coverage::Full => "full",
        Coverage::Stripped => "stripped",
        Coverage::Fastlink => "fastlink",
    }
}

#[pymethods]
impl Symbols {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || Ok(Self(Arc::new(symbols::Symbols::open(&path)?))))
    }

    #[getter]
    fn debug_id(&self) -> String {
        self.0.debug_id().to_string()
    }

    #[getter]
    fn coverage(&self) -> &'static str {
        coverage_name(self.0.coverage())
    }

    fn source_checksum(&self, py: Python<'_>, path: &str) -> PyResult<Option<(&'static str, Vec<u8>)>> {
        detached(py, || Ok(self.0.source_checksum(path)?.map(|it| (it.algorithm, it.digest))))
    }

    fn source_origin(&self, py: Python<'_>, path: &str) -> PyResult<BTreeMap<&'static str, String>> {
        let origin = detached(py, || self.0.source_origin(path))?.unwrap_or_default();
        let fields = [
            ("url", origin.url),
            ("system", origin.system),
            ("path", origin.path),
            ("revision", origin.revision),
        ];
        Ok(fields.into_iter().filter_map(|(name, text)| Some((name, text?))).collect())
    }

    fn release(&self) {
        self.0.release();
    }
}

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Catalog(pub Arc<catalog::Catalog>);

#[pymethods]
impl Catalog {
    #[new]
    #[pyo3(signature = (*, is_closed = false))]
    fn new(is_closed: bool) -> Self {
        Self(if is_closed { Arc::new(catalog::Catalog::closed()) } else { Arc::default() })
    }

    fn provide(&self, key: &ModuleKey, binary: Option<&Binary>, symbols: Option<&Symbols>, fetched: bool) {
        let sought = if fetched { Sought::Everywhere } else { Sought::Locally };
        let files = Files::new(binary.map(|it| it.image.clone()), symbols.map(|it| it.0.clone()), sought);
        self.0.provide(key.0.clone(), files);
    }

    fn forget(&self, key: &ModuleKey) {
        self.0.forget(&key.0);
    }

    fn release(&self) {
        self.0.release();
    }
}

#[pyfunction]
pub fn expand_cabinet(py: Python<'_>, cabinet: PathBuf, target: PathBuf) -> PyResult<()> {
    detached(py, || dumpcore_engine::cabinet::expand(&cabinet, &target))
}
