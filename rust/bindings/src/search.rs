//! Code search.

use std::ffi::OsString;
use std::path::PathBuf;

use dumpcore_engine::Error;
use dumpcore_engine::search::{self, Query, Selection};
use pyo3::prelude::*;

use crate::convert::detached;

type Names = (Vec<String>, Vec<String>, Vec<String>);
type Line = (OsString, u64, Vec<u8>);

fn selected((extensions, generated, generated_at_root): Names) -> Selection {
    Selection { extensions, generated, generated_at_root }
}

#[pyfunction]
pub fn list_files(py: Python<'_>, root: PathBuf, selection: Names) -> PyResult<Vec<OsString>> {
    detached(py, || Ok(search::list_files(&root, selected(selection)).into_iter().map(Into::into).collect()))
}

#[pyfunction]
pub fn search_files(
    py: Python<'_>,
    root: PathBuf,
    selection: Names,
    text: &str,
    legacy: Option<&[u8]>,
    ignore_case: bool,
    keep: usize,
) -> PyResult<(Vec<Line>, usize, usize)> {
    detached(py, || {
        let query =
            Query::new(text, legacy, ignore_case).map_err(|it| Error::InvalidRequest(it.to_string()))?;
        let found = query.search(&root, selected(selection), keep);
        let lines = found.lines.into_iter().map(|((path, number), line)| (path.into(), number, line));
        Ok((lines.collect(), found.total, found.unreadable))
    })
}
