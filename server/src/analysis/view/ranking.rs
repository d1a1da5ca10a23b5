//! Puts lines and functions in order of how much they deserve attention.

use std::cmp::Reverse;

use super::lookup::{Measure, SourceLine, View};
use crate::analysis::change::Change;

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
}

impl Ranked<'_> {
    /// `None` with no baseline, and for the part of a function that is on no line.
    pub fn change(&self) -> Option<Change> {
        self.measure
            .blame_change()
            .filter(|change| change.now == self.cost)
    }
}

impl View {
    /// First what ranks highest. What has no cost, or no significant change of this kind, is left out.
    pub fn rank<'a>(&'a self, ranking: Ranking) -> Vec<Ranked<'a>> {
        let has_own = self
            .functions
            .iter()
            .any(|function| function.measure.now.own > 0);
        let ranked = |(at, function, measure): (SourceLine, Option<usize>, &'a Measure)| {
            let now = &measure.now;
            let cost = match (ranking, function) {
                (Ranking::HottestLines, Some(function)) => {
                    self.functions[function].own_without_line
                }
                (Ranking::HottestFunctions, _) if !has_own => now.self_cost,
                (Ranking::HottestLines | Ranking::HottestFunctions, _) => now.own,
                (Ranking::Gains | Ranking::Losses, _) => now.blame(),
            };
            Ranked {
                at,
                function,
                measure,
                cost,
            }
        };
        let growth = |item: &Ranked| {
            item.change()
                .filter(|change| change.is_significant)
                .map_or(0, Change::growth)
        };
        let weight = |item: &Ranked| match ranking {
            Ranking::HottestLines | Ranking::HottestFunctions => item.cost,
            Ranking::Gains => growth(item).saturating_neg(),
            Ranking::Losses => growth(item),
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
