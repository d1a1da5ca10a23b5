//! Keeps a folder's snapshot true to its files, its settings and the user's choices.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde_json::Value;

use super::baseline::Baselines;
use super::choices::{BaselineChoice, Choice, Choices};
use super::config::WorkspaceConfig;
use super::history::{History, LoadedProfile};
use super::layers::SettingsLayers;
use super::reading::{self, Loading};
use super::snapshot::{Event, Publisher, Snapshot};
use super::watcher::Watcher;
use crate::analysis::view::View;
use crate::analysis::{Analysis, Selection};
use crate::runs::{Outcome, ProfileFiles};
use crate::source::Effort;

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
        };
        publisher.report_new(&layers.problems, &[]);
        Self {
            watcher: Watcher::new(&config),
            choices: Choices::default(),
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
        // A chosen file may lie where the scanner does not look.
        if self.watcher.is_due() || self.choices.profile.is_some() {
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
        self.choices.follow_settings(&old, new);
        if old.profiles != new.profiles {
            self.watcher.rescan(&self.config);
        }
        if old.profiles != new.profiles || old.places_differently(new) {
            self.watcher.start_over();
            self.baselines = Baselines::default();
        }
        self.publish();
    }

    /// Lists the folder and loads everything again.
    pub fn reload(&mut self) {
        self.watcher.rescan(&self.config);
        self.baselines = Baselines::default();
        self.update_current();
    }

    /// The folder's recordings, newest first.
    pub fn recordings(&mut self) -> impl Iterator<Item = ProfileFiles> {
        self.watcher.discovery.recordings()
    }

    /// A choice that cannot be shown is refused, and changes nothing.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        tracing::info!(?choice, "the user chose");
        let placed = self
            .history
            .current
            .as_ref()
            .map(|current| current.placed.clone());
        let placed = placed.context("no profile is loaded; record one, or choose one");
        match choice {
            Choice::Profile(paths) => return self.choose_profile(paths),
            Choice::Baseline(choice) => {
                if let (Some(baseline), Ok(placed)) = (self.load_baseline(&choice)?, placed) {
                    let selection =
                        self.choices
                            .selection(&placed, &self.config.settings, &mut Vec::new());
                    Analysis::new(&placed, &selection, Some(&baseline.placed))?;
                }
                self.choices.baseline = Some(choice);
            }
            Choice::Metric(metric) => {
                Selection::new(&*placed?, metric.as_deref(), Vec::new())?;
                self.choices.metric = metric;
            }
            Choice::Filter(filter) => {
                Selection::new(&*placed?, None, filter.iter().cloned().collect())?;
                self.choices.filter = filter;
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
        let paths: Vec<_> = paths
            .iter()
            .map(|path| self.config.root.join(path))
            .collect();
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
            let profile = LoadedProfile::new(files.clone(), &mut loading.recording, effort);
            let is_final = !profile.placed.is_provisional;
            self.history.show(profile);
            self.publish();
            if is_final {
                break;
            }
        }
    }

    fn load_baseline(&mut self, choice: &BaselineChoice) -> Result<Option<LoadedProfile>> {
        self.baselines.load(
            choice,
            &mut self.history,
            &mut self.watcher.discovery,
            &self.config,
            &self.publisher,
        )
    }

    fn publish(&mut self) {
        let mut snapshot = Snapshot {
            config: self.config.clone(),
            is_chosen: self.choices.profile.is_some(),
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
    }

    /// A baseline that cannot be loaded or compared is left out, and becomes a problem.
    fn add_figures(&mut self, current: &LoadedProfile, snapshot: &mut Snapshot) {
        snapshot.paths = current.files.paths();
        snapshot.name = current.files.name.clone();
        snapshot.recorded_at = Some(current.files.written);
        let choice = self.choices.baseline(&self.config.settings);
        let selection = self.choices.selection(
            &current.placed,
            &self.config.settings,
            &mut snapshot.problems,
        );
        let compare = |baseline: LoadedProfile| {
            Ok((
                View::new(&current.placed, selection.clone(), Some(&baseline.placed))?,
                baseline.files,
            ))
        };
        match self
            .load_baseline(&choice)
            .and_then(|baseline| baseline.map(compare).transpose())
        {
            Ok(Some((view, files))) => {
                snapshot.view = Some(Arc::new(view));
                snapshot.baseline_paths = files.paths();
                let is_previous = choice == BaselineChoice::Previous;
                snapshot.baseline_name = Some(if is_previous {
                    "the previous run".to_owned()
                } else {
                    files.name
                });
                return;
            }
            Ok(None) => {}
            Err(error) => snapshot.problems.push(format!("{error:#}")),
        }
        snapshot.view = View::new(&current.placed, selection, None)
            .ok()
            .map(Arc::new);
    }
}

#[cfg(test)]
mod tests;
