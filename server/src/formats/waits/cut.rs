//! A run that `record` has cut out of a longer life: under a load, for a set time, or so far.
//!
//! The profiler was at work before and after it, so costs are kept by their times. And its end says
//! nothing of which threads are in the background, since it may find any of them in the middle of a
//! request. Other signs of that are here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shares::{Item, Role};
use crate::model::waits::{Cause, WAITING, WAITS};
use crate::model::{Moment, Recorded, StackId, Table, Timeline};

/// A profile's times are on the clock by which it ends within so many nanoseconds of the run.
const SAME_CLOCK: u64 = 30 * 86_400_000_000_000;
/// A wait is in the background if it took this much of a thread while there was no load,
const LEAST_AT_REST: f64 = 0.3;
/// and no more than so many times that under the load.
const MOST_GROWTH: f64 = 1.5;
/// So much of a run is as good as all of it.
const THROUGHOUT: f64 = 0.9;
/// A timer sleeps for this much of its time, though it may also wait for a core or the GIL.
const MOSTLY: f64 = 0.75;
/// In nanoseconds. A timer may sleep so long, and a request hardly does.
const LONG_SLEEP: f64 = 5e8;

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
    /// Leaves only the costs of the run. A profile with no times stays whole.
    pub(super) fn apply(self, profile: &mut Recorded) -> Background {
        let seen = profile.samples.times.span;
        let is_near = |span: &[i64; 2]| seen.is_some_and(|it| it[1].abs_diff(span[1]) < SAME_CLOCK);
        let causes = profile
            .samples
            .keys()
            .iter()
            .map(|key| (key.stack, Cause::among(&profile.about.labels[key.labels])));
        let mut background = Background {
            cut: self,
            at_rest: FxHashSet::default(),
            serving: causes
                .filter(|it| it.1 == Some(Cause::Request))
                .map(|it| it.0)
                .collect(),
        };
        if let Some([start, end]) = self.spans.into_iter().find(is_near) {
            let reported = seen
                .filter(|_| self.is_under_way)
                .map_or(end, |it| it[1].max(start));
            let span = [start, end.min(reported)];
            background.at_rest = self.waiting_at_rest(profile, span);
            crop(profile, span);
        }
        background
    }

    /// A wait that the load does not lengthen is none of its doing.
    fn waiting_at_rest(
        self,
        profile: &Recorded,
        span @ [start, end]: [i64; 2],
    ) -> FxHashSet<StackId> {
        let waiting = profile.about.column(WAITING).filter(|_| self.rest > 0);
        let mut levels = FxHashMap::<StackId, [f64; 2]>::default();
        let (keys, moments) = (
            profile.samples.keys(),
            profile.samples.times.moments().iter(),
        );
        for moment in moments.filter(|it| Some(it.metric.into()) == waiting) {
            let [at_rest, loaded] = levels.entry(keys[moment.row as usize].stack).or_default();
            let time_in = |span| moment.weight as f64 * moment.part_in(span);
            *at_rest += time_in([start - self.rest, start]) / self.rest as f64;
            *loaded += time_in(span) / (end - start).max(1) as f64;
        }
        levels.retain(|_, &mut [at_rest, loaded]| {
            at_rest >= LEAST_AT_REST && loaded <= MOST_GROWTH * at_rest
        });
        // A wait whose stack could not be read may be any.
        levels
            .into_keys()
            .filter(|&stack| stack != StackId::EMPTY)
            .collect()
    }
}

/// What tells the waits in the background of a run that was cut.
pub struct Background {
    pub cut: Cut,
    /// The stacks that waited with no load too, and those that have waited for a request.
    at_rest: FxHashSet<StackId>,
    serving: FxHashSet<StackId>,
}

/// What is known of a wait besides its `Item`.
pub struct Origin {
    pub stack: StackId,
    /// How many waits it stands for, or 0.
    pub count: i64,
    /// A framework has called its code, as one does a request's.
    pub is_called: bool,
}

impl Background {
    pub fn has(
        &self,
        item: &Item,
        Origin {
            stack,
            count,
            is_called,
        }: Origin,
        run: [i64; 2],
    ) -> bool {
        let (cut, length) = (self.cut, run[1].abs_diff(run[0]) as f64);
        let spans = item.stretches.iter().map(|it| it.span);
        let [first, last] = spans
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or_default();
        let time: f64 = item.stretches.iter().map(|it| it.time).sum();
        let is_lasting =
            item.is_timed && !item.is_of_many && last.abs_diff(first) as f64 >= THROUGHOUT * length;
        let is_sleep = cut.is_service && item.cause == Some(Cause::Sleep);
        let is_slow_timer =
            is_sleep && !is_called && count > 0 && time >= LONG_SLEEP * count as f64;
        // An event loop's first wait may begin before it is known to listen.
        let is_serving = item.cause == Some(Cause::Events) && self.serving.contains(&stack);
        if cut.is_service && is_serving
            || is_sleep && !item.has_own_code
            || is_lasting && is_slow_timer
        {
            return true;
        }
        if cut.rest > 0 {
            let may_be_of_other_client = cut.is_joined && is_called && item.has_own_code;
            return self.at_rest.contains(&stack) && !may_be_of_other_client && !item.is_of_many;
        }
        let is_one_wait = (1..=2).contains(&count)
            && item.cause != Some(Cause::Lock)
            && (cut.is_service || item.role != Role::Main);
        is_lasting && (is_one_wait || is_sleep && !is_called && time >= MOSTLY * length)
    }
}

fn crop(profile: &mut Recorded, span @ [start, end]: [i64; 2]) {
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
