//! The message of a failed check, an ensure or a fatal error.

use serde::Serialize;

use crate::bytes::utf16;
use crate::dump::Dump;

/// How the engine starts a message that goes on with the expression that was false.
const WITH_EXPRESSION: &[&str] = &["Assertion failed:", "Ensure condition failed:"];
/// A usual message and the engine's longest, in bytes.
const LENGTHS: [usize; 2] = [1024, 2 * 16384];

/// The parts of `Assertion failed: EXPRESSION [File:FILE] [Line: LINE] DESCRIPTION Stack: ...`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Failure {
    pub expression: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub description: Option<String>,
}

impl Failure {
    pub fn parse(message: &str) -> Option<Self> {
        let (head, rest) = message.split_once("[File:")?;
        let (file, rest) = rest.split_once("[Line:")?;
        let (line, description) = rest.split_once(']')?;
        let expression = WITH_EXPRESSION.iter().find_map(|start| Some(head.rsplit_once(start)?.1));
        let words = |text: &str| {
            Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
        };
        // A Shipping build has no file names.
        let file = file.trim().strip_suffix(']').filter(|file| !matches!(*file, "" | "Unknown"));
        Some(Self {
            expression: expression.and_then(words),
            file: file.map(str::to_owned),
            line: line.trim().parse().ok(),
            description: words(split_stack(description).0),
        })
    }
}

/// A message, and the stack that an ensure appends to it.
fn split_stack(message: &str) -> (&str, &str) {
    let mut starts =
        message.match_indices("Stack:").map(|(at, mark)| (&message[..at], &message[at + mark.len()..]));
    let is_stack = |rest: &str| rest.is_empty() || rest.starts_with("0x") || rest.starts_with("[Callstack]");
    starts.find(|(_, rest)| is_stack(rest.trim_start())).unwrap_or((message, ""))
}

/// The return addresses that an ensure lists, in lines like `0x00007ffb051efabb Game.dll!Tick() []`.
pub fn listed_stack(message: &str) -> Vec<u64> {
    let address = |line: &str| {
        let line = line.trim_start().trim_start_matches("[Callstack]").trim_start();
        u64::from_str_radix(line.strip_prefix("0x")?.split_once(' ')?.0, 16).ok()
    };
    split_stack(message).1.lines().filter_map(address).collect()
}

/// What the engine passes to `RaiseException`. It lies on the stack, so the smallest dump has it.
pub struct AssertInfo {
    pub message: String,
    /// In Unreal 5, the return address in the code that failed. In Unreal 4, a count of frames.
    pub place: u64,
}

impl AssertInfo {
    pub fn read(dump: &Dump) -> Option<Self> {
        let (arch, address) = (dump.arch?, *dump.exception.as_ref()?.parameters.first()?);
        let info = dump.memory.read(address, 2 * arch.word())?;
        let text = arch.word_at(&info, 0)?;
        let mut bytes = dump.memory.read_some(text, LENGTHS[0]);
        if !bytes.as_chunks().0.contains(&[0, 0]) {
            bytes = dump.memory.read_some(text, LENGTHS[1]);
        }
        Some(Self {
            message: utf16(&bytes).trim_start().replace("\r\n", "\n"),
            place: arch.word_at(&info, arch.word())?,
        })
    }
}
