//! A call graph as a flow network: what enters a component is what ends in it or leaves it.
//!
//! Recorded figures need not add up like that. Where the calls into a component claim more than
//! it cost, they are scaled down. Where they claim less, the rest has no caller, and enters at a
//! root. That is decided for a whole component, since the calls inside a cycle overlap.

use std::cmp::Reverse;

use crate::analysis::graph::{Graph, Node, SelfCost, components};
use crate::model::{StackId, split_in_proportion};

/// Figures that differ by less than one part in so many were rounded, or read off a running clock.
const ROUNDING: i64 = 1000;

/// The calls from one position to one vertex.
pub struct Call {
    pub at: StackId,
    pub caller: usize,
    pub callee: usize,
    pub cost: i64,
}

/// A function, or its outermost or its nested calls where the profile tells those apart exactly.
#[derive(Clone, Default)]
pub struct Vertex {
    pub sites: Vec<SelfCost>,
    /// Indexes of the calls from and to other vertices of its component, heaviest first.
    pub cycle_in: Vec<usize>,
    pub cycle_out: Vec<usize>,
    /// The same for the calls from and to other components.
    pub entries: Vec<usize>,
    pub exits: Vec<usize>,
    /// Its self costs and its exits.
    pub leaving: i64,
    /// The cost of the stacks that it is on. It is 0 for nested calls, where that is unknown.
    pub total: i64,
    /// The part of the total that no call explains.
    pub as_root: i64,
    /// It can be on a stack more than once.
    pub is_reentrant: bool,
}

/// Vertices have the indexes of the graph's nodes. A negative self cost flows by its size.
pub struct Network {
    pub vertices: Vec<Vertex>,
    pub calls: Vec<Call>,
    /// The vertices of each component. Callers come before callees.
    pub components: Vec<Vec<usize>>,
}

fn exceeds(cost: i64, other: i64) -> bool {
    cost - other > cost / ROUNDING
}

impl Network {
    pub fn new(graph: &Graph, functions: usize) -> Self {
        let arcs = (graph.arcs.iter()).filter(|arc| arc.cost > 0 && arc.host != arc.callee);
        let mut inflow = vec![0i64; 2 * functions];
        let mut outflow = inflow.clone();
        for site in &graph.sites {
            outflow[site.host.0] += site.cost.abs();
        }
        for arc in arcs.clone() {
            inflow[arc.callee.0] = inflow[arc.callee.0].saturating_add(arc.cost);
            outflow[arc.host.0] = outflow[arc.host.0].saturating_add(arc.cost);
        }
        // Valgrind knows which calls are nested, and then both nodes of a function add up. cProfile
        // knows only the total of the outermost calls, so its two nodes become one vertex.
        let is_merged = |node: Node| {
            let [outer, nested] = [false, true].map(|nested| Node::new(node.function(), nested).0);
            inflow[nested] != outflow[nested] || exceeds(inflow[outer], outflow[outer])
        };
        let index = |node: Node| Node::new(node.function(), node.is_nested() && !is_merged(node)).0;
        let vertex = |node: Node| Vertex {
            total: if node.is_nested() { 0 } else { outflow[node.0] },
            is_reentrant: node.is_nested() || is_merged(node),
            ..Vertex::default()
        };
        let mut vertices = Vec::from_iter((0..2 * functions).map(Node).map(vertex));
        for site in &graph.sites {
            vertices[index(site.host)].sites.push(*site);
        }
        let mut calls = Vec::from_iter(arcs.map(|arc| Call {
            at: arc.at,
            caller: index(arc.host),
            callee: index(arc.callee),
            cost: arc.cost,
        }));
        calls.retain(|call| call.caller != call.callee);
        calls.sort_by_key(|call| Reverse(call.cost));
        let mut network = Self::connect(vertices, calls);
        let mut components = std::mem::take(&mut network.components);
        (components.iter_mut().rev()).for_each(|members| network.balance(members, graph));
        network.components = components;
        network
    }

    fn connect(mut vertices: Vec<Vertex>, calls: Vec<Call>) -> Self {
        let ends = calls.iter().map(|call| (call.caller, call.callee));
        let found = components(vertices.len(), ends.clone());
        for (call, (caller, callee)) in ends.enumerate() {
            if found[caller].0 == found[callee].0 {
                vertices[caller].cycle_out.push(call);
                vertices[callee].cycle_in.push(call);
            } else {
                vertices[caller].exits.push(call);
                vertices[callee].entries.push(call);
            }
        }
        let mut components = vec![Vec::new(); vertices.len()];
        for (vertex, &(component, _)) in found.iter().enumerate() {
            components[component].push(vertex);
        }
        components.retain(|members| !members.is_empty());
        Self {
            vertices,
            calls,
            components,
        }
    }

    fn cost_of(&self, calls: &[usize]) -> i64 {
        (calls.iter()).fold(0, |sum, &call| sum.saturating_add(self.calls[call].cost))
    }

    /// Makes a component's entries and roots add up to its cost. Its exits must be final.
    fn balance(&mut self, members: &mut [usize], graph: &Graph) {
        let mut entries = Vec::new();
        let mut cost = 0;
        for &member in &*members {
            let vertex = &self.vertices[member];
            let self_cost: i64 = vertex.sites.iter().map(|site| site.cost.abs()).sum();
            let leaving = self_cost + self.cost_of(&vertex.exits);
            entries.extend(&vertex.entries);
            self.vertices[member].leaving = leaving;
            cost += leaving;
        }
        for &member in &*members {
            let vertex = &mut self.vertices[member];
            vertex.is_reentrant |= exceeds(vertex.total, cost);
            vertex.total = vertex.total.min(cost);
        }
        let claimed = self.cost_of(&entries);
        if exceeds(cost, claimed) {
            self.find_roots(members, cost - claimed, graph);
        } else if claimed != cost {
            let claims = Vec::from_iter(entries.iter().map(|&call| self.calls[call].cost));
            for (call, part) in
                (entries.into_iter()).zip(split_in_proportion(cost, claims.into_iter()))
            {
                self.calls[call].cost = part;
            }
        }
    }

    /// Shares out the cost of a component that its entries do not explain.
    fn find_roots(&mut self, members: &mut [usize], mut unexplained: i64, graph: &Graph) {
        // A vertex that is never twice on a stack shows exactly what its callers leave open, so it
        // goes first. Of the others, the one with the largest total is the outermost.
        members.sort_by_key(|&member| {
            let vertex = &self.vertices[member];
            let is_exact = !vertex.is_reentrant && graph.is_outermost(Node(member));
            Reverse((is_exact, vertex.total))
        });
        for &member in &*members {
            let vertex = &self.vertices[member];
            let mut explained = self.cost_of(&vertex.entries);
            if !vertex.is_reentrant {
                explained = explained.saturating_add(self.cost_of(&vertex.cycle_in));
            }
            if exceeds(vertex.total, explained) && unexplained > vertex.total / ROUNDING {
                let part = unexplained.min(vertex.total - explained);
                self.vertices[member].as_root = part;
                unexplained -= part;
            }
        }
        let rank = |&member: &usize| (self.vertices[member].as_root, self.vertices[member].total);
        if let Some(largest) = members.iter().copied().max_by_key(rank) {
            self.vertices[largest].as_root += unexplained;
        }
    }
}
