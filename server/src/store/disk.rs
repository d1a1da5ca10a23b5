//! How the store's files are written, listed and removed.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// What a file is called until it is whole.
pub const DRAFT_PREFIX: &str = ".draft";

/// Writes a file whole or not at all. Only the user can read it, since runs hold source.
pub fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().context("it is in no folder")?;
        fs::create_dir_all(folder)?;
        let draft = tempfile::NamedTempFile::with_prefix_in(DRAFT_PREFIX, folder)?;
        let mut out = BufWriter::new(draft.as_file());
        content(&mut out)?;
        out.into_inner()
            .map_err(|failure| failure.into_error())?
            .sync_all()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("{} was not written", path.display()))
}

/// Another process may have been quicker.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("{} was not removed", path.display()))
        }
        _ => Ok(()),
    }
}

/// Nothing, if the folder cannot be read.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Keeps other processes from naming or removing runs, until it is dropped. `None` on a file system
/// that has no locks, where going on is better than storing nothing.
pub fn lock(path: &Path) -> Option<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).write(true).open(path).ok()?;
    file.lock().ok().map(|()| file)
}
