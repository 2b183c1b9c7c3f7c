//! A report's frames and modules, as the fields of their models.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use dumpcore_engine::report::{FrameReport, Hex, ModuleReport};
use dumpcore_engine::unwind::Trust;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

pub type Record<'py> = Bound<'py, PyDict>;

/// Sets the named fields of a record.
macro_rules! set {
    ($record:expr, $($name:ident = $value:expr),+) => {
        $($record.set_item(intern!($record.py(), stringify!($name)), $value)?;)+
    };
}

fn hex(py: Python<'_>, value: Hex) -> Bound<'_, PyString> {
    PyString::new(py, str::from_utf8(value.spell(&mut [0; 18])).unwrap_or_default())
}

/// Each thread's frames, as copies of `blank`.
pub fn stacks<'py>(blank: &Record<'py>, stacks: &[Vec<FrameReport>]) -> PyResult<Vec<Vec<Record<'py>>>> {
    let py = blank.py();
    let trusts = Trust::NAMES.map(|name| PyString::intern(py, name));
    let mut modules = HashMap::new();
    let mut record = |frame: &FrameReport| {
        let record = blank.copy()?;
        let module = frame
            .module
            .map(|name| &*modules.entry(name.as_ptr()).or_insert_with(|| PyString::new(py, name)));
        set!(record, index = frame.index, address = hex(py, frame.address), module = module);
        set!(record, module_offset = frame.module_offset.map(|offset| hex(py, offset)));
        set!(record, trust = &trusts[frame.trust as usize]);
        if frame.function.is_some() || frame.role.is_some() {
            let aliases: Vec<&str> = frame.aliases.iter().map(|alias| &**alias).collect();
            set!(
                record,
                function = frame.function.as_deref(),
                file = frame.file.as_deref(),
                line = frame.line
            );
            set!(record, inlined = frame.inlined, role = frame.role);
            set!(record, aliases = Some(aliases).filter(|aliases| !aliases.is_empty()));
        }
        Ok(record)
    };
    stacks.iter().map(|frames| frames.iter().map(&mut record).collect()).collect()
}

/// The modules, as copies of `blank`.
pub fn modules<'py>(blank: &Record<'py>, modules: &[ModuleReport]) -> PyResult<Vec<Record<'py>>> {
    let (py, mut buffer) = (blank.py(), String::new());
    let mut text = |value: &dyn Display| {
        buffer.clear();
        write!(buffer, "{value}").expect("a string has room");
        PyString::new(py, &buffer)
    };
    let record = |module: &ModuleReport| {
        let record = blank.copy()?;
        set!(record, module = &module.module, path = &module.path, base = hex(py, module.base));
        set!(record, size = module.code_id.size, code_id = text(&module.code_id));
        if let Some([a, b, c, d]) = module.version {
            set!(record, version = text(&format_args!("{a}.{b}.{c}.{d}")));
        }
        if let Some(codeview) = &module.codeview {
            set!(record, debug_file = &codeview.file, debug_id = text(&codeview.id));
        }
        Ok(record)
    };
    modules.iter().map(record).collect()
}
