//! Rebuilds the call stacks of a profile.

use rayon::prelude::*;

use crate::analysis::figures::share;
use crate::analysis::parts::parts;
use crate::model::{Id, Placed, Sample, StackId, Table};

/// A call graph does not say which samples have a frame, so it is split into stacks first.
pub fn unfold(placed: &mut Placed) {
    let width = placed.about.metrics.len();
    let mut stacks = Default::default();
    let mut samples = Table::new(width);
    for (labels, part) in parts(placed, Some) {
        let unfold = |metric| part.unfold(metric);
        let all: Vec<_> = (0..width).into_par_iter().map(unfold).collect();
        for (metric, unfolded) in all.iter().enumerate() {
            let merged =
                unfolded.merge_into(&mut stacks, StackId::EMPTY, |frame| part.frame(frame));
            for (stack, &cost) in merged.into_iter().zip(&unfolded.costs) {
                if cost != 0 {
                    samples.add_one(Sample { stack, labels }, 0, metric, cost);
                }
            }
        }
    }
    placed.is_apportioned = !placed.calls.is_empty();
    (placed.stacks, placed.samples, placed.broken_stacks) = (stacks, samples, Vec::new());
    (placed.sites, placed.calls) = (Table::new(width), Table::new(width));
}

/// By stack: whether one of its frames is among these.
pub fn having(placed: &Placed, frames: &[bool]) -> Vec<bool> {
    let mut has = vec![false; placed.stacks.count()];
    for (stack, parent, frame) in placed.stacks.iter() {
        has[stack.index()] = has[parent.index()] || frames[frame.index()];
    }
    has
}

/// The percentage of a metric that ends in these stacks.
pub fn share_of(placed: &Placed, metric: usize, stacks: &[bool]) -> f64 {
    let (mut part, mut whole) = (0i64, 0i64);
    for row in placed.samples.rows() {
        let size = row.values[metric].saturating_abs();
        whole = whole.saturating_add(size);
        if stacks.get(row.key.stack.index()) == Some(&true) {
            part = part.saturating_add(size);
        }
    }
    share(part, whole)
}

/// Keeps the samples of some stacks, less the hidden frames. One that has no other is dropped, and
/// the result is the percentage of the metric that those had.
pub fn rebuild(placed: &mut Placed, metric: usize, is_kept: &[bool], is_hidden: &[bool]) -> f64 {
    let old = std::mem::take(&mut placed.stacks);
    let mut new = vec![StackId::EMPTY];
    for (_, parent, frame) in old.iter() {
        new.push(match is_hidden[frame.index()] {
            true => new[parent.index()],
            false => placed.stacks.push(new[parent.index()], frame),
        });
    }
    let is_emptied =
        (new.iter().zip(is_kept)).map(|(&new, &is_kept)| is_kept && new == StackId::EMPTY);
    let emptied = share_of(placed, metric, &Vec::from_iter(is_emptied));
    let was_broken = std::mem::take(&mut placed.broken_stacks);
    placed.broken_stacks = vec![false; placed.stacks.count()];
    // Calls of a hidden function are no calls of its caller.
    let mut samples = Table::new(placed.about.metrics.len());
    for row in placed.samples.rows() {
        let from = row.key.stack;
        let stack = new[row.key.stack.index()];
        if is_kept[from.index()] && stack != StackId::EMPTY {
            let key = Sample { stack, ..*row.key };
            let is_shown = old
                .split(from)
                .is_some_and(|(_, leaf)| !is_hidden[leaf.index()]);
            samples.add(key, if is_shown { row.calls } else { 0 }, row.values);
            for metric in 0..row.values.len() {
                samples.add_samples(key, row.sample_count(metric), metric, 0);
            }
            placed.broken_stacks[stack.index()] |= was_broken.get(from.index()) == Some(&true);
        }
    }
    placed.samples = samples;
    emptied
}
