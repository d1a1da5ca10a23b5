//! How a recording that is under way and an editor meet: through files, which are no run.
//!
//! `ID.mark` is locked for as long as its recorder lives, and `ID.subject` says what that records.
//! `ID.profhint` has the costs so far, and is replaced as they grow. `ID.stop` asks for an end.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::disk::{DRAFT_PREFIX, paths_in};
use super::file;
use super::info::RunInfo;
use super::runs::Store;
use crate::model::Run;

/// In the workspace's folder of the store.
const FOLDER: &str = "under-way";
const MARK: &str = "mark";
const SUBJECT: &str = "subject";
const STOP: &str = "stop";

/// A recording that is under way, as an editor finds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnderWay {
    mark: PathBuf,
    /// What is being recorded.
    pub subject: String,
}

/// The recorder's side. Its files go when it is dropped.
pub struct Announced {
    mark: PathBuf,
    lock: Option<File>,
}

impl Store {
    /// The one that began last. It removes what a recorder that was killed has left.
    pub fn under_way(&self) -> Option<UnderWay> {
        let marks =
            paths_in(&self.path(FOLDER).ok()?).filter(|it| it.extension() == Some(MARK.as_ref()));
        let living = marks.filter_map(|mark| {
            let file = File::open(&mark).ok()?;
            if !matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
                remove_files(&mark);
                return None;
            }
            Some((file.metadata().ok()?.modified().ok()?, mark))
        });
        let (_, mark) = living.max()?;
        let subject = fs::read_to_string(mark.with_extension(SUBJECT)).ok()?;
        Some(UnderWay { mark, subject })
    }

    pub fn announce(&self, subject: &str) -> Result<Announced> {
        let folder = self.path(FOLDER)?;
        let mark = folder.join(format!("{:016x}.{MARK}", fastrand::u64(..)));
        fs::create_dir_all(&folder)?;
        write(&mark.with_extension(SUBJECT), |out| {
            Ok(out.write_all(subject.as_bytes())?)
        })?;
        // An editor must never find the mark before it is locked.
        let draft = NamedTempFile::with_prefix_in(DRAFT_PREFIX, &folder)?;
        draft.as_file().lock()?;
        let lock = Some(draft.persist(&mark)?);
        Ok(Announced { mark, lock })
    }
}

impl UnderWay {
    /// The file with its costs so far, once it has any.
    pub fn costs(&self) -> PathBuf {
        self.mark.with_extension(file::EXTENSION)
    }

    pub fn ask_for_end(&self) -> Result<()> {
        write(&self.mark.with_extension(STOP), |_| Ok(()))
    }
}

impl Announced {
    pub fn show(&self, info: &RunInfo, run: &Run) -> Result<()> {
        let path = self.mark.with_extension(file::EXTENSION);
        write(&path, |out| file::write(info, run, run.about(), out))
    }

    pub fn is_asked_to_end(&self) -> bool {
        self.mark.with_extension(STOP).exists()
    }
}

impl Drop for Announced {
    fn drop(&mut self) {
        self.lock = None;
        remove_files(&self.mark);
    }
}

/// Whole or not at all. It need not outlast a crash, so the disk is not waited for.
fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let draft =
        NamedTempFile::with_prefix_in(DRAFT_PREFIX, path.parent().context("it is in no folder")?)?;
    let mut out = BufWriter::new(draft.as_file());
    content(&mut out)?;
    out.flush()?;
    drop(out);
    Ok(draft.persist(path).map(drop)?)
}

fn remove_files(mark: &Path) {
    for part in [MARK, file::EXTENSION, SUBJECT, STOP] {
        fs::remove_file(mark.with_extension(part)).ok();
    }
    mark.parent().map(fs::remove_dir);
}
