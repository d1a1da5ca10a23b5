//! Finds which import ran which of the user's modules.
//!
//! All imports go through the same few functions of the runtime, so a call graph does not say. But a
//! module runs once, and whole, inside one import. So its time is enough to find that import.

use std::cmp::Reverse;

use super::components::{Arc, Graph};
use crate::analysis::selected::Selected;
use crate::model::FunctionKind;

/// An import has fewer of the runtime's functions between its statement and its module.
const LONGEST_PATH: usize = 32;

/// The time of the user's modules, within the calls that imported them.
pub struct Imports {
    /// By arc.
    pub inside: Vec<i64>,
    /// By function: it is a module of the user's that a library ran. No import holds the main one.
    pub is_module: Vec<bool>,
}

impl Imports {
    pub fn of(graph: &Graph, costs: &Selected) -> Self {
        let (placed, count) = (costs.placed, graph.functions.len());
        let is_users = |arc: &Arc| costs.owner(arc.at).is_some();
        let runs_module = |arc: &Arc| {
            let function = &placed[placed[arc.callee_frame].function];
            function.kind == FunctionKind::TopLevel
                && placed
                    .source(function.file)
                    .is_some_and(|it| it.is_in_workspace())
        };
        let mut imports = Self {
            inside: vec![0; graph.arcs.len()],
            is_module: vec![false; count],
        };
        let in_libraries = || graph.costly_arcs().filter(|arc| !is_users(arc));
        let mut times = vec![0i64; count];
        for arc in in_libraries().filter(|arc| runs_module(arc)) {
            times[arc.callee.function()] = times[arc.callee.function()].saturating_add(arc.cost);
        }
        let mut modules = Vec::from_iter((0..count).filter(|&module| times[module] > 0));
        if modules.is_empty() {
            return imports;
        }

        // By function: an upper bound of the time that it can have spent in one module.
        let mut reach = times.clone();
        let mut sums = rustc_hash::FxHashMap::<_, i64>::default();
        for arc in in_libraries() {
            let sum = sums
                .entry((arc.host.function(), arc.callee.function()))
                .or_default();
            *sum = sum.saturating_add(arc.cost);
        }
        for _ in 0..LONGEST_PATH {
            for (&(host, callee), &cost) in &sums {
                reach[host] = reach[host].max(cost.min(reach[callee]));
            }
        }
        let arcs = graph.arcs.iter().enumerate();
        let statements = Vec::from_iter(
            arcs.filter(|(_, arc)| is_users(arc) && reach[arc.callee.function()] > 0),
        );

        // Each module goes to the import that it fills best. The longest have the fewest to choose from.
        modules.sort_by_key(|&module| Reverse(times[module]));
        for module in modules {
            let room = |&&(index, arc): &&(usize, &Arc)| arc.cost - imports.inside[index];
            let fits = |it: &&(usize, &Arc)| {
                it.1.host.function() != module
                    && room(it).min(reach[it.1.callee.function()]) >= times[module]
            };
            if let Some(&(index, _)) = statements.iter().filter(fits).min_by_key(room) {
                imports.inside[index] += times[module];
            }
            imports.is_module[module] = true;
        }
        imports
    }
}
