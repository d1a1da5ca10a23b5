//! Reads and places runs, and keeps them so that none is read twice.
//!
//! A run is found again by its files, if they are unchanged, or by its id, if its file in the store
//! is asked for. When settings or the workspace change, the kept runs become *outdated*. Profile
//! files are then read afresh, since a binary may have arrived that names their frames. A stored
//! run has all that reading can give, so it is only placed again.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::config::{Role, WorkspaceConfig};
use super::load::{LoadOptions, Recording};
use super::placed_run::PlacedRun;
use crate::discover::{ProfileFiles, Stamp, Verdict, name_of_files};
use crate::model::{Code, Diagnostic};
use crate::place::has_dependency;
use crate::source::{Effort, Files};
use crate::store::Store;

/// How far the loading of a run has come.
#[derive(Clone, Copy)]
pub enum Progress {
    /// In bytes. `size` is 0 for what is piped in.
    Reading {
        done: u64,
        size: u64,
    },
    Ended,
}

/// Gets the name of a run, and its progress.
pub type ProgressListener = Box<dyn Fn(&str, Progress) + Send + Sync>;

/// A run in memory, with what it was loaded from.
struct KeptRun {
    run: PlacedRun,
    /// By path of the run. `None` if asking for those paths must read them again, as after a pipe.
    stamps: Option<Vec<Stamp>>,
    revision: Option<String>,
    is_outdated: bool,
    /// What a provisional placing needs in order to be finished.
    unfinished: Option<Recording>,
    /// The same run, placed on the library files that were last asked for.
    with_libraries: Option<PlacedRun>,
}

pub struct Loader {
    pub config: WorkspaceConfig,
    pub store: Store,
    /// The workspace's source, whose definitions outlive any run.
    files: Arc<Files>,
    is_listing_old: bool,
    /// Oldest first.
    kept: Vec<KeptRun>,
    progress: ProgressListener,
}

impl Loader {
    pub fn new(config: WorkspaceConfig, progress: ProgressListener) -> Self {
        let store = Store::of(&config.root);
        store.register();
        Self {
            store,
            files: Arc::new(Files::new(&config.root, &config.other_roots)),
            is_listing_old: false,
            kept: Vec::new(),
            config,
            progress,
        }
    }

    /// Makes the next load look at the workspace's files again.
    pub fn expire_listing(&mut self) {
        self.is_listing_old = true;
    }

    pub fn set_other_roots(&mut self, other_roots: Vec<PathBuf>) {
        self.files = Arc::new(Files::new(&self.config.root, &other_roots));
        self.config.other_roots = other_roots;
    }

    /// Makes each kept run be placed again before its next use.
    pub fn outdate(&mut self) {
        self.expire_listing();
        self.kept
            .iter_mut()
            .for_each(|kept| kept.is_outdated = true);
    }

    /// The runs in memory, oldest first.
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = &PlacedRun> {
        self.kept.iter().map(|kept| &kept.run)
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&PlacedRun) -> bool) {
        self.kept.retain(|kept| is_wanted(&kept.run));
    }

    pub fn options(&mut self, paths: &[PathBuf], role: Role) -> LoadOptions {
        if std::mem::take(&mut self.is_listing_old) {
            self.files = Arc::new(self.files.refreshed());
        }
        LoadOptions {
            files: Some(self.files.clone()),
            ..self.config.load_options(paths, role)
        }
    }

    /// The run that these files make up. With a quick effort it may be provisional.
    pub fn load(
        &mut self,
        paths: &[PathBuf],
        role: Role,
        effort: Effort,
    ) -> Result<PlacedRun, Diagnostic> {
        let options = self.options(paths, role);
        let stamps: Option<Vec<_>> = paths.iter().map(|path| Stamp::of(path)).collect();
        let same_files = self.kept.iter().rfind(|kept| {
            kept.run.paths == paths
                && stamps.is_some()
                && kept.stamps == stamps
                && kept.revision == options.revision
                && !kept.is_outdated
        });
        if let Some(run) = same_files.map(|kept| kept.run.clone()) {
            return Ok(if effort == Effort::Full {
                self.finish(&run)
            } else {
                run
            });
        }
        if let [path] = paths
            && !options.is_own_revision
            && let Some(run) = self.store.id_at(path).and_then(|id| self.in_memory(id))
        {
            return Ok(PlacedRun {
                paths: paths.to_vec(),
                name: run.info.title(),
                ..run
            });
        }
        let name = name_of_files(paths, &self.config.root);
        let revision = options.revision.clone();
        let outcome = self.read(paths, &name, options).map(|mut recording| {
            let mut run = recording.place(effort);
            run.paths = paths.to_vec();
            // The files in the store have no names of their own.
            if !paths.iter().any(|path| self.store.is_around(path)) {
                run.name = name.clone();
            }
            self.kept
                .retain(|kept| !(kept.is_outdated && kept.run.info.id == run.info.id));
            self.kept.push(KeptRun {
                unfinished: run.placed.is_provisional.then_some(recording),
                run: run.clone(),
                stamps,
                revision,
                is_outdated: false,
                with_libraries: None,
            });
            run
        });
        (self.progress)(&name, Progress::Ended);
        outcome
    }

    fn read(
        &self,
        paths: &[PathBuf],
        name: &str,
        options: LoadOptions,
    ) -> Result<Recording, Diagnostic> {
        let started = Instant::now();
        let progress = |done, size| (self.progress)(name, Progress::Reading { done, size });
        let mut recording = Recording::read(paths, options, &progress)?;
        tracing::info!(?paths, id = recording.id, took = ?started.elapsed(), "read a recording");
        // The store may not have the texts, and the files may have been edited since.
        if let Some(same) = self.kept().rfind(|run| run.info.id == recording.id) {
            recording.learn_texts(&same.run);
        }
        Ok(recording)
    }

    /// A kept run, whatever has become of its files.
    pub fn in_memory(&mut self, id: &str) -> Option<PlacedRun> {
        let index = self.kept.iter().rposition(|kept| kept.run.info.id == id)?;
        let run = self.finish(&self.kept[index].run.clone());
        if !self.kept[index].is_outdated {
            return Some(run);
        }
        // Only the settings for placing are taken, and those are the same in any role.
        let placing = self
            .options(&run.paths, Role::Baseline { revision: None })
            .placing;
        let kept = &mut self.kept[index];
        kept.run = run.placed_again(self.files.clone(), placing);
        kept.with_libraries = None;
        kept.is_outdated = false;
        // Asking for its files must still read them afresh.
        kept.stamps = None;
        Some(kept.run.clone())
    }

    fn keeper_of(&mut self, run: &PlacedRun) -> Option<&mut KeptRun> {
        let is_it = |kept: &&mut KeptRun| Arc::ptr_eq(&kept.run.placed, &run.placed);
        self.kept.iter_mut().find(is_it)
    }

    /// A provisional run, with what binaries and a search by name add to it.
    pub fn finish(&mut self, run: &PlacedRun) -> PlacedRun {
        let Some(kept) = self.keeper_of(run) else {
            return run.clone();
        };
        if let Some(mut recording) = kept.unfinished.take() {
            kept.run = PlacedRun {
                paths: kept.run.paths.clone(),
                name: kept.run.name.clone(),
                ..recording.place(Effort::Full)
            };
            kept.with_libraries = None;
            return kept.run.clone();
        }
        run.clone()
    }

    /// A run, placed also on those of the `opened` files that are of its libraries.
    pub fn with_libraries(&mut self, run: &PlacedRun, opened: &[PathBuf]) -> PlacedRun {
        let libraries = opened
            .iter()
            .filter(|path| has_dependency(&run.placed, path));
        let libraries = Vec::from_iter(libraries.cloned());
        if libraries.is_empty() {
            return run.clone();
        }
        let mut unkept = None;
        let known = self
            .keeper_of(run)
            .map_or(&mut unkept, |kept| &mut kept.with_libraries);
        known.take_if(|known| known.options.opened != libraries);
        known
            .get_or_insert_with(|| run.with_opened(libraries))
            .clone()
    }

    /// Loads a recording, and says whether it is fit to be shown unasked.
    pub fn judge(
        &mut self,
        files: &ProfileFiles,
        effort: Effort,
    ) -> Result<Verdict<PlacedRun>, Diagnostic> {
        let mut run = self.load(&files.paths(), Role::Profile, effort)?;
        let name = &files.name;
        let doubt = |code: Code, what: &str, remedy: &str| {
            code.warning(format!("{name} {what}"))
                .remedy(remedy)
                .at(name, None)
        };
        if let Some(ending) = run.info.ending().filter(|_| run.info.stopped_early()) {
            let what = match run.info.is_spoilt() {
                true => format!(
                    "is spoilt, as its {} {}",
                    run.info.culprit(),
                    ending.in_words()
                ),
                false => format!("{} with next to no cost", ending.in_words()),
            };
            let why = doubt(Code::Ending, &what, "mend that, and record again");
            return match run.placed.has_any_cost() {
                true => Ok(Verdict::SecondBest(run, why)),
                false => Err(why),
            };
        }
        if !run.placed.has_any_cost() {
            return Err(doubt(
                Code::NoCost,
                "has no cost yet",
                "was the run too short?",
            ));
        }
        // The user asked for this run just now, and must see it or hear why it shows nothing.
        if run.info.recorded_by.is_some() {
            return Ok(Verdict::Best(run));
        }
        if run.placed.about.cut_short {
            let why = doubt(Code::CutShort, "is cut short", "has the profiler finished?");
            return Ok(Verdict::SecondBest(run, why));
        }
        if !run.placed.has_source() {
            run = self.finish(&run);
        }
        if run.placed.has_source() {
            return Ok(Verdict::Best(run));
        }
        let why = doubt(
            Code::ForeignProfile,
            "has no cost in this workspace",
            "choose it to see why.",
        );
        Ok(Verdict::SecondBest(run, why))
    }
}
