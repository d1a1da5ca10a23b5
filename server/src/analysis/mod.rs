//! Figures from a placed profile: self, own and total by any grouping, calls, trees and baselines.

mod baseline;
mod costs;
mod coverage;
mod edges;
mod graph;
mod groups;
mod rows;
mod selection;
mod tree;
mod unfold;
pub mod view;

pub use costs::{Costs, Figures};
pub use coverage::Coverage;
pub use edges::{Edge, Link, edges, self_costs};
pub use groups::{Analysis, Group, Of, Spot};
pub use rows::{By, Row, Rows};
pub use selection::{Selection, find_metric, label_names, label_values};
pub use tree::{CallTree, Direction, TreeRow};
pub use unfold::Unfolded;

/// `part` as a percentage of `whole`.
pub fn share(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}
