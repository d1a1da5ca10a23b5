//! A run cut into equal slots of time, each with how much of it something takes up.

use super::stretches::Stretch;
use crate::model::spread;

/// A slot is long enough to hold several samples, and a run has no more than this many.
const SHORTEST: i64 = 10_000_000;
const MOST: i64 = 4000;

/// A level of 1 is a slot that one thread fills.
#[derive(Clone)]
pub struct Slots {
    start: i64,
    /// Of one slot, in nanoseconds.
    length: i64,
    pub levels: Vec<f64>,
}

impl Slots {
    pub fn new([start, end]: [i64; 2]) -> Self {
        let whole = end.saturating_sub(start).max(1);
        let count = (whole / SHORTEST).clamp(1, MOST);
        Self {
            start,
            length: whole / count + 1,
            levels: vec![0.0; count as usize],
        }
    }

    /// The same slots, with nothing in them but these stretches.
    pub fn of<'a>(&self, stretches: impl Iterator<Item = &'a Stretch>) -> Self {
        let mut slots = self.map(|_, _| 0.0);
        stretches.for_each(|stretch| _ = slots.take(stretch, |_| 1.0));
        slots
    }

    pub fn map(&self, level: impl Fn(usize, f64) -> f64) -> Self {
        let levels = self.levels.iter().enumerate();
        Self {
            levels: levels.map(|(slot, &own)| level(slot, own)).collect(),
            ..*self
        }
    }

    /// Adds so much of a stretch as `part` says for each slot, and returns that time.
    pub fn take(&mut self, stretch: &Stretch, part: impl Fn(usize) -> f64) -> f64 {
        let span =
            (stretch.span).map(|time| time.saturating_sub(self.start) as f64 / self.length as f64);
        let mut taken = 0.0;
        for (slot, inside) in spread(span, self.levels.len()) {
            let time = stretch.time * inside * part(slot);
            self.levels[slot] += time / self.length as f64;
            taken += time;
        }
        taken
    }

    /// The part of a slot that is not taken up.
    pub fn gap(&self, slot: usize) -> f64 {
        (1.0 - self.levels[slot]).max(0.0)
    }

    /// The time from the first slot that is mostly taken up to the last, in nanoseconds.
    pub fn extent(&self) -> f64 {
        let is_taken = |level: &f64| *level > 0.5;
        let ends =
            (self.levels.iter().position(is_taken)).zip(self.levels.iter().rposition(is_taken));
        ends.map_or(0.0, |(first, last)| {
            ((last - first) as i64 * self.length) as f64
        })
    }

    /// The time that is taken up at all, in nanoseconds.
    pub fn covered(&self) -> f64 {
        let levels = self.levels.iter().map(|level| level.min(1.0));
        levels.sum::<f64>() * self.length as f64
    }
}
