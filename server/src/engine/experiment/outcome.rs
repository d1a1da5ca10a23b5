//! What a comparison has found.

use std::path::PathBuf;
use std::time::Duration;

use crate::analysis::{Estimate, Verdict};
use crate::engine::snapshot::Snapshot;
use crate::model::{Clock, ComparedBy};
use crate::source::repository_top;

/// How the sides' standard output compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Nothing,
    Same,
    /// Each side has its own.
    Different,
    /// It varies within a side, or too few runs have been seen.
    Unknown,
}

pub struct Outcome {
    pub verdict: Option<Verdict>,
    /// `None` if no round was timed.
    pub estimate: Option<Estimate>,
    /// It is of one operation of a benchmark, or of this exact count, and not of the elapsed time.
    pub measure: Option<String>,
    /// A revision, or for a recording a run.
    pub base: Option<String>,
    /// Typical of the new side, and of the base.
    pub clocks: [Option<Clock>; 2],
    pub output: Output,
    /// How long a round takes.
    pub round: Duration,
    /// Why more rounds would decide nothing.
    pub obstacle: Option<String>,
    pub is_interrupted: bool,
    /// The new side against the base. `None` if a profiler saw no cost.
    pub snapshot: Option<Snapshot>,
}

impl Outcome {
    /// That of a single run against its previous one. It has no interval, and so is never `same`.
    pub fn of_recording(snapshot: Snapshot) -> Self {
        let has_totals = snapshot.compared_by() != Some(ComparedBy::Share);
        let whole = snapshot.view().comparison.map(|all| all.of_run());
        let baseline = snapshot.baseline.as_ref().map(|it| &it.run.info);
        Self {
            verdict: whole.map(|whole| match whole.growth() {
                _ if !whole.is_significant || !has_totals => Verdict::Undecided,
                ..0 => Verdict::Faster,
                _ => Verdict::Slower,
            }),
            estimate: whole.filter(|_| has_totals).map(|whole| Estimate {
                interval: None,
                ..Estimate::exact(whole.now, whole.before)
            }),
            measure: None,
            base: baseline.map(|info| format!("@{}", info.id)),
            clocks: [
                snapshot.run.info.clock(),
                baseline.and_then(|it| it.clock()),
            ],
            output: Output::Unknown,
            round: Duration::ZERO,
            obstacle: None,
            is_interrupted: false,
            snapshot: Some(snapshot),
        }
    }

    /// Whether the loss is real, and above so many percent.
    pub fn is_slower_by(&self, percent: f64) -> bool {
        let is_above = |estimate: Estimate| 100.0 * estimate.change > percent;
        self.estimate
            .is_some_and(|it| is_above(it) && it.is_surely_positive())
    }

    /// The workspace, from the top of its repository.
    pub fn workspace(&self) -> PathBuf {
        let root = self.snapshot.iter().map(|it| &it.config.root);
        let mut below = root.filter_map(|root| root.strip_prefix(repository_top(root)?).ok());
        below.next().map(PathBuf::from).unwrap_or_default()
    }
}
