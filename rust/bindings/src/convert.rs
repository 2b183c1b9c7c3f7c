//! Arguments and errors on their way across.

use std::path::PathBuf;

use dumpcore_engine::dump::Dump;
use dumpcore_engine::error::guarded;
use dumpcore_engine::source::Source;
use dumpcore_engine::{Error, Result, unreal};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pyo3::import_exception!(dumpcore.errors, DumpError);
pyo3::import_exception!(dumpcore.errors, RequestError);
pyo3::import_exception!(dumpcore.errors, SymbolError);

/// A dump's content, or its path.
#[derive(FromPyObject)]
pub enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl Input {
    pub fn open(self) -> Result<Source> {
        Ok(match self {
            Self::Bytes(bytes) => Source::Memory(Box::new(bytes)),
            Self::Path(path) => Source::open(&path)?,
        })
    }
}

/// A dump, or a dump and the Unreal crash context that came with it.
#[derive(FromPyObject)]
pub enum CrashInput {
    Alone(Input),
    WithContext(Input, Input),
}

impl CrashInput {
    pub fn into_dump(self) -> Input {
        let (Self::Alone(dump) | Self::WithContext(dump, _)) = self;
        dump
    }

    pub fn open(self, personal_data: bool) -> Result<Dump> {
        match self {
            Self::Alone(dump) => unreal::open(dump.open()?, None, personal_data),
            Self::WithContext(dump, context) => {
                unreal::open(dump.open()?, context.open().ok(), personal_data)
            }
        }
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
