//! The type of an MSVC C++ exception, as far as it is the same wherever the program's PDBs are at hand.

use super::{publics_at, type_name};
use crate::dump::Exception;
use crate::process::{Process, Role};

/// Where the exception's `ThrowInfo` lies.
pub fn throw_info(exception: &Exception) -> Option<u64> {
    exception.parameters.get(2).copied().filter(|_| exception.code == Exception::CPP)
}

/// Binaries and the runtime's symbols come and go between runs, so neither is asked.
pub fn thrown_type(process: &Process, exception: &Exception) -> Option<String> {
    let info = throw_info(exception)?;
    process.module_at(info).filter(|module| module.role == Role::Program)?;
    // The linker's name for it holds qualifiers, the count of catchable types, and then the type.
    publics_at(process, info).iter().find_map(|name| {
        let rest = name.trim_start_matches('_').strip_prefix("TI")?.trim_start_matches(['C', 'V', 'U']);
        type_name(rest.trim_start_matches(|letter: char| letter.is_ascii_digit()))
    })
}
