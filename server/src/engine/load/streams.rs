//! Opens a recording's files and reads them, with a progress report and a hash of their content.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::options::LoadOptions;
use crate::discover::name_of_file;
use crate::formats::{OnDisk, ReadError, ReadOptions, Reader, Stream};
use crate::model::{Code, Diagnostic, Recorded};
use crate::store::Store;
use crate::symbols::binaries_in;

/// An id has this many bits, which is 12 hexadecimal digits.
const ID_BITS: u32 = 48;

/// Gets the bytes read so far, and the bytes in all or 0 if that is unknown.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// What some files hold.
pub struct Content {
    pub recorded: Recorded,
    pub id: String,
    /// `None` if any was piped in.
    pub written: Option<SystemTime>,
}

/// Lets the readers open the binaries of a recording that was `written` then. They stay open in
/// `options`, for the lines.
pub fn reading(options: &mut LoadOptions, written: Option<SystemTime>) -> ReadOptions {
    let binaries = binaries_in(options.files(), &options.placing, written);
    options.reading.binaries = Some(Arc::new(binaries));
    options.reading.clone()
}

fn refusal(error: ReadError) -> Diagnostic {
    match error {
        ReadError::Unfinished(message) => Code::StillBeingWritten.error(message),
        ReadError::Invalid(message) => Code::Unreadable.error(message),
    }
}

/// Sums the files at `paths`. `-` is standard input.
pub fn read(
    paths: &[PathBuf],
    root: &Path,
    options: ReadOptions,
    progress: Progress,
) -> Result<Content, Diagnostic> {
    let regular: Vec<_> = paths
        .iter()
        .filter_map(|path| path.metadata().ok())
        .filter(Metadata::is_file)
        .collect();
    let size: u64 = regular.iter().map(Metadata::len).sum();
    let (mut reader, mut checksum, mut done) = (Reader::new(options), Xxh3::new(), 0);
    for path in paths {
        let (name, stream) = open(path, root)?;
        let (report, before) = (&|done| progress(done, size), done);
        let on_disk = OnDisk {
            path,
            progress: &|more| report(size.min(before + more)),
        };
        let metered = Metered {
            stream,
            checksum: &mut checksum,
            done: &mut done,
            report,
        };
        reader
            .read(&name, Box::new(metered), path.is_file().then_some(on_disk))
            .map_err(refusal)?;
    }
    let dates = regular.iter().filter_map(|file| file.modified().ok());
    let written = dates.max().filter(|_| regular.len() == paths.len());
    let written = written.map(|written| written.min(reader.date().unwrap_or(written)));
    checksum.update(&size.to_le_bytes());
    if let Some(identities) = reader.identities() {
        checksum.reset();
        identities
            .iter()
            .for_each(|it| checksum.update(&it.to_le_bytes()));
    }
    let streamed_id = id_from(checksum.digest());
    for hash in reader.unstreamed_hashes() {
        checksum.update(&hash.to_le_bytes());
    }
    let mut id = id_from(checksum.digest());
    if id != streamed_id && written.is_some_and(|written| is_stored(&streamed_id, written, root)) {
        id = streamed_id;
    }
    Ok(Content {
        recorded: reader.finish().map_err(refusal)?,
        id,
        written,
    })
}

/// Whether the store has a run with this id and date. Releases that wrote run files of version 1
/// hashed only what was streamed. Such a run keeps its id, or its file would lose its stored texts
/// and be compared with itself.
fn is_stored(id: &str, written: SystemTime, root: &Path) -> bool {
    let stored = dunce::canonicalize(root)
        .ok()
        .and_then(|root| Store::of(&root).find(id).ok());
    stored.is_some_and(|run| run.info.date() == written)
}

pub fn id_from(hash: u64) -> String {
    format!("{:012x}", hash >> (u64::BITS - ID_BITS))
}

/// A file's name for messages, and its bytes.
pub fn open(path: &Path, root: &Path) -> Result<(String, Stream<'static>), Diagnostic> {
    if path == Path::new("-") {
        return Ok(("standard input".to_owned(), Box::new(io::stdin())));
    }
    let name = name_of_file(path, root);
    let message = if path.read_dir().is_ok() {
        format!("{name} is a folder; name a profile in it, or use --root to search it")
    } else {
        match File::open(path) {
            Ok(file) => return Ok((name, Box::new(file))),
            Err(error) => format!("{name} cannot be opened: {error}"),
        }
    };
    Err(Code::Unreadable.error(message).at(name, None))
}

/// Counts and checksums the bytes that pass through it.
struct Metered<'a> {
    stream: Stream<'a>,
    checksum: &'a mut Xxh3,
    done: &'a mut u64,
    report: &'a (dyn Fn(u64) + Sync),
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.checksum.update(&buffer[..count]);
        *self.done += count as u64;
        (self.report)(*self.done);
        Ok(count)
    }
}
