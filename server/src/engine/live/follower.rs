//! Keeps a folder's state true to its files and its settings. `commands.rs` adds the user's part.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;

use super::choices::Choices;
use super::layers::SettingsLayers;
use super::missing_files::MissingFiles;
use super::publisher::Publisher;
use super::trend::EarlierRuns;
use super::watcher::{ShownRun, Watcher};
use crate::discover::{Outcome, ProfileFiles, Stamp};
use crate::engine::config::WorkspaceConfig;
use crate::engine::placed_run::PlacedRun;
use crate::engine::request::{BaselineRequest, Request};
use crate::engine::snapshot::{FolderState, Snapshot};
use crate::engine::sources::Engine;
use crate::model::{Code, Diagnostic, Severity};
use crate::place::has_dependency;
use crate::store::UnderWay;

/// Tells the time.
pub type Clock = Box<dyn Fn() -> SystemTime>;

/// A baseline file as it was when it was read, and its run unless that failed.
struct BaselineFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    run: Option<PlacedRun>,
}

/// What is known of the recording that is under way.
pub(super) struct Followed {
    pub recording: UnderWay,
    /// Of its costs, when they were last read.
    pub stamp: Option<Stamp>,
    /// The user has chosen another profile meanwhile.
    pub is_dismissed: bool,
}

/// Runs on the folder's loading thread.
pub struct Follower {
    pub(super) engine: Engine,
    pub(super) choices: Choices,
    pub(super) watcher: Watcher,
    pub(super) shown: Option<ShownRun>,
    pub(super) followed: Option<Followed>,
    pub(super) publisher: Publisher,
    layers: SettingsLayers,
    baseline_file: Option<BaselineFile>,
    missing: MissingFiles,
    earlier: EarlierRuns,
    /// Every file that the editor has open, with links resolved.
    open_files: BTreeSet<PathBuf>,
    /// A snapshot has been published, and `catch_up` has not seen it.
    is_behind: bool,
    clock: Clock,
}

impl Follower {
    pub(super) fn new(
        root: PathBuf,
        other_roots: Vec<PathBuf>,
        editor_settings: Value,
        publisher: Publisher,
        clock: Clock,
    ) -> Self {
        let mut layers = SettingsLayers::new(editor_settings);
        let settings = layers.read(&root);
        let config = WorkspaceConfig {
            root,
            other_roots,
            settings,
            ..WorkspaceConfig::default()
        };
        let engine = Engine::new(config, publisher.progress_listener());
        Self {
            choices: Choices::restore(&engine.loader.store, &engine.config().settings),
            engine,
            watcher: Watcher::default(),
            shown: None,
            followed: None,
            publisher,
            layers,
            baseline_file: None,
            missing: MissingFiles::default(),
            earlier: EarlierRuns::default(),
            open_files: BTreeSet::new(),
            is_behind: false,
            clock,
        }
    }

    /// Acts on whatever has changed on disk.
    pub(super) fn poll(&mut self) {
        self.follow_recording();
        let is_live = self.is_live();
        // Listing a large workspace every other second would cost more than all the rest.
        if !is_live {
            self.engine.loader.expire_listing();
        }
        if self.layers.file_has_changed(&self.engine.config().root) {
            self.read_settings();
        }
        if self.missing.has_changed() {
            tracing::info!("a file of the profile has appeared or gone");
            self.missing = MissingFiles::default();
            self.load_afresh();
        }
        let discovery = self.engine.discovery();
        let last_recorded = discovery.last_recorded();
        let is_due = discovery.poll() || self.watcher.is_searching();
        // Whoever records wants to see the result, whatever they chose before.
        if discovery.last_recorded() > last_recorded && self.choices.profile.take().is_some() {
            self.save_choices();
        }
        // A chosen file may lie where the scanner does not look.
        if !is_live && (is_due || self.choices.profile.is_some()) {
            self.look_for_profile();
        }
        let baseline = self.choices.baseline_path(self.engine.config());
        let baseline = baseline.filter(|_| !is_live);
        if self.shown.is_some() && baseline.is_some_and(|path| self.kept_baseline(&path).is_none())
        {
            self.publish();
        }
        let old = self.publisher.state();
        let new = self.state_with(old.snapshot.clone());
        if (
            &old.diagnostics,
            &old.rejection,
            old.is_ready,
            &old.recording,
            &old.newer,
        ) != (
            &new.diagnostics,
            &new.rejection,
            new.is_ready,
            &new.recording,
            &new.newer,
        ) {
            self.publisher.publish(new);
        }
        drop(old);
        self.catch_up();
    }

    /// Does what no hint should wait for: storing runs, the trend, and freeing memory.
    pub(super) fn catch_up(&mut self) {
        let state = self.publisher.state();
        if std::mem::take(&mut self.is_behind)
            && !state.is_live()
            && let Some(snapshot) = &state.snapshot
        {
            let losses = snapshot.store().into_iter();
            losses.for_each(|loss| self.publisher.tell(loss));
            let trend = Arc::new(self.earlier.trend(snapshot, &mut self.engine.loader));
            let snapshot = Some(Arc::new(Snapshot {
                trend,
                ..Snapshot::clone(snapshot)
            }));
            self.publisher.replace(FolderState {
                snapshot,
                ..FolderState::clone(&state)
            });
        }
        self.release_unused(state.snapshot.as_deref());
    }

    /// Frees all runs but those on screen, and a previous run that the store could not take.
    fn release_unused(&mut self, snapshot: Option<&Snapshot>) {
        let runs = snapshot.into_iter().flat_map(Snapshot::runs);
        let mut wanted = Vec::from_iter(runs.map(|it| it.run.clone()));
        let loader = &mut self.engine.loader;
        let unstored = loader.kept().rfind(|kept| {
            !loader.store.has(&kept.info.id)
                && !kept.placed.about.cut_short
                && snapshot.is_none_or(|snapshot| snapshot.run.info.follows(&kept.info))
        });
        wanted.extend(unstored.map(|it| it.run.clone()));
        // Ids would not do, since a file that is written again alike gives a second copy of its run.
        let is_wanted = |it: &PlacedRun| wanted.iter().any(|run| Arc::ptr_eq(run, &it.run));
        loader.retain(is_wanted);
        self.engine
            .previous
            .take_if(|(_, found)| found.as_ref().is_some_and(|it| !is_wanted(it)));
    }

    /// Makes the next look place everything again.
    pub(super) fn load_afresh(&mut self) {
        self.watcher.start_over();
        self.engine.loader.outdate();
        self.engine.previous = None;
        self.baseline_file = None;
        self.earlier = EarlierRuns::default();
    }

    /// Lists the folder and loads everything again.
    pub fn reload(&mut self) {
        self.engine.discovery = None;
        self.load_afresh();
        self.look_for_profile();
    }

    /// The editor has opened or closed a file, which may be a library's.
    pub fn note_document(&mut self, path: PathBuf, is_open: bool) {
        let snapshot = self.publisher.state().snapshot.clone();
        if !is_open {
            self.open_files.remove(&path);
        } else if self.open_files.insert(path.clone())
            && snapshot.is_some_and(|snapshot| has_dependency(&snapshot.placed, &path))
        {
            self.publish();
        }
    }

    /// Takes the editor's settings and its other folders.
    pub fn configure(&mut self, editor_settings: Value, other_roots: Vec<PathBuf>) {
        if other_roots != self.engine.config().other_roots {
            self.engine.loader.set_other_roots(other_roots);
            self.load_afresh();
        } else if editor_settings == self.layers.editor {
            return;
        }
        self.layers.editor = editor_settings;
        self.read_settings();
    }

    fn read_settings(&mut self) {
        let config = &mut self.engine.loader.config;
        let new = self.layers.read(&config.root);
        let old = std::mem::replace(&mut config.settings, new.clone());
        if self.choices.follow_settings(&new) {
            self.save_choices();
        }
        if old.profiles != new.profiles {
            self.engine.discovery = None;
        }
        if old.profiles != new.profiles || old.places_differently(&new) {
            self.load_afresh();
        }
        self.publish();
    }

    pub(super) fn save_choices(&self) {
        self.choices.save(&self.engine.loader.store);
    }

    pub(super) fn look_for_profile(&mut self) {
        let (outcome, news) = self.watcher.look(
            (self.clock)(),
            self.shown.as_ref(),
            &self.choices,
            &mut self.engine,
        );
        // With a profile on screen, the status item is enough.
        if let Some(problem) = news.filter(|_| self.shown.is_none()) {
            self.publisher.tell(problem);
        }
        match outcome {
            Outcome::Show(files, run) => self.show(files, run),
            Outcome::Clear => {
                tracing::info!("no recording is left to show");
                self.shown = None;
                self.publish();
            }
            Outcome::Keep => {}
        }
    }

    /// Publishes what could be had quickly, and then the rest.
    pub(super) fn show(&mut self, files: ProfileFiles, run: PlacedRun) {
        tracing::info!(file = ?files.first(), "showing a recording");
        if self.choices.baseline.is_some() && self.choices.baseline_chosen_for.is_none() {
            self.choices.baseline_chosen_for = Some(run.info.clone());
            self.save_choices();
        }
        self.missing = MissingFiles::new(&run.placed, self.engine.config());
        self.shown = Some(ShownRun {
            files: files.clone(),
            run: run.clone(),
        });
        self.publish();
        if run.placed.is_provisional {
            let finished = self.engine.loader.finish(&run);
            if !finished.placed.is_provisional {
                self.show(files, finished);
            }
        }
    }

    /// What was read of a baseline file, unless it must be read again. If the profiler overwrites
    /// the file that is also on screen, or the user deletes it, the baseline stays what it was.
    fn kept_baseline(&self, path: &Path) -> Option<&BaselineFile> {
        let known = self
            .baseline_file
            .as_ref()
            .filter(|known| known.path == path)?;
        let is_shown = self
            .shown
            .as_ref()
            .is_some_and(|shown| shown.files.contains(path));
        let stays = known.run.is_some() && (is_shown || !path.exists());
        (stays || known.stamp == Stamp::of(path)).then_some(known)
    }

    /// Remembers what came of reading the baseline's file, unless an earlier reading still stands.
    fn keep_baseline(&mut self, snapshot: &Snapshot) {
        let path = self.choices.baseline_path(self.engine.config());
        let kept = path.as_ref().and_then(|path| self.kept_baseline(path));
        if kept.is_none_or(|kept| kept.run.is_none()) {
            let baseline = snapshot.baseline.as_ref().filter(|it| !it.is_previous);
            let run = baseline.map(|baseline| baseline.run.clone());
            self.baseline_file = path.map(|path| BaselineFile {
                stamp: Stamp::of(&path),
                path,
                run,
            });
        }
    }

    /// The profile that is shown, as some choices want it.
    pub(super) fn open(&mut self, choices: &Choices) -> Option<Snapshot> {
        let ShownRun { files, run } = self.shown.as_ref()?;
        let mut request = Request {
            opened: self.open_files.iter().cloned().collect(),
            ..choices.request(&self.engine.config().root)
        };
        // The base of a comparison outranks the settings.
        let has_base = run.info.against().is_some() && choices.baseline.is_none();
        let path = (choices.baseline_path(self.engine.config())).filter(|_| !has_base);
        if let Some(kept) = path.and_then(|path| self.kept_baseline(&path)?.run.clone()) {
            request.baseline = BaselineRequest::Loaded(Box::new(kept));
        }
        // Half a run would seem faster than any whole one.
        if self.is_live() {
            request.baseline = BaselineRequest::None;
        }
        let mut snapshot = self.engine.open(run, &request);
        snapshot.is_live = self.is_live();
        // A file that is dated in the future counts from when it was first seen.
        snapshot.recorded_at = Some(run.info.date().min(files.written));
        Some(snapshot)
    }

    pub(super) fn publish(&mut self) {
        let snapshot = self.open(&self.choices.clone());
        self.publish_opened(snapshot);
    }

    /// `snapshot` is what `open` gave for the choices in force.
    pub(super) fn publish_opened(&mut self, mut snapshot: Option<Snapshot>) {
        if let Some(snapshot) = &mut snapshot {
            if !self.is_live() {
                self.keep_baseline(snapshot);
            }
            // A command fails on such a filter, but an editor goes on, and must say so.
            for it in &mut snapshot.diagnostics {
                if (it.code, it.severity) == (Code::BadFilter, Severity::Error) {
                    it.message = format!("the filters are not applied, as {}", it.message);
                }
            }
        }
        let state = self.state_with(snapshot.map(Arc::new));
        self.publisher.publish(state);
        self.is_behind = true;
    }

    fn state_with(&mut self, snapshot: Option<Arc<Snapshot>>) -> FolderState {
        let is_live = self.is_live();
        let (loader, discovery) = self.engine.loader_and_discovery();
        let config = &loader.config;
        let is_chosen = self.choices.profile.is_some() && !is_live;
        let mut diagnostics = self.layers.problems.clone();
        diagnostics.extend(config.missing_binaries());
        diagnostics.extend(config.missing_profiles(discovery));
        diagnostics.extend(self.shown.as_ref().filter(|_| is_chosen).and_then(deleted));
        diagnostics.extend(discovery.limit());
        let rejection = self.watcher.rejection.clone().filter(|_| !is_live);
        let is_failure = rejection
            .as_ref()
            .is_some_and(|why| why.code == Code::Ending);
        let chosen = self.shown.as_ref().filter(|_| is_chosen);
        let newer = chosen.and_then(|shown| {
            let newest = discovery.recordings().next()?;
            let is_newer =
                newest.written > shown.files.written && !shown.files.contains(newest.first());
            let command = newest.command.filter(|_| newest.ending.is_some());
            is_newer.then(|| command.unwrap_or(newest.name))
        });
        FolderState {
            newer,
            newer_ending: discovery.last_ending().filter(|_| is_failure),
            root: config.root.clone(),
            snapshot,
            is_ready: self.watcher.is_ready(),
            recording: self
                .followed
                .as_ref()
                .map(|it| it.recording.subject.clone()),
            is_chosen,
            rejection,
            diagnostics,
        }
    }
}

/// A warning if the profile that the user chose has been deleted.
fn deleted(shown: &ShownRun) -> Option<Diagnostic> {
    let message = format!(
        "{} is gone, but is shown since you chose it",
        shown.run.name
    );
    let warning = Code::MissingFile
        .warning(message)
        .remedy("choose the newest profile to move on");
    (!shown.files.first().exists()).then_some(warning)
}
