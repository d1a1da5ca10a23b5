//! Weighted stacks for any profile: as recorded, or split in proportion from a call graph.
//!
//! Each function's self cost is divided among its callers, and theirs, in proportion to the calls,
//! so self costs and the total stay exact and only the paths are estimates.

use std::borrow::Cow;
use std::hash::Hash;

use super::costs::Costs;
use super::graph::{Arc, Graph, SelfCost};
use crate::model::{FrameId, Id, StackId, Stacks, split_in_proportion};

/// A part of the total smaller than this is not divided further: it follows its heaviest caller.
const FINEST: i64 = 40_000;
/// Callers further out than this are left out.
const MAX_DEPTH: usize = 200;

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
            let grain = (costs
                .graph
                .sites
                .iter()
                .map(|site| site.cost.abs())
                .sum::<i64>()
                / FINEST)
                .max(1);
            let mut unfolder = Unfolder {
                callers: callers(&costs.graph, 2 * costs.placed.functions.len()),
                heaviest: Vec::new(),
                grain,
                stacks: unfolded.stacks.to_mut(),
                costs: &mut unfolded.costs,
            };
            unfolder.run(&costs.graph);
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

/// The calls into a node, without those that close a cycle.
#[derive(Clone, Default)]
struct Callers<'a> {
    /// Heaviest first.
    arcs: Vec<&'a Arc>,
    /// The cost that no call accounts for, as in a thread's first function.
    as_root: i64,
    /// Callers rank before their callees.
    rank: usize,
}

fn callers(graph: &Graph, count: usize) -> Vec<Callers<'_>> {
    let (mut nodes, mut callees) = (vec![Callers::default(); count], vec![Vec::new(); count]);
    let mut arcs: Vec<_> = graph.costly_arcs().filter(|arc| arc.cost > 0).collect();
    arcs.sort_by_key(|arc| std::cmp::Reverse(arc.cost));
    let mut add =
        |node: usize, cost: i64| nodes[node].as_root = nodes[node].as_root.saturating_add(cost);
    graph
        .sites
        .iter()
        .for_each(|site| add(site.host.0, site.cost));
    for arc in &arcs {
        add(arc.host.0, arc.cost);
        add(arc.callee.0, -arc.cost);
        callees[arc.host.0].push(arc.callee.0);
    }
    let mut roots: Vec<_> = (0..count).collect();
    roots.sort_by_key(|&node| std::cmp::Reverse(nodes[node].as_root));
    // A depth-first search, heaviest calls first, decides which call of a cycle to leave out.
    let (mut seen, mut rank) = (vec![false; count], count);
    for root in roots {
        let mut path = if std::mem::replace(&mut seen[root], true) {
            Vec::new()
        } else {
            vec![(root, 0)]
        };
        while let Some((node, next)) = path.pop() {
            let Some(&callee) = callees[node].get(next) else {
                rank -= 1;
                nodes[node].rank = rank;
                continue;
            };
            path.push((node, next + 1));
            path.extend((!std::mem::replace(&mut seen[callee], true)).then_some((callee, 0)));
        }
    }
    for arc in arcs {
        if nodes[arc.host.0].rank < nodes[arc.callee.0].rank {
            nodes[arc.callee.0].arcs.push(arc);
        }
    }
    nodes
}

/// Makes call stacks from a call graph.
struct Unfolder<'a> {
    callers: Vec<Callers<'a>>,
    /// By node: the stack of its heaviest callers, and its depth.
    heaviest: Vec<(StackId, usize)>,
    grain: i64,
    stacks: &'a mut Stacks<FrameId>,
    costs: &'a mut Vec<i64>,
}

impl Unfolder<'_> {
    fn run(&mut self, graph: &Graph) {
        let mut order: Vec<_> = (0..self.callers.len()).collect();
        order.sort_by_key(|&node| self.callers[node].rank);
        self.heaviest = vec![(StackId::EMPTY, 0); order.len()];
        for node in order {
            if let Some(&&arc) = self.callers[node]
                .arcs
                .first()
                .filter(|arc| arc.cost >= self.callers[node].as_root)
            {
                let (outer, depth) = self.heaviest[arc.host.0];
                self.heaviest[node] = if depth < MAX_DEPTH {
                    (self.append(outer, arc.at), depth + 1)
                } else {
                    (outer, depth)
                };
            }
        }
        let mut sites = graph.sites.clone();
        sites.sort_by_key(|site| site.host.0);
        sites
            .chunk_by(|a, b| a.host == b.host)
            .for_each(|sites| self.deal(sites));
        self.costs.resize(self.stacks.count(), 0);
    }

    /// Puts an inline chain on top of a stack.
    fn append(&mut self, outer: StackId, chain: StackId) -> StackId {
        match self.stacks.split(chain) {
            Some((StackId::EMPTY, frame)) => self.stacks.push(outer, frame),
            _ => {
                let frames: Vec<_> = self.stacks.frames(chain).collect();
                self.stacks.extend(outer, frames.into_iter().rev())
            }
        }
    }

    /// The stacks of a node's callers, each with its part of `amount`.
    fn paths(&mut self, node: usize, amount: i64) -> Vec<(StackId, i64)> {
        // The calls passed so far, as a tree that grows outward.
        let mut passed = Stacks::<StackId>::default();
        let (mut paths, mut pending) = (Vec::new(), vec![(Some(node), amount, StackId::EMPTY, 0)]);
        while let Some((node, amount, inner, depth)) = pending.pop() {
            let callers = node.map(|node| &self.callers[node]).filter(|callers| {
                amount >= 2 * self.grain && depth < MAX_DEPTH && !callers.arcs.is_empty()
            });
            let Some(callers) = callers else {
                let outer = node.map_or(StackId::EMPTY, |node| self.heaviest[node].0);
                paths.push((
                    passed
                        .frames(inner)
                        .fold(outer, |outer, chain| self.append(outer, chain)),
                    amount,
                ));
                continue;
            };
            let weights = callers
                .arcs
                .iter()
                .map(|arc| arc.cost)
                .chain([callers.as_root.max(0)]);
            let whole: f64 = weights.clone().map(|weight| weight as f64).sum();
            let least =
                ((whole * self.grain as f64 / amount as f64) as i64).min(callers.arcs[0].cost);
            let parts = split_in_proportion(
                amount,
                weights.map(|weight| if weight < least { 0 } else { weight }),
            );
            for (arc, part) in callers
                .arcs
                .iter()
                .map(Some)
                .chain([None])
                .zip(parts)
                .filter(|&(_, part)| part > 0)
            {
                pending.push((
                    arc.map(|arc| arc.host.0),
                    part,
                    passed.extend(inner, arc.map(|arc| arc.at)),
                    depth + 1,
                ));
            }
        }
        paths
    }

    /// Deals the self costs of one node to its paths.
    fn deal(&mut self, sites: &[SelfCost]) {
        let amount = sites.iter().map(|site| site.cost.abs()).sum();
        let paths = self.paths(sites[0].host.0, amount);
        let is_small = |site: &SelfCost, grain: i64| site.cost.abs() / (paths.len() as i64) < grain;
        let small: i64 = sites
            .iter()
            .filter(|site| is_small(site, self.grain))
            .map(|site| site.cost.abs())
            .sum();
        // A small cost goes whole to one path, filling the paths in turn.
        let mut room: Vec<_> = paths
            .iter()
            .map(|&(stack, _)| stack)
            .zip(split_in_proportion(
                small,
                paths.iter().map(|&(_, part)| part),
            ))
            .collect();
        for site in sites {
            let mut parts = Vec::new();
            if is_small(site, self.grain) {
                while let [.., (_, next), (_, last)] = &mut room[..]
                    && *last < site.cost.abs() / 2 + 1
                {
                    *next += *last;
                    room.pop();
                }
                if let Some((stack, room)) = room.last_mut() {
                    *room -= site.cost.abs();
                    parts.push((*stack, site.cost));
                }
            } else {
                parts.extend(
                    paths
                        .iter()
                        .map(|&(stack, _)| stack)
                        .zip(split_in_proportion(
                            site.cost,
                            paths.iter().map(|&(_, part)| part),
                        )),
                );
            }
            for (outer, cost) in parts {
                let stack = self.append(outer, site.at);
                self.costs.resize(self.stacks.count(), 0);
                self.costs[stack.index()] += cost;
            }
        }
    }
}
