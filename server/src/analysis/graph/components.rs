//! The call graph of one metric, with its functions gathered into components.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::analysis::selected::Selected;
use crate::model::{FrameId, Id, StackId};

/// A function's outermost call on the call stack, or all the calls of it below that one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(pub usize);

impl Node {
    pub fn new(function: usize, nested: bool) -> Self {
        Self(2 * function + usize::from(nested))
    }

    pub fn function(self) -> usize {
        self.0 / 2
    }

    pub fn is_nested(self) -> bool {
        self.0 % 2 == 1
    }
}

/// The cost of one position, without what it calls.
#[derive(Clone, Copy)]
pub struct SelfCost {
    /// The inline chain, and the real function that holds it.
    pub at: StackId,
    pub host: Node,
    pub cost: i64,
}

/// The calls from one position to one function, with all that they cost.
#[derive(Clone, Copy)]
pub struct Arc {
    pub at: StackId,
    pub host: Node,
    pub callee: Node,
    pub callee_frame: FrameId,
    pub count: u64,
    pub cost: i64,
}

/// What the graph shows of one function.
#[derive(Clone, Default)]
pub(super) struct Function {
    pub component: usize,
    /// Its outermost call is told apart from nested ones, or it has no nested ones.
    pub is_tracked: bool,
    /// Its callers claim less than its self cost, or more than the whole.
    pub is_inconsistent: bool,
    /// Its arcs that stay in its component.
    pub recursive_arcs: usize,
    /// An upper bound of its total.
    pub ceiling: i64,
}

/// Functions that call one another, or a function that is on no cycle.
#[derive(Clone, Default)]
pub(super) struct Component {
    pub total: i64,
    pub inflow: i64,
    /// The components that it calls, with the cost of each arc.
    pub exits: Vec<(usize, i64)>,
}

/// Empty for a profile that has call stacks instead.
#[derive(Default)]
pub struct Graph {
    pub sites: Vec<SelfCost>,
    pub arcs: Vec<Arc>,
    pub(super) functions: Vec<Function>,
    /// Callers come before callees.
    pub(super) components: Vec<Component>,
}

/// Each node's strongly connected component, callers first, and whether it lies on a cycle.
pub fn components(nodes: usize, arcs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, bool)> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes, 0);
    for _ in 0..nodes {
        graph.add_node(());
    }
    let mut found = vec![(0, false); nodes];
    for (from, to) in arcs {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        found[from].1 |= from == to;
    }
    for (index, members) in kosaraju_scc(&graph).iter().rev().enumerate() {
        for member in members {
            found[member.index()] = (index, found[member.index()].1 || members.len() > 1);
        }
    }
    found
}

impl Graph {
    pub fn new(costs: &Selected) -> Self {
        let placed = costs.placed;
        if placed.sites.is_empty() && placed.calls.is_empty() {
            return Self::default();
        }
        let host = |at, nested| {
            Node::new(
                placed
                    .stacks
                    .frames(at)
                    .last()
                    .map_or(0, |frame| placed[frame].function.index()),
                nested,
            )
        };
        let sites = placed
            .sites
            .rows()
            .filter(|row| costs.keeps(row.key.labels) && costs.cost(row) != 0);
        let arcs = placed
            .calls
            .rows()
            .filter(|row| costs.keeps(row.key.site.labels))
            .map(|row| Arc {
                at: row.key.site.at,
                host: host(row.key.site.at, row.key.site.nested),
                callee: Node::new(
                    placed[row.key.callee].function.index(),
                    row.key.callee_nested,
                ),
                callee_frame: row.key.callee,
                count: row.calls,
                cost: costs.cost(&row),
            });
        let sites = sites.map(|row| SelfCost {
            at: row.key.at,
            host: host(row.key.at, row.key.nested),
            cost: costs.cost(&row),
        });
        let mut graph = Self {
            sites: sites.collect(),
            arcs: arcs.collect(),
            ..Self::default()
        };
        graph.condense(placed.functions.len());
        graph
    }

    pub fn costly_arcs(&self) -> impl Iterator<Item = &Arc> + Clone {
        self.arcs.iter().filter(|arc| arc.cost != 0)
    }

    pub(super) fn component(&self, node: Node) -> usize {
        self.functions[node.function()].component
    }

    pub fn is_recursive(&self, arc: &Arc) -> bool {
        self.component(arc.host) == self.component(arc.callee)
    }

    /// Whether it is known that no call of the node's function lies above it.
    pub fn is_outermost(&self, node: Node) -> bool {
        !node.is_nested() && self.functions[node.function()].is_tracked
    }

    fn condense(&mut self, count: usize) {
        let by_function = components(
            count,
            self.costly_arcs()
                .map(|arc| (arc.host.function(), arc.callee.function())),
        );
        let by_node = components(
            2 * count,
            self.costly_arcs().map(|arc| (arc.host.0, arc.callee.0)),
        );
        let mut functions: Vec<_> = (0..count)
            .map(|index| Function {
                component: by_function[index].0,
                is_tracked: !by_node[2 * index].1,
                ..Function::default()
            })
            .collect();
        let mut components = vec![Component::default(); count];
        let mut self_costs = vec![0; count];
        let mut inflows = vec![None::<i64>; count];
        for site in &self.sites {
            let function = &mut functions[site.host.function()];
            components[function.component].total += site.cost;
            function.ceiling += site.cost;
            self_costs[site.host.function()] += site.cost;
        }
        // A nested name proves that depth was tracked: a cycle of outer names then joins separate
        // paths. That goes for every function, unless some outer name calls itself.
        let nested = || self.costly_arcs().filter(|arc| arc.callee.is_nested());
        let is_untracked = |arc: &Arc| arc.host == arc.callee && !arc.host.is_nested();
        if nested().next().is_some() && !self.costly_arcs().any(is_untracked) {
            functions
                .iter_mut()
                .for_each(|function| function.is_tracked = true);
        }
        nested().for_each(|arc| functions[arc.callee.function()].is_tracked = true);
        for arc in self.costly_arcs() {
            let from = by_function[arc.host.function()].0;
            let to = by_function[arc.callee.function()].0;
            let function = &mut functions[arc.host.function()];
            function.is_tracked &= arc.host != arc.callee || arc.host.is_nested();
            function.recursive_arcs += usize::from(from == to);
            if arc.host.function() != arc.callee.function() {
                function.ceiling = function.ceiling.saturating_add(arc.cost);
                let inflow = inflows[arc.callee.function()].get_or_insert(0);
                *inflow = inflow.saturating_add(if arc.callee.is_nested() { 0 } else { arc.cost });
            }
            if from != to {
                components[from].total = components[from].total.saturating_add(arc.cost);
                components[from].exits.push((to, arc.cost));
                components[to].inflow = components[to].inflow.saturating_add(arc.cost);
            }
        }
        let whole: i64 = self_costs.iter().sum();
        for (index, function) in functions.iter_mut().enumerate() {
            function.ceiling = function.ceiling.min(components[function.component].total);
            function.is_inconsistent = inflows[index].is_some_and(|inflow| {
                !by_function[index].1
                    && (inflow > whole || inflow < self_costs[index] && self_costs[index] > 0)
            });
        }
        self.functions = functions;
        self.components = components;
    }
}
