//! A DWARF section whose pages are read when a parser first comes to them.
//!
//! DWARF is most of a large binary, and a profile touches few of its compilation units. Reading
//! whole sections would cost as much memory as the binary has bytes. Only a compressed section has
//! to be read whole.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use addr2line::gimli::{Error, Reader, ReaderOffsetId, Result, RunTimeEndian};
use object::{CompressedFileRange, CompressionFormat, Object, ObjectSection};

use super::file::{BinaryFile, ObjectFile};

/// A page of the file has 32 KiB.
const PAGE_BITS: u32 = 15;
/// An unpacked section is one page, of any length.
const WHOLE_BITS: u32 = usize::BITS - 1;

struct Section {
    file: Arc<BinaryFile>,
    range: CompressedFileRange,
    endian: RunTimeEndian,
    page_bits: u32,
    /// A page that could not be read is empty.
    pages: Vec<OnceCell<Vec<u8>>>,
}

impl Section {
    #[cold]
    fn read_page(&self, number: usize) -> Option<Vec<u8>> {
        if self.page_bits == WHOLE_BITS {
            return self.file.read_section(self.range);
        }
        let start = (number as u64) << PAGE_BITS;
        let size = (self.range.uncompressed_size - start).min(1 << PAGE_BITS);
        self.file.read(self.range.offset.checked_add(start)?, size)
    }

    /// The bytes from `offset` to the end of its page, if that page has been read.
    #[inline(always)]
    fn known_rest_of_page(&self, offset: usize) -> Option<&[u8]> {
        let number = offset >> self.page_bits;
        let page = self.pages.get(number)?.get()?;
        page.get(offset - (number << self.page_bits)..)
    }

    /// The same, with the page read if need be. There is at least one byte.
    fn rest_of_page(&self, offset: usize) -> Result<&[u8]> {
        let number = offset >> self.page_bits;
        self.pages[number].get_or_init(|| self.read_page(number).unwrap_or_default());
        let rest = self.known_rest_of_page(offset);
        rest.filter(|rest| !rest.is_empty()).ok_or(Error::Io)
    }
}

/// The part of a section that a parser has yet to read.
#[derive(Clone)]
pub struct SectionReader {
    section: Rc<Section>,
    start: usize,
    end: usize,
}

impl SectionReader {
    /// It is empty if the file has no such section. `object` is `file`, parsed.
    pub fn new(file: &Arc<BinaryFile>, object: &ObjectFile, name: Option<&str>) -> Self {
        let range = name
            .and_then(|name| object.section_by_name(name)?.compressed_file_range().ok())
            .filter(|range| range.compressed_size <= file.length())
            .filter(|range| isize::try_from(range.uncompressed_size).is_ok())
            .unwrap_or(CompressedFileRange::none(None));
        let end = range.uncompressed_size as usize;
        let page_bits = match range.format {
            CompressionFormat::None => PAGE_BITS,
            _ => WHOLE_BITS,
        };
        let section = Rc::new(Section {
            file: file.clone(),
            range,
            endian: match object.is_little_endian() {
                true => RunTimeEndian::Little,
                false => RunTimeEndian::Big,
            },
            page_bits,
            pages: vec![OnceCell::new(); end.div_ceil(1 << page_bits)],
        });
        Self {
            section,
            start: 0,
            end,
        }
    }

    /// The offset that lies `length` bytes ahead, if there are so many.
    #[inline(always)]
    fn ahead(&self, length: usize) -> Result<usize> {
        if length > self.len() {
            return Err(Error::UnexpectedEof(self.offset_id()));
        }
        Ok(self.start + length)
    }

    #[cold]
    fn copy_from_pages(&self, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.clone().split(buffer.len())?.to_slice()?);
        Ok(())
    }

    /// Calls `visit` with what is left, page by page, until it gives a result.
    fn scan<T>(&self, mut visit: impl FnMut(usize, &[u8]) -> Option<T>) -> Result<Option<T>> {
        let mut done = 0;
        while done < self.len() {
            let piece = self.section.rest_of_page(self.start + done)?;
            let piece = &piece[..piece.len().min(self.len() - done)];
            if let Some(result) = visit(done, piece) {
                return Ok(Some(result));
            }
            done += piece.len();
        }
        Ok(None)
    }
}

impl fmt::Debug for SectionReader {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (self.start..self.end).fmt(out)
    }
}

impl Reader for SectionReader {
    type Endian = RunTimeEndian;
    type Offset = usize;

    fn endian(&self) -> RunTimeEndian {
        self.section.endian
    }

    #[inline]
    fn len(&self) -> usize {
        self.end - self.start
    }

    fn empty(&mut self) {
        self.start = self.end;
    }

    fn truncate(&mut self, length: usize) -> Result<()> {
        self.ahead(length).map(|end| self.end = end)
    }

    #[inline]
    fn skip(&mut self, length: usize) -> Result<()> {
        self.ahead(length).map(|start| self.start = start)
    }

    fn split(&mut self, length: usize) -> Result<Self> {
        let mut front = self.clone();
        front.truncate(length)?;
        self.start = front.end;
        Ok(front)
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.start - base.start
    }

    fn offset_id(&self) -> ReaderOffsetId {
        ReaderOffsetId(self.start as u64)
    }

    /// It serves only gimli's error messages, which nobody is shown.
    fn lookup_offset_id(&self, _: ReaderOffsetId) -> Option<usize> {
        None
    }

    fn find(&self, byte: u8) -> Result<usize> {
        let found = self.scan(|done, piece| Some(done + memchr::memchr(byte, piece)?))?;
        found.ok_or(Error::UnexpectedEof(self.offset_id()))
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        let mut bytes = Vec::new();
        self.scan(|_, piece| {
            bytes.extend_from_slice(piece);
            None::<()>
        })?;
        Ok(bytes.into())
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        let text = String::from_utf8(self.to_slice()?.into_owned());
        text.map(Cow::from).map_err(|_| Error::BadUtf8)
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        Ok(String::from_utf8_lossy(&self.to_slice()?)
            .into_owned()
            .into())
    }

    /// A parser reads a few bytes at a time. Inlined, each copy has a length that is known.
    #[inline(always)]
    fn read_slice(&mut self, buffer: &mut [u8]) -> Result<()> {
        let end = self.ahead(buffer.len())?;
        let known = self.section.known_rest_of_page(self.start);
        match known.and_then(|rest| rest.get(..buffer.len())) {
            Some(bytes) => buffer.copy_from_slice(bytes),
            None => self.copy_from_pages(buffer)?,
        }
        self.start = end;
        Ok(())
    }
}
