//! What was recorded for one line of a placed file, and why it has a hint or none.

use std::collections::BTreeSet;

use super::explanation::{Explanation, Topic, listed};
use super::function::{self, Definitions};
use super::no_cost;
use crate::analysis::view::Line;
use crate::analysis::{Of, share};
use crate::model::{Code, FileId};
use crate::render::text::{amount, calls, commas, marked};
use crate::render::words::Words;

/// Explains one line of the current text.
pub fn explain(query: &Words, file: FileId, line: u32, told: &mut Explanation) {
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
    let definitions = Definitions::of(&source.path, source.profiled_text());
    inlined(query, &definitions, profiled, told);
    let costs = view
        .files
        .get(&source.path)
        .and_then(|costs| costs.lines.get(&profiled));
    if let Some(costs) = costs {
        figures(query, costs, costs.measure.now.samples, told);
    }
    if let Some(hint) = query.hints(line..=line).first() {
        return told.conclude(&format!("has the hint \"{}\"", hint.label));
    }
    match costs {
        Some(costs) => too_little(query, costs, told),
        None => no_cost::explain(query, file, &definitions, profiled, around, told),
    }
    let has_lineless_cost =
        around.is_some_and(|around| view.functions[around].own_without_line > 0);
    if let Some(advice) = view.coverage.advice_on(Code::InlinedLibraryCode)
        && has_lineless_cost
    {
        told.step(Topic::Cost, format!("it may cost more than that: {advice}"));
    }
}

/// A function that has no lens, although its lines have cost, was recorded as a part of others.
fn inlined(query: &Words, definitions: &Definitions, profiled: u32, told: &mut Explanation) {
    let (Some(open), Some(definition)) = (query.open(), definitions.around(profiled)) else {
        return;
    };
    let lines = open.costs.lines.range(definition.lines.clone());
    let hosts: BTreeSet<_> = lines.flat_map(|(_, line)| &line.functions).collect();
    let is_outside = |&&host: &&usize| {
        let (file, line) = query.view.definition(host);
        let (placed, id) = query.view.costliest_variant(host);
        // A macro that opens a block can be parsed as a function inside the real one.
        let holds_it = placed[id]
            .extent
            .as_ref()
            .is_some_and(|lines| lines.contains(&profiled));
        file != open.costs.file || !(definition.lines.contains(&line) || holds_it)
    };
    let names = hosts.iter().map(|&&host| {
        let (placed, id) = query.view.costliest_variant(host);
        (
            function::name(placed, id),
            definitions.is_named(definition, placed.name(id)),
        )
    });
    if !hosts.is_empty() && hosts.iter().all(is_outside) && !names.clone().any(|(_, is_it)| is_it) {
        let hosts = listed(names.map(|(name, _)| name));
        told.step(
            Topic::Function,
            format!(
                "`{}` was inlined: its lines count as those of {hosts}",
                definition.name
            ),
        );
    }
}

fn figures(query: &Words, line: &Line, samples: u64, told: &mut Explanation) {
    let view = &query.view;
    let now = line.measure.now;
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
fn too_little(query: &Words, line: &Line, told: &mut Explanation) {
    let (view, (cost, whole)) = (&query.view, query.cost_and_whole(line));
    if cost != 0 {
        let share = share(cost, whole).abs();
        let least = query.snapshot.config.settings.min_share;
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
