//! Reads the chunks of a JVM's recording as it finishes them.
//!
//! A JVM writes its chunks to a folder of its own, discards the old ones, and copies the rest to one
//! file as it ends. Each chunk is held open from its first sighting, and read once: when it is
//! finished, or else from that last file, or else as far as a JVM that was killed had flushed it.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::{CHUNK_HEADER_SIZE, ChunkHeader, Reader};
use crate::model::Recorded;
use crate::record::family;
use crate::record::feed::Feed;
use crate::record::hooks::WRITING;
use crate::record::sums::{COLLECTING, Sums, files_in};

/// In the repeat's folder, for the folders of the JVMs.
pub const REPOSITORY: &str = "jfr";

struct Chunks<'a> {
    sums: &'a Sums,
    /// `None` once it has been read.
    open: FxHashMap<PathBuf, Option<File>>,
    /// The dates of the chunks that have been read, which no two share.
    read: FxHashSet<u64>,
}

pub fn collect(sums: Arc<Sums>) -> Feed {
    Feed::start(move |stop| {
        let mut chunks = Chunks {
            sums: &sums,
            open: FxHashMap::default(),
            read: FxHashSet::default(),
        };
        let draft = sums.draft(false);
        while !stop.comes_within(COLLECTING) {
            let before = chunks.read.len();
            chunks.take_new(false);
            // A chunk that has been added must not be in the draft as well.
            if draft.is_wanted() {
                draft.set(chunks.unfinished().unwrap_or_default());
            } else if chunks.read.len() > before {
                draft.set(Recorded::default());
            }
        }
        drop(draft);
        chunks.take_new(true);
        Ok(())
    })
}

fn header_at(mut file: &File, offset: u64) -> Option<ChunkHeader> {
    let mut bytes = [0; CHUNK_HEADER_SIZE];
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    ChunkHeader::parse(&bytes).filter(|header| header.size > CHUNK_HEADER_SIZE as u64)
}

/// The JVM calls its last file `hotspot-pid-PID-…`.
fn has_lost_its_jvm(path: &Path) -> bool {
    let jvm = || path.file_name()?.to_str()?.split('-').nth(2)?.parse().ok();
    jvm().is_some_and(family::has_ended)
}

impl Chunks<'_> {
    /// The chunks that are still being written, as far as their JVMs have flushed them.
    fn unfinished(&self) -> Result<Recorded> {
        let mut all = Reader::default();
        for file in self.open.values().flatten() {
            if let Some(Ok(chunk)) = header_at(file, 0).map(|header| self.read(file, 0, &header)) {
                all.absorb(chunk)?;
            }
        }
        all.into_sums()
    }

    fn read(&self, mut file: &File, offset: u64, header: &ChunkHeader) -> Result<Reader> {
        file.seek(SeekFrom::Start(offset))?;
        self.sums
            .read_stream("JFR", Box::new(file.take(header.size)))
    }

    fn take_new(&mut self, is_last: bool) {
        for path in files_in(&self.sums.folder.join(WRITING)) {
            if (is_last || has_lost_its_jvm(&path))
                && let Ok(file) = File::open(&path)
            {
                let mut offset = 0;
                while let Some(header) = header_at(&file, offset) {
                    self.take(&file, offset, &header);
                    offset += header.size;
                }
                fs::remove_file(path).ok();
            }
        }
        let mut open = std::mem::take(&mut self.open);
        for path in files_in(&self.sums.folder.join(REPOSITORY))
            .iter()
            .flat_map(|jvm| files_in(jvm))
        {
            open.entry(path)
                .or_insert_with_key(|path| File::open(path).ok());
        }
        for slot in open.values_mut() {
            let header = slot.as_ref().and_then(|file| header_at(file, 0));
            if let Some(header) = header.filter(|header| header.is_finished || is_last)
                && let Some(file) = slot.take()
            {
                self.take(&file, 0, &header);
            }
        }
        self.open = open;
    }

    fn take(&mut self, file: &File, offset: u64, header: &ChunkHeader) {
        if self.read.insert(header.date) {
            self.sums.complain_of(
                self.read(file, offset, header)
                    .and_then(|it| self.sums.add(it)),
            );
        }
    }
}
