//! The types that CodeView builds in, by the low byte of their index.

use super::types::Number::{self, *};

pub const CHAR: u32 = 0x70;
pub const WCHAR: u32 = 0x71;
pub const INT: u32 = 0x74;
pub const INT64: u32 = 0x76;
pub const UINT64: u32 = 0x77;
pub const UINT: u32 = 0x75;
pub const BOOL: u32 = 0x30;
pub const DOUBLE: u32 = 0x41;
pub const VOID: u32 = 0x03;

/// Index, name, size, and how the bytes read.
pub const PRIMITIVES: [(u32, &str, u8, Number); 29] = [
    (0x08, "HRESULT", 4, Signed),
    (0x10, "signed char", 1, Signed),
    (0x20, "unsigned char", 1, Unsigned),
    (0x68, "int8_t", 1, Signed),
    (0x69, "uint8_t", 1, Unsigned),
    (CHAR, "char", 1, Letter),
    (WCHAR, "wchar_t", 2, Letter),
    (0x7A, "char16_t", 2, Letter),
    (0x7B, "char32_t", 4, Letter),
    (0x7C, "char8_t", 1, Letter),
    (0x11, "short", 2, Signed),
    (0x21, "unsigned short", 2, Unsigned),
    (0x72, "int16_t", 2, Signed),
    (0x73, "uint16_t", 2, Unsigned),
    (0x12, "long", 4, Signed),
    (0x22, "unsigned long", 4, Unsigned),
    (INT, "int", 4, Signed),
    (UINT, "unsigned int", 4, Unsigned),
    (0x13, "__int64", 8, Signed),
    (0x23, "unsigned __int64", 8, Unsigned),
    (INT64, "long long", 8, Signed),
    (UINT64, "unsigned long long", 8, Unsigned),
    (0x14, "__int128", 16, Signed),
    (0x78, "__int128", 16, Signed),
    (0x24, "unsigned __int128", 16, Unsigned),
    (0x79, "unsigned __int128", 16, Unsigned),
    (0x40, "float", 4, Float),
    (DOUBLE, "double", 8, Float),
    (BOOL, "bool", 1, Bool),
];

/// Other names that people write in casts.
const SPELLINGS: [(&str, u32); 15] = [
    ("void", VOID),
    ("unsigned", UINT),
    ("int32_t", INT),
    ("uint32_t", UINT),
    ("int64_t", INT64),
    ("uint64_t", UINT64),
    ("int8", 0x68),
    ("uint8", 0x69),
    ("int16", 0x72),
    ("uint16", 0x73),
    ("int32", INT),
    ("uint32", UINT),
    ("int64", INT64),
    ("uint64", UINT64),
    ("TCHAR", WCHAR),
];

pub fn named(name: &str) -> Option<u32> {
    let mut names = PRIMITIVES.iter().map(|&(index, name, ..)| (name, index)).chain(SPELLINGS);
    names.find(|&(known, _)| known == name).map(|(_, index)| index)
}
