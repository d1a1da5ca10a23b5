//! Loads the profile that the current one is compared with.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::choices::BaselineChoice;
use super::config::WorkspaceConfig;
use super::history::{History, LoadedProfile};
use super::reading;
use super::snapshot::Publisher;
use crate::runs::{Discovery, LoadError, ProfileFiles, Stamp, previous};
use crate::source::Effort;

/// Remembers the file that was last read as a baseline.
#[derive(Default)]
pub struct Baselines(Option<BaselineFile>);

/// A file as it was when it was read, and what came of that.
struct BaselineFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    loaded: Result<LoadedProfile, LoadError>,
}

impl Baselines {
    /// Whether `path` need not be read. If the profiler overwrites the file that was chosen, or
    /// the user deletes it, the baseline stays what it was.
    pub fn holds(&self, path: &Path, history: &History) -> bool {
        let is_shown = history
            .current
            .as_ref()
            .is_some_and(|current| current.files.contains(path));
        self.0
            .as_ref()
            .filter(|known| known.path == path)
            .is_some_and(|known| {
                known.stamp == Stamp::of(path)
                    || known.loaded.is_ok() && (is_shown || !path.exists())
            })
    }

    pub fn load(
        &mut self,
        choice: &BaselineChoice,
        history: &mut History,
        discovery: &mut Discovery,
        config: &WorkspaceConfig,
        publisher: &Publisher,
    ) -> Result<Option<LoadedProfile>> {
        let load = |files: ProfileFiles, history: &History| {
            tracing::info!(name = files.name, "loading the baseline");
            let mut loading =
                reading::read(&files, &config.for_baseline(None), publisher)?.into_inner();
            history.lend_texts(&mut loading.recording);
            Ok(LoadedProfile::new(
                files,
                &mut loading.recording,
                Effort::Full,
            ))
        };
        if *choice == BaselineChoice::Previous {
            // Just after a start, the previous run is the next older file.
            if let (Some(current), None) = (&history.current, &history.previous) {
                let older = previous(current.files.first(), discovery.recordings());
                history.previous = older.and_then(|files| load(files, history).ok());
            }
            return Ok(history.previous.clone());
        }
        let Some(path) = choice.path(config) else {
            return Ok(None);
        };
        if !self.holds(&path, history) {
            let stamp = Stamp::of(&path);
            let loaded = discovery
                .find(std::slice::from_ref(&path))
                .and_then(|files| load(files, history));
            self.0 = Some(BaselineFile {
                path,
                stamp,
                loaded,
            });
        }
        let loaded = self
            .0
            .as_ref()
            .map(|known| known.loaded.clone())
            .transpose();
        loaded.map_err(|error| anyhow!("baseline: {error}"))
    }
}
