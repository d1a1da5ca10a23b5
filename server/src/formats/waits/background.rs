//! Which waits of a run that was cut are in the background.
//!
//! The end of a whole run shows that: such a thread is still waiting then. A cut may find any thread
//! in the middle of a request, so other signs are needed. Where none is sure the wait counts, since a
//! timer on the screen misleads less than a query that is missing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::Caller;
use super::cut::Cut;
use super::shares::{Item, Role};
use crate::model::waits::{Cause, WAITING};
use crate::model::{Recorded, StackId};

/// A wait is in the background if it took this much of a thread while there was no load,
const LEAST_AT_REST: f64 = 0.3;
/// and no more than so many times that under the load.
const MOST_GROWTH: f64 = 1.5;
/// So much of a run is as good as all of it.
const THROUGHOUT: f64 = 0.9;
/// A timer sleeps for this much of its time, though it may also wait for a core or the GIL.
const MOSTLY: f64 = 0.75;
/// A thread that works for more of the run than this is no timer.
const MOST_WORK: f64 = 0.05;
/// In nanoseconds. A timer may sleep so long, and a request hardly does.
const LONG_SLEEP: f64 = 5e8;

/// What is known of an `Item` besides.
pub struct Origin {
    pub stack: StackId,
    /// How many waits it stands for, or 0.
    pub count: i64,
    pub caller: Caller,
}

pub struct Background {
    pub cut: Cut,
    /// The stacks that waited with no load too, and those that have waited for a request.
    at_rest: FxHashSet<StackId>,
    serving: FxHashSet<StackId>,
}

fn time_of(item: &Item) -> f64 {
    item.stretches.iter().map(|it| it.time).sum()
}

impl Background {
    /// `profile` is still whole.
    pub fn new(cut: Cut, profile: &Recorded) -> Self {
        let keys = profile.samples.keys().iter();
        let serving = keys
            .filter(|key| Cause::among(&profile.about.labels[key.labels]) == Some(Cause::Request));
        let loaded = cut.span_in(profile).filter(|_| cut.rest > 0);
        Self {
            cut,
            at_rest: loaded
                .map(|span| waiting_at_rest(profile, cut.rest, span))
                .unwrap_or_default(),
            serving: serving.map(|key| key.stack).collect(),
        }
    }

    /// Takes those of the `items` that are in the background to have never come back.
    pub fn mark(&self, items: &mut [Item], origins: impl Iterator<Item = Origin>, run: [i64; 2]) {
        let (length, mut work) = (
            run[1].abs_diff(run[0]) as f64,
            FxHashMap::<usize, f64>::default(),
        );
        for item in &*items {
            *work.entry(item.thread).or_default() += match item.cause {
                None => time_of(item) / length,
                Some(Cause::Request | Cause::Network) => 1.0,
                Some(_) => 0.0,
            };
        }
        for (item, origin) in items
            .iter_mut()
            .zip(origins)
            .filter(|it| it.0.cause.is_some())
        {
            let may_be_timer = origin.caller == Caller::Thread && work[&item.thread] <= MOST_WORK;
            item.never_came_back |= self.has(item, origin, may_be_timer, length);
        }
    }

    fn has(
        &self,
        item: &Item,
        Origin {
            stack,
            count,
            caller,
        }: Origin,
        may_be_timer: bool,
        length: f64,
    ) -> bool {
        let (cut, time) = (self.cut, time_of(item));
        let is_sleep = cut.is_service && item.cause == Some(Cause::Sleep);
        let is_slow_timer = may_be_timer && count > 0 && time >= LONG_SLEEP * count as f64;
        // An event loop's first wait may begin before it is known to listen.
        let is_serving =
            cut.is_service && item.cause == Some(Cause::Events) && self.serving.contains(&stack);
        if is_serving || is_sleep && (is_slow_timer || !item.has_own_code) {
            return true;
        }
        let is_of_request = caller == Caller::Framework && item.has_own_code;
        if cut.rest > 0 {
            // A joined service may have had other clients while it waited for its load.
            return self.at_rest.contains(&stack)
                && !(cut.is_joined && is_of_request)
                && !item.is_of_many;
        }
        let spans = item.stretches.iter().map(|it| it.span);
        let [first, last] = spans
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or_default();
        let is_lasting = !item.is_of_many && last.abs_diff(first) as f64 >= THROUGHOUT * length;
        let is_one_wait = (1..=2).contains(&count)
            && item.cause != Some(Cause::Lock)
            && if cut.is_service {
                !is_of_request
            } else {
                item.role != Role::Main
            };
        is_lasting && (is_one_wait || is_sleep && may_be_timer && time >= MOSTLY * length)
    }
}

/// A wait that the load does not lengthen is none of its doing. There was none for `rest` before `span`.
fn waiting_at_rest(
    profile: &Recorded,
    rest: i64,
    span @ [start, end]: [i64; 2],
) -> FxHashSet<StackId> {
    let (waiting, mut levels) = (
        profile.about.column(WAITING),
        FxHashMap::<StackId, [f64; 2]>::default(),
    );
    let (keys, moments) = (
        profile.samples.keys(),
        profile.samples.times.moments().iter(),
    );
    for moment in moments.filter(|it| Some(it.metric.into()) == waiting) {
        let [at_rest, loaded] = levels.entry(keys[moment.row as usize].stack).or_default();
        let time_in = |span| moment.weight as f64 * moment.part_in(span);
        *at_rest += time_in([start - rest, start]) / rest as f64;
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
