//! The total of a group of sites, such as a line, counting nothing twice: cost that lies under one
//! of the group's own calls is in that call's figure already.

use std::collections::BTreeMap;

use super::components::{Arc, Graph, Node};
use crate::analysis::figures::{Figures, Keys};
use crate::analysis::selected::Selected;
use crate::model::{Id, StackId};

/// Steps for following calls in one rollup. Past it, overlapping totals are summed and marked.
const BUDGET: usize = 4_000_000;

/// A part above this is all, but for rounding.
const WHOLLY: f64 = 1.0 - 1e-9;

/// A self cost or a call in a group.
#[derive(Clone, Copy)]
struct Piece<'a> {
    key: usize,
    component: usize,
    host: Node,
    cost: i64,
    arc: Option<&'a Arc>,
}

/// A total, or a part of one.
#[derive(Clone, Copy, Default)]
struct Amount {
    cost: i64,
    estimated: bool,
}

/// Adds the total of each group.
pub fn add_totals(graph: &Graph, costs: &Selected, keys: &Keys, figures: &mut [Figures]) {
    let mut distinct = Vec::new();
    let (mut pieces, mut makes_calls, mut is_own) = (
        Vec::new(),
        vec![false; figures.len()],
        vec![false; figures.len()],
    );
    for arc in graph.costly_arcs() {
        for &key in keys_of(arc.at, costs, keys, &mut distinct) {
            makes_calls[key] = true;
            is_own[key] |= costs.owner(arc.at).is_some();
            pieces.push(Piece {
                key,
                component: graph.component(arc.host),
                host: arc.host,
                cost: arc.cost,
                arc: Some(arc),
            });
        }
    }
    for site in &graph.sites {
        for &key in keys_of(site.at, costs, keys, &mut distinct) {
            let function = &graph.functions[site.host.function()];
            // Valgrind's figures agree by construction, though a function may also start a thread.
            figures[key].estimated |= function.is_inconsistent && !costs.placed.about.native;
            if makes_calls[key] {
                pieces.push(Piece {
                    key,
                    component: function.component,
                    host: site.host,
                    cost: site.cost,
                    arc: None,
                });
            } else {
                figures[key].total += site.cost;
            }
        }
    }
    // The user's own code comes first, in case the budget runs out.
    pieces.sort_unstable_by_key(|piece| {
        (
            !is_own[piece.key],
            piece.key,
            piece.component,
            piece.host.function(),
        )
    });
    let mut budget = BUDGET;
    for group in pieces.chunk_by(|a, b| a.key == b.key) {
        let (amount, figures) = (union(graph, group, &mut budget), &mut figures[group[0].key]);
        let floor = costliest_callee(graph, group);
        figures.total = figures.total.saturating_add(amount.cost.max(floor));
        figures.estimated |= amount.estimated || floor > amount.cost;
    }
}

/// Calls into the outermost call of one function never overlap, whichever call of a recursive
/// function made them. So a group costs at least their sum.
fn costliest_callee(graph: &Graph, group: &[Piece]) -> i64 {
    if !group.iter().any(|piece| recurses(graph, piece)) {
        return 0;
    }
    let mut by_callee = BTreeMap::<usize, i64>::new();
    for arc in group.iter().filter_map(|piece| piece.arc) {
        if graph.is_outermost(arc.callee) {
            let sum = by_callee.entry(arc.callee.function()).or_default();
            *sum = sum.saturating_add(arc.cost);
        }
    }
    by_callee.into_values().max().unwrap_or(0)
}

/// The groups of an inline chain, each once.
#[inline]
fn keys_of<'a>(
    at: StackId,
    costs: &Selected,
    keys: &Keys,
    distinct: &'a mut Vec<usize>,
) -> &'a [usize] {
    distinct.clear();
    distinct.extend(
        costs
            .placed
            .stacks
            .frames(at)
            .filter_map(|frame| keys[frame.index()]),
    );
    distinct.sort_unstable();
    distinct.dedup();
    distinct
}

fn sum<'a>(pieces: impl Iterator<Item = &'a Piece<'a>>) -> i64 {
    pieces.fold(0, |sum, piece| sum.saturating_add(piece.cost))
}

fn recurses(graph: &Graph, piece: &Piece) -> bool {
    piece.arc.is_some_and(|arc| graph.is_recursive(arc))
}

/// Follows the group's calls down through the components. Of a component that they reach wholly
/// or not at all the answer is exact; of one that they reach in part, it is split in proportion.
fn union(graph: &Graph, group: &[Piece], budget: &mut usize) -> Amount {
    let last = group[group.len() - 1].component;
    let (mut covered, mut total) = (BTreeMap::<usize, f64>::new(), Amount::default());
    let part = |component: usize, inflow: f64| {
        (inflow
            / graph.components[component]
                .inflow
                .max(graph.components[component].total)
                .max(1) as f64)
            .clamp(0.0, 1.0)
    };
    for pieces in group.chunk_by(|a, b| a.component == b.component) {
        let here = pieces[0].component;
        let mut covered_here = 0.0;
        while let Some((component, inflow)) = covered
            .first_entry()
            .filter(|entry| *entry.key() <= here)
            .map(|entry| entry.remove_entry())
        {
            let (part, exits) = (part(component, inflow), &graph.components[component].exits);
            covered_here = if component == here { part } else { 0.0 };
            *budget = budget.saturating_sub(exits.len());
            total.estimated |= *budget == 0;
            for &(callee, cost) in exits
                .iter()
                .take(*budget)
                .filter(|&&(callee, _)| callee <= last)
            {
                *covered.entry(callee).or_default() += part * cost as f64;
            }
        }
        if covered_here > WHOLLY {
            continue;
        }
        let amount = in_component(graph, pieces);
        total.cost = total
            .cost
            .saturating_add(amount.cost - (amount.cost as f64 * covered_here) as i64);
        total.estimated |= amount.estimated || covered_here > 0.0;
        let mut cover = |callee: usize, cost: f64| {
            *covered.entry(callee).or_default() += (1.0 - covered_here) * cost
        };
        if here == last {
            break;
        } else if pieces.iter().any(|piece| recurses(graph, piece)) {
            // Calls that go round the cycle leave it by its exits, in some proportion.
            let component = &graph.components[here];
            let part = (amount.cost as f64 / component.total.max(1) as f64).min(1.0);
            component
                .exits
                .iter()
                .for_each(|&(callee, cost)| cover(callee, part * cost as f64));
        } else {
            pieces
                .iter()
                .filter_map(|piece| piece.arc)
                .for_each(|arc| cover(graph.component(arc.callee), arc.cost as f64));
        }
    }
    total
}

fn in_component(graph: &Graph, pieces: &[Piece]) -> Amount {
    // Self costs and calls that leave the component never overlap.
    let floor = sum(pieces.iter().filter(|piece| !recurses(graph, piece)));
    let ceiling = graph.components[pieces[0].component].total;
    if !pieces.iter().any(|piece| recurses(graph, piece)) {
        return Amount {
            cost: floor,
            estimated: false,
        };
    }
    let hosts: Vec<_> = pieces
        .chunk_by(|a, b| a.host.function() == b.host.function())
        .map(|pieces| in_function(graph, pieces))
        .collect();
    match hosts[..] {
        [amount] => Amount {
            cost: amount.cost.max(floor),
            estimated: amount.estimated || amount.cost < floor,
        },
        _ => Amount {
            cost: hosts
                .iter()
                .fold(0i64, |sum, amount| sum.saturating_add(amount.cost))
                .min(ceiling)
                .max(floor),
            estimated: true,
        },
    }
}

fn in_function(graph: &Graph, pieces: &[Piece]) -> Amount {
    let function = &graph.functions[pieces[0].host.function()];
    match pieces.iter().filter(|piece| recurses(graph, piece)).count() {
        0 => Amount {
            cost: sum(pieces.iter()),
            estimated: false,
        },
        // Nested calls lie under the outermost one's: all of them, if it recurses only here.
        arcs if function.is_tracked => {
            let may_miss_some =
                arcs < function.recursive_arcs && pieces.iter().any(|piece| piece.host.is_nested());
            Amount {
                cost: sum(pieces.iter().filter(|piece| !piece.host.is_nested())),
                estimated: may_miss_some,
            }
        }
        _ => Amount {
            cost: sum(pieces.iter()).min(function.ceiling),
            estimated: true,
        },
    }
}
