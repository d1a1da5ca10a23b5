//! What Linux says of a Python process's threads. On other systems, nothing here has an answer.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::record::threads::thread_ids;

/// A C library keeps a thread's id within this many bytes of its `pthread_t`.
const DESCRIPTOR: usize = 1024;

/// The system's id for a thread. Before 3.11, Python knows only the address of its descriptor.
pub fn id_at(process: u32, descriptor: u64) -> Option<u64> {
    let (mut memory, mut bytes) = (
        File::open(format!("/proc/{process}/mem")).ok()?,
        [0; DESCRIPTOR],
    );
    memory.seek(SeekFrom::Start(descriptor)).ok()?;
    let (length, ids) = (memory.read(&mut bytes).ok()?, thread_ids(process));
    let mut numbers = bytes[..length]
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_ne_bytes(word).into());
    numbers.find(|number| ids.contains(number))
}
