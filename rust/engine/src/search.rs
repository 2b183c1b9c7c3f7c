//! Literal search and file listing in a source tree, on ripgrep's crates.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

/// Bytes of a line that are kept on each side of the match.
const MARGIN: usize = 160;
const LONGEST_LINE: usize = 64 << 20;

/// Which files of a tree count. Ignore files, hidden files and links are always honoured or skipped.
pub struct Selection {
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    /// Folders skipped at any depth.
    pub generated: Vec<String>,
    /// Folders skipped only directly under the root, since deeper ones of these names often hold sources.
    pub generated_at_root: Vec<String>,
}

impl Selection {
    fn admits(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        if entry.file_type().is_some_and(|kind| kind.is_dir()) {
            let named = |names: &[String]| names.iter().any(|name| entry.file_name() == name.as_str());
            let is_cmake_build =
                || path.join("CMakeCache.txt").exists() && !path.join("CMakeLists.txt").exists();
            !(named(&self.generated)
                || (entry.depth() == 1 && named(&self.generated_at_root))
                || is_cmake_build())
        } else {
            let extension = path.extension().unwrap_or_default();
            self.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
        }
    }

    /// Gives each regular file to a visitor, one visitor a thread. Returns how many could not be read.
    fn walk<V: FnMut(PathBuf) -> bool + Send>(self, root: &Path, mut visitor: impl FnMut() -> V) -> usize {
        let unreadable = &AtomicUsize::new(0);
        WalkBuilder::new(root)
            // Only ignore files inside the root count, and they count without Git too.
            .parents(false)
            .git_global(false)
            .git_exclude(false)
            .require_git(false)
            .add_custom_ignore_filename(".p4ignore")
            .filter_entry(move |entry| self.admits(entry))
            .build_parallel()
            .run(|| {
                let mut visit = visitor();
                Box::new(move |entry| {
                    let is_file = |entry: &DirEntry| entry.file_type().is_some_and(|kind| kind.is_file());
                    if !entry.is_ok_and(|entry| !is_file(&entry) || visit(entry.into_path())) {
                        unreadable.fetch_add(1, Relaxed);
                    }
                    WalkState::Continue
                })
            });
        unreadable.load(Relaxed)
    }
}

/// The selected files, in no order.
pub fn list_files(root: &Path, selection: Selection) -> Vec<PathBuf> {
    let files = Mutex::new(Vec::new());
    selection.walk(root, || {
        |path| {
            files.lock().push(path);
            true
        }
    });
    files.into_inner()
}

/// The first matching lines in the order of their paths, so that pages agree from one call to the next.
#[derive(Default)]
pub struct Matches {
    /// By path and line number. UTF-16 is turned into UTF-8; other bytes are as the file has them.
    pub lines: BTreeMap<(PathBuf, u64), Vec<u8>>,
    pub total: usize,
    pub unreadable: usize,
}

/// A literal text, and its bytes in a legacy code page where those differ.
pub struct Query(RegexMatcher);

impl Query {
    pub fn new(text: &str, legacy: Option<&[u8]>, ignore_case: bool) -> Result<Self, grep_regex::Error> {
        let mut pattern = String::new();
        for character in text.chars() {
            let _ = write!(pattern, r"\x{{{:x}}}", u32::from(character));
        }
        if let Some(bytes) = legacy {
            pattern.push_str("|(?-u)");
            for byte in bytes {
                let _ = write!(pattern, r"\x{byte:02x}");
            }
        }
        RegexMatcherBuilder::new()
            .case_insensitive(ignore_case)
            .line_terminator(Some(b'\n'))
            .build(&pattern)
            .map(Self)
    }

    /// Counts every matching line and keeps the first `keep`.
    pub fn search(&self, root: &Path, selection: Selection, keep: usize) -> Matches {
        let all = &Mutex::new(Matches::default());
        let unreadable = selection.walk(root, || {
            let matcher = self.0.clone();
            let mut searcher = SearcherBuilder::new()
                .binary_detection(BinaryDetection::quit(0))
                .bom_sniffing(false)
                .heap_limit(Some(LONGEST_LINE))
                .build();
            move |path: PathBuf| {
                let (mut count, mut lines) = (0, Vec::new());
                let sink = sinks::Bytes(|number, line| {
                    count += 1;
                    if count <= keep {
                        lines.push((number, excerpt(&matcher, line).to_vec()));
                    }
                    Ok(true)
                });
                let was_read =
                    text_of(&path).and_then(|text| searcher.search_reader(&matcher, text, sink)).is_ok();
                if count > 0 {
                    all.lock().add(&path, count, lines, keep);
                }
                was_read
            }
        });
        Matches { unreadable, ..std::mem::take(&mut all.lock()) }
    }
}

impl Matches {
    fn add(&mut self, path: &Path, count: usize, lines: Vec<(u64, Vec<u8>)>, keep: usize) {
        self.total += count;
        if self.lines.len() >= keep
            && self.lines.last_key_value().is_some_and(|((last, _), _)| last.as_path() < path)
        {
            return;
        }
        self.lines.extend(lines.into_iter().map(|(number, line)| ((path.to_owned(), number), line)));
        while self.lines.len() > keep {
            self.lines.pop_last();
        }
    }
}

/// A file without its BOM, UTF-16 turned into UTF-8, and every line ending in LF.
fn text_of(path: &Path) -> io::Result<impl Read> {
    let file = File::open(path)?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    Ok(LineFeeds(BufReader::new(decoded)))
}

/// Turns a CR that no LF follows into LF. Compilers count it as a line's end, and the searcher does not.
struct LineFeeds<R>(R);

impl<R: BufRead> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let mut rest = &mut buffer[..length];
        while let Some(at) = memchr::memchr(b'\r', rest) {
            let (line, after) = rest.split_at_mut(at + 1);
            let next = if after.is_empty() { self.0.fill_buf()?.first() } else { after.first() };
            if next != Some(&b'\n') {
                line[at] = b'\n';
            }
            rest = after;
        }
        Ok(length)
    }
}

/// The part of a line around its first match, cut between UTF-8 characters.
fn excerpt<'a>(matcher: &RegexMatcher, line: &'a [u8]) -> &'a [u8] {
    let line = line.trim_ascii();
    if line.len() <= 2 * MARGIN {
        return line;
    }
    let middle = matcher.find(line).ok().flatten().map_or(0, |found| found.start());
    let boundary =
        |from: usize| (from..line.len()).take(4).find(|&at| line[at] & 0xC0 != 0x80).unwrap_or(from);
    let start = boundary(middle.saturating_sub(MARGIN));
    &line[start..boundary(line.len().min(start + 2 * MARGIN))]
}
