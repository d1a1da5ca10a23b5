//! Lets another thread see a recording while it lasts, and end it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::capture::{Capture, Facts};
use super::plan::Plan;
use super::profilers::Profiler;
use super::repeat::Repeat;
use crate::formats::Reader;
use crate::model::Witnessed;
use crate::store::Ending;

/// The repeat that is under way.
#[derive(Clone)]
pub(super) struct Progress {
    pub repeat: Repeat,
    pub profiler: &'static dyn Profiler,
    pub witnessed: Arc<Witnessed>,
}

#[derive(Default)]
pub struct Onlooker {
    latest: Mutex<Option<Progress>>,
    wants_end: AtomicBool,
}

impl Onlooker {
    pub(super) fn show(&self, progress: Option<Progress>) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    fn latest(&self) -> Option<Progress> {
        self.latest
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(super) fn wants_end(&self) -> bool {
        self.wants_end.load(Relaxed)
    }

    pub fn ask_for_end(&self) {
        self.wants_end.store(true, Relaxed);
    }

    /// Has the samplers say what they have. They answer within a fifth of a second.
    pub fn ask_for_costs(&self) {
        self.latest().inspect(|it| it.repeat.sums.ask_for_drafts());
    }

    /// The run so far, if it has any cost. `root` is the workspace.
    pub fn capture(&self, plan: &Plan, root: &Path) -> Option<Capture> {
        let Progress {
            mut repeat,
            profiler,
            witnessed,
        } = self.latest()?;
        repeat.cut.as_mut()?.is_under_way = true;
        let costs = repeat.settle(
            repeat.sums.so_far().ok()?,
            profiler.sampling(plan.measure),
            root,
        );
        let mut costs = Reader::of(costs.ok()??).finish().ok()?;
        // What a reader has to say of half a profile may not be true of the whole.
        (costs.about.cut_short, costs.about.diagnostics) = (false, Vec::new());
        let facts = Facts {
            plan,
            root,
            profiler,
            commit: None,
            witnessed,
            repeats: &[repeat],
            ending: Ending::Success,
            benchmarks: Vec::new(),
        };
        Some(facts.with(costs))
    }
}
