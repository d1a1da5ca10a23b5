//! The runs that `record` made. They are in the store, and in no file of the workspace.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::profile_files::{ProfileFiles, Stamp};
use crate::store::{Store, StoredRun};

/// A folder's date can miss a change made within one tick of the file system's clock.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Follows a workspace's store.
pub struct RecordedRuns {
    store: Store,
    /// The store's date at the last listing, once that is old enough to trust.
    listed_at: Option<SystemTime>,
    runs: Vec<ProfileFiles>,
}

impl RecordedRuns {
    pub fn of(root: &Path) -> Self {
        let mut runs = Self {
            store: Store::of(root),
            listed_at: None,
            runs: Vec::new(),
        };
        runs.poll();
        runs
    }

    pub fn newest_first(&self) -> &[ProfileFiles] {
        &self.runs
    }

    /// Says whether any has come or gone.
    pub fn poll(&mut self) -> bool {
        let date = self.store.changed_at();
        if date.is_some() && date == self.listed_at {
            return false;
        }
        self.listed_at = date.filter(|date| date.elapsed().is_ok_and(|age| age > CLOCK_TICK));
        let runs = self.store.list().into_iter().filter_map(as_files).collect();
        let old = std::mem::replace(&mut self.runs, runs);
        !old.iter()
            .map(|run| &run.files)
            .eq(self.runs.iter().map(|run| &run.files))
    }
}

fn as_files(StoredRun { info, path, .. }: StoredRun) -> Option<ProfileFiles> {
    let ending = info.ending()?.clone();
    let stamp = Stamp::of(&path)?;
    Some(ProfileFiles {
        files: vec![(path, stamp)],
        name: info.title(),
        format: Some("run"),
        written: info.date().min(SystemTime::now()),
        command: info.command,
        ending: Some(ending),
    })
}
