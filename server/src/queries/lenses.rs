//! Which functions get a code lens, and what it must say of them besides their figures.

use super::query::{OpenFile, Query};
use crate::analysis::{Figures, Of, share};
use crate::model::{Function, FunctionKind};

/// A smaller percentage reads as 0.0%.
const MIN_SHARE: f64 = 0.05;

pub struct FunctionLens {
    pub line: u32,
    /// Its index in the view.
    pub function: usize,
    /// How many instantiations and clones of it the profile has.
    pub variants: usize,
    /// Its line has no name for it, as with a closure.
    pub is_unnamed: bool,
    pub has_moved: bool,
    pub is_edited: bool,
}

impl Query {
    fn lens(&self, open: &OpenFile, function: usize, line: u32) -> FunctionLens {
        let variants = &self.view.names[function].variants;
        let mut recorded = variants.iter().map(|&(variant, _)| {
            let (placed, id) = self.view.locate(variant);
            &placed[id]
        });
        let is_unnamed = |it: &Function| {
            matches!(it.kind, FunctionKind::Closure | FunctionKind::TopLevel) && it.label.is_some()
        };
        let current = variants
            .iter()
            .filter(|(variant, _)| matches!(variant, Of::Current(_)))
            .count();
        let (placed, id) = self.view.costliest_variant(function);
        let extent = placed[id].extent.clone().unwrap_or(0..=0);
        let costed = open
            .costs
            .lines
            .range(extent.clone())
            .map(|(&line, _)| line);
        let has_changed = |line| open.current.lines.now(line).is_none_or(|now| now.stale);
        FunctionLens {
            line,
            function,
            variants: current,
            is_unnamed: recorded.clone().all(is_unnamed),
            has_moved: recorded.any(|it| it.moved),
            // The extent of a function that only the baseline ran is in another text.
            is_edited: current > 0 && costed.chain([*extent.start()]).any(has_changed),
        }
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
    pub fn function_lenses(&self) -> Vec<FunctionLens> {
        let Some(open) = self.open() else {
            return Vec::new();
        };
        let lens = |(&line, &function): (&u32, &usize)| {
            let (placed, id) = self.view.costliest_variant(function);
            if !self.is_notable(function) {
                return None;
            }
            let is_kept = |line| open.current.lines.now(line).is_some_and(|now| !now.stale);
            // With no name to follow, only a line that is still there shows that a closure is.
            if placed[id].kind == FunctionKind::Closure && !placed[id].extent.clone()?.any(is_kept)
            {
                return None;
            }
            Some(self.lens(&open, function, open.current.lines.now(line)?.line))
        };
        open.costs.lenses.iter().filter_map(lens).collect()
    }
}
