//! What Linux says of a Python process's threads. On other systems, nothing here has an answer.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

/// A C library keeps a thread's id within this many bytes of its `pthread_t`.
const DESCRIPTOR: usize = 1024;

/// Counts the nanoseconds for which a thread has had a core.
pub struct CpuClock(File);

impl CpuClock {
    pub fn of(process: u32, thread: u64) -> Option<Self> {
        File::open(format!("/proc/{process}/task/{thread}/schedstat"))
            .ok()
            .map(Self)
    }

    /// For a thread that is running, it lags by up to a tick of the kernel.
    pub fn read(&mut self) -> Option<u64> {
        let mut row = [0; 80];
        self.0.rewind().ok()?;
        let length = self.0.read(&mut row).ok()?;
        str::from_utf8(&row[..length])
            .ok()?
            .split(' ')
            .next()?
            .parse()
            .ok()
    }
}

pub fn ids(process: u32) -> Vec<u64> {
    let entries = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub fn is_runnable(process: u32, thread: u64) -> bool {
    let row = fs::read_to_string(format!("/proc/{process}/task/{thread}/stat"));
    row.is_ok_and(|row| {
        row.rsplit_once(") ")
            .is_some_and(|(_, rest)| rest.starts_with('R'))
    })
}

/// The system's id for a thread. Before 3.11, Python knows only the address of its descriptor.
pub fn id_at(process: u32, descriptor: u64) -> Option<u64> {
    let (mut memory, mut bytes) = (
        File::open(format!("/proc/{process}/mem")).ok()?,
        [0; DESCRIPTOR],
    );
    memory.seek(SeekFrom::Start(descriptor)).ok()?;
    let (length, ids) = (memory.read(&mut bytes).ok()?, ids(process));
    let mut numbers = bytes[..length]
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_ne_bytes(word).into());
    numbers.find(|number| ids.contains(number))
}

/// Whether the system lets us read a process's memory at all.
pub fn may_read(process: u32) -> bool {
    File::open(format!("/proc/{process}/mem")).is_ok()
}
