//! Turns a JVM's samples and waits into time.
//!
//! JFR takes only a few threads at each tick, so a sample stands for no fixed time. It is given the
//! time that its thread has spent since its last sample, less the waits in between.

use rustc_hash::FxHashMap;

use crate::formats::waits::Ledger;
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, Sample};

/// A sample stands for at most so many nanoseconds. In a longer gap the thread was in a wait that
/// has no event.
const LONGEST: i64 = 100_000_000;

/// A sample, which has no cause and no length, or a wait.
pub struct Sighting {
    /// The JVM's number for it. Several may have one name.
    pub thread: u64,
    pub sample: Sample,
    pub span: [i64; 2],
    pub cause: Option<Cause>,
}

/// How far a thread has been followed, and the time of that which no sample has got yet.
#[derive(Default)]
pub struct Threads(FxHashMap<(u64, LabelsId), (i64, i64)>);

impl Threads {
    /// Notes the sightings of one chunk in the profile's ledger.
    pub fn add(&mut self, mut all: Vec<Sighting>, profile: &mut Recorded) {
        all.sort_unstable_by_key(|it| it.span[0]);
        let mut ledger = Ledger(profile);
        for Sighting {
            thread,
            sample,
            span,
            cause,
        } in all
        {
            let [start, end] = span;
            let (until, unsampled) = self.0.entry((thread, sample.labels)).or_insert((start, 0));
            *unsampled = (*unsampled + (start.saturating_sub(*until)).max(0)).min(LONGEST);
            // A socket's read has a wait for the socket inside it, and a sample may fall in either.
            let is_inside = start < *until;
            *until = end.max(*until);
            match cause {
                _ if is_inside => {}
                Some(cause) => {
                    let row = ledger.row(sample.stack, sample.labels, cause);
                    ledger.wait(row, span, end.saturating_sub(start), 1);
                }
                None => {
                    let time = std::mem::take(unsampled);
                    ledger.running(sample, [start.saturating_sub(time), start], time);
                }
            }
        }
    }
}
