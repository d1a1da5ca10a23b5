//! Writes an export whole or not at all, and remembers it so as never to take it for a recording.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

use crate::formats::EXPORT_MARK;
use crate::source::Cache;

const CACHE: Cache = Cache("exports");
/// Folded stacks have no room for a mark, so their path and size are remembered. In case the cache
/// is lost, the file's date also ends in these nanoseconds, which any rewrite removes.
const DATE_MARK: u32 = 271_828_100;

/// A mark lies within this many bytes of the start.
const MARK_REACH: usize = 256;
/// In bytes.
const OUTPUT_BUFFER: usize = 1 << 16;

/// Replaces the file at `path`, unless it is one of `inputs`.
pub fn write(
    path: &Path,
    inputs: &[PathBuf],
    content: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let is_input = inputs
        .iter()
        .any(|input| dunce::canonicalize(input).is_ok_and(|input| input == real));
    ensure!(
        !is_input,
        "{} is the profile being read; choose another path",
        path.display()
    );
    let old = path.metadata().ok();
    let attempt = || -> Result<()> {
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe cannot be replaced.
            return fill(&File::options().write(true).open(path)?, content);
        }
        ensure!(
            old.as_ref().is_none_or(|old| !old.permissions().readonly()),
            "it is read-only"
        );
        let folder = dunce::canonicalize(
            real.parent()
                .filter(|folder| *folder != Path::new(""))
                .unwrap_or(Path::new(".")),
        )?;
        let draft = tempfile::Builder::new().make_in(&folder, |path| File::create_new(path))?;
        fill(draft.as_file(), content)?;
        old.map(|old| draft.as_file().set_permissions(old.permissions()))
            .transpose()?;
        draft.as_file().sync_all()?;
        let target = folder.join(real.file_name().context("it has no file name")?);
        remember(draft.as_file(), &target);
        draft.persist(target).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("{} was not written", path.display()))
}

fn fill(file: &File, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(OUTPUT_BUFFER, file);
    content(&mut out)?;
    Ok(out.flush()?)
}

fn remember(file: &File, path: &Path) -> Option<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    file.set_modified(
        UNIX_EPOCH
            + Duration::new(
                now.as_secs() - u64::from(now.subsec_nanos() < DATE_MARK),
                DATE_MARK,
            ),
    )
    .ok();
    CACHE.write(path, &file.metadata().ok()?.len().to_le_bytes())
}

/// For `profhint export > FILE`.
pub fn remember_standard_output() -> Option<()> {
    let path = dunce::canonicalize("/dev/stdout")
        .ok()
        .filter(|path| path.is_file())?;
    remember(&File::options().append(true).open(&path).ok()?, &path)
}

/// Whether profhint wrote a file, given its first bytes.
pub fn is_ours(path: &Path, head: &[u8]) -> bool {
    let is_remembered = || {
        let file = path.metadata().ok()?;
        let has_date_mark = file
            .modified()
            .ok()?
            .duration_since(UNIX_EPOCH)
            .ok()?
            .subsec_nanos()
            == DATE_MARK;
        Some(
            has_date_mark
                || CACHE.read(dunce::canonicalize(path).ok()?.as_path())?
                    == file.len().to_le_bytes(),
        )
    };
    memchr::memmem::find(&head[..head.len().min(MARK_REACH)], EXPORT_MARK.as_bytes()).is_some()
        || is_remembered() == Some(true)
}
