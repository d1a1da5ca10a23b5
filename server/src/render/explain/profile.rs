//! Which profile the answer is about, and what became of its binaries.

use super::explanation::{Explanation, LISTED, Topic};
use crate::engine::FolderState;
use crate::model::{Code, DebugInfo};
use crate::render::words::Words;

use crate::render::text::{age, amount};

/// For a folder that shows no profile.
pub fn absent(folder: &FolderState, told: &mut Explanation) {
    if !folder.is_ready {
        told.no_hint("the search for a profile is not over");
        return told.remedy("ask again in a moment");
    }
    told.no_hint("no profile is loaded");
    told.step(
        Topic::Profile,
        format!(
            "none that can be shown was found under {}",
            folder.root.display()
        ),
    );
    problems(folder, told);
    told.remedy("record one in this folder, as with `valgrind --tool=callgrind ./app`");
    told.remedy("if it has an unusual name or lies elsewhere, name it in the `profiles` setting");
}

/// For the profile that is shown.
pub fn shown(query: &Words, folder: &FolderState, told: &mut Explanation) {
    let (snapshot, view, placed) = (&query.snapshot, &query.view, &query.view.placed);
    let recorded = snapshot
        .recorded_at
        .map(|time| format!(", recorded {}", age(time)))
        .unwrap_or_default();
    told.step(
        Topic::Profile,
        format!("{} ({}){recorded}", snapshot.run.name, placed.about.format),
    );
    let filters = view
        .selection
        .filter
        .iter()
        .map(|(label, value)| format!(", only {label} {value}"));
    let metric = view.metric();
    let filters = filters.collect::<String>();
    told.step(
        Topic::Profile,
        format!(
            "{}: {} in all{filters}",
            metric.title(),
            amount(view.whole(), metric.unit)
        ),
    );
    if let Some(baseline) = snapshot.baseline_name() {
        told.step(Topic::Profile, format!("compared with {baseline}"));
    }
    problems(folder, told);
    binaries(query, told);
}

fn binaries(query: &Words, told: &mut Explanation) {
    let config = &query.snapshot.config;
    for (module, outcome) in query.view.placed.modules.iter().take(LISTED) {
        let text = match (outcome, outcome.problem(module)) {
            (_, Some(problem)) => problem.to_string(),
            (DebugInfo::Read(path), _) => format!(
                "lines and inlined calls were read from {}",
                config.display(path)
            ),
            (DebugInfo::Unrelated(path), _) => {
                format!("{} has no source in the workspace", config.display(path))
            }
            _ => format!("{module} is still being read, so more lines may come"),
        };
        told.step(Topic::Binary, text);
    }
}

fn problems(folder: &FolderState, told: &mut Explanation) {
    if let Some(rejection) = &folder.rejection {
        told.step(Topic::Profile, format!("passed over: {rejection}"));
    }
    // The binaries get their own steps.
    let problems = folder
        .all_diagnostics()
        .filter(|it| it.is_problem() && it.code != Code::UnusableBinary);
    problems.for_each(|problem| told.step(Topic::Profile, problem.to_string()));
}
