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
    next: usize,
    overflowed: bool,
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
        Self { keys: Interner::default(), counts: Vec::new(), values: Vec::new(), width, next: 0, overflowed: false }
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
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
        if count != 0 {
            self.counts[row] = self.counts[row].saturating_add(count);
        }
        // The sign bit of `wrapped` records any overflow without a branch in the loop.
        let mut wrapped = 0;
        for (sum, &value) in self.values[row * self.width..][..self.width].iter_mut().zip(values) {
            let new = sum.wrapping_add(value);
            wrapped |= (*sum ^ new) & (value ^ new);
            *sum = new;
        }
        self.overflowed |= wrapped < 0;
    }

    /// Adds to one metric alone.
    pub fn add_one(&mut self, key: K, count: u64, metric: usize, value: i64) {
        let row = self.row(key);
        self.counts[row] = self.counts[row].saturating_add(count);
        let sum = &mut self.values[row * self.width + metric];
        let (new, wrapped) = sum.overflowing_add(value);
        *sum = new;
        self.overflowed |= wrapped;
    }

    #[inline]
    fn row(&mut self, key: K) -> usize {
        // Profilers repeat runs of keys in the same order, so the next row is a good guess.
        let row = if self.keys.keys().get(self.next) == Some(&key) { self.next } else { self.keys.intern(key) };
        if row == self.counts.len() {
            self.counts.push(0);
            self.values.resize(self.values.len() + self.width, 0);
        }
        self.next = row + 1;
        row
    }

    pub fn widen(&mut self, width: usize) {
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
