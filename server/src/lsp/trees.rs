//! The call tree, which is also the flame graph's data.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, Uri};

use super::reading::Reading;
use crate::analysis::{Direction, TreeRow};
use crate::report::names::shorten;
use crate::report::text::printable;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub uri: Option<Uri>,
    /// Start from the function here, rather than from the roots.
    position: Option<Position>,
    #[serde(default)]
    callers: bool,
    min_share: Option<f64>,
}

impl Reading {
    /// Rows are flat, in reading order, so that no depth of stack can overflow a JSON parser.
    pub fn tree(&self, params: &Params) -> Option<Value> {
        let view = &self.view;
        let focus = match params.position {
            Some(position) => Some(self.routine_at(position)?),
            None => None,
        };
        let is_focus = focus.map(|focus| move |routine| routine == focus);
        let direction = if params.callers { Direction::Callers } else { Direction::Callees };
        let rows = view.tree.rows(
            direction,
            is_focus.as_ref().map(|test| test as &dyn Fn(usize) -> bool),
            params.min_share.unwrap_or(0.1),
        );
        let row = |row: &TreeRow| {
            let (file, line) = self.definition(row.key);
            json!({
                "name": printable(&shorten(view.name(row.key), 120)),
                "depth": row.depth,
                "self": row.self_cost,
                "total": row.total,
                "text": format!("{} · {}", self.share(row.total, view.tree.estimated), self.value(row.total)),
                "location": self.location(file, line),
            })
        };
        let rows: Vec<_> = rows.iter().map(row).collect();
        Some(json!({
            "profile": self.snapshot.name,
            "metric": view.metric().name,
            "total": view.whole(),
            "estimated": view.tree.estimated,
            "rows": rows,
        }))
    }
}
