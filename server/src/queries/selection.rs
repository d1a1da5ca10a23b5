//! The cost of some selected lines, taken together.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::query::Query;
use crate::analysis::{Figures, Of};

/// A sample counts once, however many of the lines it passes through.
#[derive(Serialize)]
pub struct SelectedCost {
    #[serde(rename = "self")]
    pub self_cost: i64,
    pub own: i64,
    /// `None` if the profile does not say which lines make the calls.
    pub total: Option<i64>,
    pub estimated: bool,
    /// Some line that has cost has changed.
    pub stale: bool,
}

impl Query {
    /// This takes a pass over the whole profile.
    pub fn selected_cost(&self, ranges: &[RangeInclusive<u32>]) -> Option<SelectedCost> {
        let open = self.open()?;
        let lines: Vec<_> = ranges
            .iter()
            .flat_map(|range| open.current.lines.profiled_in(range.clone()))
            .collect();
        let stale = lines
            .iter()
            .any(|(line, now)| now.stale && open.costs.lines.contains_key(line));
        let lines = lines.iter().map(|&(line, _)| line).collect();
        let (figures, has_total) = match open.costs.file {
            Of::Current(file) => (
                self.view.cost_of_lines(file, &lines),
                self.view.knows_total_of(file, &lines),
            ),
            Of::Baseline(_) => (Figures::default(), self.view.placed.inclusive),
        };
        Some(SelectedCost {
            self_cost: figures.self_cost,
            own: figures.own,
            total: has_total.then_some(figures.total),
            estimated: figures.estimated,
            stale,
        })
    }
}
