//! The bytes of a binary, read on demand.
//!
//! A build may overwrite a binary at any moment. If the file were mapped into memory, the process
//! would then die of SIGBUS, so it is read. A read fails once the file has changed, so that no
//! answer mixes two builds.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use elsa::sync::FrozenMap;
use object::{CompressedData, CompressedFileRange, CompressionFormat, ReadRef};

/// A recording of a whole machine can name more binaries than a process may have open. Those
/// beyond this many are opened again for each read.
const MAX_HELD: usize = 128;
static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

/// A table of names is read in blocks of this many bytes.
const NAME_BLOCK: u64 = 8 << 10;
/// A longer name counts as missing.
const MAX_NAME: u64 = 64 << 10;

pub type ObjectFile<'a> = object::File<'a, &'a BinaryFile>;

/// An open binary, or one member of an archive. Any number of threads may read it.
pub struct BinaryFile {
    pub path: PathBuf,
    held: Option<File>,
    /// The length and the date that the file had when it was opened.
    stamp: (u64, Option<SystemTime>),
    /// Where the binary lies in the file.
    extent: Range<u64>,
    /// The headers and tables that `object` has asked for, by offset and size.
    tables: FrozenMap<(u64, u64), Box<[u8]>>,
}

fn stamp(file: Metadata) -> (u64, Option<SystemTime>) {
    (file.len(), file.modified().ok())
}

impl BinaryFile {
    pub fn open(path: &Path) -> Option<Arc<Self>> {
        Self::open_part(path, open_regular(path)?, None)
    }

    /// The file that was at `path`, and is still to be had through the link `running`.
    pub fn open_former(path: &Path, running: &Path) -> Option<Arc<Self>> {
        Self::open_part(path, open_regular(running)?, None)
    }

    /// Opens a member of a static library.
    pub fn open_member(path: &Path, name: &[u8]) -> Option<Arc<Self>> {
        let whole = Self::open(path)?;
        let archive = object::read::archive::ArchiveFile::parse(&*whole).ok()?;
        let mut members = archive.members().map_while(Result::ok);
        let (start, size) = members.find(|member| member.name() == name)?.file_range();
        Self::open_part(
            path,
            open_regular(path)?,
            Some(start..start.checked_add(size)?),
        )
    }

    fn open_part(path: &Path, file: File, extent: Option<Range<u64>>) -> Option<Arc<Self>> {
        let stamp = stamp(file.metadata().ok()?);
        let extent = Some(extent.unwrap_or(0..stamp.0)).filter(|extent| extent.end <= stamp.0)?;
        Some(Arc::new(Self {
            path: path.to_owned(),
            held: (OPEN_FILES.fetch_add(1, Ordering::Relaxed) < MAX_HELD).then_some(file),
            stamp,
            extent,
            tables: FrozenMap::new(),
        }))
    }

    pub fn parse(&self) -> Option<ObjectFile<'_>> {
        ObjectFile::parse(self).ok()
    }

    pub fn length(&self) -> u64 {
        self.extent.end - self.extent.start
    }

    /// When it was last written to before it was opened.
    pub fn date(&self) -> Option<SystemTime> {
        self.stamp.1
    }

    pub fn inode(&self) -> Option<u64> {
        super::inode::number(&self.held.as_ref()?.metadata().ok()?)
    }

    /// Whether its path still leads to it, and not to a newer build.
    pub fn is_at_its_path(&self) -> bool {
        self.path.metadata().ok().map(stamp) == Some(self.stamp)
    }

    /// Whether the file was written to since it was opened.
    pub fn has_changed(&self) -> bool {
        let now = (self.held.as_ref()).map_or_else(|| self.path.metadata(), File::metadata);
        now.ok().map(stamp) != Some(self.stamp)
    }

    /// Reads bytes that the caller keeps. `None` if the file lacks them, or has changed.
    pub fn read(&self, offset: u64, size: u64) -> Option<Vec<u8>> {
        if offset.checked_add(size)? > self.length() {
            return None;
        }
        let size = usize::try_from(size).ok()?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize(size, 0);
        let file = match &self.held {
            Some(file) => file,
            None => &open_regular(&self.path)?,
        };
        read_at(file, &mut bytes, self.extent.start + offset).ok()?;
        (!self.has_changed()).then_some(bytes)
    }

    /// Reads a whole section, and unpacks it if it is compressed.
    pub fn read_section(&self, section: CompressedFileRange) -> Option<Vec<u8>> {
        let bytes = self.read(section.offset, section.compressed_size)?;
        if section.format == CompressionFormat::None {
            return Some(bytes);
        }
        let packed = CompressedData {
            format: section.format,
            data: &bytes,
            uncompressed_size: section.uncompressed_size,
        };
        Some(packed.decompress().ok()?.into_owned())
    }
}

impl Drop for BinaryFile {
    fn drop(&mut self) {
        OPEN_FILES.fetch_sub(1, Ordering::Relaxed);
    }
}

/// `object::ReadCache` would serve one thread only, and make a system call for each name.
impl<'a> ReadRef<'a> for &'a BinaryFile {
    fn len(self) -> Result<u64, ()> {
        Ok(self.length())
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        let key = (offset, size);
        let read = || Some(self.tables.insert(key, self.read(offset, size)?.into()));
        let nothing = (size == 0).then_some(&[][..]);
        nothing.or(self.tables.get(&key)).or_else(read).ok_or(())
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let skipped = range.start % NAME_BLOCK;
        let start = range.start - skipped;
        let find = |size: u64| {
            let size = size.min(range.end.checked_sub(start)?);
            let block = self.read_bytes_at(start, size).ok()?;
            let rest = block.get(skipped as usize..)?;
            Some(&rest[..memchr::memchr(delimiter, rest)?])
        };
        let sizes = [NAME_BLOCK, 2 * NAME_BLOCK, NAME_BLOCK + MAX_NAME];
        sizes.into_iter().find_map(find).ok_or(())
    }
}

/// Opening anything but a regular file, such as a FIFO, could block for ever.
pub fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// Fills `buffer` from an offset into a file that other threads may be reading too.
pub fn read_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(file, buffer, offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if count == 0 {
            return Err(io::Error::other("it was rewritten while it was read"));
        }
        buffer = &mut buffer[count..];
        offset += count as u64;
    }
    Ok(())
}
