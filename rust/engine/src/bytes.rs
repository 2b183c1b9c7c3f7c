//! Little-endian fields of a byte slice. Each reader gives `None` past the slice's end.

/// The `N` bytes at `at`.
#[inline]
pub fn array_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[inline]
pub fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    array_at(bytes, at).map(u16::from_le_bytes)
}

#[inline]
pub fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    array_at(bytes, at).map(u32::from_le_bytes)
}

#[inline]
pub fn u64_at(bytes: &[u8], at: usize) -> Option<u64> {
    array_at(bytes, at).map(u64::from_le_bytes)
}

/// The bytes before the first NUL, or all of them.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// UTF-16LE text, up to its first NUL.
pub fn utf16(bytes: &[u8]) -> String {
    let units = bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
    // Nearly every module's path is ASCII, and this form of the work is vectorised.
    if units.clone().fold(0, |bits, unit| bits | unit | unit.wrapping_sub(1)) < 0x80 {
        return String::from_utf8(units.map(|unit| unit as u8).collect()).unwrap_or_default();
    }
    let mut text = String::with_capacity(bytes.len() / 2);
    text.extend(
        char::decode_utf16(units.take_while(|&unit| unit != 0))
            .map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)),
    );
    text
}
