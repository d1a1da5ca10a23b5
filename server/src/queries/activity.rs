//! The strip of threads, on which the user chooses a time.

use super::query::Query;
use crate::analysis::{Busy, activity};

/// The most slots that a strip may ask for.
const MAX_SLOTS: usize = 1000;

/// How busy each thread was. Times are nanoseconds from the first sample.
pub struct Activity {
    pub duration: u64,
    /// The time that the user has chosen.
    pub range: Option<[u64; 2]>,
    pub threads: Vec<Busy>,
}

impl Query {
    /// Of the whole run, whatever the filters. `None` if the metric has no times.
    pub fn activity(&self, slots: usize) -> Option<Activity> {
        let snapshot = &self.snapshot;
        let slots = slots.clamp(1, MAX_SLOTS);
        let (duration, threads) = activity(&snapshot.unnarrowed, snapshot.selection.metric, slots)?;
        let time = snapshot
            .narrowing
            .time
            .filter(|_| !snapshot.placed.narrowing.is_empty());
        let range = time.map(|time| {
            [time.start, time.end.unwrap_or(i64::MAX)].map(|at| (at as u64).min(duration))
        });
        Some(Activity {
            duration,
            range,
            threads,
        })
    }
}
