//! One run of the store, and the files beside it.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::file;
use super::info::RunInfo;
use crate::model::Run;

/// A run that has such a file beside it is named. It is neither counted nor removed.
pub const NAME_EXTENSION: &str = "name";
/// A run that has such a file beside it has been a baseline. The file's date says when.
pub const BASELINE_EXTENSION: &str = "baseline";

/// A run in the store.
#[derive(Clone, Debug)]
pub struct StoredRun {
    pub info: RunInfo,
    pub name: Option<String>,
    pub path: PathBuf,
}

impl StoredRun {
    /// `None` for any other file, and for one that a newer release wrote or that is damaged.
    pub(super) fn at(path: PathBuf) -> Option<Self> {
        path.extension().filter(|&end| end == file::EXTENSION)?;
        let input = File::open(&path).ok()?;
        let mut info = file::read_info(&mut BufReader::new(&input)).ok()?;
        info.date_no_later_than(input.metadata().ok()?.modified().ok()?);
        let name = fs::read_to_string(path.with_extension(NAME_EXTENSION)).ok();
        Some(Self { info, name, path })
    }

    pub fn read(&self) -> Option<Run> {
        Some(read(&self.path)?.1)
    }
}

pub fn newest_first(runs: impl Iterator<Item = StoredRun>) -> Vec<StoredRun> {
    let mut runs = Vec::from_iter(runs);
    runs.sort_by(|a, b| (b.info.recorded_at, &b.path).cmp(&(a.info.recorded_at, &a.path)));
    runs
}

pub fn read(path: &Path) -> Option<(RunInfo, Run)> {
    let outcome = file::read(&mut BufReader::new(File::open(path).ok()?));
    outcome
        .inspect_err(|error| tracing::warn!(?path, %error, "a stored run was not used"))
        .ok()
}
