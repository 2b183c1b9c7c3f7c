//! A loaded module, as a report shows it.

use std::borrow::Cow;

use super::Hex;
use crate::dump::ModuleInfo;
use crate::identity::{CodeId, CodeView};
use crate::privacy::hide_home;

pub struct ModuleReport {
    pub module: String,
    pub path: String,
    pub base: Hex,
    pub version: Option<[u16; 4]>,
    pub code_id: CodeId,
    pub codeview: Option<CodeView>,
}

impl ModuleReport {
    pub(super) fn new(info: ModuleInfo, personal_data: bool) -> Self {
        let module = info.name().to_owned();
        let ModuleInfo { base, mut path, code_id, codeview, version } = info;
        if !personal_data && let Cow::Owned(hidden) = hide_home(&path) {
            path = hidden;
        }
        Self { module, path, base: Hex(base), version, code_id, codeview }
    }
}
