//! Costs by instruction. Placing drops addresses, so they are taken from the run.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::figures::Figures;
use super::formulas::terms_of;
use super::narrow::Narrowing;
use super::selection::Selection;
use crate::model::recorded::Frame;
use crate::model::{Id, Placed, Run, Step};

/// Self and total of each recorded frame that has an address.
pub struct AddressCosts {
    pub by_frame: FxHashMap<Frame, Figures>,
    /// The frames that the profiler expanded from one of those.
    pub expanded: FxHashMap<Frame, FxHashSet<Frame>>,
    /// What shares are parts of.
    pub basis: i64,
}

impl AddressCosts {
    /// `placed` is of `run`, and is not narrowed. A call graph is taken whole.
    pub fn new(
        run: &Run,
        placed: &Placed,
        metric: &str,
        selection: &Selection,
        narrowing: &Narrowing,
    ) -> Result<Self> {
        let (about, stacks) = (run.about(), run.stacks());
        let ((_, terms), has_labels) = (terms_of(about, metric)?, selection.kept_labels(about));
        let cost = |values: &[i64]| {
            let terms = terms
                .iter()
                .map(|&(factor, at)| factor.saturating_mul(values[at]));
            terms.fold(0, i64::saturating_add)
        };
        let cut = (narrowing.time).map(|time| time.cut(run.samples(), about.metrics.len()).0);
        let is_kept = narrowing.kept_stacks(placed)?;
        let mut ending = vec![0; stacks.count()];
        for row in cut.as_ref().unwrap_or(run.samples()).rows() {
            let stack = row.key.stack.index();
            if has_labels[row.key.labels.index()] && is_kept[placed.recorded_stacks[stack].index()]
            {
                ending[stack] += cost(row.values);
            }
        }
        let mut costs = Self {
            by_frame: FxHashMap::default(),
            expanded: FxHashMap::default(),
            basis: ending.iter().map(|cost| cost.abs()).sum(),
        };
        let passing = stacks.accumulate(ending.clone());
        let mut figures = vec![Figures::default(); run.frames().len()];
        let mut depths = vec![0; run.frames().len()];
        // A frame that the profiler expanded is at the instruction of the one that holds it.
        let mut hosts = vec![0; stacks.count()];
        for (stack, parent, frame) in stacks.iter() {
            let is_inlined = run.frames()[frame.index()].inlined;
            hosts[stack.index()] = if is_inlined {
                hosts[parent.index()]
            } else {
                frame.index()
            };
            if is_inlined {
                let host = costs.expanded.entry(run.frames()[hosts[stack.index()]]);
                host.or_default().insert(run.frames()[frame.index()]);
            }
            figures[hosts[stack.index()]].self_cost += ending[stack.index()];
        }
        stacks.walk(|step, stack, frame| {
            let depth = &mut depths[frame.index()];
            if step == Step::Enter && *depth == 0 {
                figures[frame.index()].total += passing[stack.index()];
            }
            *depth += if step == Step::Enter { 1 } else { -1 };
        });
        let frames = run.frames().iter().copied().zip(figures);
        (costs.by_frame).extend(frames.filter(|(frame, _)| frame.address != 0 && !frame.inlined));
        for row in run
            .sites()
            .rows()
            .filter(|row| has_labels[row.key.labels.index()])
        {
            let figures = costs.by_frame.entry(row.key.at).or_default();
            let cost = cost(row.values);
            (figures.self_cost, figures.total) = (figures.self_cost + cost, figures.total + cost);
            costs.basis += cost.abs();
        }
        for row in run
            .calls()
            .rows()
            .filter(|row| has_labels[row.key.site.labels.index()])
        {
            let figures = costs.by_frame.entry(row.key.site.at).or_default();
            // Only calls into the outermost activation of a callee are sure not to overlap.
            match row.key.callee_nested {
                true => figures.estimated = true,
                false => figures.total = figures.total.saturating_add(cost(row.values)),
            }
        }
        costs.by_frame.retain(|frame, _| frame.address != 0);
        Ok(costs)
    }

    /// A frame's inline chain, whether the binary or the profiler gave it.
    pub fn chain<'a>(&'a self, run: &'a Run, frame: &'a Frame) -> impl Iterator<Item = &'a Frame> {
        (run.chain(frame).iter()).chain(self.expanded.get(frame).into_iter().flatten())
    }
}
