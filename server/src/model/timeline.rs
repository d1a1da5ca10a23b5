//! When the costs of a table arose.

/// So many moments are kept as they came.
const EXACT_MOMENTS: usize = 1 << 17;
/// And so many of a recording that may go on for hours.
const EXACT_MOMENTS_OF_LONG_RUN: usize = 1 << 14;
/// Beyond that, those of one row are merged within this part of the run, or a finer one.
const SLOTS: u64 = 128;

/// A sample, a stretch of a traced call, or several neighbouring ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub row: u32,
    pub metric: u16,
    /// Its weight is not spread evenly from start to end.
    pub is_merged: bool,
    /// In nanoseconds, on the profiler's clock. A sample that has no length ends as it starts.
    pub start: i64,
    pub end: i64,
    /// It says which part of its row's cost it is.
    pub weight: u64,
}

impl Moment {
    pub fn new(row: usize, metric: usize, [start, end]: [i64; 2], cost: i64) -> Self {
        Self {
            row: row as u32,
            metric: metric as u16,
            is_merged: false,
            start,
            end: end.max(start),
            weight: cost.unsigned_abs(),
        }
    }

    /// How much of it lies in a span, from 0 to 1.
    pub fn part_in(&self, [start, end]: [i64; 2]) -> f64 {
        if self.start == self.end {
            return f64::from(u8::from((start..end).contains(&self.start)));
        }
        let shared = self.end.min(end).saturating_sub(self.start.max(start));
        shared.max(0) as f64 / self.end.abs_diff(self.start) as f64
    }
}

/// The slots, of `count`, that a span touches, each with its part of the span. A slot is 1 long.
pub fn spread([start, end]: [f64; 2], count: usize) -> impl Iterator<Item = (usize, f64)> {
    let touched = (start as usize).min(count - 1)..=(end as usize).min(count - 1);
    touched.map(move |slot| match end - start {
        whole if whole > 0.0 => {
            let shared = end.min(slot as f64 + 1.0) - start.max(slot as f64);
            (slot, shared.max(0.0) / whole)
        }
        _ => (slot, 1.0),
    })
}

/// Its size follows the rows of its table, and not the number of samples.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    moments: Vec<Moment>,
    /// The first and the last time, also of moments that were dropped since.
    pub span: Option<[i64; 2]>,
    pub may_be_long: bool,
    /// A slot is two to this power long.
    shift: u32,
    /// How many moments the last merging left.
    kept: usize,
    /// By metric and row, the index of its latest moment.
    latest: Vec<Vec<u32>>,
}

impl Timeline {
    pub fn moments(&self) -> &[Moment] {
        &self.moments
    }

    #[inline]
    pub fn add(&mut self, moment: Moment) {
        if moment.weight == 0 {
            return;
        }
        let [first, last] = self.span.unwrap_or([moment.start, moment.end]);
        self.span = Some([first.min(moment.start), last.max(moment.end)]);
        if self.shift == 0 || !self.joins_latest(moment, self.moments.len()) {
            self.moments.push(moment);
        }
        let exact = if self.may_be_long {
            EXACT_MOMENTS_OF_LONG_RUN
        } else {
            EXACT_MOMENTS
        };
        if self.moments.len() >= exact.max(2 * self.kept) {
            self.merge(last.abs_diff(first) / SLOTS);
        }
    }

    /// Merges it into its row's latest moment if they share a slot. Else it will be at `index`.
    #[inline]
    fn joins_latest(&mut self, moment: Moment, index: usize) -> bool {
        let (metric, row) = (usize::from(moment.metric), moment.row as usize);
        self.latest
            .resize(self.latest.len().max(metric + 1), Vec::new());
        let rows = &mut self.latest[metric];
        rows.resize(rows.len().max(row + 1), u32::MAX);
        match self.moments.get_mut(rows[row] as usize) {
            Some(known) if known.start >> self.shift == moment.start >> self.shift => {
                known.start = known.start.min(moment.start);
                known.end = known.end.max(moment.end);
                known.weight = known.weight.saturating_add(moment.weight);
                known.is_merged = true;
                true
            }
            _ => {
                rows[row] = index as u32;
                false
            }
        }
    }

    fn merge(&mut self, slot: u64) {
        self.shift = slot.max(2).ilog2();
        self.latest.clear();
        let mut kept = 0;
        for index in 0..self.moments.len() {
            let moment = self.moments[index];
            if !self.joins_latest(moment, kept) {
                self.moments[kept] = moment;
                kept += 1;
            }
        }
        self.moments.truncate(kept);
        self.kept = kept;
    }

    /// The same times under other rows. A row that has none is dropped.
    pub fn moved(&self, row: impl Fn(usize) -> Option<usize>) -> Self {
        let moved = |moment: &Moment| {
            let row = row(moment.row as usize)? as u32;
            Some(Moment { row, ..*moment })
        };
        Self::of(self.moments.iter().filter_map(moved).collect(), self.span)
    }

    /// Of moments that were merged enough.
    pub fn of(moments: Vec<Moment>, span: Option<[i64; 2]>) -> Self {
        Self {
            kept: moments.len(),
            moments,
            span,
            ..Self::default()
        }
    }

    /// Adds those of a reader's own sums. `places` gives the rows and metrics that one became.
    pub fn take_from<Places: IntoIterator<Item = (usize, usize)>>(
        &mut self,
        other: &Self,
        places: impl Fn(usize, usize) -> Places,
    ) {
        if self.moments.is_empty() {
            self.kept = other.moments.len();
        }
        for moment in &other.moments {
            for (row, metric) in places(moment.row as usize, moment.metric.into()) {
                let (row, metric) = (row as u32, metric as u16);
                self.add(Moment {
                    row,
                    metric,
                    ..*moment
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_samples_are_merged_and_a_span_still_gets_its_part_within_a_slot() {
        let (mut timeline, count) = (Timeline::default(), 1_000_000);
        for time in 0..count {
            timeline.add(Moment::new(time as usize % 3, 0, [1000 * time; 2], 1));
        }
        let weight_in = |span| {
            let all = timeline.moments().iter();
            all.map(|at| at.part_in(span) * at.weight as f64)
                .sum::<f64>()
        };
        assert!(timeline.moments().len() < 10_000);
        assert_eq!(weight_in([0, i64::MAX]), count as f64);
        assert!((weight_in([123_456_789, 423_456_789]) - 300_000.0).abs() < 10.0);
    }
}
