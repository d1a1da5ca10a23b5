//! The costliest instructions of each hot line, for its hover.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::listing::Subject;
use crate::analysis::share;
use crate::engine::HotInstructions;
use crate::queries::query::Query;

/// The percentage of all self cost that a function needs, and a line.
const HOT: f64 = 0.5;
const LISTED: usize = 3;

impl Query {
    /// Whether a hover on this line would show them, once they are worked out.
    pub fn has_hot_instructions(&self, line: u32) -> bool {
        let is_hot = || {
            let open = self.open()?;
            let line = open
                .costs
                .lines
                .get(&open.current.lines.profiled(line)?.0)?;
            Some(share(self.view.line_cost(&line.measure.now), self.view.basis()) >= HOT)
        };
        !self.view.placed.modules.is_empty() && is_hot() == Some(true)
    }

    /// An inlined instruction counts for the line of the call too.
    pub fn hot_instructions(&self) -> HotInstructions {
        let mut hot = HotInstructions::default();
        let listing = self.instructions(&Subject::Hot(HOT)).ok();
        // A hover's shares are of what is in view.
        let listing = listing.filter(|listing| listing.basis == self.view.basis());
        for function in listing.iter().flat_map(|listing| &listing.functions) {
            for at in function
                .instructions
                .iter()
                .filter(|at| at.figures.self_cost > 0)
            {
                let placed = at
                    .chain
                    .iter()
                    .filter_map(|at| Some((at.file?, at.recorded.line)));
                for line in BTreeSet::from_iter(placed) {
                    hot.entry(line)
                        .or_default()
                        .push((at.figures.self_cost, at.text.clone()));
                }
            }
        }
        for all in hot.values_mut() {
            all.sort_by_key(|&(cost, _)| Reverse(cost));
            all.truncate(LISTED);
        }
        hot
    }
}
