//! Chrome trace events. They come in no order, so each is kept, in 24 bytes, until the end.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::stream::{label, nanoseconds, number};
use super::v8;
use crate::formats::builder::Builder;
use crate::formats::nesting::Nesting;
use crate::formats::values;
use crate::model::recorded::{FrameId, Function, check_depth};
use crate::model::{Id, LabelsId, Name, Names, Recorded, Sample, Unit};

/// An end event looks for its beginning among this many open spans.
const MAX_OPEN_SEARCHED: usize = 1024;

/// One of `traceEvents`, as written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    ph: Value,
    name: Value,
    pid: Value,
    tid: Value,
    id: Value,
    ts: Value,
    dur: Value,
    args: Option<Box<RawValue>>,
}

/// An event's `args`, which may hold a piece of a V8 profile.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Chunk {
    // The wrappers `args.data` and `data.cpuProfile` are read as chunks too.
    data: Option<Box<Chunk>>,
    cpu_profile: Option<Box<Chunk>>,
    name: Value,
    start_time: Option<f64>,
    end_time: Option<f64>,
    nodes: Vec<v8::Node<i64>>,
    samples: Vec<i64>,
    time_deltas: Vec<f64>,
    lines: Vec<i64>,
}

/// Which ends of a span an event gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    End,
    Begin,
    Whole,
}

/// A stretch of one thread's time.
struct Span {
    start: i64,
    /// `i64::MAX` where it is not known yet.
    end: i64,
    name: Name,
    phase: Phase,
}

/// A process and a thread.
type Thread = (String, String);

/// The events so far. They may come in any order.
#[derive(Default)]
pub struct Trace {
    names: Names,
    spans: BTreeMap<Thread, Vec<Span>>,
    /// A process's name is under an empty thread.
    titles: BTreeMap<Thread, String>,
    /// V8 profiles by process and id, with the thread that started each.
    recordings: BTreeMap<Thread, (String, v8::Recording)>,
    samples: BTreeMap<Thread, Vec<(i64, Name)>>,
    pub stack_frames: Value,
    last: i64,
    untimed: usize,
}

impl Trace {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.recordings.is_empty() && self.samples.is_empty()
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        let thread = (label(&event.pid), label(&event.tid));
        let name = event.name.as_str().unwrap_or("");
        let args = || {
            event
                .args
                .as_ref()
                .and_then(|args| serde_json::from_str::<Chunk>(args.get()).ok())
                .unwrap_or_default()
        };
        let phase = match (event.ph.as_str().unwrap_or(""), name) {
            ("B", _) => Phase::Begin,
            ("E", _) => Phase::End,
            ("X", _) => Phase::Whole,
            ("M", "thread_name" | "process_name") => {
                let owner = if name == "thread_name" {
                    thread
                } else {
                    (thread.0, String::new())
                };
                self.titles.insert(owner, label(&args().name));
                return Ok(());
            }
            ("P", "Profile" | "ProfileChunk") => {
                return self.add_chunk(thread, label(&event.id), *args().data.unwrap_or_default());
            }
            _ => return Ok(()),
        };
        let Some(start) = number(&event.ts).map(nanoseconds) else {
            self.untimed += 1;
            return Ok(());
        };
        let end = number(&event.dur)
            .filter(|_| phase == Phase::Whole)
            .map(|duration| start.saturating_add(nanoseconds(duration.max(0.0))));
        self.last = self.last.max(end.unwrap_or(start));
        let name = self.names.name(name);
        self.spans.entry(thread).or_default().push(Span {
            start,
            end: end.unwrap_or(i64::MAX),
            name,
            phase,
        });
        Ok(())
    }

    fn add_chunk(&mut self, (process, thread): Thread, id: String, chunk: Chunk) -> Result<()> {
        let (owner, recording) = self
            .recordings
            .entry((process, id))
            .or_insert_with(|| (thread.clone(), Default::default()));
        if let Some(start) = chunk.start_time {
            (*owner, recording.start) = (thread, start);
        }
        recording.end = chunk.end_time.unwrap_or(recording.end);
        let profile = chunk.cpu_profile.unwrap_or_default();
        let lines = chunk
            .lines
            .iter()
            .map(|&line| u32::try_from(line).unwrap_or(0))
            .chain(std::iter::repeat(0));
        recording.samples.extend(
            profile
                .samples
                .iter()
                .copied()
                .zip(lines)
                .take(chunk.time_deltas.len()),
        );
        recording
            .deltas
            .extend(chunk.time_deltas.iter().take(profile.samples.len()));
        profile
            .nodes
            .into_iter()
            .try_for_each(|node| recording.add_node(node))
    }

    /// A sample that points into `stackFrames`, as Hermes writes them.
    pub fn add_sample(&mut self, sample: &Value) {
        if let (Some(time), Some(frame)) = (number(&sample["ts"]), sample.get("sf")) {
            let frame = self.names.name(&label(frame));
            self.samples
                .entry((label(&sample["pid"]), label(&sample["tid"])))
                .or_default()
                .push((nanoseconds(time), frame));
        }
    }

    fn labels(&self, (process, thread): &Thread, profile: &mut Recorded) -> LabelsId {
        let titled = |id: &str, thread: &str| {
            self.titles
                .get(&(process.clone(), thread.to_owned()))
                .map_or(id.to_owned(), |title| format!("{title} ({id})"))
        };
        profile.labels(&[
            ("process", &titled(process, "")),
            ("thread", &titled(thread, thread)),
        ])
    }

    /// Samples cover the same time as the spans, so they are a metric of their own, and the first.
    pub fn convert(mut self, builder: &mut Builder) -> Result<()> {
        for ((process, _), (thread, recording)) in &self.recordings {
            let labels = self.labels(&(process.clone(), thread.clone()), &mut builder.profile);
            recording.convert(builder, labels)?;
        }
        for (thread, samples) in std::mem::take(&mut self.samples) {
            self.convert_samples(&thread, samples, &mut builder.profile)?;
        }
        let mut frames = vec![None; self.names.count()];
        let mut unmatched = self.untimed;
        for (thread, mut spans) in std::mem::take(&mut self.spans) {
            let profile = &mut builder.profile;
            unmatched += pair_up(&mut spans, self.last);
            let mut calls = Nesting::new(
                profile.metric("duration", Unit::Nanoseconds)?,
                self.labels(&thread, profile),
            );
            let mut ends: Vec<i64> = Vec::new();
            for span in spans {
                while let Some(end) = ends.pop_if(|end| *end <= span.start) {
                    calls.leave_top(profile, end)?;
                }
                let frame = *frames[span.name.index()]
                    .get_or_insert_with(|| named_frame(&self.names[span.name], profile));
                calls.enter(profile, frame, None, span.start)?;
                ends.push(ends.last().map_or(span.end, |&outer| span.end.min(outer)));
            }
            ends.into_iter()
                .rev()
                .try_for_each(|end| calls.leave_top(profile, end).map(drop))?;
        }
        if unmatched > 0 {
            builder.warn(format!(
                "some events lack their beginning or their end ({unmatched})"
            ));
        }
        Ok(())
    }

    fn convert_samples(
        &self,
        thread: &Thread,
        mut samples: Vec<(i64, Name)>,
        profile: &mut Recorded,
    ) -> Result<()> {
        let (metric, labels) = (
            profile.metric("time", Unit::Nanoseconds)?,
            self.labels(thread, profile),
        );
        samples.sort_by_key(|&(time, _)| time);
        let mut times = BTreeMap::<Name, (u64, i128)>::new();
        for pair in samples.windows(2) {
            let (count, time) = times.entry(pair[0].1).or_default();
            (*count, *time) = (
                *count + 1,
                *time + i128::from(pair[1].0) - i128::from(pair[0].0),
            );
        }
        for (leaf, (count, time)) in times {
            let mut frames = Vec::new();
            for frame in std::iter::successors(self.stack_frames.get(&*self.names[leaf]), |frame| {
                self.stack_frames.get(label(frame.get("parent")?))
            }) {
                frames.push(named_frame(&label(&frame["name"]), profile));
                check_depth(frames.len())?;
            }
            let stack = profile.stack(frames.into_iter().rev())?;
            profile.samples.add_samples(
                Sample { stack, labels },
                count,
                metric,
                values::narrow(time)?,
            );
        }
        Ok(())
    }
}

/// viztracer's `name (file:line)` gives the definition.
fn named_frame(text: &str, profile: &mut Recorded) -> FrameId {
    let (name, file, line) = values::name_and_place(text)
        .filter(|&(.., line)| line > 0)
        .unwrap_or((text, "", 0));
    let function = Function {
        line,
        ..profile.function(name, file, "")
    };
    profile.frame(function, 0)
}

/// Joins each `B` with its `E`, and sorts callers before callees. Returns how many had no partner.
fn pair_up(spans: &mut Vec<Span>, last: i64) -> usize {
    // Stable, so that events of one instant keep the order in which they were written.
    spans.sort_by_key(|span| span.start);
    let (mut open, mut unmatched) = (Vec::<usize>::new(), 0);
    for index in 0..spans.len() {
        let Span {
            start, name, phase, ..
        } = spans[index];
        if phase == Phase::Begin {
            open.push(index);
        } else if phase == Phase::End {
            match open
                .iter()
                .rev()
                .take(MAX_OPEN_SEARCHED)
                .position(|&begun| spans[begun].name == name || name == Name::UNKNOWN)
            {
                Some(depth) => spans[open.remove(open.len() - 1 - depth)].end = start,
                None => unmatched += 1,
            }
        }
    }
    spans.retain(|span| span.phase != Phase::End);
    spans
        .iter_mut()
        .filter(|span| span.end == i64::MAX)
        .for_each(|span| span.end = last.max(span.start));
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    unmatched + open.len()
}
