//! A table as text, CSV, Markdown or JSON.

mod readable;
mod records;

use std::io::Write;

use anyhow::Result;

use crate::analysis::{Analysis, By, Row};
use crate::profile::{Interner, Metric};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    #[value(name = "self")]
    SelfCost,
    Own,
    Total,
    Calls,
    Name,
    /// The size of the change in self cost against the baseline
    Change,
}

pub struct Table<'a> {
    by: By,
    metric: &'a Metric,
    pub whole: i64,
    pub baseline_whole: Option<i64>,
    inclusive: bool,
    all: Vec<Row<'a>>,
    /// Indexes into `all`.
    shown: Vec<usize>,
    omitted: usize,
}

impl<'a> Table<'a> {
    /// Without `sort`: lines by own cost, as the hottest lines are; a comparison by change; else by self.
    pub fn new(analysis: &Analysis<'a>, by: By, sort: Option<Sort>) -> Result<Self> {
        let (costs, baseline_whole) = (&analysis.costs, analysis.baseline_costs().map(|costs| costs.whole));
        let rows = analysis.rows(&by)?;
        let sort = sort.unwrap_or(match by {
            _ if baseline_whole.is_some() => Sort::Change,
            By::Line => Sort::Own,
            _ => Sort::SelfCost,
        });
        let rank = |row: &Row| match sort {
            Sort::SelfCost => row.now.self_cost,
            Sort::Own => row.now.own,
            Sort::Total => row.now.total,
            Sort::Calls => row.calls.map_or(0, |calls| calls.try_into().unwrap_or(i64::MAX)),
            Sort::Name => 0,
            Sort::Change => row.now.self_cost.saturating_sub(row.before.unwrap_or_default().self_cost).saturating_abs(),
        };
        let costs_of = |row: &Row| {
            if sort == Sort::Name { Default::default() } else { [rank(row), row.now.self_cost, row.now.total] }
        };
        Ok(Self {
            by,
            metric: costs.metric(),
            whole: costs.whole,
            baseline_whole,
            inclusive: costs.placed.inclusive,
            shown: order(&rows, costs_of),
            all: rows,
            omitted: 0,
        })
    }

    pub fn retain(&mut self, is_named: impl Fn(&str) -> bool) {
        self.shown.retain(|&index| is_named(self.all[index].name));
    }

    pub fn limit(&mut self, count: usize) {
        self.omitted = self.shown.len().saturating_sub(count);
        self.shown.truncate(count);
    }

    fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.shown.iter().map(|&index| &self.all[index])
    }

    pub fn write(&self, format: Format, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(width, out),
            Format::Markdown => self.write_markdown(out),
            Format::Csv => self.write_csv(out),
            Format::Json => self.write_json(out),
        }
    }

    fn is_by_label(&self) -> bool {
        matches!(self.by, By::Label(_))
    }
}

/// The indexes of rows: costliest first, then by name, file and line. Rows are too large to move about.
fn order(rows: &[Row], costs_of: impl Fn(&Row) -> [i64; 3]) -> Vec<usize> {
    let (mut texts, mut keys) = (Interner::<usize, _>::default(), Vec::with_capacity(rows.len()));
    for neighbours in rows.chunk_by(|a, b| (a.name, a.file) == (b.name, b.file)) {
        let text = texts.intern((neighbours[0].name, neighbours[0].file)) as u32;
        keys.extend(neighbours.iter().map(|row| (costs_of(row), text, row.line.unwrap_or(0))));
    }
    let ranks = texts.ranks();
    // Two plain numbers compare much faster than a tuple of six.
    let pack = |(index, ([first, second, third], text, line)): (usize, ([i64; 3], u32, u32))| {
        let descending = |cost: i64| u128::from(i64::MAX.abs_diff(cost));
        let place = u128::from(ranks[text as usize]) << 32 | u128::from(line);
        (descending(first) << 64 | descending(second), descending(third) << 64 | place, index)
    };
    let mut keys: Vec<_> = keys.into_iter().enumerate().map(pack).collect();
    keys.sort_unstable();
    keys.into_iter().map(|(.., index)| index).collect()
}

fn per_call(row: &Row) -> Option<i64> {
    row.now.total.checked_div(row.calls?.try_into().ok()?)
}
