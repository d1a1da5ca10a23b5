//! Joins the looks at one thread into stretches, and notes those in a profile's ledger.
//!
//! Only a look that finds the thread blocked can tell how long it has waited since the last such look,
//! and in how many waits. If the wait that is seen is over by the next look, it is a fair sample of
//! those. If it lasts, the unseen ones were of another kind: commits before the wait for the next
//! request, say. They then go to the last brief wait that was seen.

use crate::formats::waits::Ledger;
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, Sample, StackId};

/// A stretch of many short waits ends after so many nanoseconds, so that it is known when they were.
const LONGEST: i64 = 10_000_000;
/// So many unseen waits are taken to lead up to the one that is seen, as a connection does.
const PRELUDE: u64 = 1;

#[derive(Clone, Copy, Default)]
struct Waits {
    time: i64,
    count: u64,
}

/// Times are in nanoseconds, on the clock of the profile's samples.
pub struct Tally {
    labels: LabelsId,
    /// The row of the wait that it is in. `None` while it is active.
    wait: Option<Sample>,
    span: [i64; 2],
    waits: Waits,
    /// The time in `span` that went to other rows.
    elsewhere: i64,
    /// If the last look found a new wait: those that came and went before it.
    unseen: Option<Waits>,
    last_brief: Option<Sample>,
}

impl Tally {
    pub fn new(labels: LabelsId, now: i64) -> Self {
        Self {
            labels,
            wait: None,
            span: [now; 2],
            waits: Waits::default(),
            elsewhere: 0,
            unseen: None,
            last_brief: None,
        }
    }

    /// Says where the thread is blocked from now on, or that it is not. A stretch in which it seemed
    /// active goes on into the next wait, since it may have held some.
    pub fn turn_to(&mut self, wait: Option<(StackId, Cause)>, profile: &mut Recorded) {
        let wait = wait.map(|(stack, cause)| Ledger(profile).row(stack, self.labels, cause));
        self.was_brief();
        if self.wait.is_some() && (wait != self.wait || self.span[1] - self.span[0] >= LONGEST) {
            self.flush(profile);
        }
        self.wait = wait;
    }

    /// Adds the time up to a look, of which so much went to so many new waits.
    pub fn go_on(&mut self, now: i64, waited: u64, count: u64, profile: &mut Recorded) {
        if self.wait.is_some() {
            let mut own = waited as i64;
            if count == 0 {
                self.has_lasted(profile);
            } else {
                if count > 1 + PRELUDE {
                    own = own.min((now - self.span[1]) / 2);
                }
                let (time, count) = (waited as i64 - own, count - 1);
                self.unseen = Some(Waits { time, count });
                self.waits.count += 1;
            }
            self.waits.time += own;
        }
        self.span[1] = now;
    }

    fn was_brief(&mut self) {
        if let Some(unseen) = self.unseen.take() {
            self.waits.time += unseen.time;
            self.waits.count += unseen.count;
            self.last_brief = self.wait;
        }
    }

    /// Says that the thread is still in the wait of the last look.
    pub fn has_lasted(&mut self, profile: &mut Recorded) {
        let Some(unseen) = self.unseen.take() else {
            return;
        };
        match self.last_brief.filter(|_| unseen.time > 0) {
            Some(row) => {
                Ledger(profile).wait(row, self.span, unseen.time, unseen.count);
                self.elsewhere += unseen.time;
            }
            None => self.waits.time += unseen.time,
        }
        // A long wait must not be spread over the work before it.
        if self.span[1] - self.span[0] >= LONGEST {
            self.flush(profile);
        }
    }

    /// Leaves the time up to a look to someone else.
    pub fn skip_to(&mut self, now: i64, profile: &mut Recorded) {
        self.finish(false, profile);
        self.span = [now; 2];
    }

    /// Notes the stretch so far, which then goes on.
    pub fn flush(&mut self, profile: &mut Recorded) {
        let (mut ledger, [start, end]) = (Ledger(profile), self.span);
        let Waits { time, count } = std::mem::take(&mut self.waits);
        if let Some(row) = self.wait {
            ledger.wait(row, [start.min(end - time), end], time, count);
        }
        let active = end - start - time - std::mem::take(&mut self.elsewhere);
        if active > 0 {
            ledger.active(self.labels, self.span, active);
        }
        self.span = [end; 2];
    }

    /// Ends the thread. `is_cut_off` if its program ended while it waited.
    pub fn finish(&mut self, is_cut_off: bool, profile: &mut Recorded) {
        self.was_brief();
        self.flush(profile);
        if let Some(row) = self.wait.take().filter(|_| is_cut_off) {
            Ledger(profile).never_came_back(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::waits::{WAITING, WAITS};

    /// Each look is 2 ms after the last, with the cause that it sees, and the microseconds and the
    /// number of the waits that it adds. Returns those sums for the disk and for the network.
    fn sums(looks: &[(Option<Cause>, u64, u64)]) -> [[i64; 2]; 2] {
        let mut profile = Recorded::default();
        let mut tally = Tally::new(LabelsId::default(), 0);
        for (&(cause, waited, count), step) in looks.iter().zip(1..) {
            if cause.is_none() || count > 0 {
                tally.turn_to(cause.map(|it| (StackId::EMPTY, it)), &mut profile);
            }
            tally.go_on(step * 2_000_000, waited * 1000, count, &mut profile);
        }
        tally.finish(false, &mut profile);
        let [time, count] = [WAITING, WAITS].map(|name| profile.about.column(name).unwrap());
        [Cause::Disk, Cause::Network].map(|cause| {
            let mut rows = profile.samples.rows();
            rows.find(|row| Cause::among(&profile.about.labels[row.key.labels]) == Some(cause))
                .map_or([0; 2], |row| [row.values[time] / 1000, row.values[count]])
        })
    }

    #[test]
    fn unseen_waits_go_to_one_that_is_as_brief() {
        let (disk, network, active) = (Some(Cause::Disk), Some(Cause::Network), (None, 0, 0));
        let answer = [(network, 1500, 2), (network, 2000, 0)];
        assert_eq!(sums(&answer), [[0, 0], [3500, 1]]);
        let commits = [active, (disk, 2000, 20), active, active];
        assert_eq!(sums(&commits), [[2000, 20], [0, 0]]);
        let then_long = [(network, 3000, 21), (network, 2000, 0)];
        let both = [&commits[..], &then_long].concat();
        assert_eq!(sums(&both), [[4000, 40], [3000, 1]]);
    }
}
