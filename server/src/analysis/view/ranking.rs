//! Puts lines and functions in order of how much they deserve attention.

use std::cmp::Reverse;

use super::lookup::{Measure, SourceLine, View};
use crate::analysis::figures::Figures;

/// What to rank by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    /// By own cost. A function stands in for the cost that has no line.
    HottestLines,
    /// By own cost, or by self if none of the profile's code is in the workspace.
    HottestFunctions,
    /// By how much less than in the baseline a line or function costs.
    Gains,
    Losses,
}

/// A line or a function, with the cost that it is ranked by.
pub struct Ranked<'a> {
    pub at: SourceLine,
    /// `None` for a line.
    pub function: Option<usize>,
    pub measure: &'a Measure,
    pub cost: i64,
    /// The same cost in the baseline, for gains and losses.
    pub before: i64,
}

impl View {
    /// First what ranks highest. What has no cost, or no change of this kind, is left out.
    pub fn rank<'a>(&'a self, ranking: Ranking) -> Vec<Ranked<'a>> {
        let has_own = self
            .functions
            .iter()
            .any(|function| function.measure.now.own > 0);
        // A line is blamed for its own cost. A function outside the workspace has only self.
        let blame = |figures: &Figures| figures.own.max(figures.self_cost);
        let ranked = |(at, function, measure): (SourceLine, Option<usize>, &'a Measure)| {
            let Measure { now, before, .. } = measure;
            let cost = match (ranking, function) {
                (Ranking::HottestLines, Some(function)) => {
                    self.functions[function].own_without_line
                }
                (Ranking::HottestFunctions, _) if !has_own => now.self_cost,
                (Ranking::HottestLines | Ranking::HottestFunctions, _) => now.own,
                (Ranking::Gains | Ranking::Losses, _) => blame(now),
            };
            Ranked {
                at,
                function,
                measure,
                cost,
                before: before.as_ref().map_or(0, blame),
            }
        };
        let weight = |item: &Ranked| match ranking {
            Ranking::HottestLines | Ranking::HottestFunctions => item.cost,
            Ranking::Gains => item.before.saturating_sub(item.cost),
            Ranking::Losses => item.cost.saturating_sub(item.before),
        };
        let files = self
            .files
            .values()
            .filter(|_| ranking != Ranking::HottestFunctions);
        let lines = files.flat_map(|file| {
            file.lines
                .iter()
                .map(|(&number, line)| ((file.file, number), None, &line.measure))
        });
        let functions = self
            .functions
            .iter()
            .enumerate()
            .map(|(index, function)| (self.definition(index), Some(index), &function.measure));
        let mut all: Vec<_> = lines
            .chain(functions)
            .map(ranked)
            .filter(|item| weight(item) > 0)
            .collect();
        all.sort_by_cached_key(|item| {
            (
                Reverse(weight(item)),
                self.source(item.at.0).map(|source| &source.path),
                item.at.1,
            )
        });
        all
    }
}
