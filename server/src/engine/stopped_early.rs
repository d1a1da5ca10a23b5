//! Tells a run that never got to its work, such as one with a syntax error, from one that did its
//! work and then failed, as a test suite may.

use super::placed_run::PlacedRun;
use crate::analysis::{Costs, Selection};
use crate::model::Unit;
use crate::store::Store;

/// A run that failed with less than this part of the last one's cost has done little but start.
const PART_OF_THE_LAST: i64 = 10;
/// Fewer samples than this show nothing.
const FEWEST_SAMPLES: u64 = 30;

/// Where every event is counted: about what a small program takes to start.
fn least_cost(unit: Unit) -> i64 {
    match unit {
        Unit::Nanoseconds => 30_000_000,
        Unit::Count => 1_000_000,
        Unit::Bytes => 100_000,
    }
}

/// For a run that `record` has just made.
pub fn stopped_early(run: &PlacedRun, store: &Store) -> bool {
    let (info, placed) = (&run.info, &run.placed);
    let Some(ending) = info.bad_ending() else {
        return false;
    };
    if info.is_spoilt() {
        return true;
    }
    let selection = Selection::new(placed, None, Vec::new()).unwrap_or_default();
    let is_slight = match Costs::new(placed, &selection).samples() {
        Some(samples) => samples < FEWEST_SAMPLES,
        None => info.total < least_cost(info.unit),
    };
    let mut earlier = store.list().into_iter().map(|stored| stored.info);
    let last = earlier.find(|earlier| info.repeats(earlier) && !earlier.stopped_early());
    // Whoever stops a server after a minute may have let it run for an hour the last time.
    if let Some(last) = last.filter(|_| ending.is_failure()) {
        return info.total < last.total / if is_slight { 2 } else { PART_OF_THE_LAST };
    }
    is_slight || ending.is_failure() && !placed.has_source()
}
