//! Which profile the answer is about, and what became of its binaries.

use super::explanation::{Explanation, LISTED, Topic};
use crate::engine::Snapshot;
use crate::model::DebugInfo;
use crate::queries::query::Query;
use crate::queries::status::age;
use crate::render::text::amount;

/// For a folder that shows no profile.
pub fn absent(snapshot: &Snapshot, told: &mut Explanation) {
    if !snapshot.is_ready {
        told.no_hint("the search for a profile is not over");
        return told.remedy("ask again in a moment");
    }
    told.no_hint("no profile is loaded");
    told.step(
        Topic::Profile,
        format!(
            "none that can be shown was found under {}",
            snapshot.config.root.display()
        ),
    );
    problems(snapshot, told);
    told.remedy("record one in this folder, as with `valgrind --tool=callgrind ./app`");
    told.remedy("if it has an unusual name or lies elsewhere, name it in the `profiles` setting");
}

/// For the profile that is shown.
pub fn shown(query: &Query, told: &mut Explanation) {
    let (snapshot, view, placed) = (&query.snapshot, &query.view, &query.view.placed);
    let recorded = snapshot
        .recorded_at
        .map(|time| format!(", recorded {}", age(time)))
        .unwrap_or_default();
    told.step(
        Topic::Profile,
        format!("{} ({}){recorded}", snapshot.name, placed.about.format),
    );
    let filters = view
        .selection
        .filter
        .iter()
        .map(|(label, value)| format!(", only {label} {value}"));
    let (metric, filters) = (view.metric(), filters.collect::<String>());
    told.step(
        Topic::Profile,
        format!(
            "{}: {} in all{filters}",
            metric.name,
            amount(view.whole(), metric.unit)
        ),
    );
    if let Some(baseline) = &snapshot.baseline_name {
        told.step(Topic::Profile, format!("compared with {baseline}"));
    }
    problems(snapshot, told);
    // The binaries get their own steps.
    let of_binaries: Vec<_> = placed
        .modules
        .iter()
        .filter_map(|(module, outcome)| outcome.problem(module))
        .collect();
    for warning in &placed
        .about
        .diagnostics
        .iter()
        .filter(|it| it.is_problem())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
    {
        if !of_binaries
            .iter()
            .any(|it| warning.starts_with(&it.message))
        {
            told.step(Topic::Profile, warning);
        }
    }
    binaries(query, told);
}

fn binaries(query: &Query, told: &mut Explanation) {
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

fn problems(snapshot: &Snapshot, told: &mut Explanation) {
    if let Some(rejection) = &snapshot.rejection {
        told.step(Topic::Profile, format!("passed over: {rejection}"));
    }
    snapshot
        .problems
        .iter()
        .chain(&snapshot.lapses)
        .for_each(|problem| told.step(Topic::Profile, problem));
}
