//! The engine, and how it finds the run that a `RunSource` names.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::config::{Role, WorkspaceConfig};
use super::loader::{Loader, ProgressListener};
use super::placed_run::PlacedRun;
use super::previous::{earlier_stored, find_previous};
use super::request::RunSource;
use super::snapshot::FolderState;
use crate::discover::{Discovery, Outcome, Situation, choose};
use crate::model::Diagnostic;
use crate::source::Effort;
use crate::store::{LATEST, PREVIOUS, StoredRun};

/// The runs of one workspace, and the rules by which they are shown.
pub struct Engine {
    pub(super) loader: Loader,
    /// Listing a workspace takes time, so it waits until a recording must be looked for.
    pub(super) discovery: Option<Discovery>,
    /// The id of a run, and what the search for its previous run found. A command searches once for
    /// each run, and an editor never gives a revision, so the id is key enough.
    pub(super) previous: Option<(String, Option<PlacedRun>)>,
}

impl Engine {
    pub fn new(config: WorkspaceConfig, progress: ProgressListener) -> Self {
        Self {
            loader: Loader::new(config, progress),
            discovery: None,
            previous: None,
        }
    }

    pub fn config(&self) -> &WorkspaceConfig {
        &self.loader.config
    }

    /// Both at once, since recordings are loaded while they are being listed.
    pub(super) fn loader_and_discovery(&mut self) -> (&mut Loader, &mut Discovery) {
        let config = &self.loader.config;
        let list = || Discovery::new(&config.root, &config.settings.profiles);
        let discovery = self.discovery.get_or_insert_with(list);
        (&mut self.loader, discovery)
    }

    pub(super) fn discovery(&mut self) -> &mut Discovery {
        self.loader_and_discovery().1
    }

    /// A run as a profile. It is read once, and then kept.
    pub fn load(&mut self, source: &RunSource) -> Result<PlacedRun> {
        if *source == RunSource::Previous {
            let latest = self.load(&RunSource::Latest)?;
            let revision = self.config().revision.clone();
            return Ok(self.previous(&latest, revision.as_deref())?);
        }
        self.load_as(source, Role::Profile)
    }

    pub(super) fn load_as(&mut self, source: &RunSource, role: Role) -> Result<PlacedRun> {
        let paths = self.paths_of(source)?;
        Ok(self.loader.load(&paths, role, Effort::Full)?)
    }

    pub(super) fn paths_of(&mut self, source: &RunSource) -> Result<Vec<PathBuf>> {
        Ok(match source {
            RunSource::Files(paths) => paths.clone(),
            RunSource::Recording(path) => {
                self.discovery().find(std::slice::from_ref(path))?.paths()
            }
            RunSource::Latest => self
                .latest()
                .context("this workspace has no run yet; record one")?,
            RunSource::Previous => self.load(source)?.paths,
            RunSource::Stored(word) => vec![self.loader.store.find(word)?.path],
        })
    }

    fn latest(&mut self) -> Option<Vec<PathBuf>> {
        let stored = self.loader.store.list().into_iter().next();
        let on_disk = self
            .discovery()
            .recordings_in_files()
            .find(|files| files.format.is_some());
        let stored_at = stored.as_ref().map(|run| run.info.date());
        match on_disk.filter(|files| Some(files.written) > stored_at) {
            Some(files) => Some(files.paths()),
            None => Some(vec![stored?.path]),
        }
    }

    /// The last whole run of the same thing before `run`.
    pub(super) fn previous(
        &mut self,
        run: &PlacedRun,
        revision: Option<&str>,
    ) -> Result<PlacedRun, Diagnostic> {
        // A search that finds nothing may have cost several loads, so its outcome is kept too.
        self.previous.take_if(|(id, _)| *id != run.info.id);
        if self.previous.is_none() {
            let role = Role::Baseline { revision };
            let found = if run.info.recorded_by.is_some() {
                find_previous(run, role, &mut self.loader, None)
            } else {
                let (loader, discovery) = self.loader_and_discovery();
                find_previous(run, role, loader, Some(discovery))
            };
            self.previous = Some((run.info.id.clone(), found));
        }
        let found = self.previous.as_ref().and_then(|(_, found)| found.clone());
        found.ok_or_else(|| run.info.lacks_previous())
    }

    /// The profile that an editor would show, and what the search has to say.
    pub fn newest(&mut self) -> Result<(PlacedRun, FolderState)> {
        let (loader, discovery) = self.loader_and_discovery();
        if let Some(problem) = loader.config.missing_profiles(discovery) {
            bail!(problem);
        }
        let baseline = match loader.config.baseline() {
            Some(RunSource::Recording(path)) => Some(path),
            _ => None,
        };
        let situation = Situation {
            baseline: baseline.as_deref(),
            ..Situation::at_once(SystemTime::now())
        };
        let judge = |files: &_| loader.judge(files, Effort::Full);
        let decision = choose(situation, discovery.recordings(), judge);
        match (decision.outcome, decision.rejection) {
            (Outcome::Show(_, run), rejection) => {
                let diagnostics = Vec::from_iter(discovery.limit());
                Ok((
                    run,
                    FolderState {
                        rejection,
                        diagnostics,
                        ..FolderState::default()
                    },
                ))
            }
            (_, Some(error)) => bail!(error),
            (_, None) => bail!(
                "no profile was found under {}; name one, name its project with --root, \
                 or record one with `profhint record -- COMMAND`",
                loader.config.root.display()
            ),
        }
    }

    /// Newest first, with the named runs of the project's other worktrees.
    pub fn stored_runs(&self) -> Vec<StoredRun> {
        self.loader.store.list_with_relatives()
    }

    /// By name or id, or as `latest` or `previous` among those that are stored. `@` may be left out.
    pub(super) fn stored_run(&self, word: &str) -> Result<StoredRun> {
        let word = word.strip_prefix('@').unwrap_or(word);
        if word != LATEST && word != PREVIOUS {
            return self.loader.store.find(word);
        }
        let runs = self.loader.store.list();
        let latest = runs.first().context("this workspace has no stored run")?;
        let found = if word == LATEST {
            Some(latest)
        } else {
            earlier_stored(&latest.info, &runs).next()
        };
        Ok(found.ok_or_else(|| latest.info.lacks_previous())?.clone())
    }

    /// An empty name removes the one that the run has. Returns a warning if another run loses it.
    pub fn name_run(&self, run: &str, name: &str) -> Result<Vec<Diagnostic>> {
        self.loader.store.name(&self.stored_run(run)?, name)
    }

    /// Removes a run from the store and from memory, and returns what it was.
    pub fn forget_run(&mut self, run: &str) -> Result<StoredRun> {
        let run = self.stored_run(run)?;
        self.loader.store.forget(&run)?;
        self.loader.retain(|kept| kept.info.id != run.info.id);
        self.previous = None;
        Ok(run)
    }
}
