//! Runs of whole records, small enough to stay in a core's cache.

use std::io::{self, Read};
use std::ops::Range;

use super::file::DataFile;
use super::records;

pub const CHUNK: usize = 512 << 10;
/// perf never ends its zstd frame. If this one ends it, no block was cut.
const LAST_BLOCK: [u8; 3] = [1, 0, 0];

/// Where a part of the records is stored.
pub enum Stored {
    /// One chunk.
    Plain(Range<u64>),
    /// The pieces of one zstd stream.
    Compressed(Vec<Range<u64>>),
}

pub struct Part<'a> {
    pub file: &'a DataFile,
    pub stored: Stored,
    /// How many bytes of records come before it, which orders them where they have no times.
    pub position: u64,
}

/// The bytes of a zstd stream.
struct Pieces<'a> {
    file: &'a DataFile,
    left: std::slice::Iter<'a, Range<u64>>,
    piece: io::Cursor<Vec<u8>>,
    /// How many bytes were taken from the file.
    consumed: u64,
}

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64
            && let Some(range) = self.left.next()
        {
            self.piece.set_position(0);
            let count = self.file.read(range.clone(), self.piece.get_mut())?.len();
            self.piece.get_mut().truncate(count);
            self.consumed += count as u64;
        }
        self.piece.read(buffer)
    }
}

type Decoder<'a> = zstd::Decoder<'static, io::BufReader<io::Chain<Pieces<'a>, &'static [u8]>>>;

/// Unpacks what `perf record -z` wrote.
pub struct Unpacker<'a> {
    /// `None` once it has failed.
    decoder: Option<Decoder<'a>>,
    /// The start of a record that the last chunk had no room for.
    rest: Vec<u8>,
}

impl<'a> Unpacker<'a> {
    pub fn new(file: &'a DataFile, pieces: &'a [Range<u64>]) -> Self {
        let pieces = Pieces {
            file,
            left: pieces.iter(),
            piece: io::Cursor::default(),
            consumed: 0,
        };
        Self {
            decoder: Decoder::new(pieces.chain(&LAST_BLOCK[..])).ok(),
            rest: Vec::new(),
        }
    }

    /// Fills the start of `buffer`, and gives the chunk's length, which is 0 at the end.
    pub fn next_chunk(&mut self, buffer: &mut Vec<u8>) -> usize {
        buffer.resize(buffer.len().max(CHUNK), 0);
        let mut filled = self.rest.len();
        buffer[..filled].copy_from_slice(&self.rest);
        while let Some(decoder) = self.decoder.as_mut().filter(|_| filled < CHUNK) {
            match decoder.read(&mut buffer[filled..CHUNK]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(_) => self.decoder = None,
            }
        }
        let last = records::each(&buffer[..filled]).last();
        let length = last.map_or(0, |(start, head, _)| start + head.size);
        self.rest.clear();
        self.rest.extend(&buffer[length..filled]);
        length
    }

    /// How many of the file's bytes were unpacked since the last call.
    pub fn take_consumed(&mut self) -> u64 {
        let decoder = self.decoder.as_mut();
        decoder.map_or(0, |decoder| {
            std::mem::take(&mut decoder.get_mut().get_mut().get_mut().0.consumed)
        })
    }

    /// After the last chunk: whether nothing had to be left out.
    pub fn was_whole(&self) -> bool {
        self.decoder.is_some() && self.rest.is_empty()
    }
}
