//! What `record` prints of a run, on standard error.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::terminal::tell;
use crate::analysis::Selection;
use crate::analysis::view::View;
use crate::engine::PlacedRun;
use crate::engine::{Snapshot, WorkspaceConfig};
use crate::model::{Placed, Source, TextOrigin};
use crate::queries::{Query, SavedFiles, age, drift_note};
use crate::record::profiler_for;
use crate::store::Ending;

/// In columns, where standard error is no terminal.
const DEFAULT_WIDTH: usize = 100;

pub fn tell_of(
    run: &PlacedRun,
    previous: Option<&PlacedRun>,
    config: &WorkspaceConfig,
) -> Result<()> {
    let sides = previous.map(|previous| run.against(previous));
    let placed = sides.as_ref().map_or(&run.placed, |sides| &sides.current);
    let baseline = sides.as_ref().map(|sides| &sides.baseline);
    let view = Arc::new(View::new(
        placed,
        Selection::new(placed, None, Vec::new())?,
        baseline,
    )?);
    let snapshot = Snapshot {
        view: Some(view.clone()),
        config: config.clone(),
        baseline_name: previous.map(|run| format!("the previous run ({})", age(run.info.date()))),
        ..Snapshot::default()
    };
    let query = Query::new(Arc::new(snapshot), None, SavedFiles).context("it has no figures")?;
    let by = run
        .info
        .recorded_by
        .as_ref()
        .context("it was not recorded")?;
    let heading = format!("Run @{}", run.info.id);
    let width = console::Term::stderr().size_checked();
    let width = width.map_or(DEFAULT_WIDTH, |(_, columns)| columns.into());
    writeln!(
        std::io::stderr(),
        "\n{}",
        query.summary_of_run(&heading, width)
    )
    .ok();

    let warnings = placed
        .about
        .diagnostics
        .iter()
        .filter(|it| it.is_problem())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .into_iter()
        .chain(query.brevity());
    let warnings = warnings.chain(sides.as_ref().and_then(|sides| sides.note.clone()));
    let warnings = warnings.chain(forgotten_build(placed));
    warnings.for_each(|warning| tell("warning", &warning));
    let was_stopped = (previous.is_some() && by.ending == Ending::Interrupted)
        .then(|| "both runs were stopped by hand, so they may have done different work".to_owned());
    let notes = advice(&view, query.brevity().is_some())
        .into_iter()
        .chain(was_stopped);
    notes
        .chain(view.comparison.and_then(drift_note))
        .for_each(|note| tell("note", &note));
    Ok(())
}

fn forgotten_build(placed: &Placed) -> Option<String> {
    let is_unbuilt = |source: &Source| source.text.origin == TextOrigin::NewerThanBinary;
    let mut files = placed.files.iter();
    let file = files.find(|file| file.source.as_ref().is_some_and(is_unbuilt))?;
    Some(format!(
        "{} is newer than the binary that ran; build, and record again",
        file.name
    ))
}

/// What is missing from a run that was too short is only samples.
fn advice(view: &View, is_brief: bool) -> Vec<String> {
    let processes = view.costs_by_label("process");
    let busiest = processes.first().filter(|_| view.coverage.placed == 0);
    if let Some((name, profiler)) = busiest.and_then(|&(name, _)| Some((name, profiler_for(name)?)))
    {
        return vec![format!(
            "the time went to {name}; to see its scripts, add `--with {profiler}`"
        )];
    }
    let flat = view.coverage.flat_advice.as_ref();
    let is_of_use = |advice: &&String| !is_brief && flat.is_none_or(|flat| !advice.ends_with(flat));
    view.coverage
        .advice
        .iter()
        .filter(is_of_use)
        .cloned()
        .collect()
}
