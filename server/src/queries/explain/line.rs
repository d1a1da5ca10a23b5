//! What was recorded for the lines of a placed file, and why each has a hint or none.

use super::explanation::{Explanation, Topic, counted, listed};
use super::function;
use crate::analysis::view::Line;
use crate::analysis::{Of, share};
use crate::model::{FileId, Frame};
use crate::queries::query::Query;
use crate::report::text::{amount, calls, commas, marked};

/// The remedy for a profile that knows functions, but not their lines.
const TO_GET_LINES: &str =
    "build with debug information, keep the binary, and record with line numbers";

/// Explains one line of the current text.
pub fn one(query: &Query, file: FileId, line: u32, told: &mut Explanation) {
    let view = &query.view;
    let (Some(source), Some(current)) =
        (view.placed.source(file), query.current(Of::Current(file)))
    else {
        return told.no_hint("the file cannot be read any more");
    };
    let text = current
        .rope
        .get_line(line as usize - 1)
        .filter(|text| text.len_chars() > 0);
    if text.is_none() {
        return told.no_hint("the file ends before this line");
    }
    let around = query.function_at(line);
    around
        .into_iter()
        .for_each(|around| function::matched(query, around, told));
    let Some((profiled, now)) = current.lines.profiled(line) else {
        told.remedy("build and record again");
        return told.no_hint("it was added after the recording");
    };
    if profiled != line {
        told.step(
            Topic::Text,
            format!("this was line {profiled} in the profiled text"),
        );
    }
    if now.stale {
        told.step(
            Topic::Text,
            "the line has been edited since, so its figures are those of the old code",
        );
    }
    let costs = view
        .files
        .get(&source.path)
        .and_then(|costs| costs.lines.get(&profiled));
    if let Some(costs) = costs {
        figures(query, costs, view.samples_on(file, profiled), told);
    }
    if let Some(hint) = query.hints(line..=line).first() {
        return told.conclude(&format!("has the hint \"{}\"", hint.label));
    }
    match costs {
        Some(costs) => too_little(query, costs, told),
        None => {
            if around.is_none() {
                function::unmatched(
                    &view.placed,
                    &source.path,
                    source.profiled_text(),
                    Some(profiled),
                    told,
                );
            }
            no_cost(query, file, profiled, around, told);
        }
    }
}

fn figures(query: &Query, line: &Line, samples: u64, told: &mut Explanation) {
    let (view, now) = (&query.view, line.measure.now);
    let part = |cost, estimated, kind| {
        format!(
            "{} {kind} ({})",
            marked(estimated, amount(cost, view.metric().unit)),
            query.share(cost, estimated)
        )
    };
    let mut parts = vec![part(now.self_cost, false, "self")];
    parts.extend(
        (now.own != now.self_cost && now.own != 0).then(|| part(now.own, now.own_estimated, "own")),
    );
    parts.extend(
        view.placed
            .has_call_sites
            .then(|| part(now.total, now.estimated, "total")),
    );
    parts.extend((now.calls_out > 0).then(|| calls(now.calls_out)));
    parts.extend((samples > 0).then(|| {
        format!(
            "{} self sample{}",
            commas(samples),
            if samples == 1 { "" } else { "s" }
        )
    }));
    told.step(Topic::Cost, parts.join(", "));
}

/// For a line that has figures, but no hint.
fn too_little(query: &Query, line: &Line, told: &mut Explanation) {
    let (view, (cost, whole)) = (&query.view, query.cost_and_whole(line));
    if cost != 0 {
        let (share, least) = (
            share(cost, whole).abs(),
            query.snapshot.config.settings.min_share,
        );
        // Two significant digits, rounded down so that the setting is sure to let the line through.
        let decimals = (1 - share.log10().floor() as i32).max(0);
        let enough = (share * 10f64.powi(decimals)).floor() / 10f64.powi(decimals);
        told.no_hint(&format!(
            "its share, {enough}%, is below `minShare`, which is {least}%"
        ));
        return told.remedy(format!(
            "set `minShare` to {enough} or less; an editor's hover shows the line as it is"
        ));
    }
    told.no_hint(&format!("it has no cost in {}", view.metric().name));
    let metrics = view.placed.about.metrics.iter().zip(&line.measure.metrics);
    let others: Vec<_> = metrics
        .filter(|(_, cost)| cost.total != 0)
        .map(|(metric, _)| &metric.name)
        .collect();
    if !others.is_empty() {
        told.remedy(format!(
            "choose another metric: it has cost in {}",
            listed(others)
        ));
    }
}

/// For a line that has no figures. `around` is its function, if that has any.
fn no_cost(
    query: &Query,
    file: FileId,
    profiled: u32,
    around: Option<usize>,
    told: &mut Explanation,
) {
    let (view, placed) = (&query.view, &*query.view.placed);
    let is_here = |frame: &&Frame| (frame.file, frame.line) == (file, profiled);
    let mut frames = placed.frames.keys().iter().filter(is_here).peekable();
    let has_moved = around.is_some_and(|around| {
        let (placed, id) = view.costliest_variant(around);
        placed[id].moved
    });
    if has_moved || frames.clone().any(|frame| placed.is_misplaced(frame)) {
        return told.no_hint(
            "its function's recorded lines do not fit this text, so none of them is shown",
        );
    }
    if frames.peek().is_some() && !view.selection.filter.is_empty() {
        told.remedy("choose all samples, or another thread");
        return told.no_hint("it has cost only in samples that are filtered out");
    }
    let costed: Vec<_> = costed_lines(query, around).collect();
    if around.is_some() && costed.is_empty() {
        told.remedy(
            placed
                .about
                .remedies
                .lines
                .as_deref()
                .unwrap_or(TO_GET_LINES),
        );
        return told.no_hint("the profile has its function, but none of that function's lines");
    }
    told.no_hint("no cost was recorded for it");
    if around.is_some() {
        let here = query
            .location((Of::Current(file), profiled))
            .map_or(profiled, |location| location.line);
        let nearest = [
            costed.iter().filter(|&&line| line < here).max(),
            costed.iter().filter(|&&line| line > here).min(),
        ];
        let nearest = nearest
            .into_iter()
            .flatten()
            .map(|line| format!("line {line}"));
        told.step(
            Topic::Cost,
            format!(
                "the nearest cost in this function is on {}",
                listed(nearest)
            ),
        );
        told.step(
            Topic::Cost,
            "a line has none if it makes no code, did not run, was not sampled, or was \
             merged into another",
        );
    }
}

/// The current lines of a function's definition that have cost.
fn costed_lines(query: &Query, function: Option<usize>) -> impl Iterator<Item = u32> {
    let lines = function
        .zip(query.open())
        .into_iter()
        .flat_map(move |(function, open)| {
            let (placed, id) = query.view.costliest_variant(function);
            let extent = placed[id].extent.clone();
            let lines = open.costs.lines.iter().filter(move |(number, line)| {
                line.functions.contains(&function)
                    || extent
                        .as_ref()
                        .is_some_and(|extent| extent.contains(number))
            });
            lines.filter_map(move |(&number, _)| open.current.lines.now(number))
        });
    lines.map(|now| now.line)
}

/// Sums up a whole file.
pub fn all(query: &Query, file: FileId, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
    let (hints, lenses) = (query.hints(1..=u32::MAX), query.lenses().len());
    let lines = query
        .open()
        .into_iter()
        .flat_map(|open| open.costs.lines.values());
    let costed = lines
        .filter(|line| view.line_cost(&line.measure.now) != 0)
        .count();
    let self_share = query.share(view.coverage.of(file), false);
    told.step(
        Topic::Cost,
        format!(
            "{self_share} of self cost is in this file, and {} cost",
            having(costed, "line")
        ),
    );
    let moved = placed
        .functions
        .iter()
        .filter(|function| function.file == file && function.moved);
    let moved: Vec<_> = moved
        .map(|function| format!("`{}`", placed.names[function.name]))
        .collect();
    if !moved.is_empty() {
        told.step(
            Topic::Function,
            format!(
                "the recorded lines of {} do not fit, and get no hints",
                listed(&moved)
            ),
        );
    }
    if lenses > 0 {
        told.step(
            Topic::Function,
            format!("{} a lens", having(lenses, "function")),
        );
    }
    let least = query.snapshot.config.settings.min_share;
    if !hints.is_empty() {
        told.conclude(&format!(
            "has {}, on {}",
            counted(hints.len(), "hint"),
            listed(hints.iter().map(|hint| format!("line {}", hint.line)))
        ));
    } else if costed > 0 {
        told.no_hint(&format!(
            "no line that is still there reaches `minShare`, which is {least}%"
        ));
        told.remedy("lower `minShare`; an editor's hover shows each line as it is");
    } else if !moved.is_empty() {
        told.no_hint("its recorded lines do not fit this text");
    } else if placed
        .frames
        .keys()
        .iter()
        .any(|frame| frame.file == file && frame.line > 0)
    {
        told.no_hint(&format!(
            "its lines have no cost in {}, in the samples that are selected",
            view.metric().name
        ));
        told.remedy("choose another metric, or all samples");
    } else {
        told.no_hint("the profile has its functions, but none of its lines");
        told.remedy(
            placed
                .about
                .remedies
                .lines
                .as_deref()
                .unwrap_or(TO_GET_LINES),
        );
    }
}

/// `1 line has`, `2 lines have`.
fn having(count: usize, noun: &str) -> String {
    format!(
        "{} {}",
        counted(count, noun),
        if count == 1 { "has" } else { "have" }
    )
}
