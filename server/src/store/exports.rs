//! Writes an export whole or not at all, and remembers it so as never to take it for a recording.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use super::file;
use crate::formats::{EXPORT_MARK, Fit, ReadError, Reader, Stream, main_file, recognise};
use crate::source::Cache;

const CACHE: Cache = Cache("exports");
/// Folded stacks have no room for a mark, so their path and first bytes are remembered. In case the
/// cache is lost, the file's date is also so many nanoseconds into a `DATE_STEP`.
const DATE_MARK: u32 = 1_828_100;
const DATE_STEP: u32 = 10_000_000;

/// A mark lies within this many bytes of the start.
const MARK_REACH: usize = 256;
/// In bytes.
const OUTPUT_BUFFER: usize = 1 << 16;
const REMEMBERED: u64 = 4096;

/// An earlier export may be replaced, unless it is in use as a profile.
fn refuse_recordings(path: &Path, in_use: &[PathBuf]) -> Result<()> {
    // Opening a FIFO would block.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let Some(target) = handle(path) else {
        return Ok(());
    };
    let mut used = in_use.iter().filter_map(|used| match used.to_str() {
        Some("-") => Handle::stdin().ok(),
        _ => handle(used),
    });
    ensure!(
        used.all(|used| used != target),
        "{} is the profile being read, or the baseline; choose another path",
        path.display()
    );
    ensure!(
        !is_recording(path),
        "{} is a recording, or reads as one; choose another path, or delete it first",
        path.display()
    );
    Ok(())
}

fn is_recording(path: &Path) -> bool {
    let open = |path: &Path| Some(Box::new(File::open(path).ok()?) as Stream);
    let recognised = |path: &Path| recognise(open(path)?);
    let reads = || {
        let mut reader = Reader::default();
        let read = reader.read("", open(path)?, None);
        Some(!matches!(
            read.and_then(|()| reader.finish()),
            Err(ReadError::Invalid(_))
        ))
    };
    // `perf record --threads` writes a folder, where only one file has a header.
    let is_part = || {
        let real = dunce::canonicalize(path).ok()?;
        let main = Some(main_file(real.parent()?)).filter(|main| main.is_file())?;
        Some(real.with_extension("") == main && recognised(&main)?.fit == Fit::Sure)
    };
    match recognised(path) {
        Some(found) if is_ours(path, &found.head) => false,
        Some(found) if found.fit == Fit::Sure || reads() == Some(true) => true,
        _ => (file::is_run_file(path) || is_part() == Some(true)) && !is_ours(path, &[]),
    }
}

/// Replaces the file at `path`, unless it is a recording or one of `in_use`.
pub fn write(
    path: &Path,
    in_use: &[PathBuf],
    content: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    refuse_recordings(path, in_use)?;
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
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
        remember(draft.as_file(), draft.path(), &target);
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

/// `written` is where the file is now, and `path` where it will be.
fn remember(file: &File, written: &Path, path: &Path) -> Option<()> {
    // `make` is misled by a date in the past or in the future, so this waits for the right one.
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    let wait = (DATE_STEP + DATE_MARK - now.subsec_nanos() % DATE_STEP) % DATE_STEP;
    let wait = Duration::from_nanos(wait.into());
    std::thread::sleep(wait);
    file.set_modified(UNIX_EPOCH + now + wait).ok();
    CACHE.write(path, &fingerprint(written)?)
}

/// Of a file's size and its first bytes.
fn fingerprint(path: &Path) -> Option<[u8; 8]> {
    let file = File::open(path).ok()?;
    let mut head = Vec::new();
    let size = file.metadata().ok()?.len();
    file.take(REMEMBERED).read_to_end(&mut head).ok()?;
    Some(xxhash_rust::xxh3::xxh3_64_with_seed(&head, size).to_le_bytes())
}

/// For `profhint export > FILE`.
pub fn remember_standard_output() -> Option<()> {
    let path = dunce::canonicalize("/dev/stdout")
        .ok()
        .filter(|path| path.is_file())?;
    remember(
        &File::options().append(true).open(&path).ok()?,
        &path,
        &path,
    )
}

/// Whether profhint wrote a file, given its first bytes.
pub fn is_ours(path: &Path, head: &[u8]) -> bool {
    let is_remembered = || {
        let date = path.metadata().ok()?.modified().ok()?;
        let nanoseconds = date.duration_since(UNIX_EPOCH).ok()?.subsec_nanos();
        Some(
            nanoseconds % DATE_STEP == DATE_MARK
                || CACHE.read(dunce::canonicalize(path).ok()?.as_path())? == fingerprint(path)?,
        )
    };
    memchr::memmem::find(&head[..head.len().min(MARK_REACH)], EXPORT_MARK.as_bytes()).is_some()
        || is_remembered() == Some(true)
}
