//! Sums the events that have a cost, by stack and thread.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use super::first_samples::{FirstSamples, Weights};
use super::kinds::{Sum, cost_of, sighting_of};
use super::known::{Known, thread_of};
use super::threads::Threads;
use super::unread::Unread;
use crate::formats::builder::Builder;
use crate::formats::values;
use crate::formats::waits::Ledger;
use crate::model::{Code, Interner, Moment, Recorded, Sample, Timeline, Unit};

/// In percent of the events.
const NOTABLE_SHARE: u64 = 5;

/// The sums of all chunks so far.
#[derive(Default)]
pub struct Events {
    keys: Interner<usize, (Sample, Sum)>,
    /// By key: the number of samples, and their cost.
    sums: Vec<(u64, i128)>,
    /// Its rows are keys.
    times: Timeline,
    truncated: u64,
    lost: u64,
    /// The bytes that first samples had from before the recording.
    earlier_bytes: u64,
    /// async-profiler's samples are of timers, so the time between them is not theirs.
    has_timers: bool,
    threads: Threads,
    first_samples: FirstSamples,
    unread: Unread,
}

impl Events {
    /// `None` if the chunk is damaged.
    pub fn read(&mut self, chunk: &Chunk, profile: &mut Recorded) -> Option<()> {
        let types = chunk
            .types
            .0
            .iter()
            .filter(|(_, of)| of.fields.iter().any(|it| it.name == "startTime"));
        let kinds = FxHashMap::from_iter(
            types.map(|(&id, of)| (id, (of, cost_of(&of.name), sighting_of(&of.name)))),
        );
        self.has_timers |= kinds
            .values()
            .any(|kind| kind.0.name.starts_with("profiler."));
        let (mut known, mut events, mut sightings) = (Known::default(), chunk.events, Vec::new());
        let firsts = self.first_samples.weigh(chunk);
        while !events.0.is_empty() {
            let (id, bytes) = events.event()?;
            let Some(&(of, cost, sighting)) = kinds.get(&id) else {
                continue;
            };
            let event = chunk.value(id, bytes)?;
            sightings
                .extend(sighting.and_then(|cause| known.sighting(chunk, event, cause, profile)));
            let Some((sum, field)) = cost else {
                match &*of.name {
                    "jdk.JVMInformation" if profile.about.command.is_none() => {
                        profile.about.command =
                            event.text("javaArguments").map(|it| format!("java {it}"));
                    }
                    "jdk.CPUTimeSamplesLost" => {
                        self.lost += event.number("lostSamples").unwrap_or(0) as u32 as u64
                    }
                    _ if sighting.is_none() => self.unread.note(of, event),
                    _ => {}
                }
                continue;
            };
            let Some(cost) = field.map_or(Some(1), |name| event.number(name)) else {
                self.unread.note(of, event);
                continue;
            };
            let (sum, cost) = self.correct(event, sum, cost, &firsts);
            let (stack, is_truncated) = known.stack(chunk, event, profile)?;
            let labels = known.thread(chunk, event, profile);
            self.add(chunk, event, (Sample { stack, labels }, sum), cost);
            self.truncated += u64::from(is_truncated);
        }
        self.threads.add(sightings, profile);
        Some(())
    }

    /// What an event's type does not tell alone.
    fn correct(&mut self, event: Value, sum: Sum, cost: u64, firsts: &Weights) -> (Sum, u64) {
        let cost = (cost as i64).max(0) as u64;
        match sum {
            Sum::Runnable => match event.get("state").and_then(|it| it.text("name")).as_deref() {
                Some("STATE_DEFAULT") => (Sum::Timed, cost),
                Some("STATE_SLEEPING") => (Sum::Sleeping, cost),
                _ => (sum, cost),
            },
            Sum::SampledBytes => {
                let first = firsts
                    .get(&thread_of(event).1)
                    .filter(|it| Some(it.0) == event.number("startTime"));
                let weight = first.map_or(cost, |it| it.1.min(cost));
                self.earlier_bytes = self.earlier_bytes.saturating_add(cost - weight);
                (sum, weight)
            }
            _ => (sum, cost),
        }
    }

    fn add(&mut self, chunk: &Chunk, event: Value, key @ (_, sum): (Sample, Sum), cost: u64) {
        let index = self.keys.intern(key);
        self.sums.resize(self.keys.count(), (0, 0));
        let (count, cost) = match sum.unit() {
            Unit::Nanoseconds => (1, chunk.nanoseconds(cost.into())),
            Unit::Bytes => (1, cost.into()),
            Unit::Count => (cost as u32 as u64, cost.into()),
        };
        self.sums[index].0 += count;
        self.sums[index].1 += cost;
        if let Some(tick) = event.number("startTime") {
            let start = chunk.epoch + chunk.nanoseconds(tick.into());
            let is_wait = sum.unit() == Unit::Nanoseconds && sum != Sum::CpuTime;
            let span = [start, start + if is_wait { cost } else { 0 }].map(|at| at as i64);
            self.times.add(Moment::new(index, 0, span, cost as i64));
        }
    }

    pub fn add_to(&self, builder: &mut Builder) -> Result<()> {
        if self.sums.is_empty() && builder.profile.samples.is_empty() {
            let others = self
                .unread
                .list(|_| true)
                .map(|list| format!(" that profhint reads, only {list}"));
            bail!(
                "it has no samples, allocations or waits{}; record for longer, with `settings=profile`",
                others.unwrap_or_default()
            );
        }
        let (profile, present) = (
            &mut builder.profile,
            BTreeSet::from_iter(self.keys.keys().iter().map(|key| key.1)),
        );
        if self.has_timers || present.contains(&Sum::Sleeping) || present.contains(&Sum::Timed) {
            Ledger(profile).discard();
        }
        let mut columns = FxHashMap::default();
        for &sum in &present {
            let names = sum.metrics(|other| present.contains(&other)).iter();
            columns.insert(
                sum,
                Result::<Vec<_>>::from_iter(names.map(|name| profile.metric(name, sum.unit())))?,
            );
        }
        let mut places = Vec::new();
        for (&(sample, sum), &(count, cost)) in self.keys.keys().iter().zip(&self.sums) {
            let cost = values::narrow(cost)?;
            let add = |&column: &usize| {
                (
                    profile.samples.add_samples(sample, count, column, cost),
                    column,
                )
            };
            places.push(Vec::from_iter(columns[&sum].iter().map(add)));
        }
        profile
            .samples
            .times
            .take_from(&self.times, |key, _| places[key].iter().copied());
        self.report(builder);
        Ok(())
    }

    fn report(&self, builder: &mut Builder) {
        let count = self.sums.iter().map(|sum| sum.0).sum::<u64>().max(1);
        if let share @ NOTABLE_SHARE.. = 100 * self.truncated / count {
            let message =
                format!("{share}% of the stacks lack their outer frames, so totals are too low");
            let remedy = "record with `-XX:FlightRecorderOptions:stackdepth=1024`";
            builder.report(Code::BrokenStacks.warning(message).remedy(remedy));
        }
        if let share @ NOTABLE_SHARE.. = 100 * self.lost / (self.lost + count) {
            let message = format!("the JVM lost {share}% of its samples, so `cpu time` is too low");
            builder.report(
                Code::FlawedProfile
                    .warning(message)
                    .remedy("record with a longer `throttle`"),
            );
        }
        if self.earlier_bytes > 0 {
            let description = format!(
                "Left out: {} bytes that threads allocated before the recording",
                self.earlier_bytes
            );
            builder.profile.about.descriptions.push(description);
        }
        self.unread.report(builder);
    }
}
