//! How much the repeats of one run differ.

use super::change::compared;
use super::costs::Costs;
use super::figures::Keys;
use super::selection::{Selection, label_values};
use crate::model::REPEAT;

/// A label of this name with more values means something else.
const MAX_REPEATS: usize = 100;

/// Each repeat's part of the mean. It is empty for a single run.
pub struct Repeats<'a>(Vec<Costs<'a>>);

impl<'a> Repeats<'a> {
    pub fn of(costs: &Costs<'a>) -> Self {
        let values = label_values(&costs.placed.about, REPEAT).unwrap_or_default();
        let is_filtered = costs
            .selection
            .filter
            .iter()
            .any(|(label, _)| label == REPEAT);
        let part = |value: &&str| {
            let selection = Selection {
                group: Some((REPEAT.to_owned(), (*value).to_owned())),
                ..costs.selection.clone()
            };
            Costs::new(costs.placed, &selection)
        };
        let is_of_use = (2..=MAX_REPEATS).contains(&values.len()) && !is_filtered;
        Self(values.iter().filter(|_| is_of_use).map(part).collect())
    }

    pub fn wholes(&self) -> Vec<i64> {
        self.0.iter().map(|costs| costs.whole).collect()
    }

    /// By group: the variance of each figure that is `compared`. Empty for a single run.
    pub fn spreads(&self, keys: &Keys, count: usize) -> Vec<[f64; 3]> {
        let parts: Vec<_> = self
            .0
            .iter()
            .map(|costs| costs.rollup(keys, count))
            .collect();
        let repeats = parts.len() as f64;
        let spread = |group: usize| {
            std::array::from_fn(|figure| {
                let values = || {
                    parts
                        .iter()
                        .map(|part| compared(&part[group])[figure] as f64)
                };
                let mean = values().sum::<f64>() / repeats;
                let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
                // The figure is the sum of the parts.
                squares / (repeats - 1.0) * repeats
            })
        };
        (0..count)
            .filter(|_| !parts.is_empty())
            .map(spread)
            .collect()
    }
}
