//! Groups the frames of a profile and of its baseline under the same keys.

use std::hash::Hash;

use anyhow::Result;

use super::baseline::Baseline;
use super::{Costs, Figures, Selection};
use crate::model::Interner;
use crate::model::{FileId, Frame, FunctionId, Placed};

/// An id in the current profile, or in the baseline for something that only the baseline has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Of<T> {
    Current(T),
    Baseline(T),
}

impl<T> Of<T> {
    pub fn pick<'a>(self, current: &'a Placed, baseline: &'a Placed) -> (&'a Placed, T) {
        match self {
            Self::Current(id) => (current, id),
            Self::Baseline(id) => (baseline, id),
        }
    }
}

/// A frame of either profile.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub function: Of<FunctionId>,
    pub file: Of<FileId>,
    /// 0 where unknown, and `None` for a line of the baseline that is gone.
    pub line: Option<u32>,
    pub module: &'a str,
    pub is_misplaced: bool,
}

pub struct Group<K> {
    pub key: K,
    pub now: Figures,
    pub before: Option<Figures>,
}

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
        Group { key: self.keys[index], now: self.now[index], before: self.before.as_ref().map(|before| before[index]) }
    }

    pub fn iter(&self) -> impl Iterator<Item = Group<K>> {
        (0..self.count()).map(|index| self.get(index))
    }
}

pub struct Analysis<'a> {
    pub costs: Costs<'a>,
    pub(super) baseline: Option<Baseline<'a>>,
}

impl<'a> Analysis<'a> {
    pub fn new(placed: &'a Placed, selection: &Selection, baseline: Option<&'a Placed>) -> Result<Self> {
        let costs = Costs::new(placed, selection);
        Ok(Self { baseline: baseline.map(|old| Baseline::new(&costs, old)).transpose()?, costs })
    }

    pub fn baseline_costs(&self) -> Option<&Costs<'a>> {
        self.baseline.as_ref().map(|baseline| &baseline.costs)
    }

    /// The baseline's frames, by its own `FrameId`.
    pub fn baseline_spots(&self) -> &[Spot<'a>] {
        self.baseline.as_ref().map_or(&[], |baseline| &baseline.spots)
    }

    pub fn locate<T>(&self, id: Of<T>) -> (&'a Placed, T) {
        id.pick(self.costs.placed, self.baseline_costs().unwrap_or(&self.costs).placed)
    }

    pub fn spot(&self, frame: &Frame) -> Spot<'a> {
        let placed = self.costs.placed;
        Spot {
            function: Of::Current(frame.function),
            file: Of::Current(frame.file),
            line: Some(frame.line),
            module: &placed.names[frame.module],
            is_misplaced: placed.is_misplaced(frame),
        }
    }

    /// The groups, and the group of each of the current profile's frames.
    pub fn group<K: Hash + Eq>(&self, key: impl Fn(&Spot<'a>) -> Option<K>) -> (Groups<K>, Vec<Option<usize>>) {
        let (mut interner, frames) = (Interner::<usize, K>::default(), self.costs.placed.frames.keys());
        let mut index = |spot: &Spot<'a>| key(spot).map(|key| interner.intern(key));
        let keys: Vec<_> = frames.iter().map(|frame| index(&self.spot(frame))).collect();
        let old_keys: Vec<_> = self.baseline_spots().iter().map(index).collect();
        let before = self.baseline_costs().map(|costs| costs.rollup(&old_keys, interner.count()));
        (Groups { now: self.costs.rollup(&keys, interner.count()), before, keys: interner }, keys)
    }

    /// As `group`, by line. A baseline figure is marked where its line is a guess.
    pub fn group_lines<K: Hash + Eq>(&self, key: impl Fn(&Spot<'a>) -> Option<K>) -> (Groups<K>, Vec<Option<usize>>) {
        let (mut groups, keys) = self.group(&key);
        if let Some((baseline, before)) = self.baseline.as_ref().zip(groups.before.as_mut()) {
            let guessed = baseline.spots.iter().zip(&baseline.guessed).filter(|(_, guessed)| **guessed);
            for index in guessed.filter_map(|(spot, _)| groups.keys.find(&key(spot)?)) {
                before[index].estimated = true;
            }
        }
        (groups, keys)
    }
}
