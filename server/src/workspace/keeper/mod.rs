//! Keeps a folder's snapshot true to its files, its settings and the user's choices.

mod baseline;
mod current;
mod reading;

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::project::{Listener, Shared};
use super::scanner::Stamp;
use super::{Discovery, Event, FILE_NAME, Found, Settings, Site, Snapshot};
use crate::analysis::view::View;
use crate::analysis::{Analysis, Selection};
use crate::source::Placed;
pub use baseline::BaselineChoice;

/// A choice made in the editor. `None` goes back to what the settings or the profile say.
pub enum Choice {
    Profile(Option<Vec<PathBuf>>),
    Metric(Option<String>),
    Baseline(BaselineChoice),
    Filter(Option<(String, String)>),
}

#[derive(Clone)]
struct Recording {
    found: Found,
    fingerprint: u64,
    revision: Option<String>,
    placed: Arc<Placed>,
}

pub struct Keeper {
    site: Site,
    editor_settings: Value,
    file_settings: (Settings, Vec<String>),
    file_stamp: Option<Stamp>,
    setting_problems: Vec<String>,
    discovery: Discovery,

    chosen_profile: Option<Vec<PathBuf>>,
    chosen_metric: Option<String>,
    chosen_baseline: Option<BaselineChoice>,
    filter: Option<(String, String)>,

    current: Option<Recording>,
    previous: Option<Recording>,
    baseline: baseline::Loaded,
    search: current::Search,

    shared: Shared,
    listener: Listener,
}

impl Keeper {
    pub(super) fn new(
        root: PathBuf,
        other_roots: Vec<PathBuf>,
        editor_settings: Value,
        shared: Shared,
        listener: Listener,
    ) -> Self {
        let mut keeper = Self {
            discovery: Discovery::new(&root, &[]),
            site: Site { root, other_roots, settings: Settings::default() },
            editor_settings,
            file_settings: Default::default(),
            file_stamp: None,
            setting_problems: Vec::new(),
            chosen_profile: None,
            chosen_metric: None,
            chosen_baseline: None,
            filter: None,
            current: None,
            previous: None,
            baseline: Default::default(),
            search: Default::default(),
            shared,
            listener,
        };
        keeper.read_settings();
        keeper
    }

    pub(super) fn poll(&mut self) {
        if Stamp::of(&self.site.root.join(FILE_NAME)) != self.file_stamp {
            self.read_settings();
            self.publish();
        }
        if self.discovery.poll() || self.search.is_due || self.chosen_profile.is_some() {
            self.update_current();
        }
        if self.baseline_is_outdated() {
            self.publish();
        }
    }

    pub fn configure(&mut self, editor_settings: Value, other_roots: Vec<PathBuf>) {
        if (&editor_settings, &other_roots) != (&self.editor_settings, &self.site.other_roots) {
            if other_roots != self.site.other_roots {
                self.search.start_over();
            }
            (self.editor_settings, self.site.other_roots) = (editor_settings, other_roots);
            self.read_settings();
            self.publish();
        }
    }

    fn read_settings(&mut self) {
        self.file_stamp = Stamp::of(&self.site.root.join(FILE_NAME));
        match Settings::from_file(&self.site.root) {
            Ok(settings) => self.file_settings = settings,
            // Half-typed TOML must not undo the settings that it held.
            Err(error) => self.file_settings.1 = vec![format!("{error:#}")],
        }
        let (mut settings, mut problems) = self.file_settings.clone();
        problems.extend(settings.apply(&self.editor_settings, "editor settings"));
        self.tell_new(&problems, &self.setting_problems);
        self.setting_problems = problems;
        let (old, new) = (std::mem::replace(&mut self.site.settings, settings), &self.site.settings);
        // A changed setting outranks an earlier choice.
        self.chosen_metric.take_if(|_| old.metric != new.metric);
        self.chosen_baseline.take_if(|_| old.baseline != new.baseline);
        if old.profiles != new.profiles {
            (self.discovery, self.chosen_profile) = (Discovery::new(&self.site.root, &new.profiles), None);
        }
        if old.profiles != new.profiles || old.places_differently(new) {
            self.search.start_over();
            self.baseline = Default::default();
        }
    }

    pub fn reload(&mut self) {
        self.discovery = Discovery::new(&self.site.root, &self.site.settings.profiles);
        self.search.start_over();
        self.baseline = Default::default();
        self.update_current();
    }

    pub fn recordings(&mut self, limit: usize) -> Vec<Found> {
        self.discovery.recordings().take(limit).collect()
    }

    /// A choice that cannot be shown is refused, and changes nothing.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        let placed = self.current.as_ref().map(|current| current.placed.clone());
        ensure!(
            placed.is_some() || matches!(choice, Choice::Profile(_) | Choice::Baseline(_)),
            "no profile is loaded; record one, or choose one"
        );
        match (choice, placed) {
            (Choice::Profile(paths), _) => return self.choose_profile(paths),
            (Choice::Baseline(choice), placed) => {
                let baseline = self.load_baseline(&choice)?;
                if let Some((placed, baseline)) = placed.zip(baseline) {
                    Analysis::new(&placed, &self.selection(&placed, &mut Vec::new()), Some(&baseline.placed))?;
                }
                self.chosen_baseline = Some(choice);
            }
            (Choice::Metric(metric), Some(placed)) => {
                self.chosen_metric = Selection::new(&placed, metric.as_deref(), Vec::new()).map(|_| metric)?
            }
            (Choice::Filter(filter), Some(placed)) => {
                self.filter = Selection::new(&placed, None, filter.iter().cloned().collect()).map(|_| filter)?
            }
            (_, None) => {}
        }
        self.publish();
        Ok(())
    }

    /// A metric or thread of the last profile may not be in this one.
    fn selection(&self, placed: &Placed, problems: &mut Vec<String>) -> Selection {
        let mut select = |metric: Option<&str>, filter: Vec<(String, String)>| {
            Selection::new(placed, metric, filter).map_err(|error| problems.push(format!("{error:#}"))).ok()
        };
        let filter = select(None, self.filter.iter().cloned().collect()).unwrap_or_default().filter;
        let metrics = [self.chosen_metric.as_deref(), self.site.settings.metric.as_deref()]
            .into_iter()
            .flatten()
            .map(Some)
            .chain([None]);
        metrics.filter_map(|metric| select(metric, filter.clone())).next().unwrap_or_default()
    }

    fn publish(&mut self) {
        let mut problems = Vec::new();
        let choice = if self.current.is_some() { self.baseline_choice() } else { BaselineChoice::None };
        let baseline = self.load_baseline(&choice).unwrap_or_else(|error| {
            problems.push(format!("{error:#}"));
            None
        });
        let view = self.current.as_ref().and_then(|Recording { placed, .. }| {
            let selection = self.selection(placed, &mut problems);
            let compared = View::new(placed, selection.clone(), baseline.as_ref().map(|baseline| &baseline.placed));
            compared
                .map_err(|error| problems.push(format!("{error:#}")))
                .or_else(|()| View::new(placed, selection, None))
                .ok()
        });
        self.tell_new(&problems, &self.snapshot().problems);
        let baseline = baseline.filter(|_| view.as_ref().is_some_and(|view| view.baseline.is_some()));
        let name = |recording: &Recording| self.name(&recording.found);
        self.replace(Snapshot {
            view: view.map(Arc::new),
            settings: self.site.settings.clone(),
            paths: self.current.as_ref().map(|current| current.found.paths()).unwrap_or_default(),
            name: self.current.as_ref().map(name).unwrap_or_default(),
            recorded_at: self.current.as_ref().map(|current| current.found.modified()),
            is_chosen: self.chosen_profile.is_some(),
            baseline_name: baseline.as_ref().map(|baseline| {
                if self.baseline_choice() == BaselineChoice::Previous {
                    "the previous run".to_owned()
                } else {
                    name(baseline)
                }
            }),
            baseline_paths: baseline.map(|baseline| baseline.found.paths()).unwrap_or_default(),
            problems: self.setting_problems.iter().cloned().chain(problems).collect(),
            rejection: self.search.rejection.clone(),
            is_ready: !self.search.is_first,
        });
    }

    fn tell_new(&self, problems: &[String], told: &[String]) {
        for problem in problems.iter().filter(|problem| !told.contains(problem)) {
            (self.listener)(Event::Problem(problem.clone()));
        }
    }

    pub fn name(&self, found: &Found) -> String {
        let first = self.site.display(&found.files[0].0);
        if found.files.len() > 1 { format!("{first} +{}", found.files.len() - 1) } else { first }
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn replace(&self, snapshot: Snapshot) {
        // The old snapshot is freed here, after the lock, so that no request waits for that.
        let snapshot = Arc::new(snapshot);
        let old = std::mem::replace(&mut *self.shared.lock().unwrap_or_else(PoisonError::into_inner), snapshot.clone());
        (self.listener)(Event::Changed(snapshot, old.view.is_some()));
    }
}
