//! The demanglers, kept from the names that would exhaust the stack or the memory.

use std::{fmt, thread};

use cpp_demangle::{DemangleOptions, Symbol};
use msvc_demangler::DemangleFlags;

/// The compiler hashes longer names.
const LONGEST: usize = 4096;
/// The demangler recurses, at worst for each letter. A longer name than this gets a stack of its own.
const LONGEST_ON_ANY_STACK: usize = 256;
const STACK_A_LETTER: usize = 16 << 10;
const LARGEST_EXPANSION: u64 = 1 << 21;

pub fn demangle(name: &str, flags: DemangleFlags) -> Option<String> {
    if name.len() > LONGEST || expansion(name) > LARGEST_EXPANSION {
        return None;
    }
    let work = || msvc_demangler::demangle(name, flags).ok();
    if name.len() <= LONGEST_ON_ANY_STACK {
        return work();
    }
    let builder = thread::Builder::new().stack_size(name.len() * STACK_A_LETTER);
    thread::scope(|scope| builder.spawn_scoped(scope, work).ok()?.join().ok()?)
}

/// A name of GCC's ABI, which MinGW's programs have. This demangler limits its own recursion.
pub fn itanium(name: &str) -> Option<String> {
    let name = Some(name).filter(|it| it.starts_with("_Z") && it.len() <= LONGEST)?;
    let (options, mut text) = (DemangleOptions::new().no_params().no_return_type(), Bounded(String::new()));
    Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.0.push_str(part);
        if self.0.len() as u64 > LARGEST_EXPANSION { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The most letters that a name can stand for. A digit may repeat any part that ended before it.
fn expansion(name: &str) -> u64 {
    let (mut size, mut ended, mut in_word, mut previous) = (0_u64, 0, false, 0);
    for letter in name.bytes() {
        size = size.saturating_add(1);
        match letter {
            b'@' => (ended, in_word) = (size, false),
            b'a'..=b'z' => in_word = true,
            b'Z' if !in_word => ended = size,
            b'0'..=b'9' if !in_word && !matches!(previous, b'$' | b'?') => size = size.saturating_add(ended),
            _ => {}
        }
        previous = letter;
    }
    size
}
