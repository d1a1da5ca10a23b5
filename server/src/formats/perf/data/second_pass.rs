//! Takes the chunks through `SampleReader` on all cores, and into a `Tally` in their order.

use std::io;
use std::ops::Range;

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::chunks::{Part, Stored, Unpacker};
use super::file::DataFile;
use super::samples::{Batch, SampleReader};
use super::survey::Survey;
use super::tally::Tally;
use super::timeline::Timeline;
use crate::formats::input::Input;
use crate::formats::stages;

#[derive(Default)]
struct Job<'a> {
    /// Given if the chunk is still to be read, so that the threads can share that work too.
    unread: Option<(&'a DataFile, Range<u64>)>,
    buffer: Vec<u8>,
    length: usize,
    position: u64,
    /// How many bytes of the files it stands for.
    stored: u64,
    batch: Batch,
    /// The CRC of a plain chunk.
    hash: Option<u32>,
    failure: Option<io::Error>,
}

/// Hands out the chunks.
struct Chunks<'a> {
    parts: std::slice::Iter<'a, Part<'a>>,
    /// With the position of its next chunk.
    unpacking: Option<(Unpacker<'a>, u64)>,
}

impl<'a> Chunks<'a> {
    fn fill(&mut self, job: &mut Job<'a>) -> bool {
        loop {
            if let Some((unpacker, position)) = &mut self.unpacking
                && let length @ 1.. = unpacker.next_chunk(&mut job.buffer)
            {
                (job.length, job.position) = (length, *position);
                job.stored = unpacker.take_consumed();
                *position += length as u64;
                return true;
            }
            self.unpacking = None;
            let Some(part) = self.parts.next() else {
                return false;
            };
            match &part.stored {
                Stored::Plain(range) => {
                    job.unread = Some((part.file, range.clone()));
                    (job.position, job.stored) = (part.position, range.end - range.start);
                    return true;
                }
                Stored::Compressed(pieces) => {
                    self.unpacking = Some((Unpacker::new(part.file, pieces), part.position));
                }
            }
        }
    }
}

/// Also adds each plain chunk to `checksum`.
pub fn tally(
    survey: &Survey,
    timeline: &Timeline,
    mut reader: SampleReader,
    input: &Input,
    checksum: &mut Xxh3,
) -> Result<Tally> {
    let (mut tally, mut done, progress) = (Tally::default(), 0, input.progress);
    let mut chunks = Chunks {
        parts: survey.parts.iter(),
        unpacking: None,
    };
    stages::run::<Job>(
        input.threads.unwrap_or_else(stages::cores),
        |job| Ok(chunks.fill(job)),
        |_| {},
        move |job| {
            let is_plain = job.unread.is_some();
            let chunk = match job.unread.take() {
                Some((file, range)) => file.read(range, &mut job.buffer),
                None => Ok(&job.buffer[..job.length]),
            };
            job.hash = chunk
                .as_deref()
                .ok()
                .filter(|_| is_plain)
                .map(super::checksum::of_chunk);
            let read =
                chunk.map(|chunk| reader.read(chunk, job.position, timeline, &mut job.batch));
            job.failure = read.err();
        },
        |job| {
            let job = job?;
            job.failure.take().map_or(Ok(()), Err)?;
            if let Some(hash) = job.hash {
                checksum.update(&hash.to_le_bytes());
            }
            tally.add(&job.batch, &survey.header, &survey.notes.switches);
            done += job.stored;
            progress(done);
            Ok(())
        },
    )?;
    Ok(tally)
}
