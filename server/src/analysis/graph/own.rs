//! How much of a library function's cost stays in libraries, rather than returning to the user's
//! code through a callback. A call graph cannot say which caller the callbacks were for, so each
//! caller gets the same part. Only a module that was imported can be traced to its import.

use super::components::{Arc, Graph};
use super::imports::Imports;
use crate::analysis::selected::Selected;

/// Cycles converge geometrically. Without any, one round is exact.
const ROUNDS: usize = 40;

/// By arc: how much of its cost is spent outside the user's own code.
pub fn foreign_costs(graph: &Graph, costs: &Selected) -> Vec<i64> {
    let imports = Imports::of(graph, costs);
    let parts = foreign_parts(graph, costs, &imports);
    let foreign = |(arc, inside): (&Arc, &i64)| {
        ((arc.cost - inside) as f64 * parts[arc.callee.function()]).round() as i64
    };
    graph
        .arcs
        .iter()
        .zip(&imports.inside)
        .map(foreign)
        .collect()
}

/// By function: the part of its total, from 0 to 1, that is spent outside the user's own code or in
/// `imports`.
fn foreign_parts(graph: &Graph, costs: &Selected, imports: &Imports) -> Vec<f64> {
    let count = graph.functions.len();
    let (mut foreign, mut whole, mut calls) =
        (vec![0.0; count], vec![0.0; count], vec![Vec::new(); count]);
    for site in &graph.sites {
        whole[site.host.function()] += site.cost as f64;
        if costs.owner(site.at).is_none() {
            foreign[site.host.function()] += site.cost as f64;
        }
    }
    for arc in graph
        .costly_arcs()
        .filter(|arc| arc.host.function() != arc.callee.function())
    {
        whole[arc.host.function()] += arc.cost as f64;
        if costs.owner(arc.at).is_none() {
            calls[arc.host.function()].push((arc.callee.function(), arc.cost as f64));
        }
    }
    let mut parts = vec![0.0; count];
    let mut order: Vec<_> = (0..count)
        .filter(|&function| whole[function] != 0.0)
        .collect();
    order.sort_by_key(|&function| std::cmp::Reverse(graph.functions[function].component));
    let has_owner = costs.has_own_code();
    for members in order
        .chunk_by(|&a, &b| graph.functions[a].component == graph.functions[b].component)
        .filter(|_| has_owner)
    {
        for &function in
            std::iter::repeat_n(members, if members.len() > 1 { ROUNDS } else { 1 }).flatten()
        {
            let in_callees: f64 = calls[function]
                .iter()
                .map(|&(callee, cost)| {
                    cost * if imports.is_module[callee] {
                        1.0
                    } else {
                        parts[callee]
                    }
                })
                .sum();
            parts[function] = ((foreign[function] + in_callees) / whole[function]).clamp(0.0, 1.0);
        }
    }
    limit(&mut parts, foreign.iter().sum(), graph, costs, imports);
    parts
}

/// Calls into a cycle overlap, as nested imports do. Together they may claim no more than the
/// libraries cost.
fn limit(parts: &mut [f64], in_libraries: f64, graph: &Graph, costs: &Selected, imports: &Imports) {
    let is_in_cycle = |function: usize| graph.functions[function].recursive_arcs > 0;
    let mut claims = [0.0; 2];
    let arcs = graph.arcs.iter().zip(&imports.inside);
    for (arc, inside) in arcs.filter(|(arc, _)| costs.owner(arc.at).is_some()) {
        let callee = arc.callee.function();
        claims[usize::from(is_in_cycle(callee))] += (arc.cost - inside) as f64 * parts[callee];
    }
    let [sound, overlapping] = claims;
    if overlapping > 0.0 && sound + overlapping > in_libraries {
        let scale = ((in_libraries - sound) / overlapping).max(0.0);
        for function in (0..parts.len()).filter(|&function| is_in_cycle(function)) {
            parts[function] *= scale;
        }
    }
}
