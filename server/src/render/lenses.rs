//! The words of a code lens.

use super::words::Words;
use crate::analysis::{Change, share};
use crate::model::waits::WALL;
use crate::queries::FunctionLens;

use crate::render::names::shorten;
use crate::render::text::{calls, percent, printable};

/// The most characters of the name that a closure's lens starts with.
const NAME_WIDTH: usize = 32;
/// Below this percentage, lines in other functions may just be what an optimiser scattered.
const MIN_INLINED_SHARE: f64 = 0.5;

/// Waiting is mentioned from this percentage of a function's total.
const MIN_WAITING_SHARE: f64 = 10.0;

/// The figures above a function.
pub struct Lens {
    pub line: u32,
    pub title: String,
}

impl Words {
    /// Total, self, calls and change: what a lens says, and a hover starts with.
    pub(super) fn summary(&self, function: usize) -> String {
        let (view, measure) = (&self.view, &self.view.functions[function].measure);
        let (now, before) = (measure.now, measure.before);
        let part = |kind: &str, cost: i64, change: Option<Change>, estimated: bool| {
            let old_is_estimate = kind == "total" && before.is_some_and(|before| before.estimated);
            let change = change.map(|change| self.change(change, estimated || old_is_estimate));
            let change = change.map_or_else(String::new, |change| format!(" ({change})"));
            format!(
                "{} {kind}{change}",
                self.figure(cost, view.basis(), estimated)
            )
        };
        let total = view
            .placed
            .inclusive
            .then(|| part("total", now.total, measure.total_change(), now.estimated));
        // In a flat profile, what was inlined counts as it does on the lines below.
        let self_cost = if view.placed.inclusive
            && percent(now.blame(), view.basis()) != percent(now.self_cost, view.basis())
        {
            // What a function spends in libraries is its own to mend.
            part("own", now.own, measure.blame_change(), now.own_estimated)
        } else if view.placed.inclusive {
            part("self", now.self_cost, measure.self_change(), false)
        } else {
            part("self", now.blame(), measure.blame_change(), false)
        };
        let waiting =
            share(now.waiting, now.total) >= MIN_WAITING_SHARE && view.metric().name == WALL;
        let inlined = &view.functions[function].inlined;
        let inlined = Some(view.line_cost(inlined))
            .filter(|&cost| share(cost, view.basis()) >= MIN_INLINED_SHARE)
            .map(|cost| part("inlined elsewhere", cost, None, inlined.estimated));
        total
            .into_iter()
            .chain([self_cost])
            .chain(waiting.then(|| part("waiting", now.waiting, None, now.estimated)))
            .chain((now.calls_in > 0).then(|| calls(now.calls_in)))
            .chain(inlined)
            .collect::<Vec<_>>()
            .join(" · ")
    }

    /// One for each function that has cost, and is still there.
    pub fn lenses(&self) -> Vec<Lens> {
        let lens = |lens: FunctionLens| {
            // VS Code takes `$(` for the start of an icon.
            let name = || {
                printable(&shorten(self.view.name(lens.function), NAME_WIDTH)).replace("$(", "$ (")
            };
            let parts = [
                lens.is_unnamed.then(name),
                Some(self.summary(lens.function)),
                (lens.variants > 1).then(|| format!("{} variants", lens.variants)),
                lens.has_moved.then(|| "moved: set revision".to_owned()),
                lens.is_edited.then(|| "edited".to_owned()),
            ];
            Lens {
                line: lens.line,
                title: Vec::from_iter(parts.into_iter().flatten()).join(" · "),
            }
        };
        self.function_lenses().into_iter().map(lens).collect()
    }
}
