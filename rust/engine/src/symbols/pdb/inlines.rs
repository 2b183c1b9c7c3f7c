//! The annotations of an inline site: a small program that lists the site's code and its lines.

use super::cursor::Cursor;
use super::lines::Line;

const CODE_OFFSET: u32 = 1;
const CHANGE_BLOCK: u32 = 2;
const CHANGE_CODE_OFFSET: u32 = 3;
const CHANGE_CODE_LENGTH: u32 = 4;
const CHANGE_FILE: u32 = 5;
const CHANGE_LINE_OFFSET: u32 = 6;
const CHANGE_CODE_AND_LINE_OFFSET: u32 = 11;
const CHANGE_CODE_LENGTH_AND_OFFSET: u32 = 12;

/// The inlined function's line at `past` bytes into block number `block`, if the site has code there.
/// `line` is where the function's source starts.
pub fn line_at(mut annotations: Cursor, mut line: Line, block: u32, past: u32) -> Option<Line> {
    let signed = |value: u32| if value & 1 == 0 { value >> 1 } else { (value >> 1).wrapping_neg() };
    let (mut current_block, mut offset) = (0, 0u32);
    // A range stays open until the next one starts or its length is given.
    let mut open: Option<(u32, Line)> = None;
    loop {
        let operation = annotations.compressed().filter(|&operation| operation != 0)?;
        let operand = annotations.compressed()?;
        let (advance, length) = match operation {
            CHANGE_CODE_OFFSET => (Some(operand), None),
            CHANGE_CODE_LENGTH => (None, Some(operand)),
            CHANGE_CODE_LENGTH_AND_OFFSET => (Some(annotations.compressed()?), Some(operand)),
            CHANGE_CODE_AND_LINE_OFFSET => {
                line.number = line.number.wrapping_add(signed(operand >> 4));
                (Some(operand & 0xF), None)
            }
            _ => {
                match operation {
                    CODE_OFFSET => offset = operand,
                    CHANGE_BLOCK => (current_block, offset, open) = (operand, 0, None),
                    CHANGE_FILE => line.file = operand,
                    CHANGE_LINE_OFFSET => line.number = line.number.wrapping_add(signed(operand)),
                    _ => {}
                }
                continue;
            }
        };
        let holds = |range: Option<(u32, Line)>, end: u32| {
            range.filter(|&(start, _)| current_block == block && (start..end).contains(&past))
        };
        if let Some(advance) = advance {
            offset = offset.wrapping_add(advance);
            if let Some((_, line)) = holds(open.replace((offset, line)), offset) {
                return Some(line);
            }
        }
        if let Some(length) = length {
            let end = offset.wrapping_add(length);
            if let Some((_, line)) = holds(open.take(), end) {
                return Some(line);
            }
            // The combined operation leaves the position at the start of its range.
            if advance.is_none() {
                offset = end;
            }
        }
    }
}
