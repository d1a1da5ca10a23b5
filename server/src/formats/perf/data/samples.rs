//! Turns a chunk's samples into stacks of places. Chunks do not depend on one another.

use std::ops::Range;

use linux_perf_data::linux_perf_event_reader::{CpuMode, RawData, SampleRecord, constants};

use super::event::{Counter, is_real_time};
use super::header::Header;
use super::place::Place;
use super::records::{self, kind};
use super::timeline::{Owner, Timeline};
use super::unwind::Unwinder;
use super::unwind_tables::UnwindTables;
use crate::model::Name;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thread {
    pub process: Option<i32>,
    pub id: Option<i32>,
    pub name: Name,
}

pub struct Sampled {
    pub thread: Thread,
    pub event: usize,
    pub period: u64,
    /// 0 if the event has none.
    pub time: u64,
    /// How many outer places it has in common with the sample before it.
    pub shared: usize,
    /// The rest of them, outermost first.
    pub places: Range<usize>,
    pub counters: Range<usize>,
}

/// The samples of one chunk.
#[derive(Default)]
pub struct Batch {
    pub samples: Vec<Sampled>,
    pub places: Vec<Place>,
    pub counters: Vec<Counter>,
    pub damaged: u64,
}

/// One thread's reader of chunks.
pub struct SampleReader<'a> {
    header: &'a Header,
    /// Earlier samples are left out.
    pub start: u64,
    tables: Option<&'a UnwindTables<'a>>,
    unwinder: Option<Unwinder<'a>>,
}

/// A copy starts with nothing remembered.
impl Clone for SampleReader<'_> {
    fn clone(&self) -> Self {
        Self {
            start: self.start,
            ..Self::new(self.header, self.tables)
        }
    }
}

impl<'a> SampleReader<'a> {
    pub fn new(header: &'a Header, tables: Option<&'a UnwindTables>) -> Self {
        Self {
            header,
            start: 0,
            tables,
            unwinder: tables.map(Unwinder::new),
        }
    }

    /// `position` is the chunk's, among all records.
    pub fn read(&mut self, chunk: &[u8], position: u64, timeline: &Timeline, batch: &mut Batch) {
        batch.samples.clear();
        batch.places.clear();
        batch.counters.clear();
        batch.damaged = 0;
        let (mut stack, mut previous) = (Vec::new(), Vec::new());
        for (offset, head, body) in records::each(chunk) {
            if head.kind != kind::SAMPLE {
                continue;
            }
            let (events, first_counter) = (&self.header.events, batch.counters.len());
            let parse = |event: usize| {
                Some((
                    event,
                    events[event].sample(head, body, &mut batch.counters)?,
                ))
            };
            let Some((event, mut sample)) = self.header.event_of(head, body).and_then(parse) else {
                batch.damaged += 1;
                continue;
            };
            let time = sample.timestamp.unwrap_or(0);
            let moment = timeline.moment(time, position + offset as u64);
            if moment < self.start {
                continue;
            }
            if events[event].has_raw_waits() {
                mend_ids(&mut sample, timeline, moment);
            }
            stack.clear();
            self.add_places(&sample, timeline, moment, &mut stack);
            let pairs = stack.iter().rev().zip(previous.iter().rev());
            let (shared, first) = (
                pairs.take_while(|(a, b)| a == b).count(),
                batch.places.len(),
            );
            batch.places.extend(stack.iter().rev().skip(shared));
            std::mem::swap(&mut stack, &mut previous);
            batch.samples.push(Sampled {
                thread: Thread {
                    process: sample.pid,
                    id: sample.tid,
                    name: timeline.name(sample.tid.unwrap_or(-1), moment),
                },
                event,
                period: sample.period.unwrap_or(events[event].period),
                time: if is_real_time(time) { time } else { 0 },
                shared,
                places: first..batch.places.len(),
                counters: first_counter..batch.counters.len(),
            });
        }
    }

    /// Innermost first.
    fn add_places(
        &mut self,
        sample: &SampleRecord,
        timeline: &Timeline,
        moment: u64,
        places: &mut Vec<Place>,
    ) {
        let process = Owner::Process(sample.pid.unwrap_or(-1));
        let own = match sample.cpu_mode {
            CpuMode::Kernel => Some(Owner::Kernel),
            CpuMode::User | CpuMode::Unknown => Some(process),
            _ => None,
        };
        let addresses_of = |owner: Option<Owner>| Some(timeline.addresses(owner?, moment));
        let (mut addresses, mut has_called) = (addresses_of(own), false);
        let mut user_start = None;
        let chain = sample.callchain.iter();
        for address in chain.flat_map(|chain| (0..chain.len()).filter_map(|at| chain.get(at))) {
            // A marker says whose addresses follow. The first of them is no return address.
            if address >= constants::PERF_CONTEXT_MAX {
                let owner = match address {
                    constants::PERF_CONTEXT_KERNEL => Some(Owner::Kernel),
                    constants::PERF_CONTEXT_USER => Some(process),
                    _ => None,
                };
                user_start = (owner == Some(process)).then_some(places.len());
                (addresses, has_called) = (addresses_of(owner), false);
                continue;
            }
            let address = address.wrapping_sub(std::mem::replace(&mut has_called, true).into());
            let place = addresses.as_mut().and_then(|known| known.place(address));
            places.push(place.unwrap_or_default());
        }
        if let (Some(unwinder), Some(registers)) = (&mut self.unwinder, &sample.user_regs) {
            let mut addresses = timeline.addresses(process, moment);
            match (
                sample.user_stack,
                user_start.filter(|&at| at < places.len()),
            ) {
                (Some((RawData::Single(copy), used)), None) if sample.callchain.is_some() => {
                    let copy = copy.get(..used as usize).unwrap_or(copy);
                    unwinder.unwind(registers, copy, &mut addresses, places);
                }
                (_, Some(start)) => {
                    let caller = (unwinder.skipped_caller(places[start], registers))
                        .and_then(|address| addresses.place(address.wrapping_sub(1)));
                    if let Some(caller) = caller.filter(|new| places.get(start + 1) != Some(new)) {
                        places.insert(start + 1, caller);
                    }
                }
                _ => {}
            }
        }
        if places.is_empty() {
            let place = || addresses_of(own)?.place(sample.ip?);
            places.push(place().unwrap_or_default());
        }
    }
}

/// Some versions of perf write the thread of a long wait before its process.
fn mend_ids(sample: &mut SampleRecord, timeline: &Timeline, moment: u64) {
    let leaf = sample.callchain.and_then(|chain| chain.get(1));
    let has_leaf = |id: Option<i32>| timeline.addresses(Owner::Process(id?), moment).place(leaf?);
    if has_leaf(sample.pid).is_none() && has_leaf(sample.tid).is_some() {
        (sample.pid, sample.tid) = (sample.tid, sample.pid);
    }
}
