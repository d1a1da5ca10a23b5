//! A profile as one selection sees it: one metric, some of the samples.

use super::selection::Selection;
use crate::model::{FrameId, Id, LabelsId, Placed, Row, StackId};

/// `pprof -diff_base` puts this on the samples that it subtracts.
const BASE_LABEL: &str = "pprof::base";

/// Says of each row whether it counts, what it costs, and which frame is to blame.
pub struct Selected<'a> {
    pub placed: &'a Placed,
    metric: usize,
    kept_labels: Vec<bool>,
    /// By stack: its innermost frame in the user's own code.
    owners: Vec<Option<FrameId>>,
}

impl<'a> Selected<'a> {
    pub fn new(placed: &'a Placed, selection: &Selection) -> Self {
        let is_own: Vec<_> = placed
            .frames
            .keys()
            .iter()
            .map(|frame| placed.is_own(frame))
            .collect();
        let mut owners = vec![None; placed.stacks.count()];
        for (stack, parent, frame) in placed.stacks.iter() {
            owners[stack.index()] = if is_own[frame.index()] {
                Some(frame)
            } else {
                owners[parent.index()]
            };
        }
        Self {
            placed,
            metric: selection.metric,
            kept_labels: selection.kept_labels(&placed.about),
            owners,
        }
    }

    pub fn keeps(&self, labels: LabelsId) -> bool {
        self.kept_labels[labels.index()]
    }

    pub fn cost<K>(&self, row: &Row<K>) -> i64 {
        row.values[self.metric]
    }

    /// The innermost frame of a stack that is in the user's own code.
    pub fn owner(&self, stack: StackId) -> Option<FrameId> {
        self.owners[stack.index()]
    }

    pub fn has_own_code(&self) -> bool {
        self.owners.iter().any(Option::is_some)
    }

    /// The size of the profile that was subtracted, if this one is a difference that keeps it.
    pub fn base(&self) -> Option<i64> {
        let sets = self.placed.about.labels.keys().iter();
        let is_base: Vec<_> = sets
            .map(|set| set.iter().any(|(key, _)| key == BASE_LABEL))
            .collect();
        if !is_base.contains(&true) {
            return None;
        }
        let rows = self.placed.samples.rows();
        let base = rows.filter(|row| self.keeps(row.key.labels) && is_base[row.key.labels.index()]);
        let size = base.fold(0i64, |sum, row| {
            sum.saturating_add(self.cost(&row).saturating_abs())
        });
        Some(size).filter(|&size| size > 0)
    }

    /// How many samples have each stack. A stack may come more than once.
    pub fn sample_counts(&self) -> impl Iterator<Item = (StackId, u64)> {
        let kept = self
            .placed
            .samples
            .rows()
            .filter(|row| self.keeps(row.key.labels));
        kept.map(|row| (row.key.stack, row.sample_count(self.metric)))
    }

    /// Each sample's stack, number of calls and cost.
    pub fn samples(&self) -> impl Iterator<Item = (StackId, u64, i64)> {
        let kept = self
            .placed
            .samples
            .rows()
            .filter(|row| self.keeps(row.key.labels));
        kept.map(|row| (row.key.stack, row.calls, self.cost(&row)))
    }
}
