//! Calls by call site, from stacks and from a call graph alike.

use std::hash::Hash;

use super::costs::Costs;
use super::graph::SelfCost;
use crate::model::{FrameId, Id, Interner, Step};

/// A call as the profile has it, for the caller to turn into a key.
pub struct Link {
    pub site: FrameId,
    pub site_nested: bool,
    pub callee: FrameId,
    pub callee_nested: bool,
}

/// The cost and the number of the calls that share a key.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub cost: i64,
    pub calls: u64,
    pub estimated: bool,
    /// From nested calls, and so under the calls of the outermost one, if it has any.
    repeated: i64,
}

impl Edge {
    pub fn of(cost: i64) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    /// Calls that overlap can add up to more than their caller or callee cost.
    pub fn at_most(self, ceiling: i64) -> Self {
        Self {
            cost: self.cost.min(ceiling),
            estimated: self.estimated || self.cost > ceiling,
            ..self
        }
    }
}

/// The edges so far, by key.
struct Sums<K> {
    keys: Interner<usize, K>,
    edges: Vec<Edge>,
}

impl<K: Hash + Eq> Sums<K> {
    fn index(&mut self, key: K) -> usize {
        let index = self.keys.intern(key);
        self.edges.resize(self.keys.count(), Edge::default());
        index
    }

    fn add(&mut self, index: usize, cost: i64, calls: u64) -> &mut Edge {
        let edge = &mut self.edges[index];
        (edge.cost, edge.calls) = (
            edge.cost.saturating_add(cost),
            edge.calls.saturating_add(calls),
        );
        edge
    }
}

/// Sums calls by key. A sample counts once a key. An inlined function is a callee with no calls.
pub fn edges<K: Hash + Eq + Clone>(costs: &Costs, key: impl Fn(Link) -> K) -> Vec<(K, Edge)> {
    let mut sums = Sums {
        keys: Interner::default(),
        edges: Vec::new(),
    };
    add_stacks(costs, &key, &mut sums);
    let (stacks, graph) = (&costs.placed.stacks, &costs.graph);
    let sites = graph
        .sites
        .iter()
        .map(|site| (site.at, site.host, site.cost));
    for (at, host, cost) in sites.chain(graph.costly_arcs().map(|arc| (arc.at, arc.host, arc.cost)))
    {
        for (callee, site) in stacks.frames(at).zip(stacks.frames(at).skip(1)) {
            let index = sums.index(key(Link {
                site,
                site_nested: host.is_nested(),
                callee,
                callee_nested: host.is_nested(),
            }));
            sums.add(index, cost, 0);
        }
    }
    for arc in &graph.arcs {
        let Some(site) = stacks.frames(arc.at).next() else {
            continue;
        };
        let index = sums.index(key(Link {
            site,
            site_nested: arc.host.is_nested(),
            callee: arc.callee_frame,
            callee_nested: arc.callee.is_nested(),
        }));
        let may_overlap =
            arc.cost != 0 && graph.is_recursive(arc) && !graph.is_outermost(arc.callee);
        let is_repeated = may_overlap && arc.host.is_nested();
        let edge = sums.add(index, if is_repeated { 0 } else { arc.cost }, arc.count);
        edge.repeated = edge
            .repeated
            .saturating_add(if is_repeated { arc.cost } else { 0 });
        edge.estimated |= may_overlap;
    }
    let finish = |edge: Edge| Edge {
        cost: if edge.cost == 0 {
            edge.repeated
        } else {
            edge.cost
        },
        estimated: edge.estimated || costs.placed.is_apportioned,
        ..edge
    };
    sums.keys
        .keys()
        .iter()
        .cloned()
        .zip(sums.edges.into_iter().map(finish))
        .collect()
}

fn add_stacks<K: Hash + Eq>(costs: &Costs, key: &impl Fn(Link) -> K, sums: &mut Sums<K>) {
    let placed = costs.placed;
    if placed.samples.is_empty() {
        return;
    }
    let mut calls = vec![0; placed.stacks.count()];
    costs
        .selected
        .samples()
        .for_each(|(stack, count, _)| calls[stack.index()] += count);
    let (mut depths, mut active) = (vec![0u32; placed.functions.len()], Vec::<u32>::new());
    // Each frame on the way down: whether it is nested, and the edge into it.
    let mut path: Vec<(FrameId, bool, Option<usize>)> = Vec::new();
    placed.stacks.walk(|step, stack, frame| {
        let depth = &mut depths[placed[frame].function.index()];
        if step == Step::Leave {
            *depth -= 1;
            if let Some((.., Some(edge))) = path.pop() {
                active[edge] -= 1;
            }
            return;
        }
        let (nested, cost) = (*depth > 0, costs.passing[stack.index()]);
        *depth += 1;
        let caller = path
            .last()
            .filter(|_| cost != 0 || calls[stack.index()] > 0);
        let edge = caller.map(|&(site, site_nested, _)| {
            sums.index(key(Link {
                site,
                site_nested,
                callee: frame,
                callee_nested: nested,
            }))
        });
        if let Some(edge) = edge {
            active.resize(sums.edges.len(), 0);
            sums.add(
                edge,
                if active[edge] == 0 { cost } else { 0 },
                calls[stack.index()],
            );
            active[edge] += 1;
        }
        path.push((frame, nested, edge));
    });
}

/// Self costs by frame, and by whether the frame is below another call of its function.
pub fn self_costs(costs: &Costs) -> Vec<((FrameId, bool), i64)> {
    let placed = costs.placed;
    let leaf = |site: &SelfCost| {
        Some((
            (placed.stacks.frames(site.at).next()?, site.host.is_nested()),
            site.cost,
        ))
    };
    let mut found: Vec<_> = costs.graph.sites.iter().filter_map(leaf).collect();
    let mut depths = vec![0u32; placed.functions.len()];
    placed.stacks.walk(|step, stack, frame| {
        let (depth, cost) = (
            &mut depths[placed[frame].function.index()],
            costs.ending[stack.index()],
        );
        found.extend((step == Step::Enter && cost != 0).then_some(((frame, *depth > 0), cost)));
        *depth = if step == Step::Enter {
            *depth + 1
        } else {
            *depth - 1
        };
    });
    found
}
