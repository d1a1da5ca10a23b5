//! The call tree, with frames merged by a key such as their function.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::costs::Costs;
use super::unfold::Unfolded;
use crate::model::{Children, FrameId, Id, StackId, Stacks, Step};

/// A tree is cut off after this many rows.
const MAX_ROWS: usize = 200_000;

/// What the children of a row are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callees,
    Callers,
}

/// One node of a tree, in reading order.
#[derive(Clone, Copy, Debug)]
pub struct TreeRow {
    pub key: usize,
    pub depth: usize,
    pub self_cost: i64,
    pub total: i64,
    /// 0 where unknown.
    pub calls: u64,
}

/// Call stacks whose frames are keys.
pub struct CallTree {
    /// The paths are split in proportion from a call graph.
    pub estimated: bool,
    stacks: Stacks<u32>,
    self_costs: Vec<i64>,
    totals: Vec<i64>,
    calls: Vec<u64>,
    /// Heaviest first.
    children: Children,
}

impl CallTree {
    pub fn new(costs: &Costs, key: impl Fn(FrameId) -> usize) -> Self {
        let unfolded = Unfolded::new(costs);
        let mut stacks = Stacks::default();
        let merged = unfolded.merge_into(&mut stacks, StackId::EMPTY, |frame| key(frame) as u32);
        let (mut self_costs, mut calls) = (vec![0; stacks.count()], vec![0; stacks.count()]);
        merged
            .iter()
            .zip(&unfolded.costs)
            .for_each(|(node, cost)| self_costs[node.index()] += cost);
        costs
            .selected
            .samples()
            .for_each(|(stack, count, _)| calls[merged[stack.index()].index()] += count);
        let totals = stacks.accumulate(self_costs.clone());
        let children = stacks.children_by(|node, _| Reverse(totals[node.index()]));
        Self {
            estimated: unfolded.estimated,
            stacks,
            self_costs,
            totals,
            calls,
            children,
        }
    }

    fn children(&self, parent: StackId) -> impl Iterator<Item = StackId> {
        self.children.of(parent).iter().copied()
    }

    fn key(&self, node: StackId) -> usize {
        self.stacks.split(node).map_or(0, |(_, key)| key as usize)
    }

    /// The nodes in focus that have none in focus above them.
    fn outermost(&self, is_focus: &dyn Fn(usize) -> bool) -> Vec<StackId> {
        let (mut found, mut depth) = (Vec::new(), 0);
        self.stacks.walk(|step, node, key| {
            if is_focus(key as usize) {
                found.extend((step == Step::Enter && depth == 0).then_some(node));
                depth += if step == Step::Enter { 1 } else { -1 };
            }
        });
        found
    }

    /// The tree in reading order, heaviest first, without branches under `min_share` percent of
    /// what is in focus. By callers and with no focus, it starts from self costs.
    pub fn rows(
        &self,
        direction: Direction,
        focus: Option<&dyn Fn(usize) -> bool>,
        min_share: f64,
    ) -> Vec<TreeRow> {
        let weighed = |node: StackId| (node, self.totals[node.index()]);
        let starts: Vec<_> = match (focus, direction) {
            (Some(is_focus), _) => self.outermost(is_focus).into_iter().map(weighed).collect(),
            (None, Direction::Callees) => self.children(StackId::EMPTY).map(weighed).collect(),
            (None, Direction::Callers) => self
                .stacks
                .iter()
                .map(|(node, ..)| (node, self.self_costs[node.index()]))
                .filter(|&(_, cost)| cost != 0)
                .collect(),
        };
        let least = (starts
            .iter()
            .map(|&(_, cost)| cost.abs() as f64)
            .sum::<f64>()
            * min_share
            / 100.0)
            .ceil() as i64;
        let (mut rows, mut pending) = (Vec::new(), self.branches(starts, 0, least));
        while let Some((mut row, nodes)) = pending.pop().filter(|_| rows.len() < MAX_ROWS) {
            let next = if direction == Direction::Callees {
                nodes
                    .iter()
                    .flat_map(|&(node, _)| self.children(node))
                    .map(weighed)
                    .collect()
            } else {
                nodes
                    .iter()
                    .filter_map(|&(node, cost)| Some((self.stacks.split(node)?.0, cost)))
                    .filter(|&(node, _)| node != StackId::EMPTY)
                    .collect()
            };
            if direction == Direction::Callees || row.depth == 0 {
                row.self_cost = nodes
                    .iter()
                    .map(|(node, _)| self.self_costs[node.index()])
                    .sum();
                row.calls = nodes.iter().map(|(node, _)| self.calls[node.index()]).sum();
            }
            pending.extend(self.branches(next, row.depth + 1, least));
            rows.push(row);
        }
        rows
    }

    /// Merges weighted nodes by key, lightest first.
    fn branches(
        &self,
        nodes: Vec<(StackId, i64)>,
        depth: usize,
        least: i64,
    ) -> Vec<(TreeRow, Vec<(StackId, i64)>)> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        nodes
            .into_iter()
            .for_each(|node| by_key.entry(self.key(node.0)).or_default().push(node));
        let branch = |(key, nodes): (usize, Vec<(StackId, i64)>)| {
            (
                TreeRow {
                    key,
                    depth,
                    self_cost: 0,
                    total: nodes.iter().map(|(_, cost)| cost).sum(),
                    calls: 0,
                },
                nodes,
            )
        };
        let mut branches: Vec<_> = by_key
            .into_iter()
            .map(branch)
            .filter(|(row, _)| row.total.abs() >= least)
            .collect();
        branches.sort_by_key(|(row, _)| (row.total, Reverse(row.key)));
        branches
    }

    /// The heaviest node of each of `count` keys.
    pub fn heaviest_nodes(&self, count: usize) -> Vec<StackId> {
        let mut heaviest = vec![StackId::EMPTY; count];
        for (node, _, key) in self.stacks.iter() {
            let best = &mut heaviest[key as usize];
            if *best == StackId::EMPTY || self.totals[node.index()] > self.totals[best.index()] {
                *best = node;
            }
        }
        heaviest
    }

    /// Keys and totals along the hottest path through a node, and the node's index among them.
    /// `may_lead_to` restricts the first step down.
    pub fn path_through(
        &self,
        node: StackId,
        reach: usize,
        may_lead_to: impl Fn(usize) -> bool,
    ) -> (Vec<(usize, i64)>, usize) {
        let upward = std::iter::successors(Some(node), |&node| Some(self.stacks.split(node)?.0))
            .take_while(|&node| node != StackId::EMPTY);
        let mut path: Vec<_> = upward.take(reach + 1).collect();
        path.reverse();
        let index = path.len().saturating_sub(1);
        let first = self
            .children(node)
            .find(|&child| !path.is_empty() && may_lead_to(self.key(child)));
        path.extend(std::iter::successors(first, |&node| self.children(node).next()).take(reach));
        (
            path.into_iter()
                .map(|node| (self.key(node), self.totals[node.index()]))
                .collect(),
            index,
        )
    }
}
