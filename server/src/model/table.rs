//! Rows of costs, one value a metric, added up by key.

use std::hash::{BuildHasher, Hash};

use super::intern::{Interner, Scattered};
use super::timeline::{Moment, Timeline};

/// Costs by key. Adding never fails: an overflow is remembered, and checked once at the end.
#[derive(Clone, Debug)]
pub struct Table<K, S = Scattered> {
    keys: Interner<usize, K, S>,
    /// By row. It stops short of the rows that have none.
    calls: Vec<u64>,
    /// By row, then by metric.
    values: Vec<i64>,
    /// Laid out as `values`. It stops short of the rows that have no count.
    sample_counts: Vec<u64>,
    width: usize,
    overflowed: bool,
    /// No metric's values add up to more than this, signs aside.
    bound: u64,
    /// Empty if the format has no times.
    pub times: Timeline,
}

/// One key of a table with its costs.
pub struct Row<'a, K> {
    pub key: &'a K,
    /// How many calls it stands for, or 0 if the format does not count them.
    pub calls: u64,
    /// By metric.
    pub values: &'a [i64],
    sample_counts: &'a [u64],
}

impl<K> Row<'_, K> {
    /// How many samples make up a metric's value, or 0 if the format does not count them.
    pub fn sample_count(&self, metric: usize) -> u64 {
        self.sample_counts.get(metric).copied().unwrap_or(0)
    }
}

impl<K, S> Default for Table<K, S> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<K, S> Table<K, S> {
    /// An empty table for `width` metrics.
    pub fn new(width: usize) -> Self {
        Self {
            keys: Interner::default(),
            calls: Vec::new(),
            values: Vec::new(),
            sample_counts: Vec::new(),
            width,
            overflowed: false,
            bound: 0,
            times: Timeline::default(),
        }
    }

    pub fn bound(&self) -> u64 {
        self.bound
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed
    }
}

impl<K: Hash + Eq, S: BuildHasher + Default> Table<K, S> {
    /// Adds `values` to the first metrics of the row for `key`.
    #[inline]
    pub fn add(&mut self, key: K, calls: u64, values: &[i64]) {
        let row = self.row(key);
        self.add_to(row, calls, values);
    }

    #[inline]
    fn add_to(&mut self, row: usize, calls: u64, values: &[i64]) {
        self.count_calls(row, calls);
        // The sign bit of `wrapped` records any overflow without a branch in the loop.
        let (mut wrapped, mut largest) = (0, 0);
        for (sum, &value) in self.values[row * self.width..][..self.width]
            .iter_mut()
            .zip(values)
        {
            largest |= value.unsigned_abs();
            let new = sum.wrapping_add(value);
            wrapped |= (*sum ^ new) & (value ^ new);
            *sum = new;
        }
        self.overflowed |= wrapped < 0;
        self.bound = self.bound.saturating_add(largest);
    }

    /// Adds to one metric alone.
    pub fn add_one(&mut self, key: K, calls: u64, metric: usize, value: i64) {
        let row = self.row(key);
        self.count_calls(row, calls);
        self.add_value(row, metric, value);
    }

    /// Adds `count` samples of one metric, which weigh `value` together. Returns their row.
    pub fn add_samples(&mut self, key: K, count: u64, metric: usize, value: i64) -> usize {
        let row = self.row(key);
        self.add_value(row, metric, value);
        self.count_samples(row, metric, count);
        row
    }

    /// Says when a part of a row's cost arose. It adds no cost.
    pub fn add_time(&mut self, key: K, metric: usize, span: [i64; 2], cost: i64) {
        let row = self.row(key);
        self.times.add(Moment::new(row, metric, span, cost));
    }

    fn add_value(&mut self, row: usize, metric: usize, value: i64) {
        let sum = &mut self.values[row * self.width + metric];
        let (new, wrapped) = sum.overflowing_add(value);
        *sum = new;
        self.overflowed |= wrapped;
        self.bound = self.bound.saturating_add(value.unsigned_abs());
    }

    #[inline]
    fn count_calls(&mut self, row: usize, calls: u64) {
        if calls != 0 {
            self.calls.resize(self.keys.count(), 0);
            self.calls[row] = self.calls[row].saturating_add(calls);
        }
    }

    fn count_samples(&mut self, row: usize, metric: usize, count: u64) {
        if count != 0 {
            self.sample_counts.resize(self.values.len(), 0);
            let sum = &mut self.sample_counts[row * self.width + metric];
            *sum = sum.saturating_add(count);
        }
    }

    /// The index of the row for `key`, which is added if it is new.
    #[inline]
    fn row(&mut self, key: K) -> usize {
        let (count, row) = (self.keys.count(), self.keys.intern(key));
        if row == count {
            self.values.resize(self.values.len() + self.width, 0);
        }
        row
    }

    /// By row.
    pub fn keys(&self) -> &[K] {
        self.keys.keys()
    }

    /// The same costs under new keys, one for each row. Rows that come to share a key are summed.
    pub fn regroup<New: Hash + Eq + Copy, Spread: BuildHasher + Default>(
        &self,
        keys: impl IntoIterator<Item = New>,
    ) -> Table<New, Spread> {
        self.regroup_some(keys.into_iter().map(Some))
    }

    /// As `regroup`, without the rows that get no key.
    pub fn regroup_some<New: Hash + Eq + Copy, Spread: BuildHasher + Default>(
        &self,
        keys: impl IntoIterator<Item = Option<New>>,
    ) -> Table<New, Spread> {
        let mut table: Table<New, Spread> = Table {
            overflowed: self.overflowed,
            ..Table::new(self.width)
        };
        // Growing a hash table costs more than filling it.
        table.reserve(self.count() / 4);
        let mut last = None;
        let mut moved = vec![None; self.times.span.map_or(0, |_| self.count())];
        for (index, (from, key)) in self.rows().zip(keys).enumerate() {
            let Some(key) = key else { continue };
            let row = match last {
                Some((known, row)) if known == key => row,
                _ => table.row(key),
            };
            last = Some((key, row));
            table.add_to(row, from.calls, from.values);
            for (metric, &count) in from.sample_counts.iter().enumerate() {
                table.count_samples(row, metric, count);
            }
            if let Some(moved) = moved.get_mut(index) {
                *moved = Some(row);
            }
        }
        table.times = self.times.moved(|row| moved[row]);
        table
    }

    /// These columns, and the rows that have a cost in any of them.
    pub fn only_metrics(&self, metrics: &[usize]) -> Self
    where
        K: Copy,
    {
        let mut table = Self::new(metrics.len());
        let mut rows = vec![None; self.count()];
        for (from, row) in self.rows().zip(&mut rows) {
            for (own, &metric) in metrics.iter().enumerate() {
                let (count, value) = (from.sample_count(metric), from.values[metric]);
                if value != 0 {
                    *row = Some(table.add_samples(*from.key, count, own, value));
                }
            }
        }
        table.times.take_from(&self.times, |row, metric| {
            rows[row].zip(metrics.iter().position(|&kept| kept == metric))
        });
        table
    }

    /// Adds the rows of another table under new keys. `metrics` has our column for each of its own.
    pub fn absorb(&mut self, other: &Self, metrics: &[usize], key: impl Fn(&K) -> K) {
        let mut rows = Vec::with_capacity(other.count());
        for from in other.rows() {
            let row = self.row(key(from.key));
            self.count_calls(row, from.calls);
            for (index, (&metric, &value)) in metrics.iter().zip(from.values).enumerate() {
                self.add_value(row, metric, value);
                self.count_samples(row, metric, from.sample_count(index));
            }
            rows.push(row);
        }
        self.overflowed |= other.overflowed;
        (self.times).take_from(&other.times, |row, metric| [(rows[row], metrics[metric])]);
    }

    pub fn reserve(&mut self, rows: usize) {
        self.keys.reserve(rows);
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    pub fn count(&self) -> usize {
        self.keys.count()
    }

    /// Makes room for at least `width` metrics.
    pub fn widen(&mut self, width: usize) {
        if width > self.width {
            let counted_rows = self
                .sample_counts
                .len()
                .checked_div(self.width)
                .unwrap_or(0);
            widen(&mut self.values, self.keys.count(), self.width, width);
            widen(&mut self.sample_counts, counted_rows, self.width, width);
            self.width = width;
        }
    }

    /// Multiplies each cost by the factor for its key and metric. Sample counts stay, since they say
    /// how sure a cost is.
    pub fn scale(&mut self, factor: impl Fn(&K, usize) -> f64) {
        self.bound = u64::MAX;
        // What rounding leaves over goes to the next row, so that the whole is right.
        let mut left = vec![0.0; self.width];
        let rows = self.values.chunks_exact_mut(self.width.max(1));
        for (row, key) in rows.zip(self.keys.keys()) {
            for (metric, value) in row.iter_mut().enumerate().filter(|(_, it)| **it != 0) {
                let exact = *value as f64 * factor(key, metric) + left[metric];
                *value = exact.round() as i64;
                left[metric] = exact - exact.round();
            }
        }
    }

    /// Sets a metric to a weighted sum of others.
    pub fn derive(&mut self, metric: usize, terms: &[(i64, usize)]) {
        self.bound = u64::MAX;
        for row in self.values.chunks_exact_mut(self.width) {
            let term = |sum: i64, &(factor, from): &(i64, usize)| {
                sum.checked_add(factor.checked_mul(row[from])?)
            };
            let value = terms.iter().try_fold(0, term);
            self.overflowed |= value.is_none();
            row[metric] = value.unwrap_or(0);
        }
        for row in self.sample_counts.chunks_exact_mut(self.width) {
            let counts = terms.iter().map(|&(_, from)| row[from]);
            row[metric] = counts.fold(0, u64::saturating_add);
        }
        let mut moments = self.times.moments().to_vec();
        for &(factor, from) in terms {
            let own = self
                .times
                .moments()
                .iter()
                .filter(|at| usize::from(at.metric) == from);
            moments.extend(own.map(|at| Moment {
                metric: metric as u16,
                weight: at.weight.saturating_mul(factor.unsigned_abs()),
                ..*at
            }));
        }
        self.times = Timeline::of(moments, self.times.span);
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_, K>> {
        self.keys.iter().map(|(row, key)| {
            let cells = row * self.width..(row + 1) * self.width;
            Row {
                key,
                calls: self.calls.get(row).copied().unwrap_or(0),
                values: &self.values[cells.clone()],
                sample_counts: self.sample_counts.get(cells).unwrap_or_default(),
            }
        })
    }
}

/// Spreads rows of `old` cells out to `new` cells each, in place.
fn widen<T: Copy + Default>(cells: &mut Vec<T>, rows: usize, old: usize, new: usize) {
    cells.resize(rows * new, T::default());
    for row in (0..rows).rev() {
        cells.copy_within(row * old..(row + 1) * old, row * new);
        cells[row * new + old..(row + 1) * new].fill(T::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_calls_and_sample_counts_survive_a_new_metric_and_regrouping() {
        let mut table = Table::<u8>::new(1);
        table.add_samples(1, 2, 0, 20);
        table.add_one(2, 7, 0, 5);
        table.widen(2);
        table.add_samples(3, 4, 1, 40);
        table.add_samples(4, 0, 1, 9);
        let odd_or_even: Table<u8> = table.regroup(table.keys().iter().map(|key| key % 2));
        let row = |row: Row<_>| {
            (
                row.calls,
                row.values.to_vec(),
                [0, 1].map(|at| row.sample_count(at)),
            )
        };
        let rows: Vec<_> = odd_or_even.rows().map(row).collect();
        assert_eq!(rows, [(0, vec![20, 40], [2, 4]), (7, vec![5, 9], [0, 0])]);
    }
}
