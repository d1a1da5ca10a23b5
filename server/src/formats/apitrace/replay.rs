//! What `apitrace replay` prints when it profiles: a row of costs for each call.

use anyhow::{Context, Result};

use super::join::{METRICS, Replay, ReplayedCall};
use crate::formats::builder::Builder;
use crate::formats::format::Fit;
use crate::formats::input::Input;
use crate::formats::pipeline::each_line;
use crate::formats::values;

/// Stands in for the length of a replay that lacks its closing row: no call takes an hour.
const LONGEST_CALL_NS: i128 = 3_600_000_000_000;
/// The header is among this many first rows.
const HEADER_ROWS: usize = 50;
/// Of one row.
const MAX_FIELDS: usize = 64;
/// An index into `METRICS`.
const FIRST_MEMORY_METRIC: usize = 3;

fn words(row: &str) -> impl Iterator<Item = &str> {
    row.split([' ', '\t', ',', ';', '"'])
        .filter(|word| !word.is_empty())
}

fn is_header(row: &str) -> bool {
    words(row)
        .take(3)
        .map(str::to_lowercase)
        .eq(["#", "call", "no"])
}

pub fn sniff(head: &str) -> Fit {
    head.lines().take(HEADER_ROWS).any(is_header).into()
}

/// Where the header puts each field.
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
        let find = |wanted: &str| {
            names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(wanted))
        };
        let mut labels: Vec<_> = ["program"]
            .into_iter()
            .chain(groups.iter().map(String::as_str))
            .filter_map(find)
            .collect();
        labels.sort_unstable();
        labels.dedup();
        Self {
            number: 1,
            name: find("name"),
            costs: METRICS.map(|(metric, _)| find(metric)),
            labels,
            names,
        }
    }

    fn call(&self, fields: &[&str], frame: u64, builder: &mut Builder) -> Option<ReplayedCall> {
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
        let name = builder
            .profile
            .names
            .name(self.name.map_or("", |column| fields[column]));
        Some(ReplayedCall {
            number: fields[self.number].parse().ok()?,
            name,
            labels: builder.profile.labels(&labels),
            costs,
        })
    }
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (mut columns, mut frame, mut run_time) = (None, 0, None);
    let mut replay: Replay = builder.take_kept();
    let first = replay.calls.len();
    each_line(input, |number, row| {
        let fields: Vec<_> = words(row).take(MAX_FIELDS).collect();
        match (
            fields.first().map(|word| word.to_lowercase()).as_deref(),
            &columns,
        ) {
            (Some("#"), _) if is_header(row) => {
                columns = Some(Columns::new(row, &builder.options.groups))
            }
            (Some("call"), Some(columns)) => match columns.call(&fields, frame, builder) {
                Some(call) => replay.calls.push(call),
                None => {
                    builder.damaged(number, "skipped a call whose fields do not fit the header")
                }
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
    let calls = &mut replay.calls[first..];
    // Memory columns are in every header, but hold data only under `--pmem`.
    let used: Vec<_> = (0..METRICS.len())
        .filter(|&index| {
            columns.costs[index].is_some()
                && (index < FIRST_MEMORY_METRIC || calls.iter().any(|call| call.costs[index] != 0))
        })
        .collect();
    let longest = run_time.unwrap_or(LONGEST_CALL_NS);
    let mut dropped = Vec::new();
    for call in calls
        .iter_mut()
        .filter(|call| !(0..=longest).contains(&call.costs[0].into()))
    {
        call.costs[0] = 0;
        dropped.push(call.number);
    }
    if let Some(number) = dropped.first() {
        builder.warn(format!(
            "dropped GPU times that are negative, or longer than the whole replay: {} in all, first \
             that of call {number}",
            dropped.len()
        ));
    }
    if run_time.is_none() {
        builder.warn("it does not end in `Rendered … frames`, so it may be cut short");
    }
    builder.keep(replay);
    used.into_iter().try_for_each(|index| {
        builder
            .profile
            .metric(METRICS[index].0, METRICS[index].1)
            .map(drop)
    })
}
