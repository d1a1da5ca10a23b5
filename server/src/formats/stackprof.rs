//! stackprof's JSON. It has a call graph with self costs by line and, if asked, every stack.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::builder::Builder;
use super::format::{Format, Sniff};
use super::input::Input;
use super::{json, values};
use crate::model::recorded::{Frame, Function};
use crate::model::{Call, LabelsId, MetricKind, Recorded, Sample, Site, Unit};

pub static FORMAT: Format = Format {
    name: "stackprof",
    sniff: Sniff::Text(|head| json::has_keys(head, &["missed_samples"])),
    read,
    ..Format::DEFAULT
};

const DAMAGED: &str = "it refers to a frame that is not listed; record it again";

#[derive(Deserialize)]
struct File {
    mode: String,
    interval: Option<u32>,
    frames: BTreeMap<u64, Method>,
    /// For each stack: its depth, its frames from the outermost, and its count.
    #[serde(default)]
    raw: Vec<u64>,
    /// Laid out alike, since stackprof 0.2.26.
    #[serde(default)]
    raw_lines: Vec<u64>,
}

#[derive(Deserialize)]
struct Method {
    name: String,
    file: Option<String>,
    line: Option<u32>,
    samples: u32,
    /// The samples in each callee.
    #[serde(default)]
    edges: BTreeMap<u64, u32>,
    /// The total and self samples of each line.
    #[serde(default)]
    lines: BTreeMap<u32, (u64, u32)>,
}

struct Reader<'a> {
    profile: &'a mut Recorded,
    functions: BTreeMap<u64, Function>,
    metric: usize,
    /// Of one sample.
    weight: i128,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (file, profile) = (json::parse::<File>(input)?, &mut builder.profile);
    let interval = i128::from(file.interval.unwrap_or(1));
    let (name, unit, weight) = match &*file.mode {
        "wall" => ("wall", Unit::Nanoseconds, 1000 * interval),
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
        let line = method.line.unwrap_or(0);
        (id, Function { line, ..function })
    };
    let mut reader = Reader {
        functions: file.frames.iter().map(function).collect(),
        metric,
        weight,
        profile,
    };
    match !file.raw.is_empty() && file.raw.len() == file.raw_lines.len() {
        true => reader.add_stacks(&file.raw, &file.raw_lines),
        false => (file.frames.iter()).try_for_each(|(id, method)| reader.add_method(id, method)),
    }
}

impl Reader<'_> {
    fn cost(&self, samples: u64) -> Result<i64> {
        values::narrow(i128::from(samples) * self.weight)
    }

    fn add_stacks(&mut self, mut raw: &[u64], mut lines: &[u64]) -> Result<()> {
        while let Some(&depth) = raw.first() {
            let length = usize::try_from(depth)?.saturating_add(2);
            let own = raw.split_off(..length).zip(lines.split_off(..length));
            let Some(([_, ids @ .., count], [_, lines @ .., _])) = own else {
                anyhow::bail!("its last stack is not whole; record it again");
            };
            let frame = |(id, &line): (&u64, &u64)| {
                let function = *self.functions.get(id).context(DAMAGED)?;
                Ok(self.profile.frame(function, line.try_into().unwrap_or(0)))
            };
            let frames = ids
                .iter()
                .zip(lines)
                .map(frame)
                .collect::<Result<Vec<_>>>()?;
            let (stack, labels) = (self.profile.stack(frames.into_iter())?, LabelsId::default());
            let cost = self.cost(*count)?;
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
        let lines = method.lines.iter().map(|(&line, &(_, own))| (line, own));
        for (line, samples) in lines.chain([(0, u32::MAX)]) {
            let samples = samples.min(left);
            left -= samples;
            let cost = self.cost(samples.into())?;
            (self.profile.sites).add_samples(site(line), samples.into(), self.metric, cost);
        }
        for (callee, &samples) in &method.edges {
            let callee = *self.functions.get(callee).context(DAMAGED)?;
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
