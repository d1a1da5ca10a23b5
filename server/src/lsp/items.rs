//! The list that each command offers. An item leads to a location, or runs a command.

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{self, Location};

use super::command::Command;
use super::cursor::Cursor;
use super::editor::{Editor, NO_PROFILE};
use super::positions::line_of;
use crate::analysis::view::Ranking;
use crate::engine::PlacedRun;
use crate::engine::live::Follower;
use crate::model::{Unit, metric_title};
use crate::render::Words;
use crate::render::export::Target;
use crate::render::text::age;
use crate::render::text::{after_ending, amount, printable, short};
use crate::render::{Entry, LIMIT, Neighbours};
use crate::store::StoredRun;

/// The most recordings that are offered. Each is opened to tell its format.
const MAX_RECORDINGS: usize = 50;

/// One item of `profhint/list`.
#[derive(Clone, Default, Serialize)]
pub struct Item {
    pub label: String,
    pub description: String,
    /// It is the choice that is in force.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub current: bool,
    /// It is a run, and the baseline.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub baseline: bool,
    /// It is a run with this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<ls_types::Command>,
}

impl Item {
    /// The last item of a list that is cut.
    fn more(label: String) -> Self {
        Self {
            label,
            ..Self::default()
        }
    }

    fn choice(
        label: &str,
        description: &str,
        is_current: bool,
        command: Command,
        argument: Value,
    ) -> Self {
        let description = format!(
            "{description}{}",
            if is_current { " (current)" } else { "" }
        );
        Self {
            label: printable(label).into_owned(),
            description: printable(&description).trim().to_owned(),
            current: is_current,
            command: Some(command.with(String::new(), argument)),
            ..Self::default()
        }
    }
}

/// The items of a command.
pub async fn items(editor: &Editor, command: Command, cursor: Cursor) -> Result<Vec<Item>> {
    if matches!(command, Command::ChooseProfile | Command::ChooseBaseline) {
        return recordings(editor, command, &cursor).await;
    }
    if matches!(command, Command::Runs | Command::ForgetRun) {
        return runs(editor, command, &cursor).await;
    }
    ensure!(
        command != Command::NameRun,
        "`nameRun` needs the keys `run` and `name`"
    );
    let query = editor.query(cursor.uri.as_ref()).context(NO_PROFILE)?;
    let editor = editor.clone();
    tokio::task::spawn_blocking(move || of_profile(&editor, &query, command, &cursor)).await?
}

fn of_profile(
    editor: &Editor,
    query: &Words,
    command: Command,
    cursor: &Cursor,
) -> Result<Vec<Item>> {
    let calls = |neighbours| {
        let entries = cursor
            .position
            .and_then(|position| query.calls(line_of(position), neighbours));
        entries.context("the profile has no cost for the function at the cursor")
    };
    let changes = |ranking| {
        ensure!(
            query.view.baseline.is_some(),
            "there is no baseline; choose one first"
        );
        Ok(query.ranked(ranking))
    };
    let entries = match command {
        Command::HottestLines => query.ranked(Ranking::HottestLines),
        Command::HottestFunctions => query.ranked(Ranking::HottestFunctions),
        Command::Gains => changes(Ranking::Gains)?,
        Command::Losses => changes(Ranking::Losses)?,
        Command::Callers => calls(Neighbours::Callers)?,
        Command::Callees => calls(Neighbours::Callees)?,
        Command::Calls => calls(Neighbours::Both)?,
        Command::ChooseMetric => return Ok(metrics(query)),
        Command::ChooseThread => return Ok(threads(query)),
        Command::ClearFilters => return Ok(filters(editor, cursor)),
        Command::ChooseTime => bail!("`chooseTime` needs a `range`, such as 2s..6s"),
        Command::Export => {
            return Ok(Target::value_variants()
                .iter()
                .flat_map(export_targets)
                .collect());
        }
        Command::ChooseProfile
        | Command::ChooseBaseline
        | Command::Toggle
        | Command::Reload
        | Command::StopRecording
        | Command::Status
        | Command::Runs
        | Command::NameRun
        | Command::ForgetRun
        | Command::Focus
        | Command::Ignore
        | Command::Hide
        | Command::Explain => bail!("there is no list `{command}`"),
    };
    let item = |entry: Entry| Item {
        label: entry.label,
        description: entry.description,
        location: editor.location(entry.location),
        ..Item::default()
    };
    Ok(entries.into_iter().map(item).collect())
}

fn metrics(query: &Words) -> Vec<Item> {
    let view = &query.view;
    let item = |index: usize| {
        let metric = &view.placed.about.metrics[index];
        let is_current = index == view.selection.metric;
        let whole = amount(view.wholes[index], metric.unit);
        let argument = json!({ "metric": metric.name });
        Item::choice(
            metric.title(),
            &whole,
            is_current,
            Command::ChooseMetric,
            argument,
        )
    };
    let sum = |(name, whole): (&str, i64)| {
        let description = format!("{}, a sum", amount(whole, Unit::Count));
        Item::choice(
            name,
            &description,
            false,
            Command::ChooseMetric,
            json!({ "metric": name }),
        )
    };
    let sums = view.named_sums().map(sum);
    let has_cost = |&index: &usize| view.wholes[index] != 0 || index == view.selection.metric;
    (0..view.wholes.len())
        .filter(has_cost)
        .map(item)
        .chain(sums)
        .collect()
}

/// Picking one removes it.
fn filters(editor: &Editor, cursor: &Cursor) -> Vec<Item> {
    let filters = editor.status(cursor.uri.as_ref()).filters;
    let item = |label: &str, filter: Value| {
        Item::choice(
            label,
            "",
            false,
            Command::ClearFilters,
            json!({ "filter": filter }),
        )
    };
    let all = (filters.len() > 1).then(|| item("All filters", Value::Null));
    all.into_iter()
        .chain(filters.iter().map(|words| item(words, json!(words))))
        .collect()
}

fn threads(query: &Words) -> Vec<Item> {
    let filter = &query.view.selection.filter;
    let command = Command::ChooseThread;
    let mut items = vec![Item::choice(
        "All samples",
        "",
        filter.is_empty(),
        command,
        json!({ "value": null }),
    )];
    let titles = query.value_titles();
    for (label, all) in query.label_choices() {
        for &(value, cost) in all.iter().take(LIMIT) {
            let argument = json!({ "label": label, "value": value });
            items.push(Item::choice(
                &format!("{label} {}", titles.of(label, value)),
                &query.value(cost),
                query.view.selection.has(label, value),
                command,
                argument,
            ));
        }
        let more = all.len().saturating_sub(LIMIT);
        items.extend((more > 0).then(|| Item::more(format!("… and {more} that cost less"))));
    }
    items
}

/// A table may be of lines too.
fn export_targets(target: &Target) -> Vec<Item> {
    let Some(value) = target.to_possible_value() else {
        return Vec::new();
    };
    let name = value.get_name();
    let help = value
        .get_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let item = |label: &str, help: &str, by: &str| {
        let argument = json!({ "to": name, "extension": target.extension(), "by": by });
        Item::choice(label, help, false, Command::Export, argument)
    };
    let is_table = matches!(target, Target::Csv | Target::Markdown | Target::Json);
    let by_line = is_table.then(|| {
        item(
            &format!("{name} by line"),
            &help.replace("functions", "lines"),
            "line",
        )
    });
    [item(name, &help, "function")]
        .into_iter()
        .chain(by_line)
        .collect()
}

/// Picking one shows it, or forgets it. A plugin offers more, by the argument's `run`.
async fn runs(editor: &Editor, command: Command, cursor: &Cursor) -> Result<Vec<Item>> {
    let runs = editor.ask(cursor.uri.as_ref(), Follower::runs).await?;
    let snapshot = editor.project(cursor.uri.as_ref())?.1.snapshot.clone();
    let then = if command == Command::Runs {
        Command::ChooseProfile
    } else {
        command
    };
    let item = |stored: &StoredRun| {
        let StoredRun { info, name, .. } = stored;
        let run = format!("@{}", info.id);
        let label = after_ending(info.ending(), &label_of(stored, &runs));
        let is_it = |other: &PlacedRun| other.info.id == info.id;
        let is_shown = snapshot.iter().any(|shown| is_it(&shown.run));
        let mut baseline = snapshot.iter().flat_map(|shown| &shown.baseline);
        let is_baseline = baseline.any(|baseline| is_it(&baseline.run));
        let description = format!(
            "{}{}, {} {}",
            if is_baseline { "baseline, " } else { "" },
            age(info.date()),
            short(info.total, info.unit),
            metric_title(&info.metric)
        );
        let argument = json!({ "path": run, "run": run });
        Item {
            baseline: is_baseline,
            name: name.as_deref().map(|name| printable(name).into()),
            ..Item::choice(&label, &description, is_shown, then, argument)
        }
    };
    Ok(runs.iter().map(item).collect())
}

/// Its command or file, after its name. The base of a comparison goes by its revision.
fn label_of(run: &StoredRun, all: &[StoredRun]) -> String {
    let mut bases = all.iter().filter_map(|other| other.info.against());
    let revision = bases
        .find(|base| base.run == run.info.id)
        .map(|base| &base.name);
    match run.name.as_ref().or(revision) {
        Some(name) => format!("{name}: {}", run.info.subject()),
        None => run.info.subject(),
    }
}

async fn recordings(editor: &Editor, command: Command, cursor: &Cursor) -> Result<Vec<Item>> {
    let uri = cursor.uri.as_ref();
    let follows = "follows new recordings";
    let (_, state) = editor.project(uri)?;
    let baseline = state.snapshot.as_ref().and_then(|it| it.baseline.as_ref());
    let (found, stored) = editor
        .ask(uri, |follower| {
            let found = Vec::from_iter(follower.recordings().take(MAX_RECORDINGS + 1));
            (found, follower.runs())
        })
        .await?;
    let choice = |label: &str, description: &str, is_current: bool, path: Value| {
        Item::choice(
            label,
            description,
            is_current,
            command,
            json!({ "path": path }),
        )
    };
    let (mut items, current) = if command == Command::ChooseProfile {
        let newest = choice("The newest profile", follows, !state.is_chosen, Value::Null);
        (
            vec![newest],
            state
                .snapshot
                .as_ref()
                .map(|it| &it.run)
                .filter(|_| state.is_chosen),
        )
    } else {
        let previous = choice(
            "The previous run",
            follows,
            baseline.is_some_and(|it| it.is_previous),
            "previous".into(),
        );
        (
            vec![
                previous,
                choice("No baseline", "", baseline.is_none(), Value::Null),
            ],
            baseline.filter(|it| !it.is_previous).map(|it| &it.run),
        )
    };
    items.extend(found.iter().take(MAX_RECORDINGS).map(|files| {
        let description = format!("{}, {}", files.format.unwrap_or(""), age(files.written));
        let description = after_ending(files.ending.as_ref(), &description);
        let run = stored.iter().find(|run| run.path == files.first());
        let label = run.map(|run| label_of(run, &stored));
        let is_current = match run {
            Some(run) => current.is_some_and(|it| it.info.id == run.info.id),
            None => current.is_some_and(|it| it.name == files.name),
        };
        choice(
            label.as_ref().unwrap_or(&files.name),
            &description,
            is_current,
            files.first().to_string_lossy().into(),
        )
    }));
    items.extend((found.len() > MAX_RECORDINGS).then(|| Item::more("… and older ones".into())));
    Ok(items)
}
