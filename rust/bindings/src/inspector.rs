//! Questions about a walked dump's frames.

use dumpcore_engine::values::{self, FramePlace};
use pyo3::prelude::*;

use crate::convert::{detached, raise};
use crate::dump::Dump;
use crate::files::{Catalog, Need};

type Place = (usize, u64, usize, usize);
type Position = (String, Option<String>, Option<u32>);

fn place((thread, address, repeat, level): Place) -> FramePlace {
    FramePlace { thread, address, repeat, level }
}

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Inspector(values::Inspector);

#[pymethods]
impl Inspector {
    #[new]
    fn new(dump: &Dump, catalog: &Catalog) -> PyResult<Self> {
        Ok(Self(values::Inspector::new(dump.analysis().map_err(raise)?, catalog.0.clone())))
    }

    fn needs(&self) -> Vec<Need> {
        self.0.needs().into_iter().map(Need::from).collect()
    }

    fn variables_json(&self, py: Python<'_>, frame: Place, depth: u32) -> PyResult<Vec<u8>> {
        detached(py, || self.0.variables(place(frame), depth))
    }

    fn evaluate_json(
        &self,
        py: Python<'_>,
        frame: Option<Place>,
        expression: &str,
        depth: u32,
    ) -> PyResult<Vec<u8>> {
        detached(py, || self.0.evaluate(frame.map(place), expression, depth))
    }

    fn address_of(&self, py: Python<'_>, frame: Option<Place>, expression: &str) -> PyResult<u64> {
        detached(py, || self.0.address_of(frame.map(place), expression))
    }

    fn operands_json(&self, py: Python<'_>, frame: Place) -> PyResult<Vec<u8>> {
        detached(py, || self.0.operands(place(frame)))
    }

    fn running(&self, frame: Place) -> Option<u64> {
        self.0.running(place(frame))
    }

    fn name_address(&self, py: Python<'_>, address: u64) -> PyResult<Option<String>> {
        detached(py, || Ok(self.0.name_address(address)))
    }

    fn source_position(&self, py: Python<'_>, address: u64) -> PyResult<Option<Position>> {
        let call = detached(py, || Ok(self.0.source_position(address)))?;
        Ok(call.map(|call| (call.function.to_string(), call.file.map(|file| file.to_string()), call.line)))
    }

    fn instruction_starts(&self, py: Python<'_>, address: u64, count: usize) -> PyResult<Vec<u64>> {
        detached(py, || Ok(self.0.instruction_starts(address, count)))
    }

    fn read_code(&self, py: Python<'_>, address: u64, size: usize) -> PyResult<Vec<u8>> {
        detached(py, || Ok(self.0.read_code(address, size)))
    }
}
