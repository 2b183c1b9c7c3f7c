//! Expands the cabinets that symbol stores keep compressed files in, such as `game.pd_`.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use cab::Cabinet;

use crate::{Error, Result};

/// Where the header's flags lie, and those that link it to a previous or a next cabinet.
const FLAGS: usize = 30;
const SPANNED: u8 = 0b11;

/// Writes the cabinet's file to `target`. Its size is a 32-bit field, which bounds the output.
pub fn expand(cabinet: &Path, target: &Path) -> Result<()> {
    let mut source = BufReader::new(File::open(cabinet)?);
    let mut header = [0; FLAGS + 1];
    if source.read_exact(&mut header).is_err() || !header.starts_with(b"MSCF") {
        return Err(Error::BadCabinet("it is not a cabinet"));
    }
    // The `cab` crate ignores these links.
    if header[FLAGS] & SPANNED != 0 {
        return Err(Error::BadCabinet("it is one piece of a cabinet that spans several files"));
    }
    source.rewind()?;
    let mut cabinet = Cabinet::new(source)?;
    let (name, size) = cabinet
        .folder_entries()
        .flat_map(|folder| folder.file_entries())
        .map(|file| (file.name().to_owned(), u64::from(file.uncompressed_size())))
        .next()
        .ok_or(Error::BadCabinet("it holds no file"))?;
    let mut output = BufWriter::with_capacity(1 << 20, File::create(target)?);
    if io::copy(&mut cabinet.read_file(&name)?, &mut output)? != size {
        return Err(Error::BadCabinet("it is cut short"));
    }
    Ok(output.flush()?)
}
