//! Rules from a binary's `.pdata` and `.xdata`.

use super::codes::{self, Code, VECTORS};
use super::{FP, LR};
use crate::address::Rva;
use crate::bytes::u32_at;
use crate::image::{Image, TableEntry};
use crate::unwind::Trust;
use crate::unwind::rule::{FrameRegister, Link, Rule};

const WHOLE_FUNCTION: u32 = 1;

/// The entry of the function that holds `rva`, and its rule before the instruction there runs.
///
/// `Some(None)` means that no function is listed there; `None` that the tables cannot be read.
pub fn rule(image: &Image, rva: Rva) -> Option<Option<(Rva, Rule)>> {
    let TableEntry::Before(record) = image.table_entry::<8>(rva)? else { return Some(None) };
    let (start, data) = (u32_at(&record, 0)?, u32_at(&record, 4)?);
    let done = (rva.0 - start) / 4;
    let header = if data & 3 == 0 { u32_at(&image.read(Rva(data), 4)?, 0)? } else { data >> 2 & 0x7FF };
    let len = header & 0x3_FFFF;
    if done >= len {
        return Some(None);
    }
    let codes = if data & 3 == 0 {
        full(image, data, header, done)?
    } else {
        let [prolog, epilog] = codes::packed(data)?;
        if data & 3 == WHOLE_FUNCTION {
            in_prolog(&prolog, done).or_else(|| in_last_epilog(&epilog, len, done)).unwrap_or(prolog)
        } else {
            prolog
        }
    };
    Some(Some((Rva(start), compile(&codes)?)))
}

/// The codes that are left to run, `done` instructions into a function with an `.xdata` record.
fn full(image: &Image, at: u32, header: u32, done: u32) -> Option<Vec<Code>> {
    let (mut at, mut epilogs, mut words) = (at.checked_add(4)?, header >> 22 & 0x1F, header >> 27);
    if (epilogs, words) == (0, 0) {
        let extension = u32_at(&image.read(Rva(at), 4)?, 0)?;
        (at, epilogs, words) = (at.checked_add(4)?, extension & 0xFFFF, extension >> 16 & 0xFF);
    }
    // A single epilog at the function's end has no scope: the header holds the index of its codes.
    let has_scopes = header >> 21 & 1 == 0;
    let scopes_len = if has_scopes { 4 * epilogs as usize } else { 0 };
    let record = image.read(Rva(at), scopes_len + 4 * words as usize)?;
    let (scopes, bytes) = record.split_at(scopes_len);
    let codes_at = |index: u32| codes::listed(bytes.get(index as usize..)?);
    let prolog = codes_at(0)?;
    let in_epilog = || {
        if !has_scopes {
            return in_last_epilog(&codes_at(epilogs)?, header & 0x3_FFFF, done);
        }
        let mut scopes = scopes.as_chunks().0.iter().map(|&scope| u32::from_le_bytes(scope));
        let scope = scopes.rfind(|scope| scope & 0x3_FFFF <= done)?;
        in_epilog(&codes_at(scope >> 22)?, done - (scope & 0x3_FFFF))
    };
    Some(in_prolog(&prolog, done).or_else(in_epilog).unwrap_or(prolog))
}

/// The codes of this fragment's own instructions, less its return.
fn own(codes: &[Code]) -> impl Iterator<Item = usize> {
    let own = codes.iter().take_while(|code| !matches!(code, Code::End | Code::EndOfFragment));
    own.enumerate().filter(|(_, code)| **code != Code::Resumes).map(|(index, _)| index)
}

fn without_first(codes: &[Code], count: usize) -> Vec<Code> {
    codes[own(codes).take(count).last().map_or(0, |last| last + 1)..].to_vec()
}

fn in_prolog(codes: &[Code], done: u32) -> Option<Vec<Code>> {
    let undone = own(codes).count().checked_sub(done as usize).filter(|&undone| undone > 0)?;
    Some(without_first(codes, undone))
}

fn epilog_len(codes: &[Code]) -> u32 {
    own(codes).count() as u32 + u32::from(!codes.contains(&Code::EndOfFragment))
}

fn in_epilog(codes: &[Code], done: u32) -> Option<Vec<Code>> {
    (done < epilog_len(codes)).then(|| without_first(codes, done as usize))
}

fn in_last_epilog(codes: &[Code], len: u32, done: u32) -> Option<Vec<Code>> {
    in_epilog(codes, (done + epilog_len(codes)).checked_sub(len)?)
}

fn compile(codes: &[Code]) -> Option<Rule> {
    let mut rule = Rule::leaf(Trust::UnwindInfo);
    let (mut link, mut more_pairs) = (Link::default(), 0);
    for &code in codes {
        match code {
            Code::Restore { first, second, width, at, pop } => {
                let more = (2..2 + 2 * std::mem::take(&mut more_pairs)).map(|index| first + index);
                for (number, index) in [first].into_iter().chain(second).chain(more).zip(0..) {
                    let offset = link.frame_size + at + index * width;
                    match number {
                        ..=LR if first < VECTORS => rule.saved.push((number, offset)),
                        VECTORS..64 if first >= VECTORS => {
                            rule.saved_vectors.push((number - VECTORS, offset))
                        }
                        _ => return None,
                    }
                }
                link.frame_size += pop;
            }
            Code::Free(len) => link.frame_size += len,
            Code::FromFrame(offset) => {
                let offset = link.frame_size + offset;
                rule.frame_register = Some(FrameRegister { number: FP, offset, is_dynamic: None });
            }
            Code::NextPair => more_pairs += 1,
            Code::Resumes => link.resumes = true,
            Code::Nop | Code::EndOfFragment | Code::End => {}
        }
    }
    rule.size = rule.saved.iter().rfind(|saved| saved.0 == LR).map_or(0, |saved| saved.1);
    Some(Rule { link: Some(link), ..rule })
}
