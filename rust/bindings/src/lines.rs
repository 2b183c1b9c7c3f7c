//! Filling in the rows' JSON, and packing saved rows, which is too much copying to do under the GIL.

use dumpcore_engine::batch::{self, Line};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;

#[pyfunction]
pub fn fill_lines(
    py: Python<'_>,
    parts: Vec<(PyBackedStr, PyBackedStr, PyBackedStr)>,
) -> PyResult<Bound<'_, PyBytes>> {
    let lines = || parts.iter().map(|(start, template, values)| Line { start, template, values });
    PyBytes::new_with(py, lines().map(|line| line.size()).sum(), |out| {
        Ok(py.detach(|| lines().try_fold(out, |out, line| line.write(out)).map(drop))?)
    })
}

#[pyfunction]
pub fn pack_lines(py: Python<'_>, lines: Vec<PyBackedStr>) -> Vec<u8> {
    py.detach(|| batch::pack_lines(&Vec::from_iter(lines.iter().map(|line| &**line))))
}

#[pyfunction]
pub fn unpack_lines(packed: &[u8]) -> Option<String> {
    batch::unpack_lines(packed)
}
