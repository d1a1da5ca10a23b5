//! What requests read, and how the editor hears that it has changed.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::config::WorkspaceConfig;
use super::trend::Trend;
use crate::analysis::Narrowing;
use crate::analysis::view::View;
use crate::engine::placed_run::PlacedRun;
use crate::model::{FileId, Placed};

/// The self cost and the text of the costliest instructions, by profiled line.
pub type HotInstructions = FxHashMap<(FileId, u32), Vec<(i64, String)>>;

/// All that is shown for one folder. It never changes: a load makes a new one.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub view: Option<Arc<View>>,
    /// The run that `view` is of.
    pub run: Option<PlacedRun>,
    /// It comes a moment after the view.
    pub trend: Arc<Trend>,
    /// The filters that the user chose, and what `view` would be of without them.
    pub narrowing: Narrowing,
    pub unnarrowed: Option<Arc<Placed>>,
    /// The first hover that needs them has them worked out, and sets the flag.
    pub hot_instructions: Arc<(AtomicBool, OnceLock<HotInstructions>)>,
    pub config: WorkspaceConfig,
    /// The files of the profile, its name and its date.
    pub paths: Vec<PathBuf>,
    pub name: String,
    pub recorded_at: Option<SystemTime>,
    /// The user picked the profile, so newer ones do not replace it.
    pub is_chosen: bool,
    pub is_against_previous: bool,
    pub baseline_name: Option<String>,
    pub baseline_paths: Vec<PathBuf>,
    /// Why a newer recording is not the one shown.
    pub rejection: Option<String>,
    /// The settings and choices that could not be followed.
    pub problems: Vec<String>,
    /// The settings and choices that name files which are not there. They may come, so these raise
    /// no message.
    pub lapses: Vec<String>,
    /// The first search for a profile is over.
    pub is_ready: bool,
}

/// What a loading thread reports.
pub enum Event {
    Changed {
        snapshot: Arc<Snapshot>,
        had_profile: bool,
    },
    /// The percentage of a profile that has been read, and `None` at the end of its load.
    Progress {
        name: String,
        percentage: Option<u32>,
    },
    Problem(String),
}

/// Is called on the loading thread.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Hands snapshots from the loading thread to requests.
#[derive(Clone)]
pub struct Publisher {
    current: Arc<Mutex<Arc<Snapshot>>>,
    listener: Listener,
}

impl Publisher {
    pub fn new(listener: Listener) -> Self {
        Self {
            current: Arc::default(),
            listener,
        }
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.current
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn publish(&self, snapshot: Snapshot) {
        // The old snapshot is freed here, after the lock, so that no request waits for that.
        let snapshot = Arc::new(snapshot);
        let old = std::mem::replace(
            &mut *self.current.lock().unwrap_or_else(PoisonError::into_inner),
            snapshot.clone(),
        );
        self.send(Event::Changed {
            snapshot,
            had_profile: old.view.is_some(),
        });
    }

    /// Adds a trend to the snapshot. Nothing that an editor has drawn changes, so none is told.
    pub fn add_trend(&self, trend: Trend) {
        let snapshot = Arc::new(Snapshot {
            trend: Arc::new(trend),
            ..(*self.snapshot()).clone()
        });
        *self.current.lock().unwrap_or_else(PoisonError::into_inner) = snapshot;
    }

    pub fn send(&self, event: Event) {
        if let Event::Problem(problem) = &event {
            tracing::warn!(problem, "told the user");
        }
        (self.listener)(event);
    }

    /// Reports the problems that are not among those `told` before.
    pub fn report_new(&self, problems: &[String], told: &[String]) {
        for problem in problems.iter().filter(|problem| !told.contains(problem)) {
            self.send(Event::Problem(problem.clone()));
        }
    }
}
