//! Sums the samples by stack, thread and event. Its size follows the distinct stacks.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::header::Header;
use super::place::{ModuleId, Place};
use super::samples::{Batch, Thread};
use super::switches::Switches;
use crate::formats::perf::events::{Events, Metrics, listed_as};
use crate::formats::values;
use crate::formats::waits::{LATER_THREADS, Ledger};
use crate::model::recorded::FrameId;
use crate::model::waits::Cause;
use crate::model::{
    Id, Interner, LabelsId, Moment, Names, Recorded, Sample, StackId, Stacks, Timeline, id,
};

/// The id of each thread that gets no label of its own.
pub const LATER_THREAD: i32 = i32::MIN;

id! { PlaceId }
id! { ThreadId }

#[derive(Default)]
pub struct Tally {
    pub places: Interner<PlaceId, Place>,
    stacks: Stacks<PlaceId>,
    threads: Interner<ThreadId, Thread>,
    /// With the index of an event.
    keys: Interner<usize, (StackId, ThreadId, u32)>,
    /// By key: the number of samples, and the sum of their periods.
    sums: Vec<(u64, u64)>,
    /// Its rows are keys.
    pub times: Timeline,
    /// The last value of each counter, by its id and, where each has its own, its thread.
    counters: FxHashMap<(u64, Option<i32>), u64>,
    /// The waits that context switches show, in a profile that has our numbers for stacks and threads.
    waits: Recorded,
    pub samples: u64,
    pub damaged: u64,
}

impl Tally {
    pub fn add(&mut self, batch: &Batch, header: &Header, switches: &Switches) {
        let mut path = vec![StackId::EMPTY];
        for sample in &batch.samples {
            path.truncate(sample.shared + 1);
            let mut stack = path[sample.shared];
            for &place in &batch.places[sample.places.clone()] {
                stack = self.stacks.push(stack, self.places.intern(place));
                path.push(stack);
            }
            let thread = self.threads.intern(sample.thread);
            let event = &header.events[sample.event].name;
            if let Some(span @ [start, end]) = switches.wait(event, sample.thread.id, sample.time) {
                let labels = LabelsId::new(thread.index());
                Ledger(&mut self.waits).wait(
                    Sample { stack, labels },
                    span,
                    end.saturating_sub(start),
                    1,
                );
            }
            if sample.counters.is_empty() {
                self.count(
                    (stack, thread, sample.event as u32),
                    sample.period,
                    sample.time,
                );
            }
            // Each event of the group gets what it has counted since the sample before.
            for counter in &batch.counters[sample.counters.clone()] {
                let is_inherited = header.events[sample.event].is_inherited;
                let key = (counter.id, sample.thread.id.filter(|_| is_inherited));
                let before = self.counters.insert(key, counter.value).unwrap_or(0);
                if let (Some(event), period @ 1..) = (
                    header.event_with_id(counter.id),
                    counter.value.saturating_sub(before),
                ) {
                    self.count((stack, thread, event as u32), period, sample.time);
                }
            }
        }
        self.samples += batch.samples.len() as u64;
        self.damaged += batch.damaged;
    }

    #[inline]
    fn count(&mut self, key: (StackId, ThreadId, u32), period: u64, time: u64) {
        let index = self.keys.intern(key);
        if index == self.sums.len() {
            self.sums.push((0, 0));
        }
        let (count, sum) = self.sums[index];
        self.sums[index] = (count + 1, sum.saturating_add(period));
        if time != 0 {
            (self.times).add(Moment::new(index, 0, [time as i64; 2], period as i64));
        }
    }

    /// The number of samples that were taken in each module.
    pub fn samples_by_module(&self) -> BTreeMap<ModuleId, u64> {
        let mut counts = BTreeMap::new();
        for ((stack, ..), (count, _)) in self.keys.keys().iter().zip(&self.sums) {
            if let Some((_, place)) = self.stacks.split(*stack) {
                *counts.entry(self.places[place].module).or_default() += count;
            }
        }
        counts
    }

    /// `frames` are those of each place.
    pub fn add_to(
        &self,
        profile: &mut Recorded,
        frames: &[Vec<FrameId>],
        header: &Header,
        thread_names: &Names,
        events: &mut Events,
    ) -> Result<()> {
        let mut metrics = vec![None; header.events.len()];
        let mut sampled: Vec<_> = self.keys.keys().iter().map(|key| key.2 as usize).collect();
        sampled.sort_unstable();
        sampled.dedup();
        let mut listings = FxHashMap::<_, usize>::default();
        for index in sampled {
            let event = &header.events[index];
            let listing = listings.entry((&event.name, event.identity)).or_default();
            *listing += 1;
            metrics[index] =
                Some(events.metrics(&listed_as(&event.name, *listing), true, profile)?);
        }
        let mut stacks = Vec::with_capacity(self.stacks.count());
        stacks.push(StackId::EMPTY);
        for (_, parent, place) in self.stacks.iter() {
            let frames = frames[place.index()].iter().copied();
            stacks.push(profile.stacks.extend(stacks[parent.index()], frames));
        }
        let label = |thread: &Thread| {
            let [process, id] = [thread.process, thread.id]
                .map(|id| id.map(|id| id.to_string()).unwrap_or_default());
            let id = if thread.id == Some(LATER_THREAD) {
                LATER_THREADS
            } else {
                &id
            };
            let name = thread_names.keys().get(thread.name.index());
            let name = name.map_or("", |name| name.trim());
            profile.labels(&[("process", name), ("pid", &process), ("thread", id)])
        };
        let labels: Vec<_> = self.threads.keys().iter().map(label).collect();
        profile.samples.reserve(self.sums.len());
        let mut rows = Vec::with_capacity(self.sums.len());
        for (&(stack, thread, event), &(count, sum)) in self.keys.keys().iter().zip(&self.sums) {
            let sample = Sample {
                stack: stacks[stack.index()],
                labels: labels[thread.index()],
            };
            let (metrics, cost) = (metrics[event as usize], values::narrow(sum.into())?);
            rows.push(metrics.map(|metrics| (metrics.add(sample, count, cost, profile), metrics)));
        }
        profile.samples.times.take_from(&self.times, |key, _| {
            let places = |(row, metrics): (usize, Metrics)| metrics.each().map(move |at| (row, at));
            rows[key].into_iter().flat_map(places)
        });
        let metrics = self.waits.about.metrics.iter();
        let metrics =
            Result::<Vec<_>>::from_iter(metrics.map(|it| profile.metric(&it.name, it.unit)))?;
        let row = |key: &Sample| {
            let (stack, thread) = (stacks[key.stack.index()], labels[key.labels.index()]);
            (*key, Ledger(profile).row(stack, thread, Cause::Events))
        };
        let keys = FxHashMap::from_iter(self.waits.samples.keys().iter().map(row));
        (profile.samples).absorb(&self.waits.samples, &metrics, |key| keys[key]);
        Ok(())
    }
}
