//! Loads the profile that the current one is compared with.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::choices::BaselineChoice;
use super::config::WorkspaceConfig;
use super::history::{History, LoadedProfile};
use super::reading;
use super::snapshot::Publisher;
use crate::discover::{Discovery, LoadError, ProfileFiles, Stamp};
use crate::engine::earlier::{files_of, previous, run_name};
use crate::engine::placed_run::PlacedRun;
use crate::source::Effort;

/// Remembers what was last read as a baseline.
#[derive(Default)]
pub struct Baselines {
    file: Option<BaselineFile>,
    /// The id of a run, and the run before it.
    previous: Option<(String, Option<LoadedProfile>)>,
}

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
        self.file
            .as_ref()
            .filter(|known| known.path == path)
            .is_some_and(|known| {
                known.stamp == Stamp::of(path)
                    || known.loaded.is_ok() && (is_shown || !path.exists())
            })
    }

    /// Stores the runs that were read.
    pub fn store(&mut self) {
        let of_file = self
            .file
            .as_mut()
            .and_then(|file| file.loaded.as_mut().ok());
        let previous = self
            .previous
            .as_mut()
            .and_then(|(_, previous)| previous.as_mut());
        of_file
            .into_iter()
            .chain(previous)
            .for_each(|loaded| loaded.run.store());
    }

    pub fn load(
        &mut self,
        choice: &BaselineChoice,
        history: &History,
        discovery: &mut Discovery,
        config: &WorkspaceConfig,
        publisher: &Publisher,
    ) -> Result<Option<LoadedProfile>> {
        let load = |files: &ProfileFiles| -> Result<PlacedRun, LoadError> {
            tracing::info!(name = files.name, "loading the baseline");
            let mut loading =
                reading::read(files, &config.for_baseline(None), publisher)?.into_inner();
            history.lend_texts(&mut loading.recording);
            Ok(loading.recording.place(Effort::Full))
        };
        let (path, paths) = match choice {
            BaselineChoice::None => return Ok(None),
            BaselineChoice::Previous => return Ok(self.previous(history, discovery, load)),
            BaselineChoice::File(word) => match run_name(word, &config.root) {
                Some(name) => {
                    let paths = files_of(name, discovery).context("baseline")?;
                    (paths[0].clone(), paths)
                }
                None => (config.root.join(word), vec![config.root.join(word)]),
            },
        };
        if !self.holds(&path, history) {
            let stamp = Stamp::of(&path);
            let loaded = discovery.find(&paths).and_then(|files| {
                Ok(LoadedProfile {
                    run: load(&files)?,
                    files,
                })
            });
            self.file = Some(BaselineFile {
                path,
                stamp,
                loaded,
            });
        }
        let loaded = self
            .file
            .as_ref()
            .map(|known| known.loaded.clone())
            .transpose();
        loaded.map_err(|error| anyhow!("baseline: {error}"))
    }

    fn previous(
        &mut self,
        history: &History,
        discovery: &mut Discovery,
        load: impl Fn(&ProfileFiles) -> Result<PlacedRun, LoadError>,
    ) -> Option<LoadedProfile> {
        let current = history.current.as_ref()?;
        let info = &current.run.info;
        if self.previous.as_ref().is_none_or(|(id, _)| *id != info.id) {
            let in_memory = history.replaced.clone();
            let in_memory = in_memory
                .filter(|old| info.follows(&old.run.info) && !old.run.placed.about.cut_short);
            let found = previous(
                info,
                &current.files.paths(),
                discovery,
                |files| match &in_memory {
                    Some(old) if old.run.info.date() >= files.written => Some(old.run.clone()),
                    _ => load(files).ok(),
                },
            );
            let found = found.filter(|(_, run)| {
                in_memory
                    .as_ref()
                    .is_none_or(|old| old.run.info.id != run.info.id)
            });
            let found = found.map(|(files, run)| LoadedProfile { files, run });
            self.previous = Some((info.id.clone(), found.or(in_memory)));
        }
        self.previous.as_ref()?.1.clone()
    }
}
