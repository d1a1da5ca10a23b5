//! The section `times`: when each sample was taken.

use serde::{Deserialize, Serialize};

use crate::model::{Moment, Timeline};

/// The order of fields is the format.
#[derive(Serialize, Deserialize)]
pub struct Times {
    /// The first and the last moment, in nanoseconds.
    span: [i64; 2],
    /// A row of `samples`, a metric, whether it is merged, its start less that of the one before,
    /// its length, and its weight.
    moments: Vec<(u32, u16, bool, i64, u64, u64)>,
}

impl Times {
    pub fn of(timeline: &Timeline) -> Option<Self> {
        let mut before = 0;
        let encode = |at: &Moment| {
            let step = at
                .start
                .wrapping_sub(std::mem::replace(&mut before, at.start));
            (
                at.row,
                at.metric,
                at.is_merged,
                step,
                at.end.abs_diff(at.start),
                at.weight,
            )
        };
        Some(Self {
            span: timeline.span?,
            moments: timeline.moments().iter().map(encode).collect(),
        })
    }

    /// `None` unless it fits a table of this size.
    pub fn decode(self, rows: usize, metrics: usize) -> Option<Timeline> {
        let ([first, last], mut start) = (self.span, 0i64);
        let decode = |(row, metric, is_merged, step, length, weight)| {
            start = start.wrapping_add(step);
            let end = start.checked_add_unsigned(length)?;
            let fits = (row as usize) < rows && usize::from(metric) < metrics;
            (fits && first <= start && end <= last).then_some(Moment {
                row,
                metric,
                is_merged,
                start,
                end,
                weight,
            })
        };
        let moments: Option<_> = self.moments.into_iter().map(decode).collect();
        (first <= last).then_some(Timeline::of(moments?, Some(self.span)))
    }
}
