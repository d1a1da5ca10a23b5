//! Which metrics perf's events count towards.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::formats::builder::Builder;
use crate::model::{Recorded, Sample, Unit};

/// The kinds of core in a hybrid CPU count one event apart, each under a name that starts so.
const CORE_KINDS: [&str; 6] = [
    "cpu_core",
    "cpu_atom",
    "cpu_lowpower",
    "armv8_",
    "armv9_",
    "apple_",
];
/// Their periods are nanoseconds.
const CLOCKS: [&str; 3] = ["cpu-clock", "task-clock", "offcpu-time"];

/// The columns of one event.
#[derive(Clone, Copy)]
pub struct Metrics {
    own: usize,
    /// The sum over every kind of core.
    whole: Option<usize>,
}

/// The metrics that perf's events have made so far, in any file.
#[derive(Default)]
pub struct Events {
    /// Without and with periods.
    known: [FxHashMap<String, Metrics>; 2],
}

impl Events {
    pub fn metrics(
        &mut self,
        event: &str,
        has_periods: bool,
        profile: &mut Recorded,
    ) -> Result<Metrics> {
        let known = &mut self.known[usize::from(has_periods)];
        if let Some(&metrics) = known.get(event) {
            return Ok(metrics);
        }
        let unit = match has_periods && is_clock(event) {
            true => Unit::Nanoseconds,
            false => Unit::Count,
        };
        let whole = on_every_core(event).map(|name| profile.metric(&name, unit));
        let metrics = Metrics {
            whole: whole.transpose()?,
            own: profile.metric(if event.is_empty() { "samples" } else { event }, unit)?,
        };
        known.insert(event.to_owned(), metrics);
        Ok(metrics)
    }
}

impl Metrics {
    pub fn each(self) -> impl Iterator<Item = usize> {
        self.whole.into_iter().chain([self.own])
    }

    /// Returns the sample's row.
    #[inline]
    pub fn add(self, sample: Sample, count: u64, cost: i64, profile: &mut Recorded) -> usize {
        if let Some(whole) = self.whole {
            profile.samples.add_samples(sample, count, whole, cost);
        }
        profile.samples.add_samples(sample, count, self.own, cost)
    }
}

pub fn is_clock(event: &str) -> bool {
    let name = short_name(event.split(' ').next().unwrap_or(event));
    CLOCKS.contains(&name)
}

/// The name of an event's first, second or later listing. Each samples the whole run, so they must
/// not be summed.
pub fn listed_as(event: &str, listing: usize) -> String {
    match listing {
        0 | 1 => event.to_owned(),
        _ => format!("{event} ({listing})"),
    }
}

/// `cycles:P` for `cpu_core/cycles/P`.
fn on_every_core(event: &str) -> Option<String> {
    let (core, rest) = event.split_once('/')?;
    let (name, modifiers) = rest.rsplit_once('/')?;
    let colon = if modifiers.is_empty() { "" } else { ":" };
    (CORE_KINDS.iter().any(|kind| core.starts_with(kind)) && !name.is_empty())
        .then(|| format!("{name}{colon}{}", modifiers.trim_start_matches(':')))
}

/// `cycles` for `cycles:u`, `cycles/freq=99/` and `cpu/cycles/u`. A tracepoint's name has a colon too.
pub fn short_name(event: &str) -> &str {
    if let Some((first, rest)) = event.split_once('/') {
        let term = rest.split([',', '/']).next().unwrap_or_default();
        let is_named = !term.is_empty() && !term.contains('=');
        return match first {
            "cpu" | "software" if is_named => term,
            _ if is_named || rest.contains("event=") || rest.contains("config=") => event,
            _ => first,
        };
    }
    event
        .rsplit_once(':')
        .filter(|(_, last)| last.bytes().all(|byte| b"ukhIGHpPSDWebR".contains(&byte)))
        .map_or(event, |(name, _)| name)
}

/// Leaves modifiers and terms only in the names that need them to differ.
pub fn shorten_names(builder: &mut Builder) -> Result<()> {
    let events: Events = builder.take_kept();
    let metrics = &mut builder.profile.about.metrics;
    let known = events.known.iter().flat_map(FxHashMap::values);
    for index in known.flat_map(|known| known.each()) {
        let short = short_name(&metrics[index].name);
        let namesakes = metrics.iter().map(|other| short_name(&other.name));
        if namesakes.filter(|&name| name == short).count() == 1 {
            metrics[index].name = short.to_owned();
        }
    }
    Ok(())
}
