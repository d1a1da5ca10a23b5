//! How much of a profile reached the workspace, and what would place the rest.

use super::{Costs, share};
use crate::profile::Id;
use crate::source::{FileId, Unplaced};

/// Below this percentage a remedy is not worth the user's time.
const NOTEWORTHY: f64 = 5.0;

pub struct Coverage {
    /// The self cost of each file, by `FileId`.
    pub by_file: Vec<i64>,
    /// The self cost in workspace files, and that in files that are ambiguous or missing.
    pub placed: i64,
    pub unplaced: i64,
    pub advice: Vec<String>,
    /// How to record calls, if the profile has none.
    pub flat_advice: Option<&'static str>,
}

impl Coverage {
    pub fn new(costs: &Costs) -> Self {
        let placed = costs.placed;
        let frames = placed.frames.keys();
        let figures =
            costs.rollup(&frames.iter().map(|frame| Some(frame.file.index())).collect::<Vec<_>>(), placed.files.len());
        let by_file: Vec<_> = figures.iter().map(|figures| figures.self_cost).collect();
        let sum = |test: &dyn Fn(usize) -> bool| {
            (0..by_file.len()).filter(|&index| test(index)).map(|index| by_file[index]).sum::<i64>()
        };

        let is_lost =
            |index: usize| matches!(placed.files[index].unplaced, Some(Unplaced::Missing | Unplaced::Ambiguous(_)));
        let (in_workspace, unplaced) = (sum(&|index| placed.files[index].source.is_some()), sum(&is_lost));
        let inlined: i64 = (1..figures.len())
            .filter(|&index| placed.files[index].source.is_none())
            .map(|index| figures[index].own)
            .sum();

        let mut advice = placed.notes.clone();
        let worst = (0..by_file.len())
            .filter(|&index| is_lost(index))
            .max_by_key(|&index| by_file[index])
            .map(|index| &placed.files[index]);
        let has_source = placed.files.iter().any(|file| file.source.is_some());
        match worst.filter(|_| !has_source || share(unplaced, costs.whole) >= 1.0) {
            Some(file) if matches!(file.unplaced, Some(Unplaced::Ambiguous(_))) => advice.push(format!("{} fits several files, or shares one with another path, so it is not placed; choose with `pathMap`", file.name)),
            Some(file) => advice.push(format!("{} is not in the workspace; if it is yours, map its folder with `pathMap`", file.name)),
            None if !has_source => advice.push("no function of the profile was found in the workspace; open the folder that holds its source (`--root`)".to_owned()),
            None => {}
        }
        if share(inlined, costs.whole) >= NOTEWORTHY && !placed.has_addresses && placed.about.format == "callgrind" {
            advice.push(format!("{:.0}% is in or under library code that was inlined into yours; record with `--dump-instr=yes` and keep the binary to see it on your lines", share(inlined, costs.whole)));
        }
        let flat_advice = (!placed.inclusive).then(|| how_to_record_calls(placed.about.format));
        advice.extend(flat_advice.map(|remedy| format!("the profile is flat, so it has self costs only; {remedy}")));
        let names = |test: &dyn Fn(&crate::source::Source) -> bool| {
            let mut names =
                placed.files.iter().filter(|file| file.source.as_ref().is_some_and(test)).map(|file| &file.name);
            names.next().map(|first| match names.count() {
                0 => first.clone(),
                more => format!("{first} and {more} more"),
            })
        };
        advice.extend(names(&|source| source.shifted).map(|names| format!("functions in {names} have moved since the recording, so their lines get no hints; set `revision` to the profiled commit")));
        advice.extend(names(&|source| source.is_newer_than_profile() && !source.shifted).map(|names| {
            format!("{names} changed after the recording, so lines may be off; record again, or set `revision`")
        }));
        Self { by_file, placed: in_workspace, unplaced, advice, flat_advice }
    }

    pub fn of(&self, file: FileId) -> i64 {
        self.by_file[file.index()]
    }
}

fn how_to_record_calls(format: &str) -> &'static str {
    match format {
        "callgrind" => "`valgrind --tool=callgrind` records calls",
        "VTune" => "`vtune -report top-down` has calls",
        "perf script" | "perf.data" => "`perf record --call-graph dwarf` records calls",
        crate::formats::APITRACE => "an `apitrace dump` with backtraces, beside it, gives the calling lines",
        _ => "record it with call stacks to see totals",
    }
}
