//! Java Flight Recorder. A file is a series of chunks, each with its own types and constants.

mod chunk;
mod events;
mod fields;
mod first_samples;
mod kinds;
mod known;
mod threads;
mod types;
mod unread;

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

use self::chunk::{Chunk, HEADER_SIZE, MAGIC};
pub use self::chunk::{ChunkHeader, HEADER_SIZE as CHUNK_HEADER_SIZE};
use self::events::Events;
use super::builder::Builder;
use super::error::Unfinished;
use super::format::{FileNames, Format, Sniff};
use super::input::Input;

pub static FORMAT: Format = Format {
    name: "JFR",
    sniff: Sniff::Bytes(|head| head.starts_with(MAGIC).into()),
    read,
    file_names: FileNames {
        extensions: &["jfr"],
        ..FileNames::NONE
    },
    ..Format::DEFAULT
};

/// The JVM starts a new one at 12 MB, and async-profiler at 100 MB.
const MAX_CHUNK: u64 = 2 << 30;

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (mut bytes, mut events) = (Vec::new(), Events::default());
    for number in 1.. {
        bytes.clear();
        let stream = input.stream.by_ref();
        if stream.take(HEADER_SIZE as u64).read_to_end(&mut bytes)? == 0 {
            break;
        }
        let size = ChunkHeader::parse(&bytes).map_or(0, |header| header.size);
        ensure!(
            size <= MAX_CHUNK,
            "a chunk is larger than 2 GiB; is the file damaged?"
        );
        let rest = size.saturating_sub(HEADER_SIZE as u64);
        // A chunk's constants are at its end, so a part of one is of no use.
        if rest == 0 || (stream.take(rest).read_to_end(&mut bytes)? as u64) < rest {
            if number == 1 {
                bail!(Unfinished("its first chunk is not whole"));
            }
            builder.cut_short("its last chunk is not whole");
            break;
        }
        let damaged = || format!("chunk {number} is damaged; record it again");
        let chunk = Chunk::parse(&bytes)?.with_context(damaged)?;
        events
            .read(&chunk, &mut builder.profile)
            .with_context(damaged)?;
    }
    events.add_to(builder)
}
