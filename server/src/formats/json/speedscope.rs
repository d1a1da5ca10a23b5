//! speedscope's file format, sampled and evented.

use std::cell::Cell;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};

use super::stream::each;
use crate::formats::builder::Builder;
use crate::formats::nesting::{CROSSED, Nesting};
use crate::formats::owners::{Owner, Owners};
use crate::formats::values::{RBSPY_C_MARK, Rounder, has_wrapped};
use crate::model::recorded::{FrameId, Function, check_depth};
use crate::model::{Id, MetricKind, Sample, StackId, Stacks, UNKNOWN, Unit};

/// The format does not say what `line` is. It is the definition, except from these exporters.
const RUNNING_LINE_EXPORTERS: [&str; 4] = ["py-spy", "rbspy", "Austin2Speedscope", "memray"];
/// These sample a thread whether it works or waits.
const WALL_CLOCK_EXPORTERS: [&str; 2] = ["pyinstrument", "Microsoft.Diagnostics.Tracing"];

/// The titles of profiles that measure something, rather than being a thread, and their metrics.
const METRIC_TITLES: [(&str, &str); 8] = [
    ("cpu", "cpu"),
    ("cpu time", "cpu"),
    ("wall", "wall"),
    ("wall time", "wall"),
    ("memory", "allocated"),
    ("memory allocation", "allocated"),
    ("memory deallocation", "freed"),
    ("allocations", "allocations"),
];

/// One of `shared.frames`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    name: String,
    file: Option<String>,
    line: Option<i64>,
}

/// What all the profiles of a file refer to.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Shared {
    frames: Vec<Frame>,
}

/// A frame opens or closes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: Kind,
    at: f64,
    frame: i64,
}

#[derive(Default, Deserialize)]
#[serde(from = "String")]
struct Kind {
    is_opening: bool,
}

impl From<String> for Kind {
    fn from(text: String) -> Self {
        Self {
            is_opening: text == "O",
        }
    }
}

/// Samples as a tree of frame indexes, so that a sample takes four bytes however deep it is.
#[derive(Default)]
struct Samples {
    stacks: Stacks<i64>,
    order: Vec<StackId>,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut samples = Self::default();
        let add = |frames: Vec<i64>| {
            check_depth(frames.len())?;
            samples
                .order
                .push(samples.stacks.extend(StackId::EMPTY, frames));
            Ok(())
        };
        each(add).deserialize(json)?;
        Ok(samples)
    }
}

/// One of `profiles`: the samples or events of a thread, or of one of its metrics.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recording {
    name: String,
    unit: String,
    end_value: f64,
    samples: Samples,
    weights: Vec<f64>,
    events: Vec<Event>,
}

/// The top-level keys.
#[derive(Default)]
pub struct File {
    pub shared: Shared,
    pub exporter: String,
    recordings: Vec<Recording>,
}

impl File {
    pub fn is_empty(&self) -> bool {
        self.recordings.is_empty()
    }

    pub fn add(&mut self, recording: Recording) -> Result<()> {
        let has_costs = !(recording.weights.is_empty() && recording.events.is_empty());
        self.recordings
            .extend((has_costs || !recording.unit.is_empty()).then_some(recording));
        Ok(())
    }

    pub fn convert(&self, builder: &mut Builder) -> Result<()> {
        let mut exporters = RUNNING_LINE_EXPORTERS.iter();
        let is_running_line = exporters.any(|name| self.exporter.starts_with(name))
            && !self
                .shared
                .frames
                .iter()
                .any(|frame| frame.name.ends_with(RBSPY_C_MARK));
        let convert = |frame: &Frame| {
            let file = frame.file.as_deref().unwrap_or("");
            if let Some(owner) = Owner::parse(&frame.name).filter(|_| file.is_empty()) {
                return Meaning::Owner(owner);
            }
            let line = frame
                .line
                .and_then(|line| u32::try_from(line).ok())
                .unwrap_or(0);
            let name = if frame.name == UNKNOWN {
                ""
            } else {
                &frame.name
            };
            let function = builder.profile.function(name, file, "");
            Meaning::Code(if is_running_line {
                builder.profile.frame(function, line)
            } else {
                builder.profile.frame(Function { line, ..function }, 0)
            })
        };
        let frames = Frames {
            listed: self.shared.frames.iter().map(convert).collect(),
            unknown: Meaning::Code(FrameId::default()),
            misses: Cell::new(0),
        };
        let mut rounders = FxHashMap::<usize, Rounder>::default();
        let titled = self.titled_metrics();
        for recording in &self.recordings {
            let (unit, _) = Unit::parse(&recording.unit);
            let (name, owners) = recording.subject(unit, &titled);
            let metric = builder.profile.metric(name, unit)?;
            if recording.has_unknown_unit() {
                builder.warn(format!(
                    "speedscope has no unit `{}`, so its figures are shown as they are written",
                    recording.unit
                ));
            }
            if let Some(kind) = self.clock(recording).filter(|_| unit == Unit::Nanoseconds) {
                builder.profile.about.metrics[metric].kind = kind;
            }
            if name == "cpu" {
                builder.profile.about.default_metric.get_or_insert(metric);
            }
            let rounder = rounders.entry(metric).or_default();
            recording.add_samples(&frames, metric, &owners, rounder, builder)?;
            let mut calls = Nesting::new(metric, owners.labels(&mut builder.profile));
            // Events do not say whether they were traced. The exporters that name themselves, such
            // as pyinstrument, dotnet-trace and speedscope, make them from samples.
            calls.counts_calls = self.exporter.is_empty();
            recording.add_events(&frames, calls, builder)?;
        }
        builder.lost_values(frames.misses.get());
        Ok(())
    }

    /// Whether times are of the CPU or elapsed, where a title or the exporter tells.
    fn clock(&self, recording: &Recording) -> Option<MetricKind> {
        let is_wall = |name: &&str| self.exporter.starts_with(name);
        let by_exporter = || {
            WALL_CLOCK_EXPORTERS
                .iter()
                .any(is_wall)
                .then_some(MetricKind::Wall)
        };
        (recording
            .title()
            .and_then(|(metric, _)| metric.parse().ok()))
        .or_else(by_exporter)
    }

    /// The metrics that titles name, with their units.
    fn titled_metrics(&self) -> FxHashSet<(&'static str, &'static str)> {
        let titled = self.recordings.iter().filter_map(|recording| {
            Some((recording.title()?.0, Unit::parse(&recording.unit).0.name()))
        });
        titled.collect()
    }
}

/// What one of `shared.frames` stands for.
enum Meaning {
    Code(FrameId),
    Owner(Owner),
}

struct Frames {
    /// By index.
    listed: Vec<Meaning>,
    /// Stands for a frame that is not listed, and `misses` counts how often.
    unknown: Meaning,
    misses: Cell<u64>,
}

impl Frames {
    fn get(&self, index: i64) -> &Meaning {
        let frame = usize::try_from(index)
            .ok()
            .and_then(|at| self.listed.get(at));
        self.misses
            .set(self.misses.get() + u64::from(frame.is_none()));
        frame.unwrap_or(&self.unknown)
    }
}

impl Recording {
    /// Its weights may then be anything, and are no number of samples.
    fn has_unknown_unit(&self) -> bool {
        let is_count = ["none", "count", "samples"].contains(&&*self.unit.to_lowercase());
        Unit::parse(&self.unit).0 == Unit::Count && !is_count
    }

    /// The metric that its name gives, and the rest of Austin's `CPU time profile for 7:0:8`.
    fn title(&self) -> Option<(&'static str, &str)> {
        let (title, ids) = self
            .name
            .split_once(" profile for ")
            .unwrap_or((&self.name, ""));
        let mut titles = METRIC_TITLES.iter();
        let &(_, metric) = titles.find(|(known, _)| title.eq_ignore_ascii_case(known))?;
        Some((metric, ids))
    }

    /// Its metric, process and thread. A metric is named after its unit, unless the file has two
    /// in that unit.
    fn subject(&self, unit: Unit, titled: &FxHashSet<(&str, &str)>) -> (&str, Owners) {
        let mut name = match unit {
            Unit::Nanoseconds => "time",
            Unit::Bytes => "bytes",
            Unit::Count if self.unit.is_empty() => "weight",
            Unit::Count if self.has_unknown_unit() => &self.unit,
            Unit::Count => "samples",
        };
        let (mut process, mut thread) = ("", &*self.name);
        if let Some((metric, ids)) = self.title().filter(|_| titled.len() > 1) {
            (process, thread) = ids.split_once(':').unwrap_or(("", ids));
            let rivals = titled.iter().filter(|(_, other)| *other == unit.name());
            if rivals.count() > 1 || metric == "allocations" {
                name = metric;
            }
        }
        let (process, thread) = (process.to_owned(), thread.to_owned());
        (name, Owners { process, thread })
    }

    fn add_samples(
        &self,
        frames: &Frames,
        metric: usize,
        owners: &Owners,
        rounder: &mut Rounder,
        builder: &mut Builder,
    ) -> Result<()> {
        let (profile, (unit, scale)) = (&mut builder.profile, Unit::parse(&self.unit));
        // By the ids of `self.samples`. `all_owners` has an entry for each set of labels in use.
        let mut samples = vec![Sample {
            stack: StackId::EMPTY,
            labels: owners.labels(profile),
        }];
        let mut all_owners = FxHashMap::from_iter([(samples[0].labels, owners.clone())]);
        for (_, parent, index) in self.samples.stacks.iter() {
            let mut sample = samples[parent.index()];
            match frames.get(index) {
                &Meaning::Code(frame) => sample.stack = profile.stacks.push(sample.stack, frame),
                Meaning::Owner(owner) => {
                    let mut owners = all_owners[&sample.labels].clone();
                    owners.add(owner);
                    sample.labels = owners.labels(profile);
                    all_owners.insert(sample.labels, owners);
                }
            }
            samples.push(sample);
        }
        let counts_samples = unit == Unit::Count && !self.has_unknown_unit();
        for (stack, weight) in self.samples.order.iter().zip(&self.weights) {
            let weight = weight * scale as f64;
            if unit == Unit::Nanoseconds && has_wrapped(weight) {
                frames.misses.set(frames.misses.get() + 1);
                continue;
            }
            let cost = rounder.round(weight)?;
            let count = if counts_samples {
                cost.max(0) as u64
            } else {
                1
            };
            profile
                .samples
                .add_samples(samples[stack.index()], count, metric, cost);
        }
        if self.samples.order.len() != self.weights.len() {
            builder.warn("some samples have no weight");
        }
        Ok(())
    }

    fn add_events(&self, frames: &Frames, mut calls: Nesting, builder: &mut Builder) -> Result<()> {
        let (profile, (_, scale)) = (&mut builder.profile, Unit::parse(&self.unit));
        let time = |at: f64| (at * scale as f64).round() as i64;
        let (mut crossed, mut unmatched) = (0, 0);
        for event in &self.events {
            let &Meaning::Code(frame) = frames.get(event.frame) else {
                continue;
            };
            if event.kind.is_opening {
                calls.enter(profile, frame, None, time(event.at))?;
            } else if let Some(depth) = calls.depth_of(frame) {
                crossed += usize::from(depth + 1 < calls.depth());
                calls.leave_at(profile, depth, time(event.at))?;
            } else {
                unmatched += 1;
            }
        }
        unmatched += calls.close(profile, time(self.end_value))?;
        if crossed > 0 {
            builder.warn(format!("{CROSSED} ({crossed})"));
        }
        if unmatched > 0 {
            builder.warn(format!(
                "some frames are never opened, or never closed ({unmatched})"
            ));
        }
        Ok(())
    }
}
