//! Two versions of a file, and what a line diff makes of them.

use super::diff::{PAIRING_BUDGET, Pairing, inverse, pair_lines};
use super::text::Text;

/// The diff is a first guess: it cannot tell a function from its copy.
pub struct Comparison<'a> {
    pub old: &'a Text<'a>,
    pub new: &'a Text<'a>,
    /// By old line.
    pub now: Pairing,
    /// By new line.
    pub was: Pairing,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Text<'a>, new: &'a Text<'a>) -> Self {
        let mut budget = PAIRING_BUDGET;
        let now = pair_lines(&old.code, &new.code, &mut budget);
        let was = inverse(&now, new.len());
        Self { old, new, now, was }
    }

    /// Where an old line is now, if its indentation is the same.
    pub fn level(&self, old: usize) -> Option<usize> {
        self.now[old].filter(|&new| self.new.indent(new) == self.old.indent(old))
    }

    /// Where an old line is now, if nothing in it has changed.
    pub fn unchanged(&self, old: usize) -> Option<usize> {
        self.now[old].filter(|&new| self.new.lines[new] == self.old.lines[old])
    }

    /// The old line that a new one was, if nothing in it has changed.
    pub fn origin(&self, new: usize) -> Option<usize> {
        self.was[new].filter(|&old| self.unchanged(old).is_some())
    }
}
