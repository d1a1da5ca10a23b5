//! The requests behind a plugin's views: the tree, the table and the instructions.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier, Uri};

use super::editor::Editor;
use super::positions::line_of;
use crate::analysis::{Direction, Libraries, Listed};
use crate::queries::{Branch, ListingRow, Query, Shape, Subject, TableRow, TableShape};

/// A tree leaves out branches below this percentage, unless the request says otherwise.
const TREE_MIN_SHARE: f64 = 0.1;

/// The parameters of `profhint/tree`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TreeParams {
    pub uri: Option<Uri>,
    /// Start from the function here, rather than from the roots.
    position: Option<Position>,
    callers: bool,
    libraries: bool,
    compared: bool,
    min_share: Option<f64>,
}

/// The parameters of `profhint/table`.
#[derive(Deserialize)]
pub struct TableParams {
    pub uri: Option<Uri>,
    #[serde(flatten)]
    shape: TableShape,
}

/// The parameters of `profhint/activity`.
#[derive(Deserialize)]
pub struct ActivityParams {
    pub uri: Option<Uri>,
    pub slots: usize,
}

/// The parameters of `profhint/asm`.
#[derive(Deserialize)]
pub struct AsmParams {
    #[serde(flatten)]
    pub document: TextDocumentIdentifier,
    position: Position,
}

/// Rows are flat, in reading order, so that no depth of stack can overflow a JSON parser.
pub fn tree(editor: &Editor, query: &Query, params: &TreeParams) -> Option<Value> {
    let shape = Shape {
        root: match params.position {
            Some(position) => Some(query.function_at(line_of(position))?),
            None => None,
        },
        direction: if params.callers {
            Direction::Callers
        } else {
            Direction::Callees
        },
        libraries: Libraries::shown_if(params.libraries),
        is_compared: params.compared,
        min_share: params.min_share.unwrap_or(TREE_MIN_SHARE),
    };
    let row = |branch: Branch| {
        let change = branch.change.map(|(change, text)| {
            json!({ "before": change.before, "significant": change.is_significant, "text": text })
        });
        json!({
            "name": branch.name,
            "label": branch.label,
            "function": branch.row.key,
            "depth": branch.row.depth,
            "self": branch.row.self_cost,
            "total": branch.row.total,
            "share": branch.share,
            "text": branch.text,
            "own": branch.is_own,
            "location": editor.location(branch.location),
            "dependency": editor.location(branch.dependency),
            "change": change,
        })
    };
    let Listed { rows, cut } = query.tree(&shape).ok()?;
    let heading = query.heading() + &cut.map(|cut| format!(" · {cut}")).unwrap_or_default();
    Some(json!({
        "profile": query.snapshot.name,
        "metric": query.view.metric().name,
        "heading": heading,
        "baseline": query.snapshot.baseline_name,
        "total": query.view.whole(),
        "estimated": query.view.tree.estimated,
        "rows": Vec::from_iter(rows.into_iter().map(row)),
    }))
}

pub fn table(editor: &Editor, query: &Query, params: &TableParams) -> Value {
    let row = |row: TableRow| {
        let [own, self_cost, total] = row.shares;
        let (function, name) = row.function.unzip();
        json!({
            "label": row.name,
            "place": row.place,
            "function": function,
            "name": name,
            "own": own,
            "self": self_cost,
            "total": total,
            "change": row.change,
            "location": editor.location(row.location),
            "dependency": editor.location(row.dependency),
        })
    };
    let (rows, count) = query.table(&params.shape);
    json!({
        "profile": query.snapshot.name,
        "heading": query.heading(),
        "baseline": query.snapshot.baseline_name,
        "count": count,
        "rows": Vec::from_iter(rows.into_iter().map(row)),
    })
}

pub fn asm(editor: &Editor, query: &Query, params: &AsmParams) -> Result<Value> {
    let listing = query.instructions(&Subject::Around(line_of(params.position)))?;
    let [first, last] = query.lines_of(&listing).context("the function is gone")?;
    let row = |row: ListingRow| {
        json!({
            "text": row.text,
            "level": row.level,
            "lines": Vec::from_iter(row.lines.iter().map(|line| line - 1)),
            "location": editor.location(row.location),
            "target": row.target,
            "instruction": row.is_instruction,
        })
    };
    let rows = Vec::from_iter(query.listing_as_rows(&listing, false).into_iter().map(row));
    Ok(json!({ "first": first - 1, "last": last - 1, "rows": rows }))
}
