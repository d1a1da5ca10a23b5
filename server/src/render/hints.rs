//! The words of a hint, and of the cost of some selected lines.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::text::{amount, printable};
use super::words::{Words, doubt_in_words, heading};
use crate::analysis::share;
use crate::engine::Display;
use crate::queries::{Doubt, HintedLine, SelectedCost};

/// The figure at the end of a line.
pub struct Hint {
    pub line: u32,
    pub label: String,
    pub share: f64,
    /// The heat, from 1 to 5, or 0 for a line that only the baseline makes notable.
    pub level: usize,
    pub stale: bool,
    pub mostly_waits: bool,
    pub doubt: Option<&'static str>,
}

/// The reply to `profhint/selection`.
#[derive(Serialize)]
pub struct SelectionCost {
    #[serde(flatten)]
    pub cost: SelectedCost,
    pub text: String,
}

impl Words {
    /// In the order of their lines.
    pub fn hints(&self, range: RangeInclusive<u32>) -> Vec<Hint> {
        let hint = |line: HintedLine| Hint {
            line: line.line,
            label: self.label(&line),
            share: share(line.cost, line.whole),
            level: line.level,
            stale: line.doubt == Some(Doubt::Edited),
            mostly_waits: line.mostly_waits,
            doubt: line.doubt.map(doubt_in_words),
        };
        self.hinted_lines(range).into_iter().map(hint).collect()
    }

    /// One figure, and a change only if there is one. The hover has the rest.
    fn label(&self, line: &HintedLine) -> String {
        let metric = self.view.metric();
        let display = self.snapshot.config.settings.display;
        let is_stale = line.doubt == Some(Doubt::Edited);
        let mut label = self.figure(line.cost, line.whole, line.is_estimated);
        if line.doubt.is_some() && !is_stale {
            label += "?";
        }
        if !metric.is_work() && display == Display::Percent {
            label += &format!(" {}", printable(&metric.name));
        }
        if line.mostly_waits {
            label += " waiting";
        }
        label.extend(line.change.and_then(|change| self.aside(change)));
        if is_stale {
            label += " stale";
        }
        label
    }

    /// This takes a pass over the whole profile.
    pub fn selection(&self, ranges: &[RangeInclusive<u32>]) -> Option<SelectionCost> {
        let cost = self.selected_cost(ranges)?;
        let part = |cost, estimated, kind| {
            format!(
                "{} {kind} ({})",
                self.share(cost, estimated),
                amount(cost, self.view.metric().unit)
            )
        };
        let mut text = heading(&self.snapshot) + ": ";
        if let Some(total) = cost.total {
            text += &format!("{}, ", part(total, cost.estimated, "total"));
        }
        text += &part(cost.self_cost, false, "self");
        if self.view.placed.inclusive && cost.total.is_none() {
            text += "; the profile has no call lines, so only whole functions have a total";
        }
        if cost.stale {
            text += "; some lines have changed";
        }
        Some(SelectionCost { cost, text })
    }
}
