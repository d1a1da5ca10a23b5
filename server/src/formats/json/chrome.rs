//! Chrome trace events. They come in no order, so each is kept, in 24 bytes, until the end.

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::chunks::{self, Chunk, Piece};
use super::spans::{self, Phase, Span};
use super::stream::{label, nanoseconds, number};
use super::tolerant;
use crate::formats::builder::Builder;
use crate::formats::nesting::{CROSSED, Nesting};
use crate::formats::owners::Owner;
use crate::formats::values;
use crate::model::recorded::{FrameId, Function, check_depth};
use crate::model::{Code, Id, LabelsId, Moment, Name, Names, Recorded, Sample, Unit};

/// The categories of the events that py-spy and `dotnet-trace` make from samples.
const PY_SPY: &str = "py-spy";
const SAMPLED_CATEGORIES: [&str; 2] = [PY_SPY, "sampleEvent"];
/// Only the converter of Hermes's samples writes this argument.
const HERMES_ARGUMENT: &str = "\"allocatedName\"";
/// clang ends a trace with a span for each of its sums, which has this argument.
const CLANG_SUM_ARGUMENT: &str = "\"avg ms\"";

/// One of `traceEvents`, as written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    ph: Value,
    name: Value,
    cat: Value,
    pid: Value,
    tid: Value,
    id: Value,
    id2: Value,
    ts: Value,
    dur: Value,
    args: Option<Box<RawValue>>,
}

impl Event {
    fn args<T: DeserializeOwned + Default>(&self, lost: &Cell<u64>) -> T {
        let args = self.args.as_ref();
        args.and_then(|args| tolerant::from_str(args.get(), lost))
            .unwrap_or_default()
    }

    fn has_argument(&self, quoted: &str) -> bool {
        self.args
            .as_ref()
            .is_some_and(|args| args.get().contains(quoted))
    }

    fn is_made_from_samples(&self) -> bool {
        SAMPLED_CATEGORIES
            .iter()
            .any(|category| self.cat == *category)
            || self.has_argument(HERMES_ARGUMENT)
    }
}

/// The `args` of py-spy's events: the line that was running.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RunningLine {
    filename: String,
    line: Option<u32>,
}

/// A process and a thread.
type Thread = (String, String);

/// The events so far. They may come in any order.
#[derive(Default)]
pub struct Trace {
    names: Names,
    spans: BTreeMap<Thread, Vec<Span>>,
    /// Those that may overlap, by process and by their category and id.
    async_spans: BTreeMap<(String, String), Vec<Span>>,
    /// A process's name is under an empty thread.
    titles: BTreeMap<Thread, String>,
    /// Where a sampler spells out the whole label.
    thread_labels: BTreeMap<Thread, String>,
    /// Of V8 profiles, by process and id.
    pieces: BTreeMap<(String, String), Vec<Piece>>,
    samples: BTreeMap<Thread, Vec<(i64, Name)>>,
    pub stack_frames: Value,
    last: i64,
    untimed: usize,
    lost_values: Cell<u64>,
    /// The spans were made from samples, so they do not count calls.
    is_sampled: bool,
    /// The line in a span's name is the one that was running, not the definition.
    has_running_lines: bool,
}

impl Trace {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
            && self.async_spans.is_empty()
            && self.pieces.is_empty()
            && self.samples.is_empty()
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        let thread = (label(&event.pid), label(&event.tid));
        let name = event.name.as_str().unwrap_or("");
        let phase = match (event.ph.as_str().unwrap_or(""), name) {
            ("B" | "b" | "S", _) => Phase::Begin,
            ("E" | "e" | "F", _) => Phase::End,
            ("X", _) if name.starts_with("Total ") && event.has_argument(CLANG_SUM_ARGUMENT) => {
                return Ok(());
            }
            ("X", _) => Phase::Whole,
            ("M", "thread_name" | "process_name") => {
                let owner = if name == "thread_name" {
                    thread
                } else {
                    (thread.0, String::new())
                };
                self.titles
                    .insert(owner, label(&event.args::<Chunk>(&self.lost_values).name));
                return Ok(());
            }
            ("P", "Profile" | "ProfileChunk") | (_, "CpuProfile") => {
                self.add_chunk(thread, &event);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let time = |value: &Value| number(value).filter(|&it| !values::has_wrapped(it * 1e3));
        let Some(start) = time(&event.ts).map(nanoseconds) else {
            self.untimed += 1;
            return Ok(());
        };
        let is_lost = phase == Phase::Whole && !event.dur.is_null() && time(&event.dur).is_none();
        *self.lost_values.get_mut() += u64::from(is_lost);
        let end = (time(&event.dur).or(is_lost.then_some(0.0)))
            .filter(|_| phase == Phase::Whole)
            .map(|duration| start.saturating_add(nanoseconds(duration.max(0.0))));
        let is_async = !matches!(event.ph.as_str(), Some("B" | "E" | "X"));
        if !is_async {
            self.last = self.last.max(end.unwrap_or(start));
        }
        self.is_sampled = self.is_sampled || event.is_made_from_samples();
        let name = if event.cat != PY_SPY {
            self.names.name(name)
        } else if let Some(owner) = Owner::parse(name) {
            // The event's own ids say as much, but for the thread's name.
            if let Owner::Thread(title) = owner {
                self.thread_labels.insert(thread, title);
            }
            return Ok(());
        } else {
            let RunningLine { filename, line } = event.args(&self.lost_values);
            self.has_running_lines = true;
            self.names
                .name(&format!("{name} ({filename}:{})", line.unwrap_or(0)))
        };
        let spans = match is_async {
            true => self.async_spans.entry((
                thread.0,
                format!("{} {} {}", event.cat, event.id, event.id2),
            )),
            false => self.spans.entry(thread),
        };
        spans.or_default().push(Span {
            start,
            end: end.unwrap_or(i64::MAX),
            name,
            phase,
        });
        Ok(())
    }

    fn add_chunk(&mut self, (process, thread): Thread, event: &Event) {
        // A `CpuProfile` event has no id, and is about its own thread.
        let id = if event.id.is_null() && event.name == "CpuProfile" {
            thread.clone()
        } else {
            label(&event.id)
        };
        let pieces = self.pieces.entry((process, id)).or_default();
        let time = number(&event.ts).map(nanoseconds);
        pieces.push(Piece {
            time: time.or(pieces.last().map(|last| last.time)).unwrap_or(0),
            thread,
            chunk: *event
                .args::<Chunk>(&self.lost_values)
                .data
                .unwrap_or_default(),
        });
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
        let spelled = self.thread_labels.get(&(process.clone(), thread.clone()));
        profile.labels(&[
            ("process", &titled(process, "")),
            ("thread", spelled.unwrap_or(&titled(thread, thread))),
        ])
    }

    /// Samples cover the same time as the spans, so they are a metric of their own, and the first.
    pub fn convert(mut self, builder: &mut Builder) -> Result<()> {
        self.convert_v8_profiles(builder)?;
        for (thread, samples) in std::mem::take(&mut self.samples) {
            self.convert_samples(&thread, samples, &mut builder.profile)?;
        }
        if self.has_running_lines && self.spans.len() > 1 {
            let message = "py-spy's Chrome trace gives a thread's last stack all the time for which it then waited, or had ended";
            builder.report(
                Code::FlawedProfile
                    .warning(message)
                    .remedy("record with `--format raw`"),
            );
        }
        let mut frames = vec![None; self.names.count()];
        let (mut unmatched, mut crossed) = (self.untimed, 0);
        for (thread, mut spans) in std::mem::take(&mut self.spans) {
            unmatched += spans::pair_up(&mut spans);
            crossed += self.nest(
                &mut spans,
                "duration",
                &thread,
                &mut frames,
                &mut builder.profile,
            )?;
        }
        // These overlap all others, and many outlast the trace.
        for ((process, _), mut spans) in std::mem::take(&mut self.async_spans) {
            spans::pair_up(&mut spans);
            spans.retain(|span| span.end != i64::MAX);
            let owner = (process, "async".to_owned());
            self.nest(
                &mut spans,
                "async duration",
                &owner,
                &mut frames,
                &mut builder.profile,
            )?;
        }
        if crossed > 0 {
            builder.warn(format!("{CROSSED} ({crossed})"));
        }
        if unmatched > 0 {
            builder.warn(format!(
                "some events lack their beginning or their end ({unmatched})"
            ));
        }
        builder.lost_values(self.lost_values.get());
        Ok(())
    }

    fn convert_v8_profiles(&mut self, builder: &mut Builder) -> Result<()> {
        let mut all = Vec::new();
        for ((process, _), pieces) in std::mem::take(&mut self.pieces) {
            all.extend(
                chunks::join(pieces)?
                    .into_iter()
                    .map(|it| (process.clone(), it)),
            );
        }
        if let doubles @ 1.. = chunks::drop_doubles(&mut all) {
            let description = format!(
                "Left out: {doubles} of its V8 profiles, as another samples the same thread at the same time"
            );
            builder.profile.about.descriptions.push(description);
        }
        for (process, joined) in all {
            if !joined.has_start && !joined.recording.samples.is_empty() {
                builder.warn(
                    "it lacks the start of a V8 profile; \
                     samples of the functions that were named there are left out",
                );
            }
            let labels = self.labels(&(process, joined.thread), &mut builder.profile);
            joined.recording.convert(builder, labels)?;
        }
        Ok(())
    }

    /// As `spans::nest`. `frames` has those so far, by name.
    fn nest(
        &self,
        spans: &mut [Span],
        metric: &str,
        thread: &Thread,
        frames: &mut [Option<FrameId>],
        profile: &mut Recorded,
    ) -> Result<usize> {
        if spans.is_empty() {
            return Ok(0);
        }
        let metric = profile.metric(metric, Unit::Nanoseconds)?;
        let mut calls = Nesting::new(metric, self.labels(thread, profile));
        calls.counts_calls = !self.is_sampled;
        spans::nest(spans, self.last, &mut calls, profile, |name, profile| {
            *frames[name.index()].get_or_insert_with(|| self.frame(&self.names[name], profile))
        })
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
        let mut spans = BTreeMap::<Name, Vec<_>>::new();
        for pair in samples.windows(2) {
            spans
                .entry(pair[0].1)
                .or_default()
                .push([pair[0].0, pair[1].0]);
        }
        for (leaf, spans) in spans {
            let mut frames = Vec::new();
            for frame in std::iter::successors(self.stack_frames.get(&*self.names[leaf]), |frame| {
                self.stack_frames.get(label(frame.get("parent")?))
            }) {
                let known = hermes_frame(frame, frames.is_empty(), profile);
                frames.push(known.unwrap_or_else(|| self.frame(&label(&frame["name"]), profile)));
                check_depth(frames.len())?;
            }
            let stack = profile.stack(frames.into_iter().rev())?;
            for [start, end] in spans {
                let cost = values::narrow(i128::from(end) - i128::from(start))?;
                let row = (profile.samples).add_samples(Sample { stack, labels }, 1, metric, cost);
                (profile.samples.times).add(Moment::new(row, metric, [start, end], cost));
            }
        }
        Ok(())
    }

    /// viztracer's `name (file:line)` gives the definition.
    fn frame(&self, text: &str, profile: &mut Recorded) -> FrameId {
        let (name, file, line) = values::name_and_place(text)
            .filter(|&(.., line)| line > 0 || self.has_running_lines)
            .unwrap_or((text, "", 0));
        let function = profile.function(name, file, "");
        if self.has_running_lines {
            profile.frame(function, line)
        } else {
            profile.frame(Function { line, ..function }, 0)
        }
    }
}

/// Hermes names a frame `name(file:line:column)`. The line of a leaf is only that of its definition.
fn hermes_frame(frame: &Value, is_leaf: bool, profile: &mut Recorded) -> Option<FrameId> {
    let [line, start, column] = ["line", "funcLine", "column"].map(|key| number(&frame[key]));
    let place = format!(":{}:{})", line?, column?);
    let (name, file) = frame["name"]
        .as_str()?
        .strip_suffix(&place)?
        .split_once('(')?;
    let function = Function {
        line: start? as u32,
        ..profile.function(name, file, "")
    };
    Some(profile.frame(
        function,
        if is_leaf && line == start {
            0
        } else {
            line? as u32
        },
    ))
}
