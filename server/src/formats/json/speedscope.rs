//! speedscope's file format, sampled and evented.

use anyhow::{Context, Result};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};

use super::stream::each;
use crate::formats::builder::Builder;
use crate::formats::nesting::Nesting;
use crate::formats::values::Rounder;
use crate::model::recorded::{FrameId, Function, check_depth};
use crate::model::{Id, Sample, StackId, Stacks, UNKNOWN, Unit};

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
#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: char,
    at: f64,
    frame: u32,
}

/// Samples as a tree of frame indexes, so that a sample takes four bytes however deep it is.
#[derive(Default)]
struct Samples {
    stacks: Stacks<u32>,
    order: Vec<StackId>,
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut samples = Self::default();
        let add = |frames: Vec<u32>| {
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

/// One of `profiles`: the samples or events of a thread.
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
        self.recordings
            .extend((!recording.unit.is_empty()).then_some(recording));
        Ok(())
    }

    pub fn convert(&self, builder: &mut Builder) -> Result<()> {
        // The format does not say what `line` is. It is the definition unless the exporter is
        // known.
        let is_running_line = ["py-spy", "rbspy"]
            .iter()
            .any(|name| self.exporter.starts_with(name));
        let convert = |frame: &Frame| {
            let line = frame
                .line
                .and_then(|line| u32::try_from(line).ok())
                .unwrap_or(0);
            let name = if frame.name == UNKNOWN {
                ""
            } else {
                &frame.name
            };
            let function = builder
                .profile
                .function(name, frame.file.as_deref().unwrap_or(""), "");
            if is_running_line {
                builder.profile.frame(function, line)
            } else {
                builder.profile.frame(Function { line, ..function }, 0)
            }
        };
        let frames: Vec<_> = self.shared.frames.iter().map(convert).collect();
        let mut rounders: [Rounder; 3] = Default::default();
        self.recordings
            .iter()
            .try_for_each(|recording| recording.convert(&frames, &mut rounders, builder))
    }
}

impl Recording {
    fn convert(
        &self,
        frames: &[FrameId],
        rounders: &mut [Rounder; 3],
        builder: &mut Builder,
    ) -> Result<()> {
        let frame = |index: u32| {
            frames
                .get(index as usize)
                .copied()
                .context("a sample names a frame that the file lacks; export it again")
        };
        let (unit, scale) = Unit::parse(&self.unit);
        let name = match unit {
            Unit::Nanoseconds => "time",
            Unit::Bytes => "bytes",
            Unit::Count => "samples",
        };
        let profile = &mut builder.profile;
        let (metric, labels) = (
            profile.metric(name, unit)?,
            profile.labels(&[("thread", &self.name)]),
        );
        let mut stacks = vec![StackId::EMPTY];
        for (_, parent, index) in self.samples.stacks.iter() {
            stacks.push(profile.stacks.push(stacks[parent.index()], frame(index)?));
        }
        for (sample, weight) in self.samples.order.iter().zip(&self.weights) {
            let cost = rounders[unit as usize].round(weight * scale as f64)?;
            let count = if unit == Unit::Count {
                cost.max(0) as u64
            } else {
                1
            };
            profile.samples.add_samples(
                Sample {
                    stack: stacks[sample.index()],
                    labels,
                },
                count,
                metric,
                cost,
            );
        }
        let time = |at: f64| (at * scale as f64).round() as i64;
        let mut calls = Nesting::new(metric, labels);
        for event in &self.events {
            if event.kind == 'O' {
                calls.enter(profile, frame(event.frame)?, None, time(event.at))?;
            } else {
                calls.leave(profile, frame(event.frame)?, time(event.at))?;
            }
        }
        if calls.close(profile, time(self.end_value))? > 0
            || self.samples.order.len() != self.weights.len()
        {
            builder.warn("some frames are never closed, or some samples have no weight");
        }
        Ok(())
    }
}
