//! stackprof's JSON. It has a call graph with self costs by line and, if asked, every stack.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use super::builder::Builder;
use super::format::{Format, Sniff};
use super::input::Input;
use super::{json, values};
use crate::model::recorded::{Frame, Function};
use crate::model::{Call, Code, LabelsId, MetricKind, Recorded, Sample, Site, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "stackprof",
    sniff: Sniff::Text(|head| json::has_keys(head, &["missed_samples"])),
    read,
    ..Format::DEFAULT
};

const COLLECTOR: &str = "(garbage collection)";
/// From this part of the ticks, those that were missed matter more than lines do.
const NOTABLY_MISSED: f64 = 0.05;

#[derive(Deserialize)]
struct File {
    mode: String,
    interval: Option<u32>,
    #[serde(default)]
    samples: u64,
    /// The ticks that came while a C function kept Ruby from taking the sample before.
    #[serde(default)]
    missed_samples: u64,
    frames: BTreeMap<u64, Method>,
    /// For each stack: its depth, its frames from the outermost, and its count.
    #[serde(default)]
    raw: Vec<u64>,
    /// Laid out alike, since stackprof 0.2.26.
    #[serde(default)]
    raw_lines: Vec<u64>,
    /// For each sample, the microseconds since the one before.
    #[serde(default)]
    raw_timestamp_deltas: Vec<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Method {
    name: String,
    file: Option<String>,
    line: Option<i64>,
    samples: u32,
    /// The samples in each callee.
    edges: BTreeMap<u64, u32>,
    /// The total and self samples of each line.
    lines: BTreeMap<i64, Vec<u32>>,
}

struct Reader<'a> {
    profile: &'a mut Recorded,
    functions: BTreeMap<u64, Function>,
    metric: usize,
    /// Of one sample.
    weight: i128,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (file, profile) = (json::parse::<File>(input, builder)?, &mut builder.profile);
    let interval = i128::from(file.interval.unwrap_or(1).max(1));
    let is_timed = file.mode == "wall" && file.interval > Some(0);
    let (name, unit, weight) = match &*file.mode {
        _ if is_timed => ("wall", Unit::Nanoseconds, 1000 * interval),
        "object" => ("allocations", Unit::Count, interval),
        // The CPU's timer fires at the kernel's tick, whatever the interval.
        _ => ("samples", Unit::Count, 1),
    };
    let metric = profile.metric(name, unit)?;
    if file.mode == "cpu" {
        profile.about.metrics[metric].kind = MetricKind::Cpu;
    }
    let function = |(&id, method): (&u64, &Method)| {
        let path = method.file.as_deref().filter(|&path| path != "<cfunc>");
        let function = profile.function(&method.name, path.unwrap_or_default(), "");
        let line = method.line.and_then(|it| it.try_into().ok()).unwrap_or(0);
        (id, Function { line, ..function })
    };
    let mut reader = Reader {
        functions: file.frames.iter().map(function).collect(),
        metric,
        weight,
        profile,
    };
    let missed = if is_timed { file.missed_samples } else { 0 };
    let has_missed = missed as f64 > NOTABLY_MISSED * (missed as f64 + file.samples as f64);
    let has_lines = file.raw.len() == file.raw_lines.len();
    let has_times = has_missed && !file.raw_timestamp_deltas.is_empty();
    if !file.raw.is_empty() && (has_lines || has_times) {
        let lines = if has_lines { &file.raw_lines[..] } else { &[] };
        let times = if has_times {
            &file.raw_timestamp_deltas[..]
        } else {
            &[]
        };
        return reader.add_stacks(&file.raw, lines, times);
    }
    (file.frames.iter()).try_for_each(|(id, method)| reader.add_method(id, method))?;
    if has_missed {
        let cost = reader.cost(missed)?;
        (reader.profile.sites).add_samples(Site::default(), missed, metric, cost);
        let message = "stackprof missed samples during long calls of C functions, so their time has no function";
        builder.report(
            Code::FlawedProfile
                .warning(message)
                .remedy("record with `raw: true`"),
        );
    }
    Ok(())
}

impl Reader<'_> {
    fn cost(&self, samples: u64) -> Result<i64> {
        values::narrow(i128::from(samples) * self.weight)
    }

    /// One that is not listed is the unknown function.
    fn function(&self, id: &u64) -> Function {
        self.functions.get(id).copied().unwrap_or_default()
    }

    /// `lines` and `times` may be empty. Without times, each sample is one interval long.
    fn add_stacks(&mut self, mut raw: &[u64], mut lines: &[u64], mut times: &[u64]) -> Result<()> {
        while let Some(&depth) = raw.first() {
            let length = usize::try_from(depth)?.saturating_add(2);
            let Some([_, ids @ .., count]) = raw.split_off(..length) else {
                anyhow::bail!("its last stack is not whole; record it again");
            };
            let lines = lines.split_off(..length).unwrap_or_default();
            let frame = |(index, id): (usize, &u64)| {
                let line = lines.get(index + 1).and_then(|&line| line.try_into().ok());
                self.profile.frame(self.function(id), line.unwrap_or(0))
            };
            let frames = Vec::from_iter(ids.iter().enumerate().map(frame));
            let (stack, labels) = (self.profile.stack(frames.into_iter())?, LabelsId::default());
            let cost = match times.split_off(..usize::try_from(*count)?) {
                Some(own) => values::narrow(own.iter().map(|&it| 1000 * i128::from(it)).sum())?,
                None => self.cost(*count)?,
            };
            // The collector misses no tick. A gap before its sample is that of a call which got none.
            let root = ids.first().map(|id| self.function(id).name);
            let is_collector = root.is_some_and(|name| &*self.profile.names[name] == COLLECTOR);
            let gap = if is_collector {
                (cost - self.cost(*count)?).max(0)
            } else {
                0
            };
            if gap > 0 {
                let stack = StackId::EMPTY;
                (self.profile.samples).add_samples(Sample { stack, labels }, 0, self.metric, gap);
            }
            let cost = cost - gap;
            (self.profile.samples).add_samples(Sample { stack, labels }, *count, self.metric, cost);
        }
        Ok(())
    }

    fn add_method(&mut self, id: &u64, method: &Method) -> Result<()> {
        let declared = self.functions[id];
        let function = self.profile.functions.intern(declared);
        let site = |line| Site {
            at: Frame {
                function,
                file: declared.file,
                line,
                ..Frame::default()
            },
            nested: false,
            labels: LabelsId::default(),
        };
        let mut left = method.samples;
        let lines = method.lines.iter().map(|(&line, counts)| {
            (
                line.try_into().unwrap_or(0),
                counts.get(1).copied().unwrap_or(0),
            )
        });
        for (line, samples) in lines.chain([(0, u32::MAX)]) {
            let samples = samples.min(left);
            left -= samples;
            let cost = self.cost(samples.into())?;
            (self.profile.sites).add_samples(site(line), samples.into(), self.metric, cost);
        }
        for (callee, &samples) in &method.edges {
            let callee = self.function(callee);
            let call = Call {
                site: site(0),
                callee: self.profile.functions.intern(callee),
                callee_nested: false,
            };
            let cost = self.cost(samples.into())?;
            self.profile.calls.add_one(call, 0, self.metric, cost);
        }
        Ok(())
    }
}
