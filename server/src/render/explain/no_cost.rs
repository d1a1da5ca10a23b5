//! Why a line of a placed file has no figures at all.

use super::explanation::{Explanation, Topic, listed};
use super::function::{self, Definitions};
use super::no_lines;
use crate::analysis::Of;
use crate::model::{FileId, Frame};
use crate::render::words::Words;
use crate::source::lines;

/// What is said of a profile that has callers, but not the lines of their calls.
pub const NO_CALL_LINES: &str = "this profile does not say on which line a call is made";

/// `around` is the line's function, if that has figures.
pub fn explain(
    query: &Words,
    file: FileId,
    definitions: &Definitions,
    profiled: u32,
    around: Option<usize>,
    told: &mut Explanation,
) {
    let (view, placed) = (&query.view, &*query.view.placed);
    let Some(source) = placed.source(file) else {
        return;
    };
    let is_here = |frame: &&Frame| (frame.file, frame.line) == (file, profiled);
    let mut frames = placed.frames.keys().iter().filter(is_here).peekable();
    let has_moved = around.is_some_and(|around| {
        let (placed, id) = view.costliest_variant(around);
        placed[id].moved
    });
    if has_moved || frames.clone().any(|frame| placed.is_misplaced(frame)) {
        return told.no_hint("its function's recorded lines do not fit, so none is shown");
    }
    if frames.peek().is_some() && !view.selection.filter.is_empty() {
        told.remedy("choose all samples, or another thread");
        return told.no_hint("it has cost only in samples that are filtered out");
    }
    let code = lines(source.profiled_text())
        .nth(profiled as usize - 1)
        .unwrap_or("")
        .trim();
    if code.is_empty()
        || definitions
            .language
            .is_some_and(|language| language.is_comment(code))
    {
        return told.no_hint("it holds no code");
    }
    let costed = costed_lines(query, definitions, profiled, around);
    if around.is_none() && costed.is_empty() {
        function::namesakes(placed, &source.path, definitions, Some(profiled), told);
    }
    if no_lines::blame_binary(placed, &source.path, told) {
        return;
    }
    let hides_calls = placed.inclusive && !placed.has_call_sites;
    let has_self_cost = |around: usize| view.functions[around].measure.now.self_cost != 0;
    if costed.is_empty() && around.is_some_and(|around| !hides_calls || has_self_cost(around)) {
        told.remedy(no_lines::remedy(placed));
        return told.no_hint("the profile has its function, but none of that function's lines");
    }
    let has_line = |frame: &Frame| frame.file == file && frame.line > 0;
    if view.coverage.of(file) != 0 && !placed.frames.keys().iter().any(has_line) {
        told.remedy(no_lines::remedy(placed));
        return told.no_hint("the profile has cost in this file, but none of its lines");
    }
    if hides_calls {
        told.no_hint(&format!("it has no self cost, and {NO_CALL_LINES}"));
        told.remedy("for the cost of its calls, see its function's lens, or `profhint tree`");
    } else if around.is_none()
        && definitions.language.is_some()
        && definitions.around(profiled).is_none()
    {
        return told.no_hint("it is in no named function, and no cost was recorded for it");
    } else {
        told.no_hint("no cost was recorded for it");
    }
    let here = query
        .location((Of::Current(file), profiled))
        .map_or(profiled, |location| location.line);
    let above = costed.iter().filter(|&&line| line < here).max();
    let below = costed.iter().filter(|&&line| line > here).min();
    let nearest = listed(
        above
            .into_iter()
            .chain(below)
            .map(|line| format!("line {line}")),
    );
    if !nearest.is_empty() {
        told.step(
            Topic::Cost,
            format!("the nearest cost in this function is on {nearest}"),
        );
    }
    if hides_calls {
        return;
    }
    let missed = if placed.samples.is_empty() {
        ""
    } else {
        "was never sampled, "
    };
    told.step(
        Topic::Cost,
        format!("a line has none if it did not run, {missed}or has no code of its own"),
    );
}

/// The current lines that have cost, in the definition around a profiled line.
fn costed_lines(
    query: &Words,
    definitions: &Definitions,
    profiled: u32,
    around: Option<usize>,
) -> Vec<u32> {
    let Some(open) = query.open() else {
        return Vec::new();
    };
    let lines =
        open.costs
            .lines
            .iter()
            .filter(|(number, line)| match definitions.around(profiled) {
                Some(definition) => definition.lines.contains(number),
                None => around.is_some_and(|around| line.functions.contains(&around)),
            });
    lines
        .filter_map(|(&number, _)| Some(open.current.lines.now(number)?.line))
        .collect()
}
