//! What a PDB says about a source file: its checksum, and where a source index says it came from.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Pdb;
use super::module::Module;
use crate::Result;
use crate::symbols::{Checksum, Origin, srcsrv};

const ALGORITHMS: [(u8, &str); 3] = [(1, "md5"), (2, "sha1"), (3, "sha256")];

#[derive(Deserialize)]
struct SourceLink {
    documents: FxHashMap<String, String>,
}

impl Pdb {
    pub fn source_checksum(&self, path: &str) -> Result<Option<Checksum>> {
        let Some(number) = self.dbi.module_with_file(path)? else { return Ok(None) };
        self.checksum_in(self.module(number)?, path)
    }

    fn checksum_in(&self, module: &Module, path: &str) -> Result<Option<Checksum>> {
        for file in module.lines.all_files() {
            if self.string(file.name)?.eq_ignore_ascii_case(path) {
                let known = ALGORITHMS.iter().find(|(kind, _)| *kind == file.checksum_kind);
                return Ok(
                    known.map(|&(_, algorithm)| Checksum { algorithm, digest: file.checksum.to_vec() })
                );
            }
        }
        Ok(None)
    }

    pub fn source_origin(&self, path: &str) -> Result<Option<Origin>> {
        for number in self.info.streams("sourcelink") {
            if let Some(url) = source_link(&self.msf.stream(number)?.all()?, path) {
                return Ok(Some(Origin { url: Some(url), ..Origin::default() }));
            }
        }
        let Some(number) = self.info.streams("srcsrv").next() else { return Ok(None) };
        Ok(srcsrv::origin(&String::from_utf8_lossy(&self.msf.stream(number)?.all()?), path))
    }
}

/// The longest pattern that matches wins. A `*` at its end stands for the rest of the path.
fn source_link(json: &[u8], path: &str) -> Option<String> {
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
    let link: SourceLink = serde_json::from_slice(json).ok()?;
    let matches = link.documents.iter().filter_map(|(pattern, url)| {
        let prefix = pattern.strip_suffix('*');
        let (start, rest) = path.split_at_checked(prefix.map_or(path.len(), str::len))?;
        let matches = start.eq_ignore_ascii_case(prefix.unwrap_or(pattern));
        matches.then(|| (start.len(), url.replacen('*', &rest.replace('\\', "/"), 1)))
    });
    matches.max().map(|(_, url)| url)
}

#[cfg(test)]
mod tests {
    use super::source_link;

    #[test]
    fn the_most_specific_source_link_wins() {
        let json = br#"{"documents": {"C:\\src\\*": "https://a.example/1/*",
            "C:\\src\\lib\\*": "https://b.example/2/*?raw", "C:\\src\\one.h": "https://c.example/one"}}"#;
        let url = |path| source_link(json, path);
        assert_eq!(url(r"c:\SRC\game\a.cpp").unwrap(), "https://a.example/1/game/a.cpp");
        assert_eq!(url(r"C:\src\lib\b.cpp").unwrap(), "https://b.example/2/b.cpp?raw");
        assert_eq!(url(r"C:\src\one.h").unwrap(), "https://c.example/one");
        assert_eq!(url(r"D:\other.cpp"), None);
    }
}
