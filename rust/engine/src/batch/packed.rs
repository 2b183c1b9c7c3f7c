//! Lines of text as one LZ4 block. Deflating a saved batch would take a tenth as long as reading its dumps.

/// The most that LZ4 makes of one byte.
const LARGEST_RATIO: usize = 255;

pub fn pack_lines(lines: &[&str]) -> Vec<u8> {
    lz4_flex::block::compress_prepend_size(lines.join("\n").as_bytes())
}

/// The lines as one text, or `None` if the block is damaged.
pub fn unpack_lines(packed: &[u8]) -> Option<String> {
    let (size, block) = lz4_flex::block::uncompressed_size(packed).ok()?;
    let size = Some(size).filter(|&size| size / LARGEST_RATIO <= block.len())?;
    String::from_utf8(lz4_flex::block::decompress(block, size).ok()?).ok()
}
