//! What a table holds, whatever it is written as.

use anyhow::Result;

use super::order::order;
use crate::analysis::{Analysis, By, Comparison, Row, Rows};
use crate::model::Metric;

/// What rows are sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    #[value(name = "self")]
    SelfCost,
    Own,
    Total,
    Calls,
    Name,
    /// The size of the change in self cost against the baseline, significant ones first
    Change,
}

/// The rows to be written, in their order.
pub struct Table<'a> {
    pub(super) by: By,
    pub(super) metric: &'a Metric,
    /// As `Selection::in_force`, and as `Costs::filters`.
    pub(super) in_force: Vec<String>,
    pub(super) filters: String,
    pub whole: i64,
    pub(super) basis: i64,
    pub baseline_whole: Option<i64>,
    pub(super) comparison: Option<Comparison>,
    pub(super) counts_samples: bool,
    pub(super) inclusive: bool,
    pub(super) all: Rows<'a>,
    /// Indexes into `all`.
    pub(super) shown: Vec<usize>,
    pub(super) omitted: usize,
}

impl<'a> Table<'a> {
    /// Without `sort`, a comparison goes by change, lines by own cost, and all else by self.
    pub fn new(analysis: &'a Analysis<'a>, by: By, sort: Option<Sort>) -> Result<Self> {
        let (costs, baseline_whole) = (
            &analysis.costs,
            analysis.baseline_costs().map(|costs| costs.whole),
        );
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
            Sort::Calls => row
                .calls
                .map_or(0, |calls| calls.try_into().unwrap_or(i64::MAX)),
            Sort::Name => 0,
            Sort::Change => row
                .now
                .self_cost
                .saturating_sub(row.before.unwrap_or_default().self_cost)
                .saturating_abs(),
        };
        let costs_of = |row: &Row| {
            if sort == Sort::Name {
                Default::default()
            } else {
                match sort {
                    Sort::Change => [row.changed.self_cost.into(), rank(row), row.now.total],
                    _ => [rank(row), row.now.self_cost, row.now.total],
                }
            }
        };
        Ok(Self {
            by,
            metric: costs.metric(),
            in_force: costs.selection.in_force(costs.placed),
            filters: costs.filters(),
            whole: costs.whole,
            basis: costs.basis,
            baseline_whole,
            comparison: analysis.comparison(),
            counts_samples: costs.samples().is_some(),
            inclusive: costs.placed.inclusive,
            shown: order(&rows, costs_of),
            all: rows,
            omitted: 0,
        })
    }

    pub fn retain(&mut self, is_named: impl Fn(&str) -> bool) {
        self.shown
            .retain(|&index| is_named(self.all.get(index).name));
    }

    pub fn limit(&mut self, count: usize) {
        self.omitted = self.shown.len().saturating_sub(count);
        self.shown.truncate(count);
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.shown.iter().map(|&index| self.all.get(index))
    }

    pub(super) fn is_by_label(&self) -> bool {
        matches!(self.by, By::Label(_))
    }
}

/// A row's mean total, if its calls were counted.
pub(super) fn per_call(row: &Row) -> Option<i64> {
    row.now.total.checked_div(row.calls?.try_into().ok()?)
}
