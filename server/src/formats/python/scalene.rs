//! Scalene's JSON: each line's shares of the elapsed time, and the memory that it allocated.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Format, Sniff};
use crate::formats::input::Input;
use crate::formats::{json, values};
use crate::model::recorded::Function;
use crate::model::{LabelsId, Sample, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "Scalene",
    sniff: Sniff::Text(|head| json::has_keys(head, &["alloc_samples"])),
    read,
    file_names: FileNames {
        starts: &["scalene-"],
        ..FileNames::NONE
    },
    to_get_calls: "Scalene gives a library's time to your line that called it; `profhint record` gives callers",
    ..Format::DEFAULT
};

const TIMES: [&str; 4] = ["time", "python", "native", "system"];
/// Fewer nanoseconds are from rounding.
const MIN_REST: i64 = 1000;
const MEBIBYTE: f64 = (1 << 20) as f64;

#[derive(Deserialize)]
struct Profile {
    elapsed_time_sec: f64,
    #[serde(default)]
    memory: bool,
    files: BTreeMap<String, File>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    lines: Vec<Line>,
    functions: Vec<Line>,
    percent_cpu_time: f64,
}

/// A line, or a function at its first line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    /// Its text, or the function's name.
    line: String,
    lineno: u32,
    n_cpu_percent_python: f64,
    n_cpu_percent_c: f64,
    n_sys_percent: f64,
    n_malloc_mb: f64,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (whole, profile) = (
        json::parse::<Profile>(input, builder)?,
        &mut builder.profile,
    );
    let times = TIMES
        .iter()
        .map(|name| profile.metric(name, Unit::Nanoseconds));
    let mut metrics = times.collect::<Result<Vec<_>>>()?;
    if whole.memory {
        metrics.push(profile.metric("allocated", Unit::Bytes)?);
    }
    let time = |percent: f64| values::nanoseconds(whole.elapsed_time_sec * percent / 100.0);
    let figures = |row: &Line| {
        let shares = [
            row.n_cpu_percent_python,
            row.n_cpu_percent_c,
            row.n_sys_percent,
        ];
        let [python, native, system] = shares.map(time);
        let sum = python.saturating_add(native).saturating_add(system);
        let bytes = (row.n_malloc_mb.max(0.0) * MEBIBYTE).round() as i64;
        [sum, python, native, system, bytes]
    };
    let mut left = time(100.0);
    // With no name, the source says which function holds a line.
    let mut add = |path: &str, (name, start): (&str, u32), line, figures: [i64; 5]| {
        if figures != [0; 5] {
            let function = Function {
                line: start,
                ..profile.function(name, path, "")
            };
            let frame = profile.frame(function, line);
            let (stack, labels) = (
                profile.stacks.push(StackId::EMPTY, frame),
                LabelsId::default(),
            );
            for (&metric, value) in metrics.iter().zip(figures) {
                (profile.samples).add_one(Sample { stack, labels }, 0, metric, value);
            }
        }
        figures[0]
    };
    // Scalene leaves out cheap lines and files. Their time keeps the shares of the others its own.
    let rest = |time: i64| [if time < MIN_REST { 0 } else { time }, 0, 0, 0, 0];
    for (path, file) in &whole.files {
        let mut in_file = 0i64;
        for row in &file.lines {
            in_file = in_file.saturating_add(add(path, ("", 0), row.lineno, figures(row)));
        }
        // For an imported file, Scalene 2.4 may have time by function only.
        if in_file == 0 {
            for row in &file.functions {
                let [sum, python, native, system, _] = figures(row);
                let times = [sum, python, native, system, 0];
                in_file = in_file.saturating_add(add(path, (&row.line, row.lineno), 0, times));
            }
        }
        let unlisted = add(
            path,
            ("", 0),
            0,
            rest(time(file.percent_cpu_time) - in_file),
        );
        left = left.saturating_sub(in_file).saturating_sub(unlisted);
    }
    add("", ("", 0), 0, rest(left));
    Ok(())
}
