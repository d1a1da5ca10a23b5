//! Tells the user what an export holds, and what it leaves out.

use super::html;
use super::target::Target;
use crate::engine::Sharing;
use crate::model::{Code, Diagnostic};
use crate::queries::Breakdown;

/// The most files that are listed by name.
const LISTED: usize = 12;

pub fn describe(target: Target, sharing: Sharing, breakdown: &Breakdown) -> Option<Diagnostic> {
    use Target::{Callgrind, Csv, Flamegraph, Folded, Html, Pprof, Run, Speedscope};
    let run = &breakdown.snapshot.run;
    let costs = &breakdown.analysis().costs;
    let filters = costs.filters();
    let has_stacks = matches!(target, Folded | Flamegraph | Pprof | Speedscope);
    let has_no_title = matches!(target, Folded | Csv | Pprof);
    let is_ambiguous = costs.placed.about.metrics.len() > 1 && target != Pprof;
    let has_command = matches!(target, Run | Callgrind);
    let on_page = (target == Html).then(|| html::held(breakdown.snapshot, sharing));
    let (held, withheld) = match target {
        Html => (
            on_page.iter().flatten().map(|it| &**it).collect(),
            sharing.texts(run).1,
        ),
        Run => sharing.texts(run),
        _ => Default::default(),
    };
    let notes = [
        (target == Run && !filters.is_empty())
            .then(|| "it is the whole run, with no filter".to_owned()),
        listed(&held).map(|files| format!("it holds the text of {files}")),
        listed(&withheld).map(|files| {
            format!("it leaves out the text of {files}, which git ignores (--keep-ignored)")
        }),
        (has_command && sharing.arguments && run.info.command.is_some())
            .then(|| "it holds the command's arguments".to_owned()),
        (has_command && sharing.withholds_arguments(run.run.about()))
            .then(|| "it leaves out the command's arguments (--keep-arguments)".to_owned()),
        (has_no_title && (is_ambiguous || !filters.is_empty()))
            .then(|| format!("it holds {}{filters}", costs.metric().name)),
        (has_stacks && !costs.placed.calls.is_empty()).then(|| {
            "the profile is a call graph, so its stacks are estimates, apportioned by call; \
                 self costs and the total are exact"
                .to_owned()
        }),
    ];
    let notes = Vec::from_iter(notes.into_iter().flatten());
    (!notes.is_empty()).then(|| Code::ExportContent.note(notes.join("; ")))
}

fn listed(files: &[&str]) -> Option<String> {
    let (named, rest) = files.split_at(files.len().min(LISTED));
    match rest.len() {
        _ if files.is_empty() => None,
        0 => Some(named.join(", ")),
        more => Some(format!("{} and {more} more source files", named.join(", "))),
    }
}
