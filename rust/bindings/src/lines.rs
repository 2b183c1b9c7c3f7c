//! Filling in the rows' JSON, which is too much copying to do under the GIL.

use dumpcore_engine::batch::Line;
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
