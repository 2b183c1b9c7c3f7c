//! Keeps a user's name out of the paths that a crash records.

use std::borrow::Cow;

const HIDDEN: &str = "<user>";
const SLASHES: [char; 2] = ['\\', '/'];
/// The folders, at the root of a drive, that hold each user's own.
const HOMES: &[&str] = &["users", "home", "documents and settings"];
const SHARED: &[&str] = &["public", "default", "all users"];
const NOT_IN_A_NAME: &[char] =
    &['\\', '/', '"', '<', '>', '|', ':', '*', '?', '[', ']', ',', ';', '\r', '\n'];

/// `text` with `C:\Users\NAME` turned into `C:\Users\<user>`, wherever and however such a path is spelt.
pub fn hide_home(text: &str) -> Cow<'_, str> {
    let (mut hidden, mut copied) = (String::new(), 0);
    for at in memchr::memchr2_iter(b'\\', b'/', text.as_bytes()) {
        let is_root = || {
            let before = text[..at].trim_end_matches(SLASHES).chars().next_back();
            before.is_none_or(|letter| !letter.is_alphanumeric() && !matches!(letter, '_' | '-' | ')'))
        };
        if at >= copied
            && let Some((start, len)) = user_folder(&text[at + 1..])
            && is_root()
        {
            hidden.extend([&text[copied..at + 1 + start], HIDDEN]);
            copied = at + 1 + start + len;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(hidden + &text[copied..]) }
}

/// Where the user's name starts in a path like `Users\NAME\...`, and its length.
fn user_folder(path: &str) -> Option<(usize, usize)> {
    let is_home = |home: &&&str| path.get(..home.len()).is_some_and(|it| it.eq_ignore_ascii_case(home));
    let rest = path[HOMES.iter().find(is_home)?.len()..].strip_prefix(SLASHES)?.trim_start_matches(SLASHES);
    let mut name = &rest[..rest.find(NOT_IN_A_NAME).unwrap_or(rest.len())];
    // Only a slash shows that the words after a space still belong to the name.
    if !rest[name.len()..].starts_with(SLASHES) {
        name = name.split([' ', '\'']).next()?;
    }
    let is_private = !name.is_empty() && !SHARED.iter().any(|shared| shared.eq_ignore_ascii_case(name));
    is_private.then_some((path.len() - rest.len(), name.len()))
}
