//! Groups the frames of a profile and of its baseline under the same keys.

use std::hash::Hash;

use anyhow::Result;

use super::aligned::{AlignedFrame, Of};
use super::baseline::Baseline;
use super::costs::Costs;
use super::figures::Figures;
use super::selection::Selection;
use crate::model::{Frame, Interner, Placed};

/// The figures of the frames that share a key, now and in the baseline.
pub struct Group<K> {
    pub key: K,
    pub now: Figures,
    pub before: Option<Figures>,
}

/// Every group of one grouping, by index.
pub struct Groups<K> {
    keys: Interner<usize, K>,
    now: Vec<Figures>,
    before: Option<Vec<Figures>>,
}

impl<K: Copy + Hash + Eq> Groups<K> {
    pub fn count(&self) -> usize {
        self.now.len()
    }

    pub fn get(&self, index: usize) -> Group<K> {
        Group {
            key: self.keys[index],
            now: self.now[index],
            before: self.before.as_ref().map(|before| before[index]),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Group<K>> {
        (0..self.count()).map(|index| self.get(index))
    }
}

/// The costs of a profile, and of its baseline if it has one.
pub struct Analysis<'a> {
    pub costs: Costs<'a>,
    pub(super) baseline: Option<Baseline<'a>>,
}

impl<'a> Analysis<'a> {
    pub fn new(
        placed: &'a Placed,
        selection: &Selection,
        baseline: Option<&'a Placed>,
    ) -> Result<Self> {
        let costs = Costs::new(placed, selection);
        Ok(Self {
            baseline: baseline.map(|old| Baseline::new(&costs, old)).transpose()?,
            costs,
        })
    }

    pub fn baseline_costs(&self) -> Option<&Costs<'a>> {
        self.baseline.as_ref().map(|baseline| &baseline.costs)
    }

    /// The baseline's frames, by its own `FrameId`.
    pub fn baseline_frames(&self) -> &[AlignedFrame<'a>] {
        self.baseline
            .as_ref()
            .map_or(&[], |baseline| &baseline.frames)
    }

    pub fn locate<T>(&self, id: Of<T>) -> (&'a Placed, T) {
        id.pick(
            self.costs.placed,
            self.baseline_costs().unwrap_or(&self.costs).placed,
        )
    }

    fn aligned(&self, frame: &Frame) -> AlignedFrame<'a> {
        let placed = self.costs.placed;
        AlignedFrame {
            function: Of::Current(frame.function),
            file: Of::Current(frame.file),
            line: Some(frame.line),
            module: &placed.names[frame.module],
            is_misplaced: placed.is_misplaced(frame),
        }
    }

    /// The groups, and the group of each of the current profile's frames.
    pub fn group<K: Hash + Eq>(
        &self,
        key: impl Fn(&AlignedFrame<'a>) -> Option<K>,
    ) -> (Groups<K>, Vec<Option<usize>>) {
        let (mut interner, frames) = (
            Interner::<usize, K>::default(),
            self.costs.placed.frames.keys(),
        );
        interner.reserve(frames.len());
        let mut index = |frame: &AlignedFrame<'a>| key(frame).map(|key| interner.intern(key));
        let keys: Vec<_> = frames
            .iter()
            .map(|frame| index(&self.aligned(frame)))
            .collect();
        let old_keys: Vec<_> = self.baseline_frames().iter().map(index).collect();
        let before = self
            .baseline_costs()
            .map(|costs| costs.rollup(&old_keys, interner.count()));
        (
            Groups {
                now: self.costs.rollup(&keys, interner.count()),
                before,
                keys: interner,
            },
            keys,
        )
    }

    /// As `group`, by line. A baseline figure is marked where its line is a guess.
    pub fn group_lines<K: Hash + Eq>(
        &self,
        key: impl Fn(&AlignedFrame<'a>) -> Option<K>,
    ) -> (Groups<K>, Vec<Option<usize>>) {
        let (mut groups, keys) = self.group(&key);
        if let Some((baseline, before)) = self.baseline.as_ref().zip(groups.before.as_mut()) {
            let guessed = baseline
                .frames
                .iter()
                .zip(&baseline.guessed)
                .filter(|(_, guessed)| **guessed);
            for index in guessed.filter_map(|(frame, _)| groups.keys.find(&key(frame)?)) {
                before[index].estimated = true;
            }
        }
        (groups, keys)
    }
}
