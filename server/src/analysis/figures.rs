//! What is known of the cost of a line, a function or any other group of frames.

use crate::model::Placed;

/// docs/figures.md defines each of these for users.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// Spent in the group itself.
    pub self_cost: i64,
    /// Self, plus the library code that it called.
    pub own: i64,
    /// With all that it called.
    pub total: i64,
    /// The parts of the total and of the own cost that were waits. Both are 0 if that is not known.
    pub waiting: i64,
    pub own_waiting: i64,
    /// Calls into the group, and calls made from it.
    pub calls_in: u64,
    pub calls_out: u64,
    /// How many samples make up the self cost, or 0 if the format does not count them.
    pub samples: u64,
    /// The total, or the own cost, was split in proportion, or lacks what broken stacks lost.
    pub estimated: bool,
    pub own_estimated: bool,
}

impl Figures {
    pub fn has_cost(&self) -> bool {
        self.self_cost != 0 || self.total != 0 || self.own != 0
    }

    /// What a line or a function answers for: its own cost, or outside the workspace its self cost.
    pub fn blame(&self) -> i64 {
        self.own.max(self.self_cost)
    }

    pub fn mostly_waits(&self) -> bool {
        self.waiting > self.total / 2
    }

    /// What a line is charged with. A flat profile has no totals, but its own cost includes what
    /// was inlined into the line.
    pub fn of_line(&self, placed: &Placed) -> i64 {
        if placed.inclusive {
            self.total
        } else {
            self.blame()
        }
    }

    /// Library code inlined into the user's function is its own cost, but on no line of theirs.
    pub(super) fn without_own(self) -> Self {
        Self {
            own: 0,
            own_waiting: 0,
            own_estimated: false,
            ..self
        }
    }
}

/// The group of each frame, by `FrameId`.
pub type Keys = [Option<usize>];

/// `part` as a percentage of `whole`.
pub fn share(part: i64, whole: i64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        100.0 * part as f64 / whole as f64
    }
}
