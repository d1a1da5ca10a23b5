//! The figures of the report, in all its metrics at once.

use std::collections::BTreeMap;

use super::options::Options;
use crate::analysis::{Costs, Edge, Selection, edges, self_costs};
use crate::model::{FileId, FunctionId, Id, Placed};

/// The figures of one row.
#[derive(Clone)]
pub struct Cost {
    /// By the profile's metrics.
    pub values: Vec<i64>,
    pub calls: u64,
    pub estimated: bool,
}

/// For each key, other functions with a cost, costliest first.
pub type Related<K> = BTreeMap<K, Vec<(FunctionId, Cost)>>;

/// All that the report can show.
pub struct ReportCosts {
    pub wholes: Vec<i64>,
    /// As `Costs::basis`.
    pub bases: Vec<i64>,
    /// Self costs, or totals under `--inclusive`.
    pub functions: Vec<Cost>,
    pub callers: Related<FunctionId>,
    pub callees: Related<FunctionId>,
    /// Self costs. Line 0 is cost in the file on no known line.
    pub lines: BTreeMap<(FileId, u32), Cost>,
    pub calls: Related<(FileId, u32)>,
    /// The self cost that a function has on no known line, by its definition.
    pub lineless: Related<(FileId, u32)>,
}

/// Gathers costs by key, one metric at a time.
struct Gathered<K>(BTreeMap<K, Cost>, Cost);

impl<K: Ord> Gathered<K> {
    fn add(&mut self, key: K, metric: usize, edge: Edge) {
        if edge.cost != 0 || edge.calls > 0 {
            let cost = self.0.entry(key).or_insert_with(|| self.1.clone());
            (cost.values[metric], cost.calls, cost.estimated) = (
                cost.values[metric].saturating_add(edge.cost),
                cost.calls.max(edge.calls),
                cost.estimated || edge.estimated,
            );
        }
    }
}

fn relate<K: Ord>(
    pairs: impl Iterator<Item = ((K, FunctionId), Cost)>,
    metric: usize,
) -> Related<K> {
    let mut related = Related::new();
    pairs.for_each(|((key, function), cost)| {
        related
            .entry(key)
            .or_insert_with(Vec::new)
            .push((function, cost))
    });
    related
        .values_mut()
        .for_each(|list| list.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.values[metric])));
    related
}

impl ReportCosts {
    pub fn new(placed: &Placed, selection: &Selection, options: &Options) -> Self {
        let zero = Cost {
            values: vec![0; placed.about.metrics.len()],
            calls: 0,
            estimated: false,
        };
        let mut wholes = zero.values.clone();
        let mut functions = vec![zero.clone(); placed.functions.len()];
        let mut bases = wholes.clone();
        let mut pairs = Gathered(BTreeMap::new(), zero.clone());
        let mut lines = Gathered(BTreeMap::new(), zero.clone());
        let mut calls = Gathered(BTreeMap::new(), zero.clone());
        let mut lineless = Gathered(BTreeMap::new(), zero);
        let by_function: Vec<_> = placed
            .frames
            .keys()
            .iter()
            .map(|frame| Some(frame.function.index()))
            .collect();
        for metric in (0..wholes.len()).filter(|metric| {
            options.show.contains(metric) || options.sort.iter().any(|(key, _)| key == metric)
        }) {
            let costs = Costs::new(placed, &selection.with_metric(metric));
            (wholes[metric], bases[metric]) = (costs.whole, costs.basis);
            let totals = costs.rollup(&by_function, functions.len());
            for (cost, figures) in functions.iter_mut().zip(&totals) {
                cost.values[metric] = if options.inclusive {
                    figures.total
                } else {
                    figures.self_cost
                };
                cost.estimated |= options.inclusive && figures.estimated;
            }
            let bounded = |callee: FunctionId, edge: Edge| {
                if costs.is_signed {
                    edge
                } else {
                    edge.at_most(totals[callee.index()].total)
                }
            };
            for (key, edge) in edges(&costs, |link| {
                (placed[link.site].function, placed[link.callee].function)
            }) {
                pairs.add(key, metric, bounded(key.1, edge));
            }
            for (key, edge) in edges(&costs, |link| {
                (
                    (placed[link.site].file, placed[link.site].line),
                    placed[link.callee].function,
                )
            }) {
                calls.add(key, metric, bounded(key.1, edge));
            }
            for ((frame, _), cost) in self_costs(&costs) {
                let frame = placed[frame];
                let edge = Edge::of(cost);
                let function = &placed[frame.function];
                match frame.line {
                    0 if function.extent.is_some() => lineless.add(
                        ((function.file, function.line), frame.function),
                        metric,
                        edge,
                    ),
                    _ if placed.is_misplaced(&frame) => lines.add((frame.file, 0), metric, edge),
                    line => lines.add((frame.file, line), metric, edge),
                }
            }
        }
        let first = options.sort[0].0;
        Self {
            wholes,
            bases,
            functions,
            callers: relate(
                pairs
                    .0
                    .iter()
                    .map(|(&(caller, callee), cost)| ((callee, caller), cost.clone())),
                first,
            ),
            callees: relate(pairs.0.into_iter(), first),
            lines: lines.0,
            calls: relate(calls.0.into_iter(), first),
            lineless: relate(lineless.0.into_iter(), first),
        }
    }
}
