//! The call tree, which is also the flame graph's data.

use super::query::{Location, Query};
use crate::analysis::{Direction, TreeRow};
use crate::report::names::shorten;
use crate::report::text::printable;

/// In characters.
const NAME_WIDTH: usize = 120;

/// One row of the tree.
pub struct Branch {
    pub name: String,
    pub depth: usize,
    pub self_cost: i64,
    pub total: i64,
    /// The total as a share and as a value.
    pub text: String,
    pub location: Option<Location>,
}

impl Query {
    /// The rows in reading order, starting from the function `focus` or else from the roots.
    pub fn tree(&self, focus: Option<usize>, direction: Direction, min_share: f64) -> Vec<Branch> {
        let (view, is_focus) = (&self.view, |function| Some(function) == focus);
        let branch = |row: TreeRow| Branch {
            name: printable(&shorten(view.name(row.key), NAME_WIDTH)).into_owned(),
            depth: row.depth,
            self_cost: row.self_cost,
            total: row.total,
            text: format!(
                "{} · {}",
                self.share(row.total, view.tree.estimated),
                self.value(row.total)
            ),
            location: self.location(view.definition(row.key)),
        };
        let rows = view
            .tree
            .rows(direction, focus.map(|_| &is_focus as _), min_share);
        rows.into_iter().map(branch).collect()
    }
}
