//! valgrind's DHAT, and Rust's `dhat` crate: a JSON list of call stacks with their sums.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::frames;
use super::metrics::{ALLOCATED, ALLOCATIONS, LEAKED, Metric, PEAK};
use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Format, Sniff, TO_GET_LINES};
use crate::formats::input::Input;
use crate::formats::json;
use crate::model::paths::CUT;
use crate::model::recorded::FrameId;
use crate::model::{LabelsId, Recorded, Sample, Unit};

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

const STANDARD_CRATES: [&str; 3] = ["std", "core", "alloc"];
/// As rustc spells it, less its commit.
const STANDARD_LIBRARY: &str = "/rustc/library";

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
#[derive(Default, Deserialize)]
#[serde(default)]
struct Point {
    /// Bytes and blocks in all.
    tb: u64,
    tbk: u64,
    /// Bytes at the heap's peak, and at the end.
    gb: u64,
    eb: u64,
    /// Innermost first.
    fs: Vec<i64>,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let file: File = json::parse(input, builder)?;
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
        let frame = match file.mode.starts_with("rust-") {
            true => from_dhat_crate(text, profile),
            false => frames::from_valgrind(text, profile),
        };
        (frame, is_allocator)
    };
    let table: Vec<_> = file.ftbl.iter().map(frame).collect();
    for point in file.pps {
        let listed = |&index: &i64| table.get(usize::try_from(index).ok()?).copied();
        let stack = Vec::from_iter(point.fs.iter().map(|it| listed(it).unwrap_or_default()));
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
            profile.samples.add_one(sample, 0, column, value as i64);
        }
    }
    Ok(())
}

/// The crate keeps only the last three parts of a path, so `src/io/mod.rs` may be the user's, the
/// standard library's and a dependency's in one file. The function's name tells which.
fn from_dhat_crate(text: &str, profile: &mut Recorded) -> FrameId {
    let (name, file, line, module) = frames::parts(text);
    let folders = Vec::from_iter(file.split(['/', '\\']));
    let is_standard = |krate: &&str| STANDARD_CRATES.contains(krate);
    // `<Type as Trait>::method` is written in the crate of the type or in that of the trait.
    let crates = name.split(" as ").filter_map(|path| {
        let path = path.trim_start_matches(['<', '&', '*', '[', '(']);
        let krate = path
            .trim_start_matches("mut ")
            .trim_start_matches("dyn ")
            .split_once("::")?
            .0;
        krate
            .chars()
            .all(|it| it.is_alphanumeric() || it == '_')
            .then_some(krate)
    });
    let path = match (&folders[..], crates.min_by_key(is_standard)) {
        ([krate, "src", _], _) if is_standard(krate) => format!("{STANDARD_LIBRARY}/{file}"),
        ([_, "src", _], _) => file.to_owned(),
        ([_, _, _], Some(krate)) if is_standard(&krate) => {
            format!("{STANDARD_LIBRARY}/{krate}/{file}")
        }
        (["src", _, _], Some(krate)) => format!("{krate}{CUT}{file}"),
        _ => file.to_owned(),
    };
    let function = profile.function(name, &path, module);
    profile.frame(function, line)
}
