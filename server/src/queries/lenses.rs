//! A code lens on each function's definition.

use super::query::{OpenFile, Query};
use crate::analysis::{Change, Figures, Of, share};
use crate::model::FunctionKind;
use crate::render::names::shorten;
use crate::render::text::{calls, percent, printable};

/// The most characters of the name that a closure's lens starts with.
const NAME_WIDTH: usize = 32;
/// Below this percentage, lines in other functions may just be what an optimiser scattered.
const MIN_INLINED_SHARE: f64 = 0.5;
/// A smaller percentage reads as 0.0%.
const MIN_SHARE: f64 = 0.05;

/// The figures above a function.
pub struct Lens {
    pub line: u32,
    pub title: String,
}

impl Query {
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
        let inlined = &view.functions[function].inlined;
        let inlined = Some(view.line_cost(inlined))
            .filter(|&cost| share(cost, view.basis()) >= MIN_INLINED_SHARE)
            .map(|cost| part("inlined elsewhere", cost, None, inlined.estimated));
        total
            .into_iter()
            .chain([self_cost])
            .chain((now.calls_in > 0).then(|| calls(now.calls_in)))
            .chain(inlined)
            .collect::<Vec<_>>()
            .join(" · ")
    }

    fn title(&self, open: &OpenFile, function: usize) -> String {
        let (variants, (placed, id)) = (
            &self.view.functions[function].variants,
            self.view.costliest_variant(function),
        );
        let extent = placed[id].extent.clone().unwrap_or(0..=0);
        // Such code has no name of its own on its line.
        let is_unnamed = variants.iter().all(|&(function, _)| {
            let (placed, id) = self.view.locate(function);
            matches!(
                placed[id].kind,
                FunctionKind::Closure | FunctionKind::TopLevel
            ) && placed[id].label.is_some()
        });
        let name = is_unnamed
            .then(|| printable(&shorten(placed.label(id), NAME_WIDTH)).replace("$(", "$ ("));
        let has_moved = variants.iter().any(
            |&(function, _)| matches!(self.view.locate(function), (placed, id) if placed[id].moved),
        );
        // The extent of a function that only the baseline ran is in another text.
        let is_edited = matches!(variants[0].0, Of::Current(_))
            && open
                .costs
                .lines
                .range(extent.clone())
                .map(|(&line, _)| line)
                .chain([*extent.start()])
                .any(|line| open.current.lines.now(line).is_none_or(|now| now.stale));
        let notes = [
            (variants.len() > 1).then(|| format!("{} variants", variants.len())),
            has_moved.then(|| "moved: set revision".to_owned()),
            is_edited.then(|| "edited".to_owned()),
        ];
        name.into_iter()
            .chain([self.summary(function)])
            .chain(notes.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" · ")
    }

    /// Whether a function's lens would say more than `0.0%`, now or in the baseline.
    fn is_notable(&self, function: usize) -> bool {
        let (view, function) = (&self.view, &self.view.functions[function]);
        let least = self.snapshot.config.settings.min_share.min(MIN_SHARE);
        let is_notable = |figures: &Figures, basis| {
            share(figures.total.abs().max(figures.blame()), basis) >= least
        };
        is_notable(&function.measure.now, view.basis())
            || is_notable(&function.inlined, view.basis())
            || (function.measure.before.zip(view.baseline_basis))
                .is_some_and(|(before, basis)| is_notable(&before, basis))
    }

    /// One for each function that has cost, and is still there.
    pub fn lenses(&self) -> Vec<Lens> {
        let Some(open) = self.open() else {
            return Vec::new();
        };
        let lens = |(&line, &function): (&u32, &usize)| {
            let (placed, id) = self.view.costliest_variant(function);
            self.is_notable(function).then_some(())?;
            let is_kept = |line| open.current.lines.now(line).is_some_and(|now| !now.stale);
            // With no name to follow, only a line that is still there shows that a closure is.
            if placed[id].kind == FunctionKind::Closure && !placed[id].extent.clone()?.any(is_kept)
            {
                return None;
            }
            Some(Lens {
                line: open.current.lines.now(line)?.line,
                title: self.title(&open, function),
            })
        };
        open.costs.lenses.iter().filter_map(lens).collect()
    }
}
