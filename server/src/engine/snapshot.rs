//! What every question is answered from. A snapshot never changes: a load or a choice makes a new one.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::config::WorkspaceConfig;
use super::placed_run::PlacedRun;
use crate::analysis::view::View;
use crate::analysis::{Analysis, Narrowing, Of, Selection};
use crate::model::paths::base_name;
use crate::model::{ComparedBy, Diagnostic, FileId, Metric, Placed};
use crate::record::Request;
use crate::store::{Ending, Store};

const COMPARABLE: &str = "`open` keeps only a baseline that can be compared";

/// The self cost and the text of the costliest instructions, by profiled line.
pub type HotInstructions = FxHashMap<(FileId, u32), Vec<(i64, String)>>;

/// The cost of the profile's lines in each earlier run, oldest first. A run has `None` for a file
/// whose lines it cannot tell for sure.
pub type Trend = Vec<FxHashMap<FileId, Option<FxHashMap<u32, i64>>>>;

/// A profile with its baseline, its metric and its filters.
#[derive(Clone)]
pub struct Snapshot {
    pub config: WorkspaceConfig,
    pub run: PlacedRun,
    /// The name that the user gave to the run.
    pub run_name: Option<String>,
    /// `None` for what was piped in.
    pub recorded_at: Option<SystemTime>,
    /// The run is a recording that is still under way.
    pub is_live: bool,
    /// What figures are of: the run as it can be compared with the baseline, narrowed.
    pub placed: Arc<Placed>,
    /// The same before it was narrowed.
    pub unnarrowed: Arc<Placed>,
    pub selection: Selection,
    /// What was asked for. `placed.narrowing` is empty if that could not be applied.
    pub narrowing: Narrowing,
    pub baseline: Option<Baseline>,
    /// What could not be followed of the request, and what is wrong with the baseline.
    pub diagnostics: Vec<Diagnostic>,
    /// Only an editor has one, and gets it a moment after the rest.
    pub trend: Arc<Trend>,
    pub derived: Arc<Derived>,
}

/// What is worked out from a snapshot when it is first needed, and then kept.
#[derive(Default)]
pub struct Derived {
    pub view: OnceLock<Arc<View>>,
    pub hot_instructions: OnceLock<HotInstructions>,
    /// A request has started to work out `hot_instructions`, so no other need.
    pub is_disassembling: AtomicBool,
}

/// The other side of a comparison.
#[derive(Clone)]
pub struct Baseline {
    /// It tells the run from any other, so it may hold an id.
    pub name: String,
    /// For people. `None` if there is nothing better to go by than its age.
    pub title: Option<String>,
    pub is_previous: bool,
    pub run: PlacedRun,
    /// As `Snapshot::placed`, and scaled if the runs last for a set time.
    pub placed: Arc<Placed>,
}

impl Baseline {
    pub(super) fn named(name: &str, run: &PlacedRun) -> Self {
        let title = match name.strip_prefix('@') {
            Some(word) => Some(word).filter(|word| !run.info.id.starts_with(word)),
            None => Some(base_name(name)).filter(|_| !name.ends_with(&run.info.id)),
        };
        Self {
            name: name.to_owned(),
            title: title.map(str::to_owned),
            is_previous: false,
            run: run.clone(),
            placed: run.placed.clone(),
        }
    }

    pub(super) fn previous(run: PlacedRun) -> Self {
        let name = match run.info.recorded_by {
            Some(_) => format!("@{}, the previous run", run.info.id),
            None => format!("{}, the previous run", run.info.title()),
        };
        let what = match run.info.recorded_by {
            Some(_) => "run",
            None => base_name(&run.info.file),
        };
        Self {
            is_previous: true,
            title: Some(format!("the previous {what}")),
            ..Self::named(&name, &run)
        }
    }
}

impl Snapshot {
    pub fn metric(&self) -> &Metric {
        &self.placed.about.metrics[self.selection.metric]
    }

    /// The side that an id belongs to, and the id.
    pub fn locate<T>(&self, id: Of<T>) -> (&Placed, T) {
        let baseline = self.baseline.as_ref().map(|baseline| &baseline.placed);
        id.pick(&self.placed, baseline.unwrap_or(&self.placed))
    }

    pub fn baseline_name(&self) -> Option<&str> {
        Some(&self.baseline.as_ref()?.name)
    }

    pub fn compared_by(&self) -> Option<ComparedBy> {
        Some(self.baseline.as_ref()?.placed.compared_by)
    }

    /// Keeps both runs for later, and returns what the user must hear of that.
    pub fn store(&self) -> Vec<Diagnostic> {
        if self.runs().any(PlacedRun::is_unstored) {
            self.config.keep_baseline();
        }
        let mut losses = Vec::new();
        if let Some(baseline) = &self.baseline {
            losses = baseline.run.store();
            if !baseline.is_previous {
                Store::of(&self.config.root).keep_as_baseline(&baseline.run.info.id);
            }
        }
        [losses, self.run.store()].concat()
    }

    /// Whether ending now would lose a run that the user has seen.
    pub fn is_unstored(&self) -> bool {
        self.placed.is_provisional || self.runs().any(PlacedRun::is_unstored)
    }

    /// The profile's run, and the baseline's.
    pub fn runs(&self) -> impl Iterator<Item = &PlacedRun> {
        [&self.run]
            .into_iter()
            .chain(self.baseline.iter().map(|baseline| &baseline.run))
    }

    /// The costs of both sides, ready to be grouped. It takes a pass over each.
    pub fn analysis(&self) -> Analysis<'_> {
        let baseline = self.baseline.as_ref().map(|baseline| &*baseline.placed);
        Analysis::new(&self.placed, &self.selection, baseline).expect(COMPARABLE)
    }

    /// The figures of every line and function. For an editor they are ready before the snapshot is
    /// published, and a command that needs none does not wait for them.
    pub fn view(&self) -> &Arc<View> {
        let baseline = self.baseline.as_ref().map(|baseline| &baseline.placed);
        let build = || View::new(&self.placed, self.selection.clone(), baseline).expect(COMPARABLE);
        self.derived.view.get_or_init(|| Arc::new(build()))
    }

    /// What goes with any answer: every problem, and the notes on the runs and their comparison.
    pub fn unasked(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_stages = self.placed.about.diagnostics.iter();
        (self.diagnostics.iter()).chain(of_stages.filter(|it| it.is_problem()))
    }

    /// What the request and the stages have to tell. Figures have more to say: see `queries`.
    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .chain(&self.placed.about.diagnostics)
    }
}

/// What is known of a workspace folder, whether or not it has a profile to show.
#[derive(Clone, Default)]
pub struct FolderState {
    pub root: PathBuf,
    pub snapshot: Option<Arc<Snapshot>>,
    /// The first search for a profile is over.
    pub is_ready: bool,
    /// The user picked the profile, so newer ones do not replace it.
    pub is_chosen: bool,
    /// The command or file of a newer recording, which that choice keeps off the screen.
    pub newer: Option<String>,
    /// Why a newer recording is not the one shown.
    pub rejection: Option<Diagnostic>,
    /// How the last recording ended, if that is why it is not shown.
    pub newer_ending: Option<Ending>,
    /// What `record` is recording just now.
    pub recording: Option<String>,
    /// Of its settings, and of the search.
    pub diagnostics: Vec<Diagnostic>,
}

impl FolderState {
    pub fn is_live(&self) -> bool {
        self.snapshot.iter().any(|it| it.is_live)
    }

    pub fn can_record_again(&self) -> bool {
        Request::last(&self.root).is_ok()
    }

    /// Its own, and those of its snapshot.
    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_snapshot = self
            .snapshot
            .iter()
            .flat_map(|snapshot| snapshot.all_diagnostics());
        self.diagnostics.iter().chain(of_snapshot)
    }
}
