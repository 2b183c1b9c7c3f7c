//! Why a file could not be used.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the file is empty")]
    EmptyDump,
    #[error("not a minidump: {0}")]
    ForeignDump(&'static str),
    #[error("this is a kernel dump; dumpcore reads user-mode dumps only")]
    KernelDump,
    #[error("the dump is truncated: {0}")]
    TruncatedDump(String),
    #[error("the dump is damaged: {0}")]
    DamagedDump(String),
    #[error("not a usable binary: {0}")]
    BadBinary(String),
    #[error("not a usable symbol file: {0}")]
    BadSymbols(String),
    #[error("{0}")]
    BadCabinet(&'static str),
    #[error("{0}")]
    InvalidRequest(String),
    #[error("dumpcore failed on this file: {0}")]
    Internal(String),
}

impl Error {
    /// The `code` of the Python exception that this becomes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io(error) if error.kind() == io::ErrorKind::NotFound => "file_not_found",
            Self::Io(_) => "file_unreadable",
            Self::EmptyDump => "empty_dump",
            Self::ForeignDump(_) => "not_a_dump",
            Self::KernelDump => "kernel_dump",
            Self::TruncatedDump(_) => "truncated_dump",
            Self::DamagedDump(_) => "damaged_dump",
            Self::BadBinary(_) => "bad_binary",
            Self::BadSymbols(_) => "bad_symbols",
            Self::BadCabinet(_) => "bad_cabinet",
            Self::InvalidRequest(_) => "invalid_request",
            Self::Internal(_) => "internal_error",
        }
    }
}

/// Turns a panic into an error, so that one strange file cannot take the process down.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::Internal(message.unwrap_or("it panicked").to_owned()))
    })
}
