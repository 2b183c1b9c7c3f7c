//! Rules from a binary's `.pdata` and `.xdata`.

use pe_unwind_info::x86_64::{UnwindInfo, UnwindInfoFlags, UnwindInfoHeader, UnwindOperation as Op};

use crate::address::Rva;
use crate::bytes::{array_at, u32_at};
use crate::image::{Image, TableEntry};
use crate::unwind::Trust;
use crate::unwind::rule::{FrameRegister, Rule};

/// Windows' own limit.
const LONGEST_CHAIN: usize = 32;
/// A header, 256 codes and a chained record.
const LONGEST_INFO: usize = 4 + 512 + 12;
/// The parser gives a save's offset only as an address. With this header and a zero register, they are equal.
const NO_FRAME: UnwindInfoHeader = UnwindInfoHeader {
    version_and_flags: 1,
    prolog_size: 0,
    unwind_codes_len: 0,
    frame_register_and_offset: 0,
};

type Record = [u8; 12];

pub fn table_function(image: &Image, rva: Rva) -> Option<Rva> {
    Some(rule(image, rva, rva)??.0)
}

/// The entry and the rule of the function that holds `inside`, when it has run up to `next`.
///
/// `Some(None)` means that no function is listed there; `None` that the tables cannot be read.
pub fn rule(image: &Image, inside: Rva, next: Rva) -> Option<Option<(Rva, Rule)>> {
    match image.table_entry::<12>(inside)? {
        TableEntry::Before(record) if inside.0 < u32_at(&record, 4)? => {
            compile(image, record, next).map(Some)
        }
        _ => Some(None),
    }
}

fn compile(image: &Image, mut record: Record, next: Rva) -> Option<(Rva, Rule)> {
    let mut rule = Rule::leaf(Trust::UnwindInfo);
    let mut done = next.0.wrapping_sub(u32_at(&record, 0)?);
    // Saves count from where the frame register was set, which a later code tells.
    let (mut moved, mut save_base) = (Vec::new(), 0);
    for _ in 0..LONGEST_CHAIN {
        let info_at = u32_at(&record, 8)?;
        // Optimisers that move blocks after the link point one record at another.
        if info_at & 1 != 0 {
            (record, done) = (array_at(&image.read(Rva(info_at - 1), 12)?, 0)?, u32::MAX);
            continue;
        }
        let bytes = image.read_some(Rva(info_at), LONGEST_INFO);
        let info = UnwindInfo::parse(&bytes)?;
        let is_past_prolog = done >= info.prolog_size.into();
        for (_, op) in info.unwind_operations().filter(|&(at, _)| is_past_prolog || u32::from(at) <= done) {
            match op {
                Op::PopNonVolatile(register) => {
                    rule.saved.push((register as usize, rule.size));
                    rule.size += 8;
                }
                Op::UnStackAlloc(len) => rule.size += u64::from(len),
                Op::RestoreSPFromFP => {
                    save_base = rule.size;
                    let offset = rule.size + u64::from(info.frame_register_offset());
                    let number = info.frame_register()? as usize;
                    rule.frame_register = Some(FrameRegister { number, offset, is_dynamic: None });
                }
                Op::ReadNonVolatile(register, at) => {
                    moved.push((register as usize, NO_FRAME.resolve_offset(|_| 0, at)))
                }
                Op::ReadXMM(register, at) => {
                    rule.saved_vectors.push((register as usize, NO_FRAME.resolve_offset(|_| 0, at)))
                }
                Op::PopMachineFrame { error_code } => {
                    rule.size += if error_code { 8 } else { 0 };
                    rule.is_machine_frame = true;
                }
                Op::EpilogInformation(_) => {}
            }
        }
        if !info.flags().contains(UnwindInfoFlags::CHAININFO) {
            rule.saved.extend(moved.into_iter().map(|(number, offset)| (number, offset + save_base)));
            rule.saved_vectors.iter_mut().for_each(|(_, offset)| *offset += save_base);
            return Some((Rva(u32_at(&record, 0)?), rule));
        }
        // The codes are padded to an even count, which the parser's own trailer overlooks.
        let trailer = 4 + usize::from(info.unwind_codes_len).next_multiple_of(2) * 2;
        (record, done) = (array_at(&bytes, trailer)?, u32::MAX);
    }
    None
}
