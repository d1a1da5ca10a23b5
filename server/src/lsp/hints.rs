//! Inlay hints, heat, and the cost of a selection.

use std::ops::RangeInclusive;

use serde::Serialize;
use tower_lsp_server::ls_types::{InlayHint, InlayHintLabel, InlayHintTooltip, Position, Range};

use super::documents::line_length;
use super::reading::{Open, Reading};
use crate::analysis::view::Line;
use crate::analysis::{Figures, Of, share};
use crate::model::Unit;
use crate::report::text::{amount, printable, short};
use crate::source::{CurrentLine};
use crate::workspace::{Display, RelativeTo};

/// The share at which each level of heat above the first begins.
const LEVELS: [f64; 4] = [2.0, 5.0, 10.0, 20.0];

/// A line that gets a hint.
#[derive(Serialize)]
pub struct Heat {
    /// 0-based, in the current text.
    line: u32,
    label: String,
    share: f64,
    /// 1 to 5, or 0 for a line that only the baseline makes notable.
    level: usize,
    stale: bool,
    #[serde(skip)]
    doubt: Option<&'static str>,
}

impl Reading {
    /// A flat profile has no totals, but its own cost includes what was inlined into the line.
    pub fn line_cost(&self, figures: &Figures) -> i64 {
        if self.view.placed.inclusive { figures.total } else { figures.self_cost.max(figures.own) }
    }

    /// Why the figures of a line may not belong to its text.
    pub fn doubt(open: &Open, stale: bool) -> Option<&'static str> {
        match open.source {
            _ if stale => Some("This line has changed since it was profiled."),
            source if source.shifted => Some(
                "Functions in this file have moved since the recording, so lines may be off. \
                 Set revision to the profiled commit.",
            ),
            source if source.is_newer_than_profile() => {
                Some("This file is newer than the profile, so lines may be off.")
            }
            _ => None,
        }
    }

    fn heat_of(&self, open: &Open, line: &Line, now: CurrentLine) -> Option<Heat> {
        let (view, settings, figures) = (&self.view, &self.snapshot.config.settings, &line.measure.now);
        let function = line
            .routines
            .first()
            .filter(|_| settings.relative_to == RelativeTo::Function)
            .map(|&routine| view.routines[routine].measure.now.total);
        let cost = self.line_cost(figures);
        // Inlined code can cost more than the costliest function that it is in.
        let whole = function
            .filter(|&total| total != 0)
            .map_or(view.whole(), |total| if total > 0 { total.max(cost) } else { total });
        let before = line.measure.before.map(|before| (self.line_cost(&before), before.estimated));
        let is_notable = |cost, whole| cost != 0 && share(cost, whole).abs() >= settings.min_share;
        if !is_notable(cost, whole)
            && !before.is_some_and(|(before, _)| is_notable(before, view.baseline_whole.unwrap_or(0)))
        {
            return None;
        }
        let doubt = Self::doubt(open, now.stale);
        let mut label = self.figure(cost, whole, figures.estimated);
        label += if doubt.is_some() && !now.stale { "?" } else { "" };
        label += if view.placed.has_call_sites { "" } else { " self" };
        if let Some((before, estimated)) = before {
            label += &format!(" {}", self.change(cost, before, estimated || figures.estimated));
        } else if figures.calls_out > 1 && !now.stale && settings.display != Display::Both {
            label += &format!(" · {} calls", short(figures.calls_out.try_into().unwrap_or(i64::MAX), Unit::Count));
        }
        label += if now.stale { " stale" } else { "" };
        let level = if is_notable(cost, whole) {
            1 + LEVELS.iter().filter(|&&start| share(cost, whole).abs() >= start).count()
        } else {
            0
        };
        Some(Heat { line: now.line - 1, label, share: share(cost, whole), level, stale: now.stale, doubt })
    }

    /// For the current lines in `range`, counted from 1.
    pub fn heat(&self, open: &Open, range: RangeInclusive<u32>) -> Vec<Heat> {
        let heat = |(&profiled, line)| {
            self.heat_of(open, line, open.current.lines.now(profiled).filter(|now| range.contains(&now.line))?)
        };
        let mut heat: Vec<_> = open.costs.lines.iter().filter_map(heat).collect();
        heat.sort_by_key(|heat| heat.line);
        heat
    }

    pub fn hints(&self, range: Range) -> Option<Vec<InlayHint>> {
        let open = self.open()?;
        let hint = |heat: Heat| InlayHint {
            position: Position::new(heat.line, line_length(&open.current.rope, heat.line)),
            label: InlayHintLabel::String(heat.label),
            kind: None,
            text_edits: None,
            tooltip: heat.doubt.map(|doubt| InlayHintTooltip::String(doubt.to_owned())),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        };
        Some(
            self.heat(&open, range.start.line.saturating_add(1)..=range.end.line.saturating_add(1))
                .into_iter()
                .map(hint)
                .collect(),
        )
    }

    pub fn selection(&self, range: Range) -> Option<serde_json::Value> {
        let open = self.open()?;
        // A selection of whole lines ends at the start of the next one.
        let last =
            range.end.line.saturating_add(u32::from(range.end.character > 0 || range.end.line == range.start.line));
        let lines: Vec<_> = open.current.lines.profiled_in(range.start.line.saturating_add(1)..=last).collect();
        let stale = lines.iter().any(|(line, now)| now.stale && open.costs.lines.contains_key(line));
        let figures = match open.costs.file {
            Of::Current(file) => self.view.cost_of_lines(file, &lines.iter().map(|&(line, _)| line).collect()),
            Of::Baseline(_) => Figures::default(),
        };
        let metric = self.view.metric();
        let part =
            |cost, estimated, kind| format!("{} {kind} ({})", self.share(cost, estimated), amount(cost, metric.unit));
        let total = if self.view.placed.inclusive {
            part(figures.total, figures.estimated, "total") + ", "
        } else {
            Default::default()
        };
        let text = format!(
            "{}: {total}{}{}",
            printable(&metric.name),
            part(figures.self_cost, false, "self"),
            if stale { "; some lines have changed" } else { "" }
        );
        Some(serde_json::json!({
            "self": figures.self_cost,
            "own": figures.own,
            "total": figures.total,
            "estimated": figures.estimated,
            "stale": stale,
            "text": text,
        }))
    }
}
