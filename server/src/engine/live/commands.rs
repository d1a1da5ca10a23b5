//! The user's commands: choosing what is shown, and looking after stored runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::choices::{BaselineChoice, Choice};
use super::follower::Follower;
use crate::analysis::Filter;
use crate::discover::{ProfileFiles, Verdict};
use crate::engine::config::Role;
use crate::engine::request::{BaselineRequest, RunSource};
use crate::model::{Code, Severity};
use crate::source::Effort;
use crate::store::StoredRun;

const NO_PROFILE: &str = "no profile is loaded; record one, or choose one";

impl Follower {
    /// A choice that cannot be shown is refused, and changes nothing.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        match &choice {
            // A process may be known by its command line.
            Choice::Filter(Some((label, _))) => tracing::info!(label, "the user chose a value"),
            choice => tracing::info!(?choice, "the user chose"),
        }
        self.apply(choice)?;
        self.save_choices();
        // The user may rebuild, or close the editor, as soon as the command returns.
        self.catch_up();
        Ok(())
    }

    fn apply(&mut self, choice: Choice) -> Result<()> {
        let mut choices = self.choices.clone();
        // An older choice may not fit this profile either, and that must not refuse the new one.
        let refusals: &[Code] = match choice {
            Choice::Profile(paths) => return self.choose_profile(paths),
            Choice::Baseline(mut baseline) => {
                // The workspace may move.
                if let BaselineChoice::File(path) = &mut baseline
                    && let Ok(below) = path.strip_prefix(&self.engine.config().root)
                {
                    *path = Path::new(".").join(below);
                }
                choices.baseline = Some(baseline);
                choices.baseline_chosen_for = self.shown.as_ref().map(|it| it.run.info.clone());
                let path = choices.baseline_path(self.engine.config());
                let shown = self.shown.as_ref().zip(path);
                let shown = shown.filter(|(shown, path)| shown.files.contains(path));
                choices.baseline_run = shown.map(|(shown, _)| shown.run.info.id.clone());
                &[Code::BadBaseline, Code::NoCost]
            }
            Choice::Metric(metric) => {
                choices.metric = metric;
                &[Code::BadMetric]
            }
            Choice::Filter(filter) => {
                choices.filter = filter;
                &[Code::BadLabel]
            }
            Choice::Narrow(filter) => {
                let only_widens = matches!(filter, Filter::Without(_) | Filter::Time(None));
                choices.narrowing = choices.narrowing.with(filter);
                if only_widens { &[] } else { &[Code::BadFilter] }
            }
            Choice::Everything => {
                choices.filter = None;
                choices.narrowing = Default::default();
                &[]
            }
        };
        let snapshot = self.open(&choices);
        match (
            &snapshot,
            choices.request(&self.engine.config().root).baseline,
        ) {
            (Some(snapshot), _) => {
                let refusal = snapshot.diagnostics.iter().find(|it| {
                    refusals.contains(&it.code)
                        && (it.severity == Severity::Error || it.code == Code::NoCost)
                });
                refusal.map_or(Ok(()), |refusal| Err(refusal.clone()))?;
            }
            (None, BaselineRequest::Of(source))
                if refusals.contains(&Code::BadBaseline) && source != RunSource::Previous =>
            {
                self.engine
                    .load_as(&source, Role::Baseline { revision: None })
                    .context("baseline")?;
            }
            (None, _) => anyhow::ensure!(
                refusals.is_empty() || refusals.contains(&Code::BadBaseline),
                NO_PROFILE
            ),
        }
        self.choices = choices;
        self.publish_opened(snapshot);
        Ok(())
    }

    /// `None` goes back to the newest profile.
    fn choose_profile(&mut self, words: Option<Vec<PathBuf>>) -> Result<()> {
        if let Some(followed) = &mut self.followed {
            (followed.is_dismissed, followed.stamp) = (words.is_some(), None);
        }
        let Some(words) = words else {
            self.choices.profile = None;
            self.watcher.start_over();
            self.look_for_profile();
            return Ok(());
        };
        let paths = match RunSource::parse(&words, &self.engine.config().root)? {
            RunSource::Previous => {
                let shown = self.shown.as_ref().context(NO_PROFILE)?;
                self.engine.previous(&shown.run, None)?.paths
            }
            source => self.engine.paths_of(&source)?,
        };
        let files = self.engine.discovery().find(&paths)?;
        let (Verdict::Best(run) | Verdict::SecondBest(run, _)) =
            self.engine.loader.judge(&files, Effort::Quick)?;
        self.choices.profile = Some(paths);
        self.watcher.stop();
        self.show(files, run);
        Ok(())
    }

    /// The folder's recordings, newest first.
    pub fn recordings(&mut self) -> impl Iterator<Item = ProfileFiles> {
        self.engine.discovery().recordings()
    }

    /// The stored runs, newest first.
    pub fn runs(&mut self) -> Vec<StoredRun> {
        self.catch_up();
        self.engine.stored_runs()
    }

    /// An empty name removes the one that the run has.
    pub fn name_run(&mut self, run: &str, name: &str) -> Result<()> {
        self.catch_up();
        let losses = self.engine.name_run(run, name)?.into_iter();
        losses.for_each(|loss| self.publisher.tell(loss));
        self.publish();
        Ok(())
    }

    /// If the run's file is still there, that is read afresh.
    pub fn forget_run(&mut self, run: &str) -> Result<()> {
        self.catch_up();
        let run = self.engine.forget_run(run)?;
        let as_baseline = BaselineChoice::File(format!("@{}", run.info.id).into());
        self.shown.take_if(|shown| shown.run.info.id == run.info.id);
        self.choices
            .profile
            .take_if(|paths| paths.contains(&run.path));
        self.choices
            .baseline
            .take_if(|choice| *choice == as_baseline);
        self.save_choices();
        self.load_afresh();
        self.look_for_profile();
        self.publish();
        let mut shown = self.shown.iter();
        if let Some(shown) = shown.find(|shown| shown.run.info.id == run.info.id) {
            let note = Code::StillThere.note(format!(
                "the run is forgotten, but {} is still there, and was read again",
                shown.files.name
            ));
            self.publisher
                .tell(note.remedy("delete that file to be rid of it"));
        }
        Ok(())
    }
}
