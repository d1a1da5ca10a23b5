//! Dates a recording's moments by its file. Its own clock counts from a boot.

use std::fs::Metadata;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

/// The coarse clock that dates files lags by a few milliseconds.
const LAG: Duration = Duration::from_millis(20);

pub struct Dates {
    pub written: SystemTime,
    /// The first and the last moment that were seen.
    moments: RangeInclusive<u64>,
    /// It took as long to write as to record, so it is no copy.
    pub is_original: bool,
}

impl Dates {
    pub fn new(file: &Metadata, moments: RangeInclusive<u64>) -> Option<Self> {
        let written = file.modified().ok()?;
        let length = Duration::from_nanos(moments.end() - moments.start());
        let took = file.created().ok();
        let took = took.and_then(|created| written.duration_since(created).ok());
        Some(Self {
            written,
            moments,
            is_original: took.is_some_and(|took| took + LAG >= length),
        })
    }

    /// The latest date that `moment` can have had.
    pub fn latest(&self, moment: u64) -> SystemTime {
        let since = (self.moments.end()).saturating_sub(moment.max(*self.moments.start()));
        let since = Duration::from_nanos(since).saturating_sub(LAG);
        (self.written.checked_sub(since)).unwrap_or(self.written)
    }
}
