//! Arguments and errors on their way across.

use std::path::{Path, PathBuf};

use dumpcore_engine::dump::Dump;
use dumpcore_engine::error::guarded;
use dumpcore_engine::source::Source;
use dumpcore_engine::{Error, Result, unreal};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};

pyo3::import_exception!(dumpcore.errors, DumpError);
pyo3::import_exception!(dumpcore.errors, RequestError);
pyo3::import_exception!(dumpcore.errors, SymbolError);

/// A dump's content, or its path.
pub enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

// A derived conversion raises an exception for each variant that does not fit, at microseconds a dump.
impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match object.cast::<PyBytes>() {
            Ok(bytes) => Self::Bytes(bytes.to_owned().into()),
            Err(_) => Self::Path(object.extract()?),
        })
    }
}

/// One of `Source`'s ways to open a file.
type Opener = fn(&Path) -> std::io::Result<Source>;

impl Input {
    pub fn open(self, opener: Opener) -> Result<Source> {
        Ok(match self {
            Self::Bytes(bytes) => Source::Memory(Box::new(bytes)),
            Self::Path(path) => opener(&path)?,
        })
    }
}

/// A dump, or a dump and the Unreal crash context that came with it.
pub enum CrashInput {
    Alone(Input),
    WithContext(Input, Input),
}

impl FromPyObject<'_, '_> for CrashInput {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyTuple>() {
            object.extract().map(|(dump, context)| Self::WithContext(dump, context))
        } else {
            object.extract().map(Self::Alone)
        }
    }
}

impl CrashInput {
    pub fn into_dump(self) -> Input {
        let (Self::Alone(dump) | Self::WithContext(dump, _)) = self;
        dump
    }

    pub fn sources(self, opener: Opener) -> Result<(Source, Option<Source>)> {
        Ok(match self {
            Self::Alone(dump) => (dump.open(opener)?, None),
            Self::WithContext(dump, context) => (dump.open(opener)?, context.open(Source::open).ok()),
        })
    }

    pub fn open(self, opener: Opener, personal_data: bool) -> Result<Dump> {
        let (dump, context) = self.sources(opener)?;
        unreal::open(dump, context, personal_data)
    }
}

pub fn raise(error: Error) -> PyErr {
    let arguments = (error.code(), error.to_string());
    match error {
        Error::BadBinary(_) | Error::BadSymbols(_) | Error::BadCabinet(_) => SymbolError::new_err(arguments),
        Error::InvalidRequest(_) => RequestError::new_err(arguments),
        _ => DumpError::new_err(arguments),
    }
}

/// Runs `work` with the GIL released.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| guarded(work)).map_err(raise)
}
