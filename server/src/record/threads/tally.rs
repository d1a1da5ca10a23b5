//! Joins the looks at one thread into stretches, and notes those in a profile's ledger.

use crate::formats::waits::Ledger;
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, Sample, StackId};

/// A stretch of many short waits, or of work, ends after so many nanoseconds, so that it is known
/// when they were.
const LONGEST: i64 = 10_000_000;

/// Times are in nanoseconds, on the clock of the profile's samples.
pub struct Tally {
    labels: LabelsId,
    /// The row of the wait that it is in. `None` while it is active.
    pub wait: Option<Sample>,
    span: [i64; 2],
    waited: i64,
    waits: u64,
}

impl Tally {
    pub fn new(labels: LabelsId, now: i64) -> Self {
        Self {
            labels,
            wait: None,
            span: [now; 2],
            waited: 0,
            waits: 0,
        }
    }

    /// Says where the thread is blocked from now on, or that it is not.
    pub fn turn_to(&mut self, wait: Option<(StackId, Cause)>, profile: &mut Recorded) {
        let wait = wait.map(|(stack, cause)| Ledger(profile).row(stack, self.labels, cause));
        if wait != self.wait || self.span[1] - self.span[0] >= LONGEST {
            self.flush(profile);
        }
        self.wait = wait;
    }

    /// Adds the time up to a look, of which so much went to so many waits.
    pub fn go_on(&mut self, now: i64, waited: u64, waits: u64) {
        self.span[1] = now;
        self.waited += waited as i64;
        self.waits += waits;
    }

    /// Leaves the time up to a look to someone else.
    pub fn skip_to(&mut self, now: i64, profile: &mut Recorded) {
        self.flush(profile);
        (self.wait, self.span) = (None, [now; 2]);
    }

    pub fn flush(&mut self, profile: &mut Recorded) {
        let (mut ledger, [start, end]) = (Ledger(profile), self.span);
        let waited = self.wait.map_or(0, |_| self.waited);
        if let Some(row) = self.wait {
            ledger.wait(row, [start.min(end - waited), end], waited, self.waits);
        }
        if end - start > waited {
            ledger.active(self.labels, self.span, end - start - waited);
        }
        (self.span, self.waited, self.waits) = ([end; 2], 0, 0);
    }

    /// Ends the thread. `is_cut_off` if its program ended while it waited.
    pub fn finish(&mut self, is_cut_off: bool, profile: &mut Recorded) {
        self.flush(profile);
        if let Some(row) = self.wait.take().filter(|_| is_cut_off) {
            Ledger(profile).never_came_back(row);
        }
    }
}
