//! The facts that `dumpcore.diagnosis` asks of a walked dump.

use std::collections::BTreeMap;

use dumpcore_engine::analysis::Analysis;
use dumpcore_engine::facts;
use dumpcore_engine::registers::Registers;

use pyo3::prelude::*;

use crate::convert::detached;
use crate::dump::Dump;

type MemoryUse = (Option<&'static str>, Option<&'static str>, u32, i64, usize, bool, bool);
type Instruction = (String, String, Option<&'static str>, Vec<MemoryUse>);
type CallSite = (Option<String>, u64, Vec<u64>);
type Handle = (u64, Option<String>, Option<String>, Option<(u32, u32)>);
type Named = BTreeMap<&'static str, u64>;

#[pyclass(module = "dumpcore._native", frozen)]
pub struct Facts(Py<Dump>);

impl Facts {
    fn ask<T: Send>(&self, py: Python<'_>, question: impl FnOnce(&Analysis) -> T + Send) -> PyResult<T> {
        let dump = self.0.get();
        detached(py, || Ok(question(&*dump.analysis()?)))
    }
}

fn named(registers: &Registers) -> Named {
    registers.known().map(|(number, value)| (registers.arch().register_names()[number], value)).collect()
}

#[pymethods]
impl Facts {
    #[new]
    fn new(dump: Py<Dump>) -> Self {
        Self(dump)
    }

    fn frames(&self, py: Python<'_>, thread: usize) -> PyResult<Vec<(u64, u64)>> {
        self.ask(py, |it| {
            let frames = it.walks.get(thread).into_iter().flat_map(|walk| &walk.frames);
            frames.map(|frame| (frame.address.value(), frame.registers.sp())).collect()
        })
    }

    fn registers(&self, py: Python<'_>, thread: usize, frame: usize) -> PyResult<Named> {
        self.ask(py, |it| {
            let frame = it.walks.get(thread).and_then(|walk| walk.frames.get(frame));
            frame.map(|frame| named(&frame.registers)).unwrap_or_default()
        })
    }

    fn stack_from(&self, py: Python<'_>, thread: usize, context: u64) -> PyResult<Option<Vec<u8>>> {
        self.ask(py, |it| facts::stack_from(&it.process, thread, context))
    }

    fn instruction(&self, py: Python<'_>, address: u64) -> PyResult<Option<Instruction>> {
        self.ask(py, |it| {
            let found = facts::instruction(&it.process, address)?;
            let memory = found.memory.into_iter();
            let memory =
                memory.map(|m| (m.base, m.index, m.scale, m.displacement, m.size, m.writes, m.thread_local));
            Some((found.mnemonic, found.extension, found.register, memory.collect()))
        })
    }

    fn last_call(&self, py: Python<'_>, address: u64) -> PyResult<Option<CallSite>> {
        self.ask(py, |it| {
            facts::last_call(&it.process, address)
                .map(|call| (call.callee, call.return_address, call.constants))
        })
    }

    fn linked_bytes(&self, py: Python<'_>, address: u64, size: usize) -> PyResult<Option<(Vec<u8>, u64)>> {
        self.ask(py, |it| facts::linked_bytes(&it.process, address, size))
    }

    fn publics_at(&self, py: Python<'_>, address: u64) -> PyResult<Vec<String>> {
        self.ask(py, |it| facts::publics_at(&it.process, address))
    }

    fn frame_size(&self, py: Python<'_>, address: u64) -> PyResult<Option<u32>> {
        self.ask(py, |it| facts::frame_size(&it.process, address))
    }

    fn module_at(&self, py: Python<'_>, address: u64) -> PyResult<Option<(String, u64)>> {
        self.ask(py, |it| {
            it.process.module_at(address).map(|module| (module.key.code_file.clone(), module.base))
        })
    }

    fn page(&self, py: Python<'_>, address: u64) -> PyResult<Option<(u32, u32)>> {
        self.ask(py, |it| facts::page(&it.process.dump, address).map(|page| (page.state, page.protection)))
    }

    fn mapped_ranges(&self, py: Python<'_>) -> PyResult<Vec<(u64, u64)>> {
        self.ask(py, |it| facts::mapped_ranges(&it.process.dump))
    }

    fn handles(&self, py: Python<'_>, wanted: Vec<u64>) -> PyResult<Vec<Handle>> {
        self.ask(py, |it| {
            let handles = facts::handles(&it.process.dump, &wanted).into_iter();
            handles.map(|handle| (handle.value, handle.type_name, handle.name, handle.thread)).collect()
        })
    }
}

#[pyfunction]
pub fn type_name(py: Python<'_>, decorated: &str) -> PyResult<Option<String>> {
    detached(py, || Ok(facts::type_name(decorated)))
}
