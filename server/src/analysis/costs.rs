//! One metric of a profile, summed by any grouping of its frames.

use super::Selection;
use super::graph::Graph;
use crate::model::{Id, LabelsId, Metric, Row, StackId, Step};
use crate::model::{FrameId, Placed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub self_cost: i64,
    pub own: i64,
    pub total: i64,
    /// Calls into the group, and calls made from it.
    pub calls_in: u64,
    pub calls_out: u64,
    pub estimated: bool,
    pub own_estimated: bool,
}

impl Figures {
    pub fn has_cost(&self) -> bool {
        self.self_cost != 0 || self.total != 0 || self.own != 0
    }
}

/// The group of each frame, by `FrameId`.
pub type Keys = [Option<usize>];

pub struct Costs<'a> {
    pub placed: &'a Placed,
    pub selection: Selection,
    pub whole: i64,
    /// Some cost is negative, so self, total and whole have no order.
    pub is_signed: bool,
    kept_labels: Vec<bool>,
    /// By stack: the samples that end there, and those that pass through.
    pub(super) ending: Vec<i64>,
    pub(super) passing: Vec<i64>,
    /// By stack: its innermost frame in the user's own code.
    pub(super) owners: Vec<Option<FrameId>>,
    pub(super) graph: Graph,
}

impl<'a> Costs<'a> {
    pub fn new(placed: &'a Placed, selection: &Selection) -> Self {
        let is_own: Vec<_> = placed.frames.keys().iter().map(|frame| placed.is_own(frame)).collect();
        let mut owners = vec![None; placed.stacks.count()];
        for (stack, parent, frame) in placed.stacks.iter() {
            owners[stack.index()] = if is_own[frame.index()] { Some(frame) } else { owners[parent.index()] };
        }
        let kept_labels = selection.kept_labels(&placed.about);
        let mut costs = Self {
            placed,
            selection: selection.clone(),
            whole: 0,
            is_signed: false,
            kept_labels,
            ending: Vec::new(),
            passing: Vec::new(),
            owners,
            graph: Graph::default(),
        };
        let mut ending = vec![0; placed.stacks.count()];
        costs.samples().for_each(|(stack, _, cost)| ending[stack.index()] += cost);
        costs.passing = placed.stacks.accumulate(ending.clone());
        costs.graph = Graph::new(&costs);
        let self_costs = || ending.iter().copied().chain(costs.graph.sites.iter().map(|site| site.cost));
        (costs.whole, costs.is_signed) = (self_costs().sum(), self_costs().any(|cost| cost < 0));
        costs.ending = ending;
        costs
    }

    pub fn metric(&self) -> &'a Metric {
        &self.placed.about.metrics[self.selection.metric]
    }

    /// The same samples in each metric, this one first.
    pub fn all_metrics(&self) -> impl Iterator<Item = Self> {
        let others = (0..self.placed.about.metrics.len()).filter(|&metric| metric != self.selection.metric);
        [self.selection.metric]
            .into_iter()
            .chain(others)
            .map(|metric| Self::new(self.placed, &self.selection.with_metric(metric)))
    }

    pub fn keeps(&self, labels: LabelsId) -> bool {
        self.kept_labels[labels.index()]
    }

    pub(super) fn cost<K>(&self, row: &Row<K>) -> i64 {
        row.values[self.selection.metric]
    }

    /// Each sample's stack, number of calls and cost.
    pub(super) fn samples(&self) -> impl Iterator<Item = (StackId, u64, i64)> {
        self.placed
            .samples
            .rows()
            .filter(|row| self.keeps(row.key.labels))
            .map(|row| (row.key.stack, row.calls, self.cost(&row)))
    }

    pub fn counts_calls(&self) -> bool {
        self.placed.samples.rows().any(|row| row.calls > 0) || self.placed.calls.rows().any(|row| row.calls > 0)
    }

    /// The figures of `count` groups. A sample counts once in a group's total, however many of its
    /// frames are in the group.
    pub fn rollup(&self, keys: &Keys, count: usize) -> Vec<Figures> {
        let mut figures = vec![Figures::default(); count];
        if !self.placed.samples.is_empty() {
            self.rollup_stacks(keys, &mut figures);
        }
        self.graph.rollup(self, keys, &mut figures);
        for group in &mut figures {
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
        for (stack, calls, cost) in self.samples() {
            let mut frames = stacks.frames(stack);
            if let Some(leaf) = frames.next().and_then(key) {
                figures[leaf].self_cost += cost;
                figures[leaf].calls_in += calls;
            }
            if let Some(caller) = frames.next().and_then(key) {
                figures[caller].calls_out += calls;
            }
            if let Some(owner) = self.owners[stack.index()].and_then(key) {
                figures[owner].own += cost;
            }
        }
        let mut active = vec![0u32; figures.len()];
        stacks.walk(|step, stack, frame| {
            let Some(key) = key(frame) else { return };
            if step == Step::Enter && active[key] == 0 {
                figures[key].total += self.passing[stack.index()];
            }
            active[key] = if step == Step::Enter { active[key] + 1 } else { active[key] - 1 };
        });
    }
}
