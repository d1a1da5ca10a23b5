//! line_profiler's pickle: the hits and the time of each line of some functions.

use anyhow::{Context, Result};

use super::objects::{Bytes, DAMAGED, Id, Objects};
use super::pickle;
use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Fit, Format, Sniff};
use crate::formats::input::Input;
use crate::formats::values;
use crate::model::recorded::Function;
use crate::model::{About, Code, LabelsId, Recorded, Sample, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "line_profiler",
    sniff: Sniff::Bytes(sniff),
    read,
    file_names: FileNames {
        extensions: &["lprof"],
        ..FileNames::NONE
    },
    to_get_calls: "line_profiler has no callers, and a line's time includes its calls",
    ..Format::DEFAULT
};

fn sniff(head: &[u8]) -> Fit {
    let start = &head[..head.len().min(128)];
    (head.starts_with(b"\x80") && memchr::memmem::find(start, b"LineStats").is_some()).into()
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (objects, root) = pickle::read(Bytes::new(&mut input.stream))?;
    let profile = &mut builder.profile;
    let time = profile.metric("time", Unit::Nanoseconds)?;
    let metrics = [time, profile.metric("hits", Unit::Count)?];
    if add(&objects, root, metrics, profile).context(DAMAGED)? == 0 {
        let remedy =
            "put `@profile` on a function that runs, or name its file with `kernprof -l -p FILE`";
        builder.report(
            Code::NoCost
                .warning("no function was profiled")
                .remedy(remedy),
        );
    }
    Ok(())
}

/// Whether the time of each line includes its calls, though the profile does not say what it calls.
pub fn lines_include_calls(about: &About) -> bool {
    about.format_id == "line-profiler"
}

/// Gives the number of functions that ran.
fn add(objects: &Objects, root: Id, metrics: [usize; 2], profile: &mut Recorded) -> Option<usize> {
    let attribute = |name| {
        let mut all = objects.pairs(root)?.iter();
        Some(all.find(|[key, _]| objects.text(*key) == Some(name))?[1])
    };
    let (unit, mut visit) = (objects.float(attribute("unit")?)?, objects.limit());
    let mut ran = 0;
    for &[key, lines] in objects.pairs(attribute("timings")?)? {
        let ((file, line, name), lines) = (objects.function(key)?, objects.items(lines)?);
        let function = Function {
            line,
            ..profile.function(name, file, "")
        };
        ran += usize::from(!lines.is_empty());
        for &row in lines {
            visit()?;
            let [line, hits, ticks] = objects.tuple(row)?;
            let frame = profile.frame(function, objects.integer(line)?.try_into().ok()?);
            let sample = Sample {
                stack: profile.stacks.push(StackId::EMPTY, frame),
                labels: LabelsId::default(),
            };
            let time = values::nanoseconds(objects.float(ticks)? * unit);
            for (metric, value) in metrics
                .into_iter()
                .zip([time, objects.integer(hits)?.max(0)])
            {
                profile.samples.add_one(sample, 0, metric, value);
            }
        }
    }
    Some(ran)
}
