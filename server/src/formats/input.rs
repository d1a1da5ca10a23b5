//! From a file's bytes to unpacked, decoded text in blocks of whole lines.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub const MAX_LINE: usize = 16 << 20;
const MAX_UNPACKED: u64 = 32 << 30;
const HEAD: u64 = 128 << 10;
/// Small enough for a block and its tokens to stay in a core's cache.
const BLOCK: usize = 128 << 10;

const READ_AHEAD: usize = 4;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

pub struct Input<'a> {
    /// The file itself, where its bytes are the stream's.
    pub path: Option<PathBuf>,
    /// The first bytes. The stream still starts with them.
    pub head: Vec<u8>,
    pub stream: Stream<'a>,
    /// The number of the last line, once it has been read, if it has no line end.
    pub unterminated_line: Option<u64>,
    broken_gzip: Arc<AtomicBool>,
    partial_line: Vec<u8>,
}

/// An error that knows its line.
#[derive(Debug)]
pub struct AtLine(pub u64, pub String);

impl AtLine {
    pub fn error(line: u64, cause: impl Display) -> anyhow::Error {
        Self(line, format!("{cause:#}")).into()
    }
}

impl Display for AtLine {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.0, self.1)
    }
}

impl std::error::Error for AtLine {}

/// Whole lines, each ending in a line feed.
#[derive(Default)]
pub struct Block {
    buffer: Vec<u8>,
    length: usize,
    /// This is the last line alone, and its line feed is ours.
    pub unterminated: bool,
}

impl Block {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

impl<'a> Input<'a> {
    pub fn open(stream: Stream<'a>, path: Option<PathBuf>) -> io::Result<Self> {
        let mut input = Self {
            path,
            head: Vec::new(),
            stream,
            unterminated_line: None,
            broken_gzip: Arc::default(),
            partial_line: Vec::new(),
        };
        input.wrap(|stream| stream)?;
        if input.head.starts_with(&[0x1f, 0x8b]) {
            let broken = input.broken_gzip.clone();
            input.path = None;
            input.wrap(|stream| Box::new(Unpacker { gzip: MultiGzDecoder::new(stream), length: 0, broken }))?;
        }
        Ok(input)
    }

    pub fn decode(&mut self) -> io::Result<()> {
        self.wrap(|stream| {
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream))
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

    pub fn gzip_is_broken(&self) -> bool {
        self.broken_gzip.load(Ordering::Relaxed)
    }

    /// Refills `block`, and says whether there was anything left.
    pub fn next_block(&mut self, block: &mut Block) -> Result<bool> {
        let mut filled = self.partial_line.len();
        block.buffer.resize(block.buffer.len().max(filled + BLOCK), 0);
        block.buffer[..filled].copy_from_slice(&self.partial_line);
        self.partial_line.clear();
        loop {
            ensure!(filled <= MAX_LINE, "a line is longer than 16 MiB, which no profiler writes; is the file damaged?");
            block.buffer.resize(block.buffer.len().max(filled + BLOCK), 0);
            let count = self.stream.read(&mut block.buffer[filled..filled + BLOCK])?;
            if count == 0 {
                block.buffer[filled] = b'\n';
                (block.length, block.unterminated) = (filled + 1, true);
                return Ok(filled > 0 && !self.gzip_is_broken());
            }
            if let Some(last) = memchr::memrchr(b'\n', &block.buffer[filled..filled + count]) {
                (block.length, block.unterminated) = (filled + last + 1, false);
                self.partial_line.extend_from_slice(&block.buffer[block.length..filled + count]);
                return Ok(true);
            }
            filled += count;
        }
    }

    /// Calls `read` with each line's number and its bytes, less the line end. Another thread reads,
    /// unpacks and finds the line ends meanwhile.
    pub fn each_line_bytes(&mut self, mut read: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let ((filled, blocks), (emptied, spares)) = (mpsc::channel(), mpsc::channel::<(Block, Vec<usize>)>());
        (0..READ_AHEAD).try_for_each(|_| emptied.send(Default::default()))?;
        let read_ahead = move || {
            let mut count = 0;
            for (mut block, mut ends) in spares {
                let more = self.next_block(&mut block);
                ends.clear();
                ends.extend(memchr::memchr_iter(b'\n', block.text()));
                let is_last = !matches!(more, Ok(true));
                count += ends.len() as u64;
                if block.unterminated && !is_last {
                    self.unterminated_line = Some(count);
                }
                if filled.send(more.map(|more| more.then_some((block, ends)))).is_err() || is_last {
                    return;
                }
            }
        };
        std::thread::scope(move |scope| {
            scope.spawn(read_ahead);
            let mut number = 0;
            while let Some((block, ends)) = blocks.recv()?.map_err(|cause| AtLine::error(number + 1, cause))? {
                let mut start = 0;
                for &end in &ends {
                    let line = &block.text()[std::mem::replace(&mut start, end + 1)..end];
                    number += 1;
                    read(number, line.strip_suffix(b"\r").unwrap_or(line))
                        .map_err(|cause| AtLine::error(number, cause))?;
                }
                emptied.send((block, ends)).ok();
            }
            Ok(())
        })
    }

    pub fn each_line(&mut self, mut read: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
        self.each_line_bytes(|number, line| read(number, &text(line)))
    }
}

pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    // The strict check is several times faster than the lossy one.
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}

/// Ends quietly where the archive is damaged, so that what came before is kept.
struct Unpacker<'a> {
    gzip: MultiGzDecoder<Stream<'a>>,
    length: u64,
    broken: Arc<AtomicBool>,
}

impl Read for Unpacker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.broken.load(Ordering::Relaxed) {
            return Ok(0);
        }
        let count = self.gzip.read(buffer).unwrap_or_else(|_| {
            self.broken.store(true, Ordering::Relaxed);
            0
        });
        self.length += count as u64;
        if self.length > MAX_UNPACKED {
            return Err(io::Error::other("it unpacks to more than 32 GiB; record a shorter run"));
        }
        Ok(count)
    }
}

struct ReturnsToFeeds<'a>(Stream<'a>);

impl Read for ReturnsToFeeds<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}
