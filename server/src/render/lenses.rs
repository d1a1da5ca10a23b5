//! The words of a code lens.

use super::words::Words;
use crate::analysis::share;
use crate::analysis::view::SourceFunction;
use crate::model::waits::WALL;
use crate::queries::FunctionLens;

use crate::render::names::shorten;
use crate::render::text::{calls, printable};

/// The most characters of the name that a closure's lens starts with.
const NAME_WIDTH: usize = 32;
/// Below this percentage, lines in other functions may just be what an optimiser scattered.
const MIN_INLINED_SHARE: f64 = 0.5;

/// The figures above a function.
pub struct Lens {
    pub line: u32,
    pub title: String,
}

impl Words {
    /// The function's share with its change, and its calls. The hover has the rest.
    pub(super) fn lens_figures(&self, function: usize) -> String {
        let (view, function) = (&self.view, &self.view.functions[function]);
        let (measure, now) = (&function.measure, function.measure.now);
        let figure = |cost, estimated| self.figure(cost, view.basis(), estimated);
        // In a flat profile, what was inlined counts as it does on the lines below.
        let (mut first, change) = match view.placed.inclusive {
            true => (
                figure(now.total, now.estimated) + " total",
                measure.total_change(),
            ),
            false => (figure(now.blame(), false) + " self", measure.blame_change()),
        };
        first.extend(change.and_then(|change| self.aside(change)));
        let waits = now.mostly_waits() && view.metric().name == WALL;
        let parts = [
            Some(first),
            waits.then(|| "mostly waiting".to_owned()),
            (now.calls_in > 0).then(|| calls(now.calls_in)),
            self.inlined_elsewhere(function),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    /// The cost of a function's lines within other functions, which its total lacks.
    pub(super) fn inlined_elsewhere(&self, function: &SourceFunction) -> Option<String> {
        let (cost, basis) = (self.view.line_cost(&function.inlined), self.view.basis());
        let figure = self.figure(cost, basis, function.inlined.estimated);
        (share(cost, basis) >= MIN_INLINED_SHARE).then(|| format!("{figure} inlined elsewhere"))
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
                Some(self.lens_figures(lens.function)),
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
