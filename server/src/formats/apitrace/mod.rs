//! `apitrace replay` profiles, joined by call number with the backtraces of `apitrace dump`.

mod dump;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::input::Input;
use super::pipeline::each_line;
use super::{APITRACE_DUMP, Fit, Reader, values};
use crate::model::recorded::Function;
use crate::model::{LabelsId, Name, Peak, Sample, StackId, Unit};
pub use dump::{read as read_dump, sniff as sniff_dump};

const METRICS: [(&str, Unit); 5] = [
    ("gpu_dura", Unit::Nanoseconds),
    ("cpu_dura", Unit::Nanoseconds),
    ("pixels", Unit::Count),
    ("vsize_dura", Unit::Bytes),
    ("rss_dura", Unit::Bytes),
];

struct ReplayedCall {
    number: u64,
    name: Name,
    labels: LabelsId,
    costs: [i64; METRICS.len()],
}

/// Calls wait here until all files are read, since the dump may come first or last.
#[derive(Default)]
pub struct Replay {
    calls: Vec<ReplayedCall>,
    backtraces: FxHashMap<u64, (Name, StackId)>,
}

fn words(row: &str) -> impl Iterator<Item = &str> {
    row.split([' ', '\t', ',', ';', '"']).filter(|word| !word.is_empty())
}

fn is_header(row: &str) -> bool {
    words(row).take(3).map(str::to_lowercase).eq(["#", "call", "no"])
}

pub fn sniff(head: &str) -> Fit {
    head.lines().take(50).any(is_header).into()
}

struct Columns {
    names: Vec<String>,
    number: usize,
    name: Option<usize>,
    costs: [Option<usize>; METRICS.len()],
    labels: Vec<usize>,
}

impl Columns {
    fn new(header: &str, groups: &[String]) -> Self {
        let names: Vec<_> = words(header).skip(1).map(str::to_lowercase).collect();
        let find = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let mut labels: Vec<_> =
            ["program"].into_iter().chain(groups.iter().map(String::as_str)).filter_map(find).collect();
        labels.sort_unstable();
        labels.dedup();
        Self { number: 1, name: find("name"), costs: METRICS.map(|(metric, _)| find(metric)), labels, names }
    }

    fn call(&self, fields: &[&str], frame: u64, reader: &mut Reader) -> Option<ReplayedCall> {
        if fields.len() != self.names.len() {
            return None;
        }
        let mut costs = [0; METRICS.len()];
        for (cost, column) in costs.iter_mut().zip(self.costs) {
            *cost = column.map_or(Some(0), |column| fields[column].parse().ok())?;
        }
        // A call that does not draw has -1 pixels.
        costs[2] = costs[2].max(0);
        let frame = frame.to_string();
        let labels: Vec<_> = self
            .labels
            .iter()
            .map(|&column| (&*self.names[column], fields[column]))
            .chain([("frame", &*frame)])
            .collect();
        let name = reader.profile.names.name(self.name.map_or("", |column| fields[column]));
        Some(ReplayedCall {
            number: fields[self.number].parse().ok()?,
            name,
            labels: reader.profile.labels(&labels),
            costs,
        })
    }
}

pub fn read(input: &mut Input, reader: &mut Reader) -> Result<()> {
    let (mut columns, mut frame, mut run_time) = (None, 0, None);
    let first = reader.replay.calls.len();
    each_line(input, |number, row| {
        let fields: Vec<_> = words(row).take(64).collect();
        match (fields.first().map(|word| word.to_lowercase()).as_deref(), &columns) {
            (Some("#"), _) if is_header(row) => columns = Some(Columns::new(row, &reader.options.groups)),
            (Some("call"), Some(columns)) => match columns.call(&fields, frame, reader) {
                Some(call) => reader.replay.calls.push(call),
                None => reader.damaged(number, "skipped a call whose fields do not fit the header"),
            },
            (Some("frame_end"), _) => frame += 1,
            (Some("rendered"), _) => {
                run_time = row
                    .split_whitespace()
                    .nth(4)
                    .and_then(|seconds| values::scaled(&seconds.replace(',', "."), 1_000_000_000))
            }
            _ => {}
        }
        Ok(())
    })?;
    let columns = columns.context("it has no `# call no` header")?;
    let calls = &mut reader.replay.calls[first..];
    // Memory columns are in every header, but hold data only under `--pmem`.
    let used: Vec<_> = (0..METRICS.len())
        .filter(|&index| {
            columns.costs[index].is_some() && (index < 3 || calls.iter().any(|call| call.costs[index] != 0))
        })
        .collect();
    // With no closing row, an hour stands in for the run's length: no call that finishes takes so long.
    let longest = run_time.unwrap_or(3_600_000_000_000);
    let mut dropped = Vec::new();
    for call in calls.iter_mut().filter(|call| i128::from(call.costs[0]) > longest) {
        call.costs[0] = 0;
        dropped.push(call.number);
    }
    if let Some(number) = dropped.first() {
        reader.warn(format!(
            "dropped GPU times that are longer than the whole replay: {} in all, first that of call {number}",
            dropped.len()
        ));
    }
    if run_time.is_none() {
        reader.warn("it does not end in `Rendered … frames`, so it may be cut short");
    }
    used.into_iter().try_for_each(|index| reader.profile.metric(METRICS[index].0, METRICS[index].1).map(drop))
}

/// Joins the calls with their backtraces.
pub fn finish(reader: &mut Reader) -> Result<()> {
    let Replay { calls, backtraces } = std::mem::take(&mut reader.replay);
    let profile = &mut reader.profile;
    if profile.about.format == APITRACE_DUMP {
        bail!("an apitrace dump has no times; give it together with the output of `apitrace replay --pgpu`");
    }
    let metrics = METRICS.map(|(name, _)| profile.about.metrics.iter().position(|metric| metric.name == name));
    let (mut joined, mut mismatched) = (0, 0);
    for call in &calls {
        let backtrace = backtraces.get(&call.number);
        let callers = backtrace.filter(|(name, _)| *name == call.name).map(|&(_, stack)| stack);
        joined += usize::from(callers.is_some());
        mismatched += usize::from(backtrace.is_some() && callers.is_none());
        let function = Function { name: call.name, ..profile.function("", "", "[graphics API]") };
        let frame = profile.frame(function, 0);
        let sample = Sample { stack: profile.stacks.push(callers.unwrap_or_default(), frame), labels: call.labels };
        profile.samples.add(sample, 1, &[]);
        for (metric, cost) in metrics.iter().zip(call.costs).filter_map(|(metric, cost)| Some(((*metric)?, cost))) {
            profile.samples.add_one(sample, 0, metric, cost);
            let peak = Peak { cost, call: call.number };
            let longest = profile.about.peaks.entry((call.labels, metric)).or_insert(peak);
            if cost > longest.cost {
                *longest = peak;
            }
        }
    }
    ensure!(
        mismatched <= joined / 10,
        "the dump is of another trace, as {mismatched} of its calls differ; dump the trace that was replayed"
    );
    if calls.is_empty() { Ok(()) } else { profile.check_sums() }
}
