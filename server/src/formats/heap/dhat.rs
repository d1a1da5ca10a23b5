//! valgrind's DHAT, and Rust's `dhat` crate: a JSON list of call stacks with their sums.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::frames;
use super::metrics::{ALLOCATED, ALLOCATIONS, LEAKED, Metric, PEAK};
use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Format, Sniff, TO_GET_LINES};
use crate::formats::input::Input;
use crate::formats::json;
use crate::model::{LabelsId, Sample, Unit};

pub static FORMAT: Format = Format {
    name: "DHAT",
    sniff: Sniff::Text(|head| json::has_keys(head, &["dhatFileVersion"])),
    read,
    file_names: FileNames {
        starts: &["dhat.", "dhat-"],
        defaults: &["dhat.out"],
        ..FileNames::NONE
    },
    to_get_lines: Some(TO_GET_LINES),
    ..Format::DEFAULT
};

#[derive(Deserialize)]
struct File {
    #[serde(rename = "dhatFileVersion")]
    version: u32,
    mode: String,
    cmd: Option<String>,
    pps: Vec<Point>,
    ftbl: Vec<String>,
}

/// One call stack.
#[derive(Deserialize)]
struct Point {
    /// Bytes and blocks in all.
    tb: i64,
    tbk: i64,
    /// Bytes at the heap's peak, and at the end.
    #[serde(default)]
    gb: i64,
    #[serde(default)]
    eb: i64,
    /// Innermost first.
    fs: Vec<usize>,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let file: File = json::parse(input)?;
    ensure!(
        file.version == 2,
        "DHAT's file version {} is not known; use valgrind 3.17 or later",
        file.version
    );
    let is_heap = file.mode.ends_with("heap");
    let metrics: &[Metric] = match &*file.mode {
        _ if is_heap => &[ALLOCATED, ALLOCATIONS, PEAK, LEAKED],
        "copy" => &[("copied", Unit::Bytes), ("copies", Unit::Count)],
        _ => &[("units", Unit::Count), ("events", Unit::Count)],
    };
    let profile = &mut builder.profile;
    let columns = metrics
        .iter()
        .map(|&(name, unit)| profile.metric(name, unit));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    profile.about.native = true;
    profile.about.command = profile.about.command.take().or(file.cmd);
    let frame = |text: &String| {
        let is_allocator = is_heap && frames::is_allocator(frames::parts(text).0);
        (frames::from_valgrind(text, profile), is_allocator)
    };
    let table: Vec<_> = file.ftbl.iter().map(frame).collect();
    for point in file.pps {
        let stack = point.fs.iter().map(|&index| table.get(index).copied());
        let stack: Option<Vec<_>> = stack.collect();
        let stack = stack.context("a stack has a frame that is not listed; record it again")?;
        let allocators = stack.iter().take_while(|(_, is_allocator)| *is_allocator);
        let callers = stack[allocators.count()..].iter().rev();
        let sample = Sample {
            stack: profile.stack(callers.map(|&(frame, _)| frame))?,
            labels: LabelsId::default(),
        };
        for (&column, value) in columns
            .iter()
            .zip([point.tb, point.tbk, point.gb, point.eb])
        {
            profile.samples.add_one(sample, 0, column, value);
        }
    }
    Ok(())
}
