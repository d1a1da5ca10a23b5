//! Which of a group's figures differ from the baseline by more than noise.

use super::figures::Figures;

/// The figures that are compared, in the order of `Changed`.
pub(super) fn compared(figures: &Figures) -> [i64; 3] {
    [figures.self_cost, figures.blame(), figures.total]
}

/// Whether each change is significant. All are false where there is no baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changed {
    pub self_cost: bool,
    pub blame: bool,
    pub total: bool,
}

impl Changed {
    pub fn any(self) -> bool {
        self.self_cost || self.blame || self.total
    }
}

/// One cost, now and in the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    pub now: i64,
    pub before: i64,
    pub is_significant: bool,
}

impl Change {
    pub fn growth(self) -> i64 {
        self.now.saturating_sub(self.before)
    }
}
