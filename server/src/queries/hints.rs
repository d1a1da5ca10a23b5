//! Which lines get a hint, and with which figures.

use std::ops::RangeInclusive;

use super::query::{Doubt, Query};
use crate::analysis::view::{Line, Measure};
use crate::analysis::{Change, share};
use crate::engine::RelativeTo;

/// The share at which each level of heat above the first begins.
const LEVELS: [f64; 4] = [2.0, 5.0, 10.0, 20.0];

/// From 1 to 5.
pub fn heat(share: f64) -> usize {
    1 + LEVELS.iter().filter(|&&start| share.abs() >= start).count()
}

/// A line that costs enough for a hint, or did in the baseline.
pub struct HintedLine {
    pub line: u32,
    pub cost: i64,
    /// What its percentage is a part of.
    pub whole: i64,
    pub is_estimated: bool,
    pub change: Option<Change>,
    pub mostly_waits: bool,
    /// The heat, from 1 to 5, or 0 for a line that only the baseline makes notable.
    pub level: usize,
    pub doubt: Option<Doubt>,
}

impl Query {
    /// In the order of their lines.
    pub fn hinted_lines(&self, range: RangeInclusive<u32>) -> Vec<HintedLine> {
        let Some(open) = self.open() else {
            return Vec::new();
        };
        let hint = |(&profiled, line)| {
            let now = open
                .current
                .lines
                .now(profiled)
                .filter(|now| range.contains(&now.line))?;
            self.hinted(line, now.line, open.doubt(profiled, now.stale))
        };
        let mut hints: Vec<_> = open.costs.lines.iter().filter_map(hint).collect();
        hints.sort_by_key(|hint| hint.line);
        hints
    }

    /// A line's cost, and what its percentage is a part of.
    pub fn cost_and_whole(&self, line: &Line) -> (i64, i64) {
        let (view, cost) = (&self.view, self.view.line_cost(&line.measure.now));
        let is_relative = self.snapshot.config.settings.relative_to == RelativeTo::Function;
        let function = line.functions.first().filter(|_| is_relative);
        match function.map_or(0, |&function| view.functions[function].measure.now.total) {
            0 => (cost, view.basis()),
            // Inlined code can cost more than the costliest function that it is in.
            total @ 1.. => (cost, total.max(cost)),
            total => (cost, total),
        }
    }

    fn hinted(&self, line: &Line, number: u32, doubt: Option<Doubt>) -> Option<HintedLine> {
        let view = &self.view;
        let Measure { now, before, .. } = line.measure;
        let (cost, whole) = self.cost_and_whole(line);
        let min_share = self.snapshot.config.settings.min_share;
        let is_notable = |cost, whole| cost != 0 && share(cost, whole).abs() >= min_share;
        let was_notable = before
            .zip(view.baseline_basis)
            .is_some_and(|(before, basis)| is_notable(view.line_cost(&before), basis));
        let level = if is_notable(cost, whole) {
            heat(share(cost, whole))
        } else {
            0
        };
        let change = view.line_change(&line.measure);
        let has_shrunk = was_notable && change.is_some_and(|change| change.is_significant);
        (level > 0 || has_shrunk).then(|| HintedLine {
            line: number,
            cost,
            whole,
            is_estimated: now.estimated,
            change,
            mostly_waits: now.mostly_waits(),
            level,
            doubt,
        })
    }
}
