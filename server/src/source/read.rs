//! Reads a file as source.

use std::path::Path;

/// A file of more bytes than this is not read as source.
const MAX_SOURCE: u64 = 32 << 20;

/// Why a file has no hints, if its size is the cause.
pub fn size_problem(path: &Path) -> Option<String> {
    let is_too_large = path.metadata().ok()?.len() > MAX_SOURCE;
    is_too_large.then(|| format!("is over {} MiB, so it gets no hints", MAX_SOURCE >> 20))
}

/// A regular file's text. Anything else, such as a FIFO, could block for ever.
pub fn read_text(path: &Path) -> Option<String> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= MAX_SOURCE)?;
    Some(
        encoding_rs::UTF_8
            .decode(&std::fs::read(path).ok()?)
            .0
            .into_owned(),
    )
}
