//! What sets one machine apart from another: its system, and what was loaded into the process.

use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::shared::{Shared, Shelf};
use crate::dump::Dump;
use crate::unreal;

/// Lines like `os: Windows 10.0.19045` and `module: x.dll`, where a tab and the version follow the name.
pub(super) fn of(dump: &Dump, shelf: &Shelf<String>) -> Shared<String> {
    let os = dump.system.as_ref().map(|system| system.os(dump.file()));
    let facts: Vec<_> = os.map(|os| ("os", os)).into_iter().chain(unreal::traits(dump)).collect();
    let key = facts.iter().fold(dump.modules.fingerprint(), |key, (name, value)| {
        xxh3_64_with_seed(value.as_bytes(), xxh3_64_with_seed(name.as_bytes(), key))
    });
    shelf.get(key, || {
        let one_line = |text: &str| text.replace(char::is_control, " ");
        let mut lines =
            facts.iter().map(|(name, value)| format!("{name}: {}", one_line(value))).collect::<Vec<_>>();
        for module in dump.all_modules() {
            let mut line = format!("module: {}", one_line(module.name()).to_lowercase());
            if let Some([a, b, c, d]) = module.version {
                let _ = write!(line, "\t{a}.{b}.{c}.{d}");
            }
            lines.push(line);
        }
        lines.sort_unstable();
        let text = lines.join("\n");
        (text.len(), text)
    })
}
