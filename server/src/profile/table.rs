//! Rows of costs, one value a metric, added up by key.

use std::hash::Hash;

use super::Interner;

#[derive(Clone, Debug)]
pub struct Table<K> {
    keys: Interner<usize, K>,
    /// How many calls each row stands for, where the format counts them.
    counts: Vec<u64>,
    values: Vec<i64>,
    width: usize,
    overflowed: bool,
    /// No metric's values add up to more than this, signs aside.
    bound: u64,
}

pub struct Row<'a, K> {
    pub key: &'a K,
    pub count: u64,
    pub values: &'a [i64],
}

impl<K> Default for Table<K> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<K> Table<K> {
    pub fn new(width: usize) -> Self {
        Self { keys: Interner::default(), counts: Vec::new(), values: Vec::new(), width, overflowed: false, bound: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    pub fn bound(&self) -> u64 {
        self.bound
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed
    }
}

impl<K: Hash + Eq> Table<K> {
    /// Adds `values` to the first metrics of the row for `key`.
    #[inline]
    pub fn add(&mut self, key: K, count: u64, values: &[i64]) {
        let row = self.row(key);
        self.add_to(row, count, values);
    }

    #[inline]
    pub fn add_to(&mut self, row: usize, count: u64, values: &[i64]) {
        if count != 0 {
            self.counts[row] = self.counts[row].saturating_add(count);
        }
        // The sign bit of `wrapped` records any overflow without a branch in the loop.
        let (mut wrapped, mut largest) = (0, 0);
        for (sum, &value) in self.values[row * self.width..][..self.width].iter_mut().zip(values) {
            largest |= value.unsigned_abs();
            let new = sum.wrapping_add(value);
            wrapped |= (*sum ^ new) & (value ^ new);
            *sum = new;
        }
        self.overflowed |= wrapped < 0;
        self.bound = self.bound.saturating_add(largest);
    }

    /// Adds to one metric alone.
    pub fn add_one(&mut self, key: K, count: u64, metric: usize, value: i64) {
        let row = self.row(key);
        self.counts[row] = self.counts[row].saturating_add(count);
        self.add_at(row, metric, value);
    }

    #[inline]
    pub fn add_at(&mut self, row: usize, metric: usize, value: i64) {
        let sum = &mut self.values[row * self.width + metric];
        let (new, wrapped) = sum.overflowing_add(value);
        *sum = new;
        self.overflowed |= wrapped;
        self.bound = self.bound.saturating_add(value.unsigned_abs());
    }

    /// The index of the row for `key`, which is added if it is new.
    #[inline]
    pub fn row(&mut self, key: K) -> usize {
        let row = self.keys.intern(key);
        if row == self.counts.len() {
            self.counts.push(0);
            self.values.resize(self.values.len() + self.width, 0);
        }
        row
    }

    /// By row.
    pub fn keys(&self) -> &[K] {
        self.keys.keys()
    }

    /// Leaves an empty table of the same width, which remembers an overflow.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self { overflowed: self.overflowed, ..Self::new(self.width) })
    }

    /// Gives each row a new key, and sums those that then share one. It works in place, since fresh
    /// memory costs more than the rest of the work.
    pub fn rekey<New: Hash + Eq>(self, keys: Vec<New>) -> Table<New> {
        let Self { counts, values, width, overflowed, bound, .. } = self;
        let mut table = Table { keys: Interner::default(), counts, values, width, overflowed, bound };
        table.keys.reserve(keys.len());
        for (from, key) in keys.into_iter().enumerate() {
            let (rows, to) = (table.count(), table.keys.intern(key));
            if to < rows {
                table.counts[to] = table.counts[to].saturating_add(table.counts[from]);
                (0..width).for_each(|metric| table.add_at(to, metric, table.values[from * width + metric]));
            } else if to < from {
                table.counts[to] = table.counts[from];
                table.values.copy_within(from * width..(from + 1) * width, to * width);
            }
        }
        table.counts.truncate(table.count());
        table.values.truncate(table.count() * width);
        table.values.shrink_to_fit();
        table
    }

    pub fn reserve(&mut self, rows: usize) {
        self.keys.reserve(rows);
    }

    pub fn count(&self) -> usize {
        self.keys.count()
    }

    /// Makes room for at least `width` metrics.
    pub fn widen(&mut self, width: usize) {
        if width <= self.width {
            return;
        }
        let (old, rows) = (self.width, self.counts.len());
        self.values.resize(rows * width, 0);
        for row in (0..rows).rev() {
            self.values.copy_within(row * old..(row + 1) * old, row * width);
            self.values[row * width + old..(row + 1) * width].fill(0);
        }
        self.width = width;
    }

    /// Sets a metric to a weighted sum of others.
    pub fn derive(&mut self, metric: usize, terms: &[(i64, usize)]) {
        self.bound = u64::MAX;
        for row in self.values.chunks_exact_mut(self.width) {
            let term = |sum: i64, &(factor, from): &(i64, usize)| sum.checked_add(factor.checked_mul(row[from])?);
            let value = terms.iter().try_fold(0, term);
            self.overflowed |= value.is_none();
            row[metric] = value.unwrap_or(0);
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_, K>> {
        self.keys.iter().map(|(row, key)| Row {
            key,
            count: self.counts[row],
            values: &self.values[row * self.width..][..self.width],
        })
    }
}
