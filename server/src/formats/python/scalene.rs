//! Scalene's JSON: each line's shares of the elapsed time, and the memory that it allocated.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Format, Sniff};
use crate::formats::input::Input;
use crate::formats::{json, values};
use crate::model::{LabelsId, Sample, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "Scalene",
    sniff: Sniff::Text(|head| json::has_keys(head, &["alloc_samples"])),
    read,
    file_names: FileNames {
        starts: &["scalene-"],
        ..FileNames::NONE
    },
    to_get_calls: "Scalene gives a library's time to your line that called it",
    ..Format::DEFAULT
};

const TIMES: [&str; 4] = ["time", "python", "native", "system"];
const MEBIBYTE: f64 = (1 << 20) as f64;

#[derive(Deserialize)]
struct Profile {
    elapsed_time_sec: f64,
    #[serde(default)]
    memory: bool,
    files: BTreeMap<String, File>,
}

#[derive(Deserialize)]
struct File {
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Line {
    lineno: u32,
    n_cpu_percent_python: f64,
    n_cpu_percent_c: f64,
    n_sys_percent: f64,
    #[serde(default)]
    n_malloc_mb: f64,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (whole, profile) = (json::parse::<Profile>(input)?, &mut builder.profile);
    let times = TIMES
        .iter()
        .map(|name| profile.metric(name, Unit::Nanoseconds));
    let mut metrics = times.collect::<Result<Vec<_>>>()?;
    if whole.memory {
        metrics.push(profile.metric("allocated", Unit::Bytes)?);
    }
    let time = |percent: f64| values::nanoseconds(whole.elapsed_time_sec * percent / 100.0);
    let (labels, mut left) = (LabelsId::default(), time(100.0));
    for (path, file) in &whole.files {
        // The source says which function holds a line.
        let function = profile.function("", path, "");
        for line in &file.lines {
            let shares = [
                line.n_cpu_percent_python,
                line.n_cpu_percent_c,
                line.n_sys_percent,
            ];
            let [python, native, system] = shares.map(time);
            let sum = python.saturating_add(native).saturating_add(system);
            let bytes = (line.n_malloc_mb.max(0.0) * MEBIBYTE).round() as i64;
            if sum == 0 && bytes == 0 {
                continue;
            }
            let frame = profile.frame(function, line.lineno);
            let stack = profile.stacks.push(StackId::EMPTY, frame);
            for (&metric, value) in metrics.iter().zip([sum, python, native, system, bytes]) {
                (profile.samples).add_one(Sample { stack, labels }, 0, metric, value);
            }
            left = left.saturating_sub(sum);
        }
    }
    // Scalene leaves out cheap lines and files. Their time keeps the shares of the others its own.
    let stack = StackId::EMPTY;
    (profile.samples).add_one(Sample { stack, labels }, 0, metrics[0], left.max(0));
    Ok(())
}
