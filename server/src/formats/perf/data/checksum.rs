//! A hash of every record of a recording, which becomes its run's id.
//!
//! The second pass takes a CRC of each chunk of samples while it has it in the cache, since no hash
//! is faster where the CPU has instructions for that. Little is left to be read here: the header,
//! the records between chunks, and what is compressed.

use std::io;
use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use super::chunks::{CHUNK, Part, Stored};
use super::file::DataFile;
use super::records::{self, kind};

/// So many bytes of a sample hold its time, its thread, its address and its registers.
const SAMPLE_HEAD: usize = 512;

/// The rest of a long sample is left out. It is a copy of the stack, which is nearly all of a DWARF
/// recording, and which cannot differ between two runs whose samples all have the same times.
pub fn of_chunk(chunk: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    let mut start = 0;
    for (offset, head, _) in records::each(chunk) {
        if head.kind == kind::SAMPLE && head.size > 2 * SAMPLE_HEAD {
            crc.update(&chunk[start..offset + SAMPLE_HEAD]);
            start = offset + head.size;
        }
    }
    crc.update(&chunk[start..]);
    crc.finalize()
}

/// Adds the bytes of `file` that lie outside its plain `parts`.
pub fn add_remainder(file: &DataFile, parts: &[Part], checksum: &mut Xxh3) -> io::Result<()> {
    let own = parts.iter().filter(|part| std::ptr::eq(part.file, file));
    let hashed = own.filter_map(|part| match &part.stored {
        Stored::Plain(chunk) => Some(chunk.clone()),
        Stored::Compressed(_) => None,
    });
    let mut buffer = Vec::new();
    let mut done = 0;
    for Range { start, end } in hashed.chain(std::iter::once(file.length..file.length)) {
        for at in (done..start).step_by(CHUNK) {
            checksum.update(file.read(at..start.min(at + CHUNK as u64), &mut buffer)?);
        }
        done = end;
    }
    Ok(())
}
