//! Self costs, own costs and calls from a call graph.

use super::components::Graph;
use super::union::add_totals;
use crate::analysis::figures::{Figures, Keys};
use crate::analysis::selected::Selected;
use crate::model::{FrameId, Id, StackId};

/// Adds what a call graph has to the figures of each group.
pub fn add_figures(
    graph: &Graph,
    costs: &Selected,
    foreign_costs: &[i64],
    keys: &Keys,
    figures: &mut [Figures],
) {
    let (stacks, key) = (&costs.placed.stacks, |frame: FrameId| keys[frame.index()]);
    let (leaf, owner) = (
        |at| stacks.frames(at).next().and_then(key),
        |at: StackId| costs.owner(at).and_then(key),
    );
    for site in &graph.sites {
        if let Some(key) = leaf(site.at) {
            figures[key].self_cost += site.cost;
        }
        if let Some(key) = owner(site.at) {
            figures[key].own += site.cost;
        }
    }
    for (arc, &foreign) in graph.arcs.iter().zip(foreign_costs) {
        if let Some(key) = key(arc.callee_frame) {
            figures[key].calls_in = figures[key].calls_in.saturating_add(arc.count);
        }
        // The dynamic linker steps in at the first call of a function. No line calls it.
        let callee = costs.placed.name(costs.placed[arc.callee_frame].function);
        if let Some(key) = leaf(arc.at).filter(|_| !callee.starts_with("_dl_runtime_resolve")) {
            figures[key].calls_out = figures[key].calls_out.saturating_add(arc.count);
        }
        if let Some(key) = owner(arc.at).filter(|_| foreign != 0) {
            figures[key].own = figures[key].own.saturating_add(foreign);
            figures[key].own_estimated = true;
        }
    }
    add_totals(graph, costs, keys, figures);
}
