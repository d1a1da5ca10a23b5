//! How busy each thread was, from the first sample to the last.

use std::collections::BTreeMap;

use super::narrow::TimeRange;
use crate::model::{Id, Placed, label_in, spread};

/// The busiest threads get a row each, and the others share the last.
const ROWS: usize = 6;

/// One row of the strip.
pub struct Busy {
    /// `None` for several, or for a profile that names none.
    pub thread: Option<String>,
    /// By slot, from 0 to 1 for the busiest slot of any row.
    pub levels: Vec<f64>,
    /// By slot: the part of its level that was waiting.
    pub waiting: Vec<f64>,
}

/// The length of the run in nanoseconds, and its rows. `None` if the metric has no times.
pub fn activity(placed: &Placed, metric: usize, slots: usize) -> Option<(u64, Vec<Busy>)> {
    let samples = &placed.samples;
    let [first, last] = samples.times.span.filter(|[first, last]| first < last)?;
    if !TimeRange::applies_to(samples, metric) {
        return None;
    }
    let sets = placed.about.labels.keys().iter();
    let threads = Vec::from_iter(sets.map(|set| label_in(set, "thread")));
    let length = last.abs_diff(first);
    let place = |time: i64| time.abs_diff(first) as f64 / length as f64 * slots as f64;
    let by_thread = |metric: Option<usize>| {
        let mut by_thread = BTreeMap::<_, Vec<f64>>::new();
        for moment in (samples.times.moments().iter()).filter(|at| Some(at.metric.into()) == metric)
        {
            let thread = threads[samples.keys()[moment.row as usize].labels.index()];
            let levels = by_thread.entry(thread).or_insert_with(|| vec![0.0; slots]);
            for (slot, part) in spread([moment.start, moment.end].map(place), slots) {
                levels[slot] += moment.weight as f64 * part;
            }
        }
        by_thread
    };
    let mut waits = by_thread(placed.about.waiting_part(metric));
    let busy = |(thread, levels)| Busy {
        waiting: waits.remove(&thread).unwrap_or_else(|| vec![0.0; slots]),
        thread: Option::map(thread, str::to_owned),
        levels,
    };
    let mut rows = Vec::from_iter(by_thread(Some(metric)).into_iter().map(busy));
    rows.sort_by_cached_key(|row| std::cmp::Reverse(row.levels.iter().sum::<f64>() as u64));
    while let Some(extra) = (rows.len() > ROWS).then(|| rows.pop()).flatten() {
        let others = &mut rows[ROWS - 1];
        others.thread = None;
        let sums = others.levels.iter_mut().chain(&mut others.waiting);
        (sums.zip(extra.levels.iter().chain(&extra.waiting)))
            .for_each(|(sum, level)| *sum += level);
    }
    let levels = rows.iter().flat_map(|row| &row.levels);
    let highest = levels.copied().fold(f64::MIN_POSITIVE, f64::max);
    (rows
        .iter_mut()
        .flat_map(|row| row.levels.iter_mut().chain(&mut row.waiting)))
    .for_each(|level| *level /= highest);
    Some((length, rows))
}
