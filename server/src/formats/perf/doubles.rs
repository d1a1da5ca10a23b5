//! Finds a clock that was listed twice, in a text where both listings have one name.
//!
//! A clock samples a thread once in each period. With two of them, every other sample comes too soon.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::events::is_clock;
use super::rows::{self, Header};

/// Fewer samples prove nothing.
const FEWEST: usize = 20;
/// The percentage of early samples that shows a second clock.
const HALF: Range<usize> = 40..61;

/// By thread and event: the time of the last sample that did not come too soon.
#[derive(Default)]
pub struct Clocks(FxHashMap<(String, String), i64>);

impl Clocks {
    /// `None` unless the start of a text shows a second clock.
    pub fn if_doubled(head: &str) -> Option<Self> {
        let (mut clocks, headers) = (Self::default(), head.lines().filter_map(rows::header));
        let all = Vec::from_iter(headers.filter_map(|header| clocks.is_early(&header)));
        let early = all.iter().filter(|&&is_early| is_early).count();
        (all.len() >= FEWEST && HALF.contains(&(100 * early / all.len()))).then(Self::default)
    }

    /// `None` unless it is a sample of a clock.
    pub fn is_early(&mut self, header: &Header) -> Option<bool> {
        let (time, period) = header
            .time
            .zip(header.period)
            .filter(|_| is_clock(header.event))?;
        let key = (header.thread.to_owned(), header.event.to_owned());
        let is_early = self
            .0
            .get(&key)
            .is_some_and(|last| time.abs_diff(*last) < period / 4 * 3);
        if !is_early {
            self.0.insert(key, time);
        }
        Some(is_early)
    }
}
