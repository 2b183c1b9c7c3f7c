//! The Python module `dumpcore._native`: declarations only. `_native.pyi` documents it.

mod batch;
mod convert;
mod dump;
mod facts;
mod files;
mod inspector;
mod lines;
mod records;
mod search;
mod unreal;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::batch::{Batches, Row, builds, stamps};
    #[pymodule_export]
    use crate::dump::{Dump, code_name, fail_fast_name};
    #[pymodule_export]
    use crate::facts::{Facts, type_name};
    #[pymodule_export]
    use crate::files::{Binary, Catalog, ModuleKey, Need, Symbols, expand_cabinet};
    #[pymodule_export]
    use crate::inspector::Inspector;
    #[pymodule_export]
    use crate::lines::{fill_lines, pack_lines, unpack_lines};
    #[pymodule_export]
    use crate::search::{list_files, search_files};
    #[pymodule_export]
    use crate::unreal::{hide_home, parse_failure};
}
