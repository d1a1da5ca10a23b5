//! Weighted stacks for any profile: as recorded, or made from a call graph.
//!
//! A call graph says what each call cost, but not on which path. Think of the cost as a flow that
//! enters at the roots, runs along the calls, and ends in self costs. Three steps trace it:
//!
//! 1. `network` makes the figures add up, and finds the roots.
//! 2. `visits` unrolls the cycles, so that the flow runs one way.
//! 3. `paths` follows it down from the roots, and splits it in proportion at each function.
//!
//! Self costs and the whole stay exact. So does the total of each function that is on no cycle.

mod network;
mod paths;
mod visits;

use std::borrow::Cow;
use std::hash::Hash;

use super::costs::Costs;
use crate::model::{FrameId, Id, StackId, Stacks};
use network::Network;

/// Call stacks, each with the cost that ends there.
pub struct Unfolded<'a> {
    pub stacks: Cow<'a, Stacks<FrameId>>,
    /// By stack.
    pub costs: Vec<i64>,
    pub estimated: bool,
}

impl<'a> Unfolded<'a> {
    pub fn new(costs: &Costs<'a>) -> Self {
        let mut unfolded = Self {
            stacks: Cow::Borrowed(&costs.placed.stacks),
            costs: costs.ending.clone(),
            estimated: costs.placed.is_apportioned || costs.graph.costly_arcs().next().is_some(),
        };
        if !costs.graph.sites.is_empty() {
            let network = Network::new(&costs.graph, costs.placed.functions.len());
            let stacks = unfolded.stacks.to_mut();
            paths::add_stacks(
                &network,
                visits::unroll(&network),
                stacks,
                &mut unfolded.costs,
            );
        }
        unfolded
    }

    /// Adds the stacks that have cost below `root`, with frames that share a key merged, and
    /// returns what became of each.
    pub fn merge_into<K: Copy + Hash + Eq>(
        &self,
        stacks: &mut Stacks<K>,
        root: StackId,
        key: impl Fn(FrameId) -> K,
    ) -> Vec<StackId> {
        let passing = self
            .stacks
            .accumulate(self.costs.iter().map(|cost| cost.abs()).collect());
        let mut merged = vec![root; self.stacks.count()];
        for (stack, parent, frame) in self
            .stacks
            .iter()
            .filter(|(stack, ..)| passing[stack.index()] != 0)
        {
            merged[stack.index()] = stacks.push(merged[parent.index()], key(frame));
        }
        merged
    }
}
