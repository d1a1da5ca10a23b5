//! Totals from a call graph, which knows callers but not call stacks.
//!
//! Functions that call one another form a component. Between components there are no cycles, so
//! a component's total is exact: its self costs plus its calls to other components.

mod components;
mod imports;
mod own;
mod rollup;
mod union;

pub use components::{Graph, Node, SelfCost, components};
pub use own::foreign_costs;
pub use rollup::add_figures;
