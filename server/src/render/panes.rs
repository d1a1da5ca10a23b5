//! The table and the tree as an editor's panes show them. docs/protocol.md lists the keys.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::names::{compact_name, shorten};
use super::text::{marked, percent, place_of_row, printable, short, verdict};
use super::words::{baseline_title, heading, run_title};
use crate::analysis::{Row, StableId, TreeRow};
use crate::model::cancel;
use crate::queries::{Breakdown, Location, TableShape, TreeShape};

/// No pane shows more of a tree to any purpose, and the protocol takes some kilobytes for each row.
const MAX_LEVELS: usize = 500;
const MAX_ROWS: usize = 20_000;
/// In characters: a function's name, or the code of a line.
const TEXT_WIDTH: usize = 120;

/// Turns a location into what the protocol calls one.
pub type Locate<'a, L> = &'a dyn Fn(Option<Location>) -> Option<L>;

/// Some rows under their heading.
#[derive(Serialize)]
pub struct Pane<'a, R> {
    profile: &'a str,
    metric: &'a str,
    heading: String,
    baseline: Option<&'a str>,
    /// The run and its baseline, for people.
    title: String,
    against: Option<String>,
    total: i64,
    estimated: bool,
    /// Of the rows that there are, which may be more than those given.
    count: usize,
    rows: Vec<R>,
}

/// What a row says of its function, and where a click on it leads.
#[derive(Clone, Serialize)]
pub struct Subject<L> {
    function: Option<StableId>,
    name: Option<String>,
    label: String,
    location: Option<L>,
    /// A place outside the workspace, which only a click may open.
    dependency: Option<L>,
}

#[derive(Serialize)]
pub struct TablePaneRow<L> {
    #[serde(flatten)]
    subject: Subject<L>,
    place: String,
    own: String,
    #[serde(rename = "self")]
    self_share: String,
    total: String,
    /// Most of its total was a wait.
    waiting: bool,
    change: Option<String>,
}

#[derive(Serialize)]
pub struct TreePaneRow<L> {
    #[serde(flatten)]
    subject: Subject<L>,
    depth: usize,
    #[serde(rename = "self")]
    self_cost: i64,
    total: i64,
    /// The total as a share, and as that and a value.
    share: String,
    text: String,
    /// The part of the total that was a wait.
    waiting: i64,
    /// The user wrote its function.
    own: bool,
    change: Option<TreeChange>,
}

#[derive(Serialize)]
pub struct TreeChange {
    before: i64,
    significant: bool,
    text: String,
}

fn pane<'a, R>(breakdown: &Breakdown<'a>, rows: Vec<R>) -> Pane<'a, R> {
    let snapshot = breakdown.snapshot;
    Pane {
        profile: &snapshot.run.name,
        metric: &snapshot.metric().name,
        heading: heading(snapshot),
        baseline: snapshot.baseline_name(),
        title: printable(&run_title(snapshot)).into(),
        against: baseline_title(snapshot).map(|title| printable(&title).into()),
        total: snapshot.view().whole(),
        estimated: snapshot.view().tree.estimated,
        count: rows.len(),
        rows,
    }
}

fn subject<L>(
    breakdown: &Breakdown,
    row: &Row,
    dependencies: &FxHashMap<usize, Location>,
    locate: Locate<L>,
) -> Subject<L> {
    let functions = breakdown.functions();
    let index = row.function.map(|variant| functions.index_of(variant));
    let function = index.map(|index| &functions[index]);
    let label = function.map(|function| compact_name(breakdown.snapshot, function));
    Subject {
        function: function.map(|function| function.id),
        name: function.map(|function| printable(&shorten(&function.title, TEXT_WIDTH)).into()),
        label: label.unwrap_or_else(|| printable(row.name).into()),
        location: locate(breakdown.location(row)),
        dependency: locate(index.and_then(|index| dependencies.get(&index).cloned())),
    }
}

pub fn table<'a, L>(
    breakdown: &Breakdown<'a>,
    shape: &TableShape,
    locate: Locate<L>,
) -> Result<Pane<'a, TablePaneRow<L>>> {
    let table = breakdown.table(shape)?;
    let analysis = breakdown.analysis();
    let variants = table.rows().filter_map(|row| row.function);
    let dependencies =
        breakdown.dependencies(variants.map(|it| breakdown.functions().index_of(it)));
    let share = |cost, is_estimate| match cost {
        0 => String::new(),
        cost => marked(is_estimate, percent(cost, analysis.costs.basis)),
    };
    let mut code_of = table.code_reader();
    let rows = table.rows().map(|row| {
        let mut subject = subject(breakdown, &row, &dependencies, locate);
        if let Some(code) = code_of(&row) {
            subject.label = printable(&String::from_iter(code.chars().take(TEXT_WIDTH))).into();
        }
        let change = row.before.map(|_| row.blame_change());
        TablePaneRow {
            subject,
            place: printable(&place_of_row(&row)).into(),
            own: share(row.now.own, row.now.own_estimated),
            self_share: share(row.now.self_cost, analysis.costs.placed.is_apportioned),
            total: share(row.now.total, row.now.estimated),
            waiting: row.now.mostly_waits(),
            change: change.map(|change| {
                marked(
                    row.now.own_estimated && change.is_significant,
                    verdict(change, &analysis.noise),
                )
            }),
        }
    });
    let mut pane = pane(breakdown, rows.collect());
    pane.count += table.omitted;
    Ok(pane)
}

/// Rows are flat, in reading order, so that no depth of stack can overflow a JSON parser.
pub fn tree<'a, L: Clone>(
    breakdown: &Breakdown<'a>,
    shape: TreeShape,
    locate: Locate<L>,
) -> Result<Pane<'a, TreePaneRow<L>>> {
    let view = breakdown.snapshot.view();
    let is_compared = shape.is_compared && view.baseline.is_some();
    let mut tree = breakdown.tree(&TreeShape {
        levels: Some(MAX_LEVELS + 1),
        ..shape
    })?;
    tree.cut_to(MAX_ROWS, MAX_LEVELS);
    let dependencies = breakdown.dependencies(tree.rows.iter().map(|row| row.key));
    let mut subjects = FxHashMap::default();
    let row = |row: &TreeRow| {
        cancel::check();
        let describe = || {
            subject(
                breakdown,
                &breakdown.describe(row.key),
                &dependencies,
                locate,
            )
        };
        let share = marked(tree.is_estimated, percent(row.total, view.basis()));
        let waits = if row.mostly_waits() {
            " · waiting"
        } else {
            ""
        };
        let change = is_compared.then(|| breakdown.change_of(row));
        TreePaneRow {
            subject: subjects.entry(row.key).or_insert_with(describe).clone(),
            depth: row.depth,
            self_cost: row.self_cost,
            total: row.total,
            waiting: row.waiting,
            text: format!("{share} · {}{waits}", short(row.total, view.metric().unit)),
            share,
            own: breakdown.is_own(row.key),
            change: change.map(|change| TreeChange {
                before: change.before,
                significant: change.is_significant,
                text: marked(
                    tree.is_estimated && change.is_significant,
                    verdict(change, &breakdown.analysis().noise),
                ),
            }),
        }
    };
    let mut pane = pane(breakdown, tree.rows.iter().map(row).collect());
    pane.heading
        .extend(tree.cut.map(|cut| format!(" · {}", super::text::cut(cut))));
    Ok(pane)
}
