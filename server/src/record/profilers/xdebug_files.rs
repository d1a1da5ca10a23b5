//! Reads Xdebug's files while it writes them. They have a record for each call, so they grow by tens
//! of megabytes a second, and what has been read is given back to the disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::record::feed::{Feed, Stop};
use crate::record::hooks::WRITING;
use crate::record::sums::{Sums, files_in, has_lost_its_writer};

const POLL: Duration = Duration::from_millis(20);
/// Space is given back in steps of this many bytes.
const STEP: u64 = 4 << 20;
/// How the last row of a whole file starts, and how many last bytes are kept to find that.
const SUMMARY: &[u8] = b"\nsummary: ";
const TAIL: usize = 64;

pub fn collect(sums: Arc<Sums>) -> Feed {
    Feed::start(move |stop| {
        std::thread::scope(|scope| {
            let (mut known, mut is_last) = (FxHashSet::default(), false);
            while !is_last {
                is_last = stop.comes_within(POLL);
                let present = FxHashSet::from_iter(files_in(&sums.folder.join(WRITING)));
                for path in present.difference(&known).cloned() {
                    scope.spawn(|| follow(path, &sums, stop));
                }
                known = present;
            }
        });
        Ok(())
    })
}

fn follow(path: PathBuf, sums: &Sums, stop: &Stop) {
    let Ok(file) = File::options().read(true).write(true).open(&path) else {
        return;
    };
    let growing = Growing {
        file,
        path: path.clone(),
        stop: stop.clone(),
        position: 0,
        end: None,
        tail: Vec::new(),
    };
    sums.complain_of(
        sums.read_stream("Xdebug", Box::new(growing))
            .and_then(|it| sums.add(it)),
    );
    fs::remove_file(path).ok();
}

/// A file whose end is not reached until its writer is done.
struct Growing {
    file: File,
    path: PathBuf,
    stop: Stop,
    position: u64,
    /// Its length when the command ended, as a process that goes on would never let us catch up.
    end: Option<u64>,
    tail: Vec<u8>,
}

impl Growing {
    fn is_whole(&self) -> bool {
        self.tail.ends_with(b"\n\n") && memchr::memmem::find(&self.tail, SUMMARY).is_some()
    }

    fn advance(&mut self, bytes: &[u8]) {
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        let steps = self.position / STEP;
        self.position += bytes.len() as u64;
        if self.position / STEP > steps {
            free_start(&self.file, self.position / STEP * STEP);
        }
    }
}

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.end.is_none() && (self.stop.has_come() || has_lost_its_writer(&self.path)) {
                self.end = Some(self.file.metadata()?.len());
            }
            let left = self
                .end
                .map_or(u64::MAX, |end| end.saturating_sub(self.position));
            let count = (&self.file).take(left).read(buffer)?;
            self.advance(&buffer[..count]);
            if count > 0 || self.end.is_some() || self.is_whole() {
                return Ok(count);
            }
            self.stop.comes_within(POLL);
        }
    }
}

#[cfg(target_os = "linux")]
fn free_start(file: &File, length: u64) {
    use rustix::fs::{FallocateFlags, fallocate};

    fallocate(
        file,
        FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
        0,
        length,
    )
    .ok();
}

#[cfg(not(target_os = "linux"))]
fn free_start(_file: &File, _length: u64) {}
