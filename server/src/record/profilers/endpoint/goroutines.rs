//! Samples the waits of a Go service, by asking again and again where its goroutines stand.
//!
//! An execution trace would have every wait, but costs a busy service for each request. A look costs
//! the same however busy it is, and every version of Go has it.

use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::answers::fetch;
use crate::formats::Reader;
use crate::formats::waits::{GOROUTINES, Ledger};
use crate::model::waits::Cause;
use crate::model::{Recorded, Sample, StackId};
use crate::record::address::Address;
use crate::record::feed::Stop;
use crate::record::profilers::go_trace::places::Place;
use crate::record::sums::Sums;
use crate::record::threads::now;

/// The service spends at most one part in this many on answering, within these bounds of a pause.
const PATIENCE: u32 = 30;
const SHORTEST: Duration = Duration::from_millis(25);
const LONGEST: Duration = Duration::from_secs(2);
/// A goroutine that has one of these in its stack is serving a request.
const HANDLING: [&str; 3] = [
    ".ServeHTTP",
    "grpc.(*Server).handleStream",
    "fasthttp.(*Server).serveConn",
];
/// Such a goroutine is outside any request only between two.
const CONNECTION: &str = "net/http.(*conn).serve";
/// These hold their thread. Other system calls are short, and in the CPU profile.
const BLOCKING: [(&str, Cause); 3] = [
    ("syscall.Fsync", Cause::Disk),
    ("syscall.Fdatasync", Cause::Disk),
    ("os.(*Process).Wait", Cause::Process),
];

pub struct Goroutines {
    address: Address,
    profile: Recorded,
    last_look: Option<i64>,
    looks: u32,
    /// By stack outside any request, at which no look has found more goroutines than the first: how
    /// many those were, and how many looks have found any.
    constant: FxHashMap<StackId, (i64, u32)>,
    /// By the function that it started in: how many goroutines outside any request the first look found.
    /// It is dropped if a later look finds more.
    long_lived: FxHashMap<String, i64>,
}

impl Goroutines {
    pub fn new(address: Address, sums: &Sums) -> Self {
        Self {
            address,
            profile: sums.new_profile(),
            last_look: None,
            looks: 0,
            constant: FxHashMap::default(),
            long_lived: FxHashMap::default(),
        }
    }

    /// Until it is told to stop. Its waits so far are kept if it fails.
    pub fn follow(mut self, sums: &Sums, stop: &Stop) -> Result<()> {
        let (draft, mut outcome) = (sums.draft(true), Ok(()));
        // A slow answer may have waited for a core, so it lengthens the pauses only bit by bit.
        let mut cost = SHORTEST / PATIENCE;
        let mut pause = SHORTEST;
        while outcome.is_ok() && !stop.comes_within(pause.mul_f64(0.5 + fastrand::f64())) {
            let started = Instant::now();
            outcome = self.look(sums);
            cost = started.elapsed().min(cost.saturating_add(cost / 2));
            pause = (PATIENCE * cost).clamp(SHORTEST, LONGEST);
            if draft.is_wanted() {
                draft.set(self.waits());
            }
        }
        drop(draft);
        sums.add_waits(Reader::of(self.waits())).and(outcome)
    }

    pub fn look(&mut self, sums: &Sums) -> Result<()> {
        let (seen, moment) = (fetch(&self.address, sums)?, now());
        // By stack: its cause, how many wait there, and whether they serve requests.
        let mut waits = FxHashMap::<StackId, (Cause, i64, bool)>::default();
        let mut started = FxHashMap::<String, i64>::default();
        for row in seen.samples.rows() {
            let frames = seen.stacks.frames(row.key.stack).map(|frame| {
                let frame = seen.frames[frame];
                (
                    &*seen.names[seen.functions[frame.function].name],
                    &*seen.names[frame.file],
                    frame.line,
                )
            });
            let frames = Vec::from_iter(frames);
            let has = |part: &str| frames.iter().any(|(name, ..)| name.contains(part));
            let (is_handling, count) = (
                HANDLING.into_iter().any(has),
                row.values.first().copied().unwrap_or(0),
            );
            if let Some((start, ..)) = frames.last().filter(|_| !is_handling) {
                *started.entry((*start).to_owned()).or_default() += count;
            }
            let is_parked = frames
                .first()
                .is_some_and(|(name, ..)| name.starts_with("runtime.gopark"));
            let blocked = BLOCKING.iter().find(|(name, _)| has(name)).map(|it| it.1);
            if is_parked || blocked.is_some() {
                let place = Place::of(&frames, &mut self.profile);
                if let Some(cause) = blocked
                    .or(place.cause)
                    .filter(|_| place.stack != StackId::EMPTY)
                {
                    waits
                        .entry(place.stack)
                        .or_insert((cause, 0, is_handling))
                        .1 += count;
                }
            }
        }
        let Some(before) = self.last_look.replace(moment) else {
            self.constant.extend(
                waits
                    .iter()
                    .filter(|(_, wait)| !wait.2)
                    .map(|(&stack, wait)| (stack, (wait.1, 0))),
            );
            self.long_lived = started;
            return Ok(());
        };
        (self.long_lived)
            .retain(|start, most| started.get(start).is_none_or(|count| count <= most));
        self.looks += 1;
        self.constant.retain(|stack, (most, looks)| {
            let count = waits.get(stack).map_or(0, |wait| wait.1);
            *looks += u32::from(count > 0);
            count <= *most
        });
        let labels = self.profile.labels(&[("thread", GOROUTINES)]);
        let mut ledger = Ledger(&mut self.profile);
        for (stack, (cause, count, _)) in waits {
            let row = ledger.row(stack, labels, cause);
            ledger.wait(
                row,
                [before, moment],
                count.saturating_mul(moment - before),
                0,
            );
        }
        Ok(())
    }

    fn waits(&self) -> Recorded {
        let mut profile = self.profile.clone();
        let own = &self.profile;
        // A long-lived goroutine may do the work of requests, but its sleep is a timer's.
        let is_timer = |key: &Sample| {
            let start = own
                .stacks
                .frames(key.stack)
                .last()
                .map(|it| &own.names[own.functions[own.frames[it].function].name]);
            let is_long_lived =
                start.is_some_and(|it| self.long_lived.contains_key(&**it) && &**it != CONNECTION);
            is_long_lived && Cause::among(&own.about.labels[key.labels]) == Some(Cause::Sleep)
        };
        let is_constant = |key: &Sample| {
            self.constant
                .get(&key.stack)
                .is_some_and(|&(_, looks)| 2 * looks > self.looks)
        };
        for &key in own
            .samples
            .keys()
            .iter()
            .filter(|key| is_timer(key) || is_constant(key))
        {
            Ledger(&mut profile).never_came_back(key);
        }
        profile
    }
}
