//! From a file's bytes to unpacked, decoded text in blocks of whole lines.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::block::Block;
pub use crate::model::recorded::text;

/// The longest row, or JSON string, in bytes.
pub const MAX_LINE: usize = 16 << 20;
/// The most bytes that a gzip or zstd file may unpack to.
const MAX_UNPACKED: u64 = 32 << 30;
/// How many bytes tell the format.
const HEAD: u64 = 128 << 10;
/// Small enough for a block and what is made of it to stay in a core's cache.
const BLOCK: usize = 256 << 10;
/// Programs write through buffers that are multiples of this many bytes.
const PAGE: usize = 4096;

/// The bytes of a file, or of standard input.
pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// One file being read.
pub struct Input<'a> {
    /// The file itself, where its bytes are the stream's.
    pub path: Option<PathBuf>,
    /// For a reader that opens `path` itself. It gets the number of bytes read so far.
    pub progress: &'a (dyn Fn(u64) + Sync),
    /// The first bytes. The stream still starts with them.
    pub head: Vec<u8>,
    pub stream: Stream<'a>,
    /// How many threads may read it, if not one a core.
    pub threads: Option<usize>,
    /// The number of the last line, once it has been read, if it has no line end.
    pub unterminated_line: Option<u64>,
    /// It stops in mid-row just where a writer's buffer would be full, so that row was left out.
    /// Nothing else shows that a last number has lost digits.
    pub stops_at_a_page: bool,
    /// How far into a page the bytes so far end.
    page_offset: usize,
    broken_archive: Arc<AtomicBool>,
    partial_line: Vec<u8>,
}

impl<'a> Input<'a> {
    pub fn open(stream: Stream<'a>, path: Option<PathBuf>) -> io::Result<Self> {
        let mut input = Self {
            path,
            progress: &|_| {},
            head: Vec::new(),
            stream,
            threads: None,
            unterminated_line: None,
            stops_at_a_page: false,
            page_offset: 0,
            broken_archive: Arc::default(),
            partial_line: Vec::new(),
        };
        input.wrap(|stream| stream)?;
        let unpack: fn(Stream<'a>) -> io::Result<Stream<'a>> = match input.head[..] {
            [0x1f, 0x8b, ..] => |stream| Ok(Box::new(MultiGzDecoder::new(stream))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => |stream| Ok(Box::new(zstd::Decoder::new(stream)?)),
            _ => return Ok(input),
        };
        let unpacker = Unpacker {
            archive: unpack(std::mem::replace(&mut input.stream, Box::new(io::empty())))?,
            length: 0,
            broken: input.broken_archive.clone(),
        };
        input.path = None;
        input.wrap(|_| Box::new(unpacker))?;
        Ok(input)
    }

    pub fn decode(&mut self) -> io::Result<()> {
        self.wrap(|stream| {
            Box::new(
                DecodeReaderBytesBuilder::new()
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(stream),
            )
        })?;
        // Excel's "CSV (Macintosh)" ends its rows with a carriage return alone.
        if !self.head.contains(&b'\n') && self.head.contains(&b'\r') {
            self.wrap(|stream| Box::new(ReturnsToFeeds(stream)))?;
        }
        Ok(())
    }

    fn wrap(&mut self, layer: impl FnOnce(Stream<'a>) -> Stream<'a>) -> io::Result<()> {
        let mut stream = layer(std::mem::replace(&mut self.stream, Box::new(io::empty())));
        self.head.clear();
        stream.by_ref().take(HEAD).read_to_end(&mut self.head)?;
        self.stream = Box::new(Cursor::new(self.head.clone()).chain(stream));
        Ok(())
    }

    pub fn archive_is_broken(&self) -> bool {
        self.broken_archive.load(Ordering::Relaxed)
    }

    /// Refills `block`, and says whether there was anything left.
    pub fn next_block(&mut self, block: &mut Block) -> Result<bool> {
        let mut filled = self.partial_line.len();
        block.room(0..filled).copy_from_slice(&self.partial_line);
        self.partial_line.clear();
        loop {
            ensure!(
                filled <= MAX_LINE,
                "a line is longer than 16 MiB, which no profiler writes; is the file damaged?"
            );
            let room = block.room(filled..filled + BLOCK);
            let count = self.stream.read(room)?;
            self.page_offset = (self.page_offset + count) % PAGE;
            if count == 0 {
                room[0] = b'\n';
                block.end_at(filled + 1, true);
                let has_row = filled > 0 && !self.archive_is_broken();
                self.stops_at_a_page |= has_row && self.page_offset == 0;
                return Ok(has_row && !self.stops_at_a_page);
            }
            if let Some(last) = memchr::memrchr(b'\n', &room[..count]) {
                self.partial_line.extend_from_slice(&room[last + 1..count]);
                block.end_at(filled + last + 1, false);
                return Ok(true);
            }
            filled += count;
        }
    }
}

/// Splits a result of `text` after `count` characters, of which a byte in hexadecimal is one.
pub fn split_at_width(text: &str, count: usize) -> (&str, &str) {
    let mut rest = text;
    for _ in 0..count {
        let Some(next) = rest.chars().next() else {
            break;
        };
        rest = &rest[next.len_utf8()..];
        if next == char::REPLACEMENT_CHARACTER
            && matches!(
                rest.as_bytes(),
                [b'8'..=b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F', ..]
            )
        {
            rest = &rest[2..];
        }
    }
    text.split_at(text.len() - rest.len())
}

/// Ends quietly where the archive is damaged, so that what came before is kept.
struct Unpacker<'a> {
    archive: Stream<'a>,
    length: u64,
    broken: Arc<AtomicBool>,
}

impl Read for Unpacker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.broken.load(Ordering::Relaxed) {
            return Ok(0);
        }
        let count = self.archive.read(buffer).unwrap_or_else(|_| {
            self.broken.store(true, Ordering::Relaxed);
            0
        });
        self.length += count as u64;
        if self.length > MAX_UNPACKED {
            return Err(io::Error::other(
                "it unpacks to more than 32 GiB; record a shorter run",
            ));
        }
        Ok(count)
    }
}

/// Turns each carriage return into a line feed.
struct ReturnsToFeeds<'a>(Stream<'a>);

impl Read for ReturnsToFeeds<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count]
            .iter_mut()
            .filter(|byte| **byte == b'\r')
            .for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}
