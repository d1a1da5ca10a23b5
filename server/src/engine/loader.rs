//! Keeps a folder's snapshot true to its files, its settings and the user's choices.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde_json::Value;

use super::awaited::Awaited;
use super::baseline::Baselines;
use super::choices::{BaselineChoice, Choice, Choices};
use super::config::WorkspaceConfig;
use super::dependencies::Dependencies;
use super::history::{History, LoadedProfile};
use super::layers::SettingsLayers;
use super::reading::{self, Loading};
use super::snapshot::{Event, Publisher, Snapshot};
use super::trend::EarlierRuns;
use super::watcher::Watcher;
use crate::analysis::{Analysis, Filter, Narrowing, Selection, select};
use crate::discover::{Outcome, ProfileFiles};
use crate::engine::earlier::{files_of, run_name};
use crate::place::has_dependency;
use crate::source::Effort;
use crate::store::{PREVIOUS, Store, StoredRun};

/// Tells the time.
pub type Clock = Box<dyn Fn() -> SystemTime>;

/// Runs on the folder's loading thread. It connects the parts, each of which has its own rules.
pub struct ProfileLoader {
    config: WorkspaceConfig,
    layers: SettingsLayers,
    choices: Choices,
    watcher: Watcher,
    history: History,
    baselines: Baselines,
    store: Store,
    awaited: Awaited,
    earlier: EarlierRuns,
    dependencies: Dependencies,
    /// The snapshot has a view that lacks its trend.
    is_trend_due: bool,
    publisher: Publisher,
    clock: Clock,
}

impl ProfileLoader {
    pub(super) fn new(
        root: PathBuf,
        other_roots: Vec<PathBuf>,
        editor_settings: Value,
        publisher: Publisher,
        clock: Clock,
    ) -> Self {
        let mut layers = SettingsLayers::new(editor_settings);
        let config = WorkspaceConfig {
            settings: layers.read(&root),
            root,
            other_roots,
            revision: None,
        };
        let store = Store::of(&config.root);
        publisher.report_new(&layers.problems, &[]);
        Self {
            watcher: Watcher::new(&config),
            choices: Choices::restore(&store, &config.settings),
            store,
            awaited: Awaited::default(),
            earlier: EarlierRuns::default(),
            dependencies: Dependencies::default(),
            is_trend_due: false,
            history: History::default(),
            baselines: Baselines::default(),
            config,
            layers,
            publisher,
            clock,
        }
    }

    /// Acts on whatever has changed on disk.
    pub(super) fn poll(&mut self) {
        if self.layers.file_has_changed(&self.config.root) {
            self.read_settings();
        }
        if self.awaited.has_changed() {
            tracing::info!("a file of the profile has appeared or gone");
            self.awaited = Awaited::default();
            self.load_afresh();
        }
        let last_recorded = self.watcher.discovery.last_recorded();
        let is_due = self.watcher.is_due();
        // Whoever records wants to see the result, whatever they chose before.
        if self.watcher.discovery.last_recorded() > last_recorded
            && self.choices.profile.take().is_some()
        {
            self.choices.save(&self.store);
        }
        // A chosen file may lie where the scanner does not look.
        if is_due || self.choices.profile.is_some() {
            self.update_current();
        }
        let baseline = self
            .choices
            .baseline(&self.config.settings)
            .path(&self.config);
        if self.history.current.is_some()
            && baseline.is_some_and(|path| !self.baselines.holds(&path, &self.history))
        {
            self.publish();
        }
        if self.publisher.snapshot().lapses != self.lapses() {
            self.publish();
        }
        self.catch_up();
    }

    /// What no hint should wait for.
    fn catch_up(&mut self) {
        self.history
            .current
            .iter_mut()
            .for_each(|current| current.run.store());
        self.baselines.store();
        let snapshot = self.publisher.snapshot();
        if let (true, Some(run), Some(view)) = (
            std::mem::take(&mut self.is_trend_due),
            &snapshot.run,
            &snapshot.view,
        ) && Arc::ptr_eq(&run.placed, &view.placed)
        {
            self.publisher
                .add_trend(self.earlier.trend(run, &view.selection, &self.config));
        }
    }

    /// The settings and choices that name files which are not there.
    fn lapses(&self) -> Vec<String> {
        let chosen = self
            .history
            .current
            .as_ref()
            .filter(|_| self.choices.profile.is_some());
        let deleted = chosen
            .filter(|current| !current.files.first().exists())
            .map(|current| {
                format!(
                    "{} is gone, but is shown since you chose it; \
                     choose the newest profile to move on",
                    current.name(&self.store)
                )
            });
        let settings = self
            .config
            .missing_binaries()
            .chain(self.config.missing_profiles(&self.watcher.discovery));
        (settings
            .chain(deleted)
            .chain(self.watcher.discovery.problem()))
        .collect()
    }

    /// Makes the next look place everything again.
    fn load_afresh(&mut self) {
        self.watcher.start_over();
        (self.baselines, self.earlier) = Default::default();
    }

    /// The stored runs, newest first.
    pub fn runs(&mut self) -> Vec<StoredRun> {
        self.catch_up();
        self.store.list()
    }

    /// An empty name removes the one that the run has.
    pub fn name_run(&mut self, run: &str, name: &str) -> Result<()> {
        self.catch_up();
        self.store.name(&self.store.find(run)?, name)
    }

    /// If the run's file is still there, that is read afresh.
    pub fn forget_run(&mut self, run: &str) -> Result<()> {
        self.catch_up();
        let run = self.store.find(run)?;
        self.store.forget(&run)?;
        let is_it = |loaded: &mut LoadedProfile| loaded.run.info.id == run.info.id;
        self.history.replaced.take_if(is_it);
        self.history.current.take_if(is_it);
        self.choices
            .profile
            .take_if(|paths| paths.contains(&run.path));
        self.choices
            .baseline
            .take_if(|choice| *choice == BaselineChoice::File(format!("@{}", run.info.id).into()));
        self.choices.save(&self.store);
        self.load_afresh();
        self.update_current();
        self.publish();
        Ok(())
    }

    /// The editor has opened or closed a file, which may be a library's.
    pub fn note_document(&mut self, path: PathBuf, is_open: bool) {
        let shown = self.publisher.snapshot().view.clone();
        if !is_open {
            self.dependencies.open.remove(&path);
        } else if self.dependencies.open.insert(path.clone())
            && shown.is_some_and(|view| has_dependency(&view.placed, &path))
        {
            self.publish();
        }
    }

    /// Stops searching until a file changes.
    pub(super) fn pause(&mut self) {
        self.watcher.stop();
    }

    /// Takes the editor's settings and its other folders.
    pub fn configure(&mut self, editor_settings: Value, other_roots: Vec<PathBuf>) {
        if other_roots != self.config.other_roots {
            self.watcher.start_over();
        } else if editor_settings == self.layers.editor {
            return;
        }
        (self.layers.editor, self.config.other_roots) = (editor_settings, other_roots);
        self.read_settings();
    }

    fn read_settings(&mut self) {
        let told = self.layers.problems.clone();
        let old = std::mem::replace(
            &mut self.config.settings,
            self.layers.read(&self.config.root),
        );
        self.publisher.report_new(&self.layers.problems, &told);
        let new = &self.config.settings;
        if self.choices.follow_settings(new) {
            self.choices.save(&self.store);
        }
        if old.profiles != new.profiles {
            self.watcher.rescan(&self.config);
        }
        if old.profiles != new.profiles || old.places_differently(new) {
            self.load_afresh();
        }
        self.publish();
    }

    /// Lists the folder and loads everything again.
    pub fn reload(&mut self) {
        self.watcher.rescan(&self.config);
        self.load_afresh();
        self.update_current();
    }

    /// The folder's recordings, newest first.
    pub fn recordings(&mut self) -> impl Iterator<Item = ProfileFiles> {
        self.watcher.discovery.recordings()
    }

    /// A choice that cannot be shown is refused, and changes nothing.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        tracing::info!(?choice, "the user chose");
        self.apply(choice)?;
        self.choices.save(&self.store);
        // The user may rebuild, or close the editor, as soon as the command returns.
        self.catch_up();
        Ok(())
    }

    fn apply(&mut self, choice: Choice) -> Result<()> {
        let placed = self
            .history
            .current
            .as_ref()
            .map(|current| current.run.placed.clone());
        let placed = placed.context("no profile is loaded; record one, or choose one");
        match choice {
            Choice::Profile(paths) => return self.choose_profile(paths),
            Choice::Baseline(choice) => {
                if let (Some(baseline), Ok(placed)) = (self.load_baseline(&choice)?, placed) {
                    let settings = &self.config.settings;
                    let (placed, selection) =
                        self.choices.selection(&placed, settings, &mut Vec::new());
                    let old = Some(&baseline.run.placed);
                    let (_, old) = Narrowing::default().apply(&placed, selection.metric, old)?;
                    Analysis::new(&placed, &selection, old.as_deref())?;
                }
                let path = choice.path(&self.config);
                let shown = self.history.current.as_ref().zip(path);
                let shown = shown.filter(|(current, path)| current.files.contains(path));
                self.choices.baseline_run = shown.map(|(current, _)| current.run.info.id.clone());
                self.choices.baseline = Some(choice);
            }
            Choice::Metric(metric) => {
                select(&placed?, metric.as_deref(), Vec::new())?;
                self.choices.metric = metric;
            }
            Choice::Filter(filter) => {
                Selection::new(&*placed?, None, filter.iter().cloned().collect())?;
                self.choices.filter = filter;
            }
            Choice::Narrow(filter) => {
                let only_widens = matches!(filter, Filter::Without(_) | Filter::Time(None));
                let narrowing = self.choices.narrowing.with(filter);
                if !only_widens {
                    let settings = &self.config.settings;
                    let (placed, selection) =
                        self.choices.selection(&placed?, settings, &mut Vec::new());
                    let old = self.load_baseline(&self.choices.baseline(settings));
                    let old = old.ok().flatten().map(|old| old.run.placed);
                    narrowing.apply(&placed, selection.metric, old.as_ref())?;
                }
                self.choices.narrowing = narrowing;
            }
            Choice::Everything => {
                (self.choices.filter, self.choices.narrowing) = Default::default()
            }
        }
        self.publish();
        Ok(())
    }

    fn choose_profile(&mut self, paths: Option<Vec<PathBuf>>) -> Result<()> {
        let Some(paths) = paths else {
            self.choices.profile = None;
            self.watcher.start_over();
            self.update_current();
            return Ok(());
        };
        let root = self.config.root.clone();
        let paths = match paths.first().and_then(|word| run_name(word, &root)) {
            Some(PREVIOUS) => {
                let current = self
                    .history
                    .current
                    .as_ref()
                    .context("no profile is loaded")?
                    .run
                    .info
                    .clone();
                let previous = self
                    .load_baseline(&BaselineChoice::Previous)?
                    .context(current.lacks_previous())?;
                self.store
                    .find(&previous.run.info.id)
                    .map_or(previous.files.paths(), |stored| vec![stored.path])
            }
            Some(name) => files_of(name, &mut self.watcher.discovery)?,
            None => paths.iter().map(|path| root.join(path)).collect(),
        };
        let files = self.watcher.discovery.find(&paths)?;
        let loading = reading::read(&files, &self.config, &self.publisher)?.into_inner();
        self.choices.profile = Some(paths);
        self.watcher.stop();
        self.show(files, loading);
        Ok(())
    }

    fn update_current(&mut self) {
        let (now, current) = ((self.clock)(), self.history.current.as_ref());
        match self
            .watcher
            .look(now, current, &self.choices, &self.config, &self.publisher)
        {
            Outcome::Show(files, loading) => self.show(files, loading),
            Outcome::Clear => {
                tracing::info!("no recording is left to show");
                self.history.clear();
                self.publish();
            }
            Outcome::Keep => {
                let (old, rejection, is_ready) = (
                    self.publisher.snapshot(),
                    self.watcher.rejection(),
                    self.watcher.is_ready(),
                );
                if (&old.rejection, old.is_ready) != (&rejection, is_ready) {
                    let config = self.config.clone();
                    self.publisher.publish(Snapshot {
                        rejection,
                        is_ready,
                        config,
                        ..(*old).clone()
                    });
                }
            }
        }
    }

    /// Publishes what can be had quickly, and then the rest.
    fn show(&mut self, files: ProfileFiles, mut loading: Loading) {
        tracing::info!(name = files.name, "showing a recording");
        self.history.lend_texts(&mut loading.recording);
        if let Some(error) = &loading.recording.revision_error {
            self.publisher.send(Event::Problem(error.clone()));
        }
        for effort in [Effort::Quick, Effort::Full] {
            let run = loading.recording.place(effort);
            let is_final = !run.placed.is_provisional;
            self.awaited = Awaited::new(&run.placed, &self.config);
            self.history.show(LoadedProfile {
                files: files.clone(),
                run,
            });
            self.publish();
            if is_final {
                break;
            }
        }
    }

    fn load_baseline(&mut self, choice: &BaselineChoice) -> Result<Option<LoadedProfile>> {
        self.baselines.load(
            choice,
            &self.history,
            &mut self.watcher.discovery,
            &self.config,
            &self.publisher,
        )
    }

    fn publish(&mut self) {
        let mut snapshot = Snapshot {
            config: self.config.clone(),
            is_chosen: self.choices.profile.is_some(),
            lapses: self.lapses(),
            rejection: self.watcher.rejection(),
            is_ready: self.watcher.is_ready(),
            ..Snapshot::default()
        };
        if let Some(current) = self.history.current.clone() {
            self.add_figures(&current, &mut snapshot);
        }
        self.publisher
            .report_new(&snapshot.problems, &self.publisher.snapshot().problems);
        snapshot
            .problems
            .splice(..0, self.layers.problems.iter().cloned());
        self.publisher.publish(snapshot);
        self.is_trend_due = true;
    }

    /// A baseline that cannot be loaded or compared is left out, and becomes a problem.
    fn add_figures(&mut self, current: &LoadedProfile, snapshot: &mut Snapshot) {
        let (run, problems) = (
            &self.dependencies.add_to(&current.run),
            &mut snapshot.problems,
        );
        snapshot.narrowing = self.choices.narrowing.clone();
        (snapshot.paths, snapshot.name) = (current.files.paths(), current.name(&self.store));
        snapshot.recorded_at = Some(run.info.date().min(current.files.written));
        snapshot.run = Some(run.clone());
        // Whoever records again wants to know what changed, unless they have said otherwise.
        let is_unasked =
            run.info.recorded_by.is_some() && !self.choices.names_a_baseline(&self.config.settings);
        let choice = if is_unasked {
            BaselineChoice::Previous
        } else {
            self.choices.baseline(&self.config.settings)
        };
        let (baseline, mut notes) = (self.load_baseline(&choice), Vec::new());
        let settings = &self.config.settings;
        let compare = |baseline: LoadedProfile| {
            let sides = run.against(&self.dependencies.add_to(&baseline.run));
            let old = Some(&sides.baseline);
            let figures = self
                .choices
                .view(&sides.current, old, settings, &mut notes)?;
            notes.extend(sides.note);
            Ok((figures, baseline))
        };
        match baseline.and_then(|baseline| baseline.map(compare).transpose()) {
            Ok(Some(((view, whole), baseline))) => {
                problems.extend(notes);
                (snapshot.view, snapshot.unnarrowed) = (Some(Arc::new(view)), Some(whole));
                snapshot.is_against_previous = choice == BaselineChoice::Previous;
                snapshot.baseline_paths = baseline.files.paths();
                snapshot.baseline_name = Some(match choice {
                    BaselineChoice::Previous if run.info.recorded_by.is_some() => {
                        format!("@{}, the previous run", baseline.run.info.id)
                    }
                    BaselineChoice::Previous => {
                        format!("{}, the previous run", baseline.run.info.title())
                    }
                    BaselineChoice::File(word) if run_name(&word, &self.config.root).is_some() => {
                        word.display().to_string()
                    }
                    _ => baseline.name(&self.store),
                });
                return;
            }
            Ok(None) => problems.extend(
                (choice == BaselineChoice::Previous && !is_unasked)
                    .then(|| run.info.lacks_previous()),
            ),
            Err(error) => problems.push(format!("{error:#}")),
        }
        let figures = self
            .choices
            .view(&run.placed, None, settings, problems)
            .ok();
        (snapshot.view, snapshot.unnarrowed) =
            figures.map(|(view, whole)| (Arc::new(view), whole)).unzip();
    }
}

#[cfg(test)]
mod tests;
