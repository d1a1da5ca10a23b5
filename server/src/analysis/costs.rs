//! One metric of a profile, summed by any grouping of its frames.

use super::figures::{Figures, Keys, share};
use super::graph::{Graph, add_figures, foreign_costs};
use super::selected::Selected;
use super::selection::Selection;
use crate::model::{FrameId, Id, LabelsId, Metric, Placed, Step, Unit, cancel};

/// Totals are marked once this percentage of the cost has lost its callers.
pub(super) const MANY_BROKEN: f64 = 10.0;
/// Times that come with no count are taken to be as sure as so many samples.
const UNCOUNTED_SAMPLES: std::ops::Range<f64> = 100.0..2000.0;
/// So many exact counts would not all be multiples of so large a number.
const MANY_COSTS: usize = 8;
const MIN_PERIOD: u64 = 10_000;

/// The selected costs of a profile, ready to be summed by `rollup`.
pub struct Costs<'a> {
    pub placed: &'a Placed,
    pub selection: Selection,
    /// The sum of all self costs.
    pub whole: i64,
    /// What shares are parts of: the whole, unless some cost is negative.
    pub basis: i64,
    /// The percentage of the cost whose stacks break off, where that is enough to spoil totals.
    pub broken: Option<f64>,
    /// Some cost is negative, so self, total and whole have no order.
    pub is_signed: bool,
    pub(super) selected: Selected<'a>,
    /// By stack: the samples that end there, and those that pass through.
    pub(super) ending: Vec<i64>,
    pub(super) passing: Vec<i64>,
    pub(super) graph: Graph,
    /// By arc of the graph: how much of its cost is spent outside the user's own code.
    foreign_costs: Vec<i64>,
}

impl<'a> Costs<'a> {
    pub fn new(placed: &'a Placed, selection: &Selection) -> Self {
        let selected = Selected::new(placed, selection);
        let mut ending = vec![0; placed.stacks.count()];
        selected
            .samples()
            .for_each(|(stack, _, cost)| ending[stack.index()] += cost);
        cancel::check();
        let graph = Graph::new(&selected);
        cancel::check();
        let self_costs = || {
            ending
                .iter()
                .copied()
                .chain(graph.sites.iter().map(|site| site.cost))
        };
        let sizes =
            || self_costs().fold(0i64, |sum, cost| sum.saturating_add(cost.saturating_abs()));
        let basis = selected.base().unwrap_or_else(sizes);
        let broken = ending
            .iter()
            .zip(&placed.broken_stacks)
            .filter(|(_, is_broken)| **is_broken);
        let broken = share(broken.map(|(cost, _)| cost).sum(), basis);
        Self {
            placed,
            selection: selection.clone(),
            whole: self_costs().sum(),
            basis,
            broken: Some(broken).filter(|&share| placed.inclusive && share >= MANY_BROKEN),
            is_signed: self_costs().any(|cost| cost < 0),
            passing: placed.stacks.accumulate(ending.clone()),
            foreign_costs: foreign_costs(&graph, &selected),
            selected,
            ending,
            graph,
        }
    }

    pub fn metric(&self) -> &'a Metric {
        &self.placed.about.metrics[self.selection.metric]
    }

    /// The filters in brackets, to follow the metric's name. Empty if there are none.
    pub fn filters(&self) -> String {
        match &self.selection.titles(self.placed)[..] {
            [] => String::new(),
            filters => format!(" ({})", filters.join(", ")),
        }
    }

    /// The same samples in each metric, this one first.
    pub fn all_metrics(&self) -> impl Iterator<Item = Self> {
        let others =
            (0..self.placed.about.metrics.len()).filter(|&metric| metric != self.selection.metric);
        [self.selection.metric]
            .into_iter()
            .chain(others)
            .map(|metric| Self::new(self.placed, &self.selection.with_metric(metric)))
    }

    /// The part of these costs that was waiting, where the profile tells.
    pub fn waiting(&self) -> Option<Self> {
        let metric = self.placed.about.waiting_part(self.selection.metric)?;
        Some(Self::new(self.placed, &self.selection.with_metric(metric)))
    }

    pub fn keeps(&self, labels: LabelsId) -> bool {
        self.selected.keeps(labels)
    }

    pub fn counts_calls(&self) -> bool {
        self.placed.samples.rows().any(|row| row.calls > 0)
            || self.placed.calls.rows().any(|row| row.calls > 0)
    }

    /// How many samples there are, unless the format does not count them.
    pub fn samples(&self) -> Option<u64> {
        let counts = self.selected.sample_counts().map(|(_, count)| count);
        Some(counts.fold(0, u64::saturating_add)).filter(|&count| count > 0)
    }

    /// The cost that one sample stands for. It is 0 if all was counted exactly.
    pub(super) fn sample_weight(&self) -> f64 {
        let whole = self.basis as f64;
        if let Some(samples) = self.samples() {
            return whole / samples as f64;
        }
        let costs = self
            .ending
            .iter()
            .copied()
            .chain(self.graph.sites.iter().map(|site| site.cost));
        let sizes = costs.map(i64::unsigned_abs).filter(|&size| size > 0);
        match self.metric().unit {
            Unit::Nanoseconds => {
                let least = sizes.min().unwrap_or(0) as f64;
                least.clamp(
                    whole / UNCOUNTED_SAMPLES.end,
                    whole / UNCOUNTED_SAMPLES.start,
                )
            }
            // VTune's events are samples times a period, and it states neither.
            Unit::Count => {
                let (count, period) = sizes.fold((0, 0), |(count, all), size| {
                    (count + 1, common_divisor(all, size))
                });
                if count >= MANY_COSTS && period >= MIN_PERIOD {
                    period as f64
                } else {
                    0.0
                }
            }
            Unit::Bytes => 0.0,
        }
    }

    /// The figures of `count` groups. A sample counts once in a group's total, however many of its
    /// frames are in the group.
    pub fn rollup(&self, keys: &Keys, count: usize) -> Vec<Figures> {
        let mut figures = vec![Figures::default(); count];
        cancel::check();
        if !self.placed.samples.is_empty() {
            self.rollup_stacks(keys, &mut figures);
        }
        cancel::check();
        add_figures(
            &self.graph,
            &self.selected,
            &self.foreign_costs,
            keys,
            &mut figures,
        );
        for group in &mut figures {
            if self.placed.is_apportioned {
                group.estimated |= group.total != 0;
                group.own_estimated |= group.own != 0;
            }
            if self.broken.is_some() {
                group.estimated |= group.total != 0;
                group.own_estimated |= group.own != group.self_cost;
            }
            if !self.placed.inclusive {
                group.total = group.self_cost;
            } else if !self.is_signed {
                let total = group.total.clamp(group.self_cost, self.whole);
                group.estimated |= total != group.total;
                (group.total, group.own) = (total, group.own.clamp(0, total));
            }
        }
        figures
    }

    fn rollup_stacks(&self, keys: &Keys, figures: &mut [Figures]) {
        let stacks = &self.placed.stacks;
        let key = |frame: FrameId| keys[frame.index()];
        for (stack, calls, cost) in self.selected.samples() {
            let mut frames = stacks.frames(stack);
            if let Some(leaf) = frames.next().and_then(key) {
                figures[leaf].self_cost += cost;
                figures[leaf].calls_in += calls;
            }
            if let Some(caller) = frames.next().and_then(key) {
                figures[caller].calls_out += calls;
            }
            if let Some(owner) = self.selected.owner(stack).and_then(key) {
                figures[owner].own += cost;
            }
        }
        for (stack, count) in self.selected.sample_counts() {
            if let Some(leaf) = stacks.frames(stack).next().and_then(key) {
                figures[leaf].samples = figures[leaf].samples.saturating_add(count);
            }
        }
        let mut active = vec![0u32; figures.len()];
        stacks.walk(|step, stack, frame| {
            let Some(key) = key(frame) else { return };
            if step == Step::Enter && active[key] == 0 {
                figures[key].total += self.passing[stack.index()];
            }
            active[key] = if step == Step::Enter {
                active[key] + 1
            } else {
                active[key] - 1
            };
        });
    }
}

fn common_divisor(mut a: u64, mut b: u64) -> u64 {
    while b > 0 && a != 1 {
        (a, b) = (b, a % b);
    }
    a
}
