//! A recording's file, which many threads read at once.

use std::fs::File;
use std::io;
use std::ops::Range;

use crate::binaries::read_at;

/// It is read and not mapped, since a file that shrinks under a mapping kills the process.
pub struct DataFile {
    file: File,
    pub length: u64,
}

impl DataFile {
    pub fn new(file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self { file, length })
    }

    /// As much of `range` as the file has. `buffer` only grows, so that it is cleared once.
    pub fn read<'a>(&self, range: Range<u64>, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        let wanted = range.end.min(self.length).saturating_sub(range.start) as usize;
        buffer.resize(buffer.len().max(wanted), 0);
        read_at(&self.file, &mut buffer[..wanted], range.start)?;
        Ok(&buffer[..wanted])
    }
}

/// The part of a file that was read last.
pub struct Window<'a> {
    file: &'a DataFile,
    held: Range<u64>,
    buffer: Vec<u8>,
}

impl<'a> Window<'a> {
    pub fn new(file: &'a DataFile) -> Self {
        Self {
            file,
            held: 0..0,
            buffer: Vec::new(),
        }
    }

    /// `range` lies in the file. If it must be read, so are `ahead` more bytes.
    #[inline]
    pub fn get(&mut self, range: Range<u64>, ahead: u64) -> io::Result<&[u8]> {
        if range.start < self.held.start || range.end > self.held.end {
            let read = self
                .file
                .read(range.start..range.end + ahead, &mut self.buffer)?;
            self.held = range.start..range.start + read.len() as u64;
        }
        let [start, end] = [range.start, range.end].map(|at| (at - self.held.start) as usize);
        Ok(&self.buffer[start..end])
    }
}
