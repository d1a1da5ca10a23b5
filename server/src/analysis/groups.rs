//! Groups the frames of a profile and of its baseline under the same keys.

use std::hash::Hash;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::aligned::{AlignedFrame, Of};
use super::baseline::Baseline;
use super::change::{Change, Changed};
use super::costs::Costs;
use super::figures::Figures;
use super::noise::{Noise, Side};
use super::repeats::Repeats;
use super::selection::Selection;
use crate::model::waits::WALL;
use crate::model::{ComparedBy, FileId, Frame, FunctionId, Id, Interner, Placed};

/// The figures of the frames that share a key, now and in the baseline.
pub struct Group<K> {
    pub key: K,
    pub now: Figures,
    pub before: Option<Figures>,
    pub changed: Changed,
}

/// Every group of one grouping, by index.
pub struct Groups<K> {
    keys: Interner<usize, K>,
    now: Vec<Figures>,
    before: Option<Vec<Figures>>,
    /// The groups of which the baseline can say nothing.
    unmatched: FxHashSet<usize>,
    noise: Noise,
    /// Now and before, as `Repeats::spreads` gives them.
    spreads: [Vec<[f64; 3]>; 2],
}

impl<K: Copy + Hash + Eq> Groups<K> {
    pub fn count(&self) -> usize {
        self.now.len()
    }

    pub fn get(&self, index: usize) -> Group<K> {
        let now = self.now[index];
        let before = self.before.as_ref().map(|all| all[index]);
        let before = before.filter(|_| !self.unmatched.contains(&index));
        let changed = before.map(|before| {
            let sides = self.spreads.iter().filter_map(|side| side.get(index));
            let spread = std::array::from_fn(|figure| sides.clone().map(|all| all[figure]).sum());
            self.noise.judge(&now, &before, spread)
        });
        Group {
            key: self.keys[index],
            now,
            before,
            changed: changed.unwrap_or_default(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Group<K>> {
        (0..self.count()).map(|index| self.get(index))
    }
}

/// The costs of a profile, and of its baseline if it has one.
pub struct Analysis<'a> {
    pub costs: Costs<'a>,
    /// As `Costs::waiting`.
    pub waiting: Option<Costs<'a>>,
    pub(super) baseline: Option<Baseline<'a>>,
    pub noise: Noise,
    /// Now and before. There are none where there is no baseline, or a scaled one.
    repeats: Vec<Repeats<'a>>,
}

/// How a profile differs from its baseline as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub whole: Change,
    /// For a whole run by the wall clock: its elapsed time, less what a busy machine took. Unlike the
    /// sum of its threads' times, that is what the user waits for.
    pub elapsed: Option<Change>,
    /// The percentage by which all lines have moved alike, if that may be the machine.
    pub drift: Option<f64>,
    pub noise: Noise,
}

impl Comparison {
    /// The change of the run, in one figure.
    pub fn of_run(&self) -> Change {
        self.elapsed.unwrap_or(self.whole)
    }
}

impl<'a> Analysis<'a> {
    pub fn new(
        placed: &'a Placed,
        selection: &Selection,
        baseline: Option<&'a Placed>,
    ) -> Result<Self> {
        let costs = Costs::new(placed, selection);
        let compared_by = baseline.map(|old| old.compared_by).unwrap_or_default();
        let baseline = baseline.map(|old| Baseline::new(&costs, old)).transpose()?;
        let sides = baseline.iter().flat_map(|old| [&costs, &old.costs]);
        // The repeats of a run that lasts for a set time differ in their work, which is no noise.
        let sides = sides.filter(|_| compared_by == ComparedBy::Total);
        let mut analysis = Self {
            repeats: sides.map(Repeats::of).collect(),
            noise: Noise::NONE,
            baseline,
            waiting: costs.waiting(),
            costs,
        };
        analysis.noise = analysis.measure_noise().unwrap_or(Noise::NONE);
        analysis.noise.shares_of =
            (compared_by == ComparedBy::Share).then_some(analysis.costs.basis);
        Ok(analysis)
    }

    fn measure_noise(&self) -> Option<Noise> {
        let old = self.baseline_costs()?;
        if self.costs.sample_weight() + old.sample_weight() == 0.0 {
            return None;
        }
        let lines = self.lines_of(|_| true);
        let side = |index: usize, costs, figures: &[Figures]| Side {
            costs,
            is_paired: old.placed.timed.is_some(),
            lines: figures.iter().map(|line| line.self_cost).collect(),
            own: figures.iter().map(|line| line.own).collect(),
            totals: figures.iter().map(|line| line.total).collect(),
            spreads: lines.spreads[index].iter().map(|all| all[0]).collect(),
            wholes: self
                .repeats
                .get(index)
                .map_or_else(Vec::new, Repeats::wholes),
        };
        let before = side(1, old, lines.before.as_ref()?);
        Some(Noise::new(&side(0, &self.costs, &lines.now), &before))
    }

    /// The lines of some functions. Each function has one more for its cost on no line.
    fn lines_of(&self, is_meant: impl Fn(Of<FunctionId>) -> bool) -> Groups<impl Copy + Hash + Eq> {
        let key = |frame: &AlignedFrame| {
            is_meant(frame.function).then_some((frame.function, frame.file, frame.line))
        };
        self.group(key).0
    }

    /// `None` where there is no baseline.
    pub fn comparison(&self) -> Option<Comparison> {
        let old = self.baseline_costs()?;
        let is_whole_run = self.costs.metric().name == WALL
            && self.costs.selection.in_force(self.costs.placed).is_empty()
            && old.placed.compared_by == ComparedBy::Total;
        let found = old.placed.timed.filter(|_| is_whole_run);
        let judge = |now, before| {
            let change = self.judge_whole(now, before);
            Change {
                is_significant: found.map_or(change.is_significant, |timed| timed.has_changed),
                ..change
            }
        };
        let whole = judge(self.costs.whole, old.whole);
        let factor = whole.now as f64 / whole.before as f64;
        let is_drift = !whole.is_significant
            && found.is_none()
            && self.noise.is_exceeded_in_all(whole.now, whole.before, true)
            && self.noise.is_drift(factor);
        let clocks = (self.costs.placed.about.clock).zip(old.placed.about.clock);
        let clocks = clocks.filter(|_| is_whole_run);
        Some(Comparison {
            whole,
            elapsed: clocks.map(|(now, before)| {
                let [now, before] = found.map_or(now.against(before), |it| [it.now, it.before]);
                judge(now, before)
            }),
            drift: is_drift.then_some(100.0 * (factor - 1.0)),
            noise: self.noise,
        })
    }

    /// For the cost of a whole run, or a time that the system has measured of it.
    fn judge_whole(&self, now: i64, before: i64) -> Change {
        let mut change = Change {
            now,
            before,
            is_significant: false,
        };
        let exceeds = |by_sampling_alone| {
            self.noise
                .is_exceeded_in_all(now, before, by_sampling_alone)
        };
        change.is_significant = exceeds(false) || exceeds(true) && self.has_cause(change, |_| true);
        change
    }

    /// Whether most of a change is that of functions, or else of lines, that have surely changed.
    /// A sum can hide in its own noise what its parts show.
    pub(super) fn has_cause(
        &self,
        change: Change,
        is_meant: impl Fn(Of<FunctionId>) -> bool,
    ) -> bool {
        fn sure_growth<K: Copy + Hash + Eq>(groups: &Groups<K>) -> f64 {
            let sure = groups
                .iter()
                .filter(|group| group.changed.blame || group.changed.self_cost);
            let growth = |group: Group<K>| {
                let before = group.before.unwrap_or_default();
                group.now.self_cost as f64 - before.self_cost as f64
            };
            sure.map(growth).sum()
        }
        let functions = self
            .group(|frame| Some(frame.function).filter(|&id| is_meant(id)))
            .0;
        let parts = [
            sure_growth(&functions),
            sure_growth(&self.lines_of(&is_meant)),
        ];
        change.growth() != 0 && parts.iter().any(|part| part / change.growth() as f64 > 0.5)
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

    /// Where a function that only the baseline ran is defined in the current profile's text.
    pub fn surviving_definition(&self, function: Of<FunctionId>) -> Option<(Of<FileId>, u32)> {
        let Of::Baseline(id) = function else {
            return None;
        };
        self.baseline.as_ref()?.definitions[id.index()]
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
        let frames = self.costs.placed.frames.keys();
        let mut interner = Interner::<usize, K>::default();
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
        let spreads = |side: usize, keys: &[Option<usize>]| {
            let repeats = self.repeats.get(side);
            repeats.map_or_else(Vec::new, |repeats| repeats.spreads(keys, interner.count()))
        };
        let mut now = self.costs.rollup(&keys, interner.count());
        let waits = (self.waiting.iter()).flat_map(|waits| waits.rollup(&keys, interner.count()));
        for (figures, waits) in now.iter_mut().zip(waits) {
            (figures.waiting, figures.own_waiting) = (waits.total, waits.own);
        }
        (
            Groups {
                now,
                before,
                unmatched: FxHashSet::default(),
                noise: self.noise,
                spreads: [spreads(0, &keys), spreads(1, &old_keys)],
                keys: interner,
            },
            keys,
        )
    }

    /// As `group`, by line. A baseline figure is marked where its line is a guess. Where not even
    /// a guess fits, the function's lines have no baseline, since each would pass for new.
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
            let sides = baseline.frames.iter().zip(&baseline.guessed);
            let lost = sides.filter(|(frame, guessed)| **guessed && frame.line.is_none());
            let lost = FxHashSet::from_iter(lost.map(|(frame, _)| frame.function));
            let current = self.costs.placed.frames.keys().iter();
            let frames =
                (current.map(|frame| self.aligned(frame))).chain(baseline.frames.iter().copied());
            let frames = frames.take_while(|_| !lost.is_empty());
            let unmatched = frames.filter(|frame| lost.contains(&frame.function));
            groups.unmatched = unmatched
                .filter_map(|it| groups.keys.find(&key(&it)?))
                .collect();
        }
        (groups, keys)
    }
}
