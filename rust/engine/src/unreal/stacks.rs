//! The engine's two ways of writing a stack: portable, with addresses, and named, without.

use super::xml::Xml;
use crate::dump::Dump;
use crate::privacy::hide_home;
use crate::symbols::Call;

/// Ten times the depth at which the engine stops.
const MAX_FRAMES: usize = 1024;
/// How many modules whose bases have the same low half are told apart by name.
const MAX_ALIKE: usize = 8;

/// `MODULE 0xBASE + OFFSET`. An address outside every module has the base 0.
pub struct Portable<'a> {
    pub module: &'a [u8],
    pub base: u64,
    pub offset: u64,
}

pub fn portable(stack: Xml<'_>) -> impl Iterator<Item = Portable<'_>> {
    let mut rest = stack.0;
    let frames = std::iter::from_fn(move || {
        loop {
            // A module's name may hold a plus, as in `libc++`.
            let plus = memchr::memchr_iter(b'+', rest).find(|&at| at > 0 && rest[at - 1] == b' ')?;
            let (before, after) = (rest[..plus].trim_ascii(), rest[plus + 1..].trim_ascii_start());
            let (module, base) =
                before.split_at(before.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1));
            let offset;
            (offset, rest) = after.split_at(after.iter().take_while(|it| it.is_ascii_hexdigit()).count());
            if let (Some(base), Some(offset)) = (base.strip_prefix(b"0x").and_then(hex), hex(offset)) {
                return Some(Portable { module: module.trim_ascii(), base, offset });
            }
        }
    });
    frames.take(MAX_FRAMES)
}

fn hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// A portable stack's addresses in `dump`; none if it has no frame in any of its modules.
pub fn addresses(dump: &Dump, stack: Xml) -> Vec<u64> {
    let mut moved = rustc_hash::FxHashMap::default();
    let addresses = portable(stack).map(|frame| {
        let is_right =
            frame.base == 0 || dump.modules.ranges().binary_search_by_key(&frame.base, |it| it.0).is_ok();
        let base = if is_right {
            None
        } else {
            *moved.entry((frame.base, frame.module)).or_insert_with(|| rebase(dump, &frame))
        };
        base.unwrap_or(frame.base).wrapping_add(frame.offset)
    });
    let addresses: Vec<_> = addresses.collect();
    if addresses.iter().any(|&address| dump.modules.find(address).is_some()) { addresses } else { Vec::new() }
}

/// Unreal 4.20 writes only the low half of a base.
fn rebase(dump: &Dump, frame: &Portable) -> Option<u64> {
    let name = String::from_utf8_lossy(frame.module);
    let alike = dump.modules.ranges().iter().filter(|it| it.0 as u32 == frame.base as u32).take(MAX_ALIKE);
    alike.filter_map(|it| dump.module(it.2 as usize)).find(|it| is_named(it.name(), &name)).map(|it| it.base)
}

/// Whether the engine would call the module in `file` by `name`: it drops the suffix, and a named stack has
/// `_` for whatever is no letter or digit.
pub fn is_named(file: &str, name: &str) -> bool {
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.chars().map(|it| if it.is_alphanumeric() { it.to_ascii_lowercase() } else { '_' })
    }
    [file.rsplit_once('.').map_or(file, |(stem, _)| stem), file].iter().any(|it| folded(it).eq(folded(name)))
}

/// `MODULE!FUNCTION() [FILE:LINE]`, as much of it as the machine that crashed had symbols for.
pub struct Named {
    pub module: String,
    pub call: Option<Call>,
}

/// A named stack; none if no frame of it has a function.
pub fn named(stack: Xml, personal_data: bool) -> Vec<Named> {
    if !stack.0.contains(&b'!') {
        return Vec::new();
    }
    let frame = |line: &str| {
        let Some((module, rest)) = line.split_once('!') else {
            return Named { module: line.into(), call: None };
        };
        let (function, place) =
            rest.strip_suffix(']').and_then(|it| it.split_once(" [")).unwrap_or((rest, ""));
        let (file, line) =
            place.rsplit_once(':').and_then(|(file, it)| Some((file, it.parse::<u32>().ok()?))).unzip();
        let file = file.map(|file| if personal_data { file.into() } else { hide_home(file).into() });
        let function = function.strip_suffix("()").unwrap_or(function);
        let is_known = !matches!(function, "" | "UnknownFunction" | "<Unknown>");
        Named {
            module: module.into(),
            call: is_known.then(|| Call { function: function.into(), file, line }),
        }
    };
    let text = stack.text();
    let frames: Vec<_> =
        text.lines().map(str::trim).filter(|it| !it.is_empty()).take(MAX_FRAMES).map(frame).collect();
    if frames.iter().any(|frame| frame.call.is_some()) { frames } else { Vec::new() }
}
