//! Sums the events that have a cost, by stack and thread.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use super::threads::{Sighting, Threads};
use crate::formats::builder::Builder;
use crate::formats::values;
use crate::languages::java_parameters;
use crate::model::recorded::{Function, MAX_DEPTH};
use crate::model::waits::Cause;
use crate::model::{Code, Interner, LabelsId, Moment, Recorded, Sample, StackId, Timeline, Unit};

/// In the order in which they are offered.
const METRICS: [(&str, Unit); 6] = [
    ("samples", Unit::Count),
    ("allocated", Unit::Bytes),
    ("allocated in buffers", Unit::Bytes),
    ("lock wait", Unit::Nanoseconds),
    ("parked", Unit::Nanoseconds),
    ("native samples", Unit::Count),
];
const SAMPLED_BYTES: usize = 1;
/// Older JVMs and async-profiler count bytes so.
const BUFFER_BYTES: usize = 2;
/// In percent of the events.
const NOTABLE_SHARE: u64 = 5;

/// An event's name, its metric, and the field with its cost.
const KINDS: [(&str, usize, Option<&str>); 7] = [
    ("jdk.ExecutionSample", 0, None),
    ("jdk.ObjectAllocationSample", SAMPLED_BYTES, Some("weight")),
    (
        "jdk.ObjectAllocationInNewTLAB",
        BUFFER_BYTES,
        Some("tlabSize"),
    ),
    (
        "jdk.ObjectAllocationOutsideTLAB",
        BUFFER_BYTES,
        Some("allocationSize"),
    ),
    ("jdk.JavaMonitorEnter", 3, Some("duration")),
    ("jdk.ThreadPark", 4, Some("duration")),
    ("jdk.NativeMethodSample", 5, None),
];

/// The events that are waits, and those that are samples of time.
const SIGHTINGS: [(&str, Option<Cause>); 11] = [
    ("jdk.ExecutionSample", None),
    ("jdk.NativeMethodSample", None),
    ("jdk.JavaMonitorEnter", Some(Cause::Lock)),
    ("jdk.JavaMonitorWait", Some(Cause::Thread)),
    ("jdk.ThreadPark", Some(Cause::Thread)),
    ("jdk.ThreadSleep", Some(Cause::Sleep)),
    ("jdk.SocketRead", Some(Cause::Network)),
    ("jdk.SocketWrite", Some(Cause::Network)),
    ("jdk.FileRead", Some(Cause::Disk)),
    ("jdk.FileWrite", Some(Cause::Disk)),
    ("jdk.FileForce", Some(Cause::Disk)),
];

/// The sums of all chunks so far.
#[derive(Default)]
pub struct Events {
    /// With the index of a metric.
    keys: Interner<usize, (Sample, usize)>,
    /// By key: the number of events, and their cost.
    sums: Vec<(u64, i128)>,
    /// Its rows are keys.
    times: Timeline,
    truncated: u64,
    threads: Threads,
}

/// What the constants of one chunk have become, by type and key.
#[derive(Default)]
struct Known {
    /// With whether its outer frames are missing.
    stacks: FxHashMap<(u64, u64), (StackId, bool)>,
    /// `None` for one that the JVM made up, and hides.
    methods: FxHashMap<(u64, u64), Option<Function>>,
    threads: FxHashMap<(u64, u64), LabelsId>,
}

impl Events {
    /// `None` if the chunk is damaged.
    pub fn read(&mut self, chunk: &Chunk, profile: &mut Recorded) -> Option<()> {
        let (mut kinds, mut about_the_run) = (FxHashMap::default(), None);
        for (&id, of) in &chunk.types.0 {
            kinds.extend(
                KINDS
                    .iter()
                    .find(|kind| kind.0 == of.name)
                    .map(|kind| (id, kind)),
            );
            about_the_run = about_the_run.or((of.name == "jdk.JVMInformation").then_some(id));
        }
        let sighted =
            chunk.types.0.iter().filter_map(|(&id, of)| {
                Some((id, SIGHTINGS.iter().find(|kind| kind.0 == of.name)?.1))
            });
        let (sighted, mut sightings) = (FxHashMap::from_iter(sighted), Vec::new());
        let (mut known, mut events) = (Known::default(), chunk.events);
        while !events.0.is_empty() {
            let (id, bytes) = events.event()?;
            if Some(id) == about_the_run && profile.about.command.is_none() {
                let arguments = chunk.value(id, bytes)?.text("javaArguments");
                profile.about.command = arguments.map(|arguments| format!("java {arguments}"));
            }
            if let Some(&cause) = sighted.get(&id) {
                sightings.extend(known.sighting(chunk, chunk.value(id, bytes)?, cause, profile));
            }
            let Some(&&(_, metric, field)) = kinds.get(&id) else {
                continue;
            };
            let event = chunk.value(id, bytes)?;
            let cost =
                i128::from((field.map_or(Some(1), |name| event.number(name))? as i64).max(0));
            let (stack, is_truncated) = known.stack(chunk, event, profile)?;
            let labels = known.thread(chunk, event, profile);
            let index = self.keys.intern((Sample { stack, labels }, metric));
            self.sums.resize(self.keys.count(), (0, 0));
            self.sums[index].0 += 1;
            let is_wait = METRICS[metric].1 == Unit::Nanoseconds;
            let cost = if is_wait {
                chunk.nanoseconds(cost)
            } else {
                cost
            };
            self.sums[index].1 += cost;
            if let Some(tick) = event.number("startTime") {
                let start = chunk.epoch + chunk.nanoseconds(tick.into());
                let span = [start, start + if is_wait { cost } else { 0 }].map(|at| at as i64);
                self.times.add(Moment::new(index, 0, span, cost as i64));
            }
            self.truncated += u64::from(is_truncated);
        }
        self.threads.add(sightings, profile);
        Some(())
    }

    pub fn add_to(&self, builder: &mut Builder) -> Result<()> {
        ensure!(
            !self.sums.is_empty() || !builder.profile.samples.is_empty(),
            "it has no samples, allocations or waits; record for longer, with `settings=profile`"
        );
        let has = |metric| self.keys.keys().iter().any(|key| key.1 == metric);
        let mut columns = [0; METRICS.len()];
        for metric in (0..METRICS.len()).filter(|&metric| has(metric)) {
            let is_alone = metric == BUFFER_BYTES && !has(SAMPLED_BYTES);
            let (name, unit) = METRICS[if is_alone { SAMPLED_BYTES } else { metric }];
            columns[metric] = builder.profile.metric(name, unit)?;
        }
        let (samples, mut places) = (&mut builder.profile.samples, Vec::new());
        for (&(sample, metric), &(count, cost)) in self.keys.keys().iter().zip(&self.sums) {
            let row = samples.add_samples(sample, count, columns[metric], values::narrow(cost)?);
            places.push((row, columns[metric]));
        }
        samples.times.take_from(&self.times, |key, _| [places[key]]);
        let share = 100 * self.truncated / self.sums.iter().map(|sum| sum.0).sum::<u64>().max(1);
        if share >= NOTABLE_SHARE {
            let message =
                format!("{share}% of the stacks lack their outer frames, so totals are too low");
            let remedy = "record with `-XX:FlightRecorderOptions:stackdepth=1024`";
            builder.report(Code::BrokenStacks.warning(message).remedy(remedy));
        }
        Ok(())
    }
}

impl Known {
    fn sighting(
        &mut self,
        chunk: &Chunk,
        event: Value,
        cause: Option<Cause>,
        profile: &mut Recorded,
    ) -> Option<Sighting> {
        let start = chunk.epoch + chunk.nanoseconds(event.number("startTime")?.into());
        let ticks = cause.map_or(Some(0), |_| event.number("duration"))?;
        let length = chunk.nanoseconds((ticks as i64).max(0).into());
        let (stack, _) = self.stack(chunk, event, profile)?;
        let labels = self.thread(chunk, event, profile);
        // A pipe is read as a file that has no path.
        let has_path = || event.text("path").is_some_and(|path| !path.is_empty());
        let is_pipe = cause == Some(Cause::Disk) && !has_path();
        Some(Sighting {
            sample: Sample { stack, labels },
            span: [
                i64::try_from(start).ok()?,
                i64::try_from(start + length).ok()?,
            ],
            cause: if is_pipe { Some(Cause::Process) } else { cause },
        })
    }

    fn stack(
        &mut self,
        chunk: &Chunk,
        event: Value,
        profile: &mut Recorded,
    ) -> Option<(StackId, bool)> {
        let key = event.key("stackTrace").unwrap_or_default();
        if let Some(&stack) = self.stacks.get(&key) {
            return Some(stack);
        }
        let Some(trace) = chunk.constant(key.0, key.1) else {
            return Some((StackId::EMPTY, false));
        };
        let mut frames = Vec::new();
        for frame in trace.each("frames")?.take(MAX_DEPTH) {
            let method = self.methods.entry(frame.key("method")?);
            let method = *method.or_insert_with(|| function(frame.get("method"), profile));
            // An unknown line is -1.
            let line = u32::try_from(frame.number("lineNumber")? as i32).unwrap_or(0);
            frames.extend(method.map(|method| profile.frame(method, line)));
        }
        let stack = profile
            .stacks
            .extend(StackId::EMPTY, frames.into_iter().rev());
        let is_truncated = trace.number("truncated") == Some(1);
        Some(*self.stacks.entry(key).or_insert((stack, is_truncated)))
    }

    fn thread(&mut self, chunk: &Chunk, event: Value, profile: &mut Recorded) -> LabelsId {
        let key = event
            .key("sampledThread")
            .or_else(|| event.key("eventThread"));
        let (of, key) = key.unwrap_or_default();
        *self.threads.entry((of, key)).or_insert_with(|| {
            let thread = chunk.constant(of, key);
            let mut names = ["javaName", "osName"]
                .into_iter()
                .filter_map(|at| thread?.text(at));
            let name = names.find(|name| !name.is_empty()).unwrap_or_default();
            profile.labels(&[("thread", &name)])
        })
    }
}

/// It has no file. Its definition is found by its name, in any layout of folders.
fn function(method: Option<Value>, profile: &mut Recorded) -> Option<Function> {
    if method.is_some_and(|method| method.number("hidden") == Some(1)) {
        return None;
    }
    let name = || {
        let class = method?.get("type")?.text("name")?.replace('/', ".");
        let (name, descriptor) = (method?.text("name")?, method?.text("descriptor")?);
        let parameters = java_parameters(&descriptor).unwrap_or_default();
        Some(format!("{class}.{name}{parameters}"))
    };
    Some(profile.function(&name().unwrap_or_default(), "", ""))
}
