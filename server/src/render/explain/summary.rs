//! What was recorded for a placed file as a whole.

use super::explanation::{Explanation, Topic, counted, listed};
use super::no_cost::NO_CALL_LINES;
use super::no_lines;
use crate::model::FileId;
use crate::render::words::Words;

/// Sums up a whole file.
pub fn explain(query: &Words, file: FileId, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
    let Some(source) = placed.source(file) else {
        return;
    };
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
    } else if source.shifted {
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
    } else if no_lines::blame_binary(placed, &source.path, told) {
        // It has given the answer.
    } else if !placed.has_call_sites && view.coverage.of(file) == 0 {
        told.no_hint(&format!("it has no self cost, and {NO_CALL_LINES}"));
        told.remedy("for the cost of its calls, see its lenses, or `profhint tree`");
    } else {
        told.no_hint("the profile has its functions, but none of its lines");
        told.remedy(no_lines::remedy(placed));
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
