//! A table as text, CSV, Markdown or JSON.

mod order;
mod readable;
mod records;

use std::io::Write;

use anyhow::Result;

use crate::analysis::{Analysis, By, Row, Rows};
use crate::model::Metric;
use order::order;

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
    all: Rows<'a>,
    /// Indexes into `all`.
    shown: Vec<usize>,
    omitted: usize,
}

impl<'a> Table<'a> {
    /// Without `sort`: lines by own cost, as the hottest lines are; a comparison by change; else by self.
    pub fn new(analysis: &'a Analysis<'a>, by: By, sort: Option<Sort>) -> Result<Self> {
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
        self.shown.retain(|&index| is_named(self.all.get(index).name));
    }

    pub fn limit(&mut self, count: usize) {
        self.omitted = self.shown.len().saturating_sub(count);
        self.shown.truncate(count);
    }

    fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.shown.iter().map(|&index| self.all.get(index))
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

fn per_call(row: &Row) -> Option<i64> {
    row.now.total.checked_div(row.calls?.try_into().ok()?)
}
