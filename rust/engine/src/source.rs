//! Bytes that are read by position, from a file or from memory.
//!
//! Nothing is mapped: a mapped file that shrinks kills the process, and on Windows it stops the linker
//! from replacing a PDB. For the same reason a file's handle can be released; the next read reopens it.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

const BLOCK: u64 = 4096;
/// Past this many blocks a file's cache starts again.
const MOST_BLOCKS: usize = 256;
const USUAL_BLOCKS: usize = 40;

pub enum Source {
    Memory(Box<dyn Deref<Target = [u8]> + Send + Sync>),
    File(DiskFile),
}

pub struct DiskFile {
    path: PathBuf,
    stamp: Stamp,
    handle: RwLock<Option<File>>,
    /// By offset: the blocks that small reads have touched since the file was last released.
    blocks: Option<Mutex<FxHashMap<u64, Box<[u8]>>>>,
}

#[derive(PartialEq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }
}

impl Stamp {
    fn text(&self) -> Option<String> {
        let age =
            self.modified?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_else(|before| before.duration());
        Some(format!("{}:{}", self.len, age.as_nanos()))
    }
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        DiskFile::open(path).map(Self::File)
    }

    /// For a file whose tables are searched where they lie, a few bytes at a time.
    pub fn open_cached(path: &Path) -> io::Result<Self> {
        Ok(Self::File(DiskFile { blocks: Some(Mutex::default()), ..DiskFile::open(path)? }))
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.stamp.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Exactly `len` bytes at `offset`. The range is checked before anything is allocated.
    pub fn read(&self, offset: u64, len: usize) -> io::Result<Cow<'_, [u8]>> {
        self.check(offset, len)?;
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&bytes[offset as usize..][..len])),
            Self::File(file) => {
                let mut bytes = vec![0; len];
                file.read_into(offset, &mut bytes)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// Fills `buffer` from `offset`.
    pub fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(_) => buffer.copy_from_slice(&self.read(offset, buffer.len())?),
            Self::File(file) => {
                self.check(offset, buffer.len())?;
                file.read_into(offset, buffer)?;
            }
        }
        Ok(())
    }

    /// What `stamp_of` gave for a file when it was opened.
    pub fn stamp(&self) -> Option<String> {
        let Self::File(file) = self else { return None };
        file.stamp.text()
    }

    /// Closes the file until it is next read.
    pub fn release(&self) {
        if let Self::File(file) = self {
            *file.handle.write() = None;
            file.blocks.iter().for_each(|blocks| *blocks.lock() = FxHashMap::default());
        }
    }

    fn check(&self, offset: u64, len: usize) -> io::Result<()> {
        match offset.checked_add(len as u64) {
            Some(end) if end <= self.len() => Ok(()),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}

impl DiskFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let stamp = file.metadata()?.into();
        Ok(Self { path: path.to_owned(), stamp, handle: RwLock::new(Some(file)), blocks: None })
    }

    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let start = offset - offset % BLOCK;
        let within = (offset - start) as usize..(offset - start) as usize + buffer.len();
        let Some(blocks) = self.blocks.as_ref().filter(|_| within.end as u64 <= BLOCK) else {
            return self.read_from_disk(offset, buffer);
        };
        if let Some(block) = blocks.lock().get(&start) {
            buffer.copy_from_slice(&block[within]);
            return Ok(());
        }
        let mut block = vec![0; BLOCK.min(self.stamp.len - start) as usize];
        self.read_from_disk(start, &mut block)?;
        buffer.copy_from_slice(&block[within]);
        let mut blocks = blocks.lock();
        if blocks.len() >= MOST_BLOCKS {
            blocks.clear();
        } else if blocks.is_empty() {
            blocks.reserve(USUAL_BLOCKS);
        }
        blocks.insert(start, block.into());
        Ok(())
    }

    fn read_from_disk(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let changed = || io::Error::other(format!("{} changed after it was opened", self.path.display()));
        let mut read = |file: &File| {
            read_exact_at(file, buffer, offset)
                .map_err(|error| if error.kind() == io::ErrorKind::UnexpectedEof { changed() } else { error })
        };
        if let Some(file) = &*self.handle.read() {
            return read(file);
        }
        let file = File::open(&self.path)?;
        if Stamp::from(file.metadata()?) != self.stamp {
            return Err(changed());
        }
        read(self.handle.write().insert(file))
    }
}

/// Text that changes when the file does: its size, and its time in nanoseconds.
pub fn stamp_of(path: &Path) -> Option<String> {
    Stamp::from(path.metadata().ok()?).text()
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[read..];
        offset += read as u64;
    }
    Ok(())
}
