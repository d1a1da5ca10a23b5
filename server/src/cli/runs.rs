//! `profhint runs`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::input::root_for_runs;
use super::terminal::{report, tell};
use super::values::TextOrJson;
use crate::engine::{Engine, WorkspaceConfig};
use crate::model::metric_title;
use crate::render::text::{after_ending, age, amount, inert_json, printable};
use crate::store::StoredRun;

/// A commit is shown by this many of its first digits.
const SHORT_HASH: usize = 7;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[arg(short, long, value_enum, default_value_t = TextOrJson::Text)]
    format: TextOrJson,
    /// The workspace whose runs these are
    #[arg(long, value_name = "DIR", default_value = ".", global = true)]
    root: PathBuf,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Name a run, which also keeps it for good; an empty name takes that back
    Name { run: String, name: String },
    /// Remove a run from the store
    Forget { run: String },
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let config = WorkspaceConfig {
        root: root_for_runs(&arguments.root)?,
        ..WorkspaceConfig::default()
    };
    let mut engine = Engine::new(config, Box::new(|_, _| {}));
    match (&arguments.action, arguments.format) {
        (Some(Action::Name { run, name }), _) => {
            engine.name_run(run, name)?.iter().for_each(report);
            Ok(())
        }
        (Some(Action::Forget { run }), _) => engine.forget_run(run).map(drop),
        (None, TextOrJson::Json) => {
            let runs = Value::from_iter(engine.stored_runs().iter().map(record));
            Ok(writeln!(out, "{}", inert_json(format!("{runs:#}")))?)
        }
        (None, TextOrJson::Text) => write_text(&engine.stored_runs(), out),
    }
}

fn record(StoredRun { info, name, .. }: &StoredRun) -> Value {
    let by = info.recorded_by.as_ref();
    json!({
        "id": info.id,
        "name": name,
        "command": info.command,
        "file": info.file,
        "recorded_at": Duration::from_nanos(info.recorded_at).as_secs(),
        "commit": info.commit,
        "format": info.format,
        "metric": info.metric,
        "unit": info.unit,
        "total": info.total,
        "ending": info.ending().filter(|ending| ending.is_known()),
        "elapsed": info.clock().map(|clock| clock.elapsed),
        "cpu": info.clock().and_then(|clock| clock.cpu),
        "load": info.terms().and_then(|terms| terms.load.as_ref()),
        "variables": by.map(|by| &by.variables),
        "input": by.and_then(|by| by.input.as_ref()),
    })
}

fn write_text(runs: &[StoredRun], out: &mut dyn Write) -> Result<()> {
    if runs.is_empty() {
        tell(
            "note",
            "no run is stored yet; make one with `profhint record -- COMMAND`",
        );
        return Ok(());
    }
    let cells = |StoredRun { info, name, .. }: &StoredRun| {
        let total = format!(
            "{} {}",
            amount(info.total, info.unit),
            metric_title(&info.metric)
        );
        let thing = after_ending(info.ending(), &info.subject());
        [
            format!("@{}", info.id),
            name.clone().unwrap_or_default(),
            age(info.date()),
            info.commit
                .iter()
                .flat_map(|hash| hash.chars().take(SHORT_HASH))
                .collect(),
            total,
            thing,
        ]
    };
    let heading = [
        "run",
        "name",
        "recorded",
        "commit",
        "total",
        "command or file",
    ]
    .map(str::to_owned);
    let rows: Vec<_> = [heading]
        .into_iter()
        .chain(runs.iter().map(cells))
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let [ids, names, ages, commits, totals] = std::array::from_fn(width);
    for [id, name, age, commit, total, thing] in &rows {
        let row = format!(
            "{id:ids$}  {name:names$}  {age:ages$}  {commit:commits$}  \
             {total:>totals$}  {thing}"
        );
        writeln!(out, "{}", printable(&row))?;
    }
    Ok(())
}
