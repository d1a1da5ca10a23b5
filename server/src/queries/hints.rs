//! Which lines get a hint, and what it says.

use std::ops::RangeInclusive;

use super::query::Query;
use crate::analysis::share;
use crate::analysis::view::Line;
use crate::engine::{Display, RelativeTo};
use crate::model::Unit;
use crate::render::text::{printable, short};
use crate::source::CurrentLine;

/// The share at which each level of heat above the first begins.
const LEVELS: [f64; 4] = [2.0, 5.0, 10.0, 20.0];

/// From 1 to 5.
pub(super) fn heat(share: f64) -> usize {
    1 + LEVELS.iter().filter(|&&start| share.abs() >= start).count()
}

/// The figure at the end of a line.
pub struct Hint {
    pub line: u32,
    pub label: String,
    pub share: f64,
    /// The heat, from 1 to 5, or 0 for a line that only the baseline makes notable.
    pub level: usize,
    pub stale: bool,
    pub doubt: Option<&'static str>,
}

impl Query {
    /// In the order of their lines.
    pub fn hints(&self, range: RangeInclusive<u32>) -> Vec<Hint> {
        let Some(open) = self.open() else {
            return Vec::new();
        };
        let hint = |(&profiled, line)| {
            let now = open
                .current
                .lines
                .now(profiled)
                .filter(|now| range.contains(&now.line))?;
            self.hint(line, now, open.doubt(profiled, now.stale))
        };
        let mut hints: Vec<_> = open.costs.lines.iter().filter_map(hint).collect();
        hints.sort_by_key(|hint| hint.line);
        hints
    }

    /// A line's cost, and what its percentage is a part of.
    pub(super) fn cost_and_whole(&self, line: &Line) -> (i64, i64) {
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

    fn hint(&self, line: &Line, now: CurrentLine, doubt: Option<&'static str>) -> Option<Hint> {
        let (view, settings, figures) = (
            &self.view,
            &self.snapshot.config.settings,
            &line.measure.now,
        );
        let (cost, whole) = self.cost_and_whole(line);
        let before = line
            .measure
            .before
            .map(|before| (view.line_cost(&before), before.estimated));
        let is_notable = |cost, whole| cost != 0 && share(cost, whole).abs() >= settings.min_share;
        let was_notable =
            before.is_some_and(|(before, _)| is_notable(before, view.baseline_basis.unwrap_or(0)));
        if !is_notable(cost, whole) && !was_notable {
            return None;
        }
        let mut label = self.figure(cost, whole, figures.estimated);
        label += if doubt.is_some() && !now.stale {
            "?"
        } else {
            ""
        };
        if !view.metric().is_work() && settings.display == Display::Percent {
            label += &format!(" {}", printable(&view.metric().name));
        }
        label += if view.placed.has_call_sites {
            ""
        } else {
            " self"
        };
        if let Some((_, estimated)) = before {
            label += &self.change_after(
                view.line_change(&line.measure),
                estimated || figures.estimated,
            );
        } else if figures.calls_out > 1 && !now.stale && settings.display != Display::Both {
            let calls = figures.calls_out.try_into().unwrap_or(i64::MAX);
            label += &format!(" · {} calls", short(calls, Unit::Count));
        }
        label += if now.stale { " stale" } else { "" };
        let share = share(cost, whole);
        let level = if is_notable(cost, whole) {
            heat(share)
        } else {
            0
        };
        Some(Hint {
            line: now.line,
            label,
            share,
            level,
            stale: now.stale,
            doubt,
        })
    }
}
