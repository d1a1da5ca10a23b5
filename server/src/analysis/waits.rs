//! What some frames waited for, and how often.

use std::sync::Arc;

use super::selection::Selection;
use crate::model::waits::{Cause, IDLE, WAITING, WAITS, WALL};
use crate::model::{Frame, Id, Placed};

/// The waits of one cause.
pub struct Waits {
    pub cause: Cause,
    /// In nanoseconds: the time that counts, and that with what was idle of the same waits.
    pub time: i64,
    pub whole_time: i64,
    /// 0 if they were not counted.
    pub count: i64,
}

/// Those of the samples that have a frame which `is_meant`, the longest first.
pub fn waits(
    placed: &Placed,
    selection: &Selection,
    is_meant: impl Fn(&Frame) -> bool,
) -> Vec<Waits> {
    let about = &placed.about;
    // The second of each is Go's, in its profiles of blocking and of mutexes.
    let column = |names: [&str; 2]| names.into_iter().find_map(|name| about.column(name));
    let (count, idle) = (column([WAITS, "contentions"]), about.column(IDLE));
    let Some(waiting) = column([WAITING, "delay"]) else {
        return Vec::new();
    };
    let (kept, mut all) = (selection.kept_labels(about), Vec::<Waits>::new());
    for row in placed.samples.rows().filter(|row| row.values[waiting] > 0) {
        let mut frames = placed.stacks.frames(row.key.stack);
        if !kept[row.key.labels.index()] || !frames.any(|frame| is_meant(&placed[frame])) {
            continue;
        }
        let cause = Cause::among(&about.labels[row.key.labels]).unwrap_or(Cause::Thread);
        let known = all
            .iter()
            .position(|it| it.cause == cause)
            .unwrap_or_else(|| {
                all.push(Waits {
                    cause,
                    time: 0,
                    whole_time: 0,
                    count: 0,
                });
                all.len() - 1
            });
        let [time, idle, count] =
            [Some(waiting), idle, count].map(|at| at.map_or(0, |at| row.values[at]));
        all[known].time += time;
        all[known].whole_time += time + idle;
        all[known].count += count;
    }
    all.sort_by_key(|it| -it.time);
    all
}

/// The same profile with its idle waits counted like the others. `None` if it knows of none.
pub fn with_idle(placed: &Placed) -> Option<Arc<Placed>> {
    let [wall, waiting, idle] = [WALL, WAITING, IDLE].map(|name| placed.about.column(name));
    let (sums, idle, mut all) = ([wall?, waiting?], idle?, placed.clone());
    for metric in sums {
        all.samples.derive(metric, &[(1, metric), (1, idle)]);
    }
    all.narrowing.push("with idle waits".to_owned());
    Some(Arc::new(all))
}
