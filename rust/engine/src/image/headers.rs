//! A PE file's headers.

use std::ops::Range;

use object::LittleEndian as LE;
use object::pe::{self, ImageDosHeader, ImageNtHeaders32, ImageNtHeaders64};
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, optional_header_magic};

use crate::address::Rva;
use crate::identity::CodeId;

pub struct Section {
    pub range: Range<u32>,
    pub file_offset: u32,
    pub file_len: u32,
    pub is_code: bool,
    pub is_writable: bool,
}

pub struct Headers {
    pub code_id: CodeId,
    /// The base that absolute addresses in the file assume.
    pub preferred_base: u64,
    pub machine: u16,
    pub sections: Vec<Section>,
    directories: Vec<Range<u32>>,
}

impl Headers {
    pub fn parse(bytes: &[u8]) -> object::Result<Self> {
        match optional_header_magic(bytes)? {
            pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => Self::parse_as::<ImageNtHeaders64>(bytes),
            _ => Self::parse_as::<ImageNtHeaders32>(bytes),
        }
    }

    fn parse_as<Pe: ImageNtHeaders>(bytes: &[u8]) -> object::Result<Self> {
        let mut offset = ImageDosHeader::parse(bytes)?.nt_headers_offset().into();
        let (headers, directories) = Pe::parse(bytes, &mut offset)?;
        let span = |(start, len): (u32, u32)| start..start.saturating_add(len);
        let sections = headers.sections(bytes, offset)?.iter().map(|section| Section {
            range: span(section.pe_address_range()),
            file_offset: section.pointer_to_raw_data.get(LE),
            file_len: section.size_of_raw_data.get(LE),
            is_code: section.characteristics.get(LE).contains(pe::IMAGE_SCN_MEM_EXECUTE),
            is_writable: section.characteristics.get(LE).contains(pe::IMAGE_SCN_MEM_WRITE),
        });
        Ok(Self {
            code_id: CodeId {
                timestamp: headers.file_header().time_date_stamp.get(LE),
                size: headers.optional_header().size_of_image(),
            },
            preferred_base: headers.optional_header().image_base(),
            machine: headers.file_header().machine.get(LE).0,
            sections: sections.collect(),
            directories: directories.iter().map(|directory| span(directory.address_range())).collect(),
        })
    }

    pub fn section(&self, rva: Rva) -> Option<&Section> {
        self.sections.iter().find(|section| section.range.contains(&rva.0))
    }

    /// The RVAs of a data directory, such as `IMAGE_DIRECTORY_ENTRY_EXCEPTION`; empty if there is none.
    pub fn directory(&self, index: usize) -> Range<u32> {
        self.directories.get(index).cloned().unwrap_or_default()
    }
}
