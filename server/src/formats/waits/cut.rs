//! A run that `record` has cut out of a longer life: under a load, for a set time, or so far.
//!
//! The profiler was at work before and after it, so costs are kept by their times.

use crate::model::waits::{WAITING, WAITS};
use crate::model::{Moment, Recorded, Table, Timeline};

/// A profile's times are on the clock by which it ends within so many nanoseconds of the run.
const SAME_CLOCK: u64 = 30 * 86_400_000_000_000;

/// In nanoseconds.
const OWN_START: i64 = 100_000_000;

/// Which part of the program's life is the run.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// In nanoseconds: on the system's monotonic clock, and since 1970. Each profiler has one of them.
    pub spans: [[i64; 2]; 2],
    /// For so many nanoseconds before that it waited for its load.
    pub rest: i64,
    /// It serves requests, so the time between them is idle.
    pub is_service: bool,
    /// It was running already, and may have other clients than its load.
    pub is_joined: bool,
    /// It goes on, and its profiler has not yet reported the last moments.
    pub is_under_way: bool,
}

impl Cut {
    /// The run, on a profile's own clock. `None` for one with no times.
    pub(super) fn span_in(self, profile: &Recorded) -> Option<[i64; 2]> {
        // One whose times count from its own start is on neither clock.
        let [_, reported] = profile
            .samples
            .times
            .span
            .filter(|it| it[0].abs() >= OWN_START)?;
        let mut spans = self.spans.into_iter();
        let [start, end] = spans.find(|span| reported.abs_diff(span[1]) < SAME_CLOCK)?;
        Some([
            start,
            if self.is_under_way {
                reported.clamp(start, end)
            } else {
                end
            },
        ])
    }
}

/// Leaves only the costs of a span. A cost with no times stays whole.
pub fn crop(profile: &mut Recorded, span @ [start, end]: [i64; 2]) {
    let (old, width) = (&profile.samples, profile.about.metrics.len());
    // By row and metric: the weight inside the span, and all of it.
    let mut weights = vec![[0.0; 2]; old.count() * width];
    for moment in old.times.moments() {
        let [inside, all] = &mut weights[moment.row as usize * width + usize::from(moment.metric)];
        *inside += moment.weight as f64 * moment.part_in(span);
        *all += moment.weight as f64;
    }
    let [waiting, waits] = [WAITING, WAITS].map(|name| profile.about.column(name));
    let (mut new, mut rows) = (Table::new(width), vec![None; old.count()]);
    for (index, row) in old.rows().enumerate() {
        for (metric, &value) in row.values.iter().enumerate() {
            let is_count = Some(metric) == waits;
            let timed = waiting.filter(|_| is_count).unwrap_or(metric);
            let [inside, all] = weights[index * width + timed];
            let part = if all > 0.0 { inside / all } else { 1.0 };
            let value = match value as f64 * part {
                // A wait that began before the span is still one.
                value if is_count => value.ceil(),
                value => value.round(),
            };
            if value != 0.0 {
                let count = (row.sample_count(metric) as f64 * part).ceil() as u64;
                rows[index] = Some(new.add_samples(*row.key, count, metric, value as i64));
            }
        }
    }
    let inside = |moment: &Moment| {
        let weight = (moment.weight as f64 * moment.part_in(span)) as u64;
        Some(Moment {
            row: rows[moment.row as usize].filter(|_| weight > 0)? as u32,
            start: moment.start.max(start),
            end: moment.end.min(end),
            weight,
            ..*moment
        })
    };
    new.times = Timeline::of(
        old.times.moments().iter().filter_map(inside).collect(),
        Some(span),
    );
    profile.samples = new;
}
