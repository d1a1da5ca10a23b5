//! Finds the waits of a Go test in its execution trace, which it writes while it runs.

mod events;
mod goroutines;
pub mod overlay;
pub mod places;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::formats::Reader;
use crate::record::family;
use crate::record::feed::Stop;
use crate::record::sums::{COLLECTING, Sums};

pub fn path(folder: &Path, process: &str) -> PathBuf {
    folder.join(format!("{process}.trace"))
}

/// A file that a process is still writing. What has been read of it takes no room on disk.
struct Growing<'a> {
    path: PathBuf,
    file: Option<File>,
    read: u64,
    writer: u32,
    stop: &'a Stop,
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_last = self.stop.has_come() || family::is_over(self.writer);
            if self.file.is_none() {
                self.file = File::options().read(true).write(true).open(&self.path).ok();
            }
            let length = self.file.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
            if length > 0 || is_last {
                self.read += length as u64;
                #[cfg(target_os = "linux")]
                if let Some(file) = &self.file {
                    use rustix::fs::{FallocateFlags as Flags, fallocate};
                    fallocate(file, Flags::PUNCH_HOLE | Flags::KEEP_SIZE, 0, self.read).ok();
                }
                return Ok(length);
            }
            self.stop.comes_within(COLLECTING);
        }
    }
}

/// A trace that is cut short gives its whole generations, and one of an unknown version nothing.
pub fn follow(process: u32, sums: &Sums, stop: &Stop) -> Result<()> {
    let path = path(&sums.folder, &process.to_string());
    let file = Growing {
        path: path.clone(),
        file: None,
        read: 0,
        writer: process,
        stop,
    };
    let mut goroutines = goroutines::Goroutines::default();
    let mut input = BufReader::with_capacity(1 << 18, file);
    events::read(&mut input, |generation| goroutines.add(generation));
    // The rest must not fill the disk.
    io::copy(&mut input, &mut io::sink()).ok();
    std::fs::remove_file(path).ok();
    sums.add_waits(Reader::of(goroutines.finish()))
}
