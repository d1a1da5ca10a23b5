//! The requests behind a plugin's views: the tree, the table and the instructions.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier, Uri};

use super::editor::Editor;
use super::positions::line_of;
use crate::analysis::{By, Direction, Libraries};
use crate::queries::{Activity, Root, Search, Sort, Subject, TableShape, TreeShape};
use crate::render::text::printable;
use crate::render::{ListingRow, Words, panes};

/// The most rows of a table that are given. A search finds the others.
const TABLE_ROWS: usize = 200;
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
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TableParams {
    pub uri: Option<Uri>,
    lines: bool,
    sort: Option<Sort>,
    reversed: bool,
    search: String,
}

/// The parameters of `profhint/activity`.
#[derive(Deserialize)]
pub struct ActivityParams {
    pub uri: Option<Uri>,
    slots: usize,
}

/// The parameters of `profhint/asm`.
#[derive(Deserialize)]
pub struct AsmParams {
    #[serde(flatten)]
    pub document: TextDocumentIdentifier,
    position: Position,
}

/// `None` if the position is in no function that has cost.
pub fn tree(editor: &Editor, query: &Words, params: &TreeParams) -> Option<Value> {
    let shape = TreeShape {
        root: match params.position {
            Some(position) => Some(Root::Function(query.function_at(line_of(position))?)),
            None => None,
        },
        direction: Direction::callers_if(params.callers),
        libraries: Libraries::shown_if(params.libraries),
        is_compared: params.compared,
        min_share: params.min_share.unwrap_or(TREE_MIN_SHARE),
        levels: None,
    };
    let pane = panes::tree(&query.breakdown(), shape, &|at| editor.location(at));
    serde_json::to_value(pane.ok()?).ok()
}

pub fn table(editor: &Editor, query: &Words, params: &TableParams) -> Option<Value> {
    let shape = TableShape {
        sort: params.sort,
        is_reversed: params.reversed,
        search: Some(params.search.trim())
            .filter(|text| !text.is_empty())
            .map(Search::Anywhere),
        limit: Some(TABLE_ROWS),
        ..TableShape::whole(if params.lines { By::Line } else { By::Function })
    };
    let pane = panes::table(&query.breakdown(), &shape, &|at| editor.location(at));
    serde_json::to_value(pane.ok()?).ok()
}

/// `None` if the metric has no times.
pub fn activity(query: &Words, params: &ActivityParams) -> Option<Value> {
    let Activity {
        duration,
        range,
        threads,
    } = query.activity(params.slots)?;
    let titles = query.value_titles();
    let nameless = if threads.len() > 1 { "others" } else { "all" };
    let threads = threads.iter().map(|row| {
        let levels = Vec::from_iter(row.levels.iter().map(|level| (100.0 * level).ceil() as u8));
        let title = |thread| titles.of("thread", thread);
        let name = row.thread.as_deref().map_or(nameless.to_owned(), title);
        let name = printable(&name);
        let parts = row.waiting.iter().zip(&row.levels);
        let waiting = Vec::from_iter(parts.map(|(part, level)| *part > level / 2.0));
        json!({ "name": name, "value": row.thread, "levels": levels, "waiting": waiting })
    });
    Some(json!({ "duration": duration, "range": range, "threads": Vec::from_iter(threads) }))
}

pub fn asm(editor: &Editor, query: &Words, params: &AsmParams) -> Result<Value> {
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
