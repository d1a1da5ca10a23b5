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
    /// The row that was added to last, and for each row the one that last came after it.
    last: usize,
    followers: Vec<u32>,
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
        Self {
            keys: Interner::default(),
            counts: Vec::new(),
            values: Vec::new(),
            width,
            last: 0,
            followers: Vec::new(),
            overflowed: false,
            bound: 0,
        }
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
    pub fn add(&mut self, key: K, count: u64, values: &[i64]) {
        let row = self.row(key);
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

    /// As `add`, for the first `count` of `values`, the rest being 0. It skips the checks while no
    /// sum can be near overflow.
    #[inline(always)]
    pub fn add_small<const N: usize>(&mut self, key: K, values: &[u32; N], count: usize) {
        if self.bound > i64::MAX as u64 / 2 {
            return self.add(key, 0, &values.map(i64::from));
        }
        self.bound += u64::from(u32::MAX);
        let row = self.row(key);
        let sums = &mut self.values[row * self.width..];
        // A fixed length needs no loop. Past the row's end it adds zeros to the next row.
        match (sums.first_chunk_mut::<N>(), count) {
            (Some(sums), ..=4) => (0..4).for_each(|index| sums[index] += i64::from(values[index])),
            (Some(sums), _) => (0..N).for_each(|index| sums[index] += i64::from(values[index])),
            (None, _) => sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += i64::from(value)),
        }
    }

    /// Adds to one metric alone.
    pub fn add_one(&mut self, key: K, count: u64, metric: usize, value: i64) {
        let row = self.row(key);
        self.counts[row] = self.counts[row].saturating_add(count);
        let sum = &mut self.values[row * self.width + metric];
        let (new, wrapped) = sum.overflowing_add(value);
        *sum = new;
        self.overflowed |= wrapped;
        self.bound = self.bound.saturating_add(value.unsigned_abs());
    }

    #[inline(always)]
    fn row(&mut self, key: K) -> usize {
        // Profilers repeat runs of keys, so the row that came next last time is a good guess.
        let guess = self.followers.get(self.last).map_or(0, |&row| row as usize);
        self.last = if self.keys.keys().get(guess) == Some(&key) { guess } else { self.find_row(key) };
        self.last
    }

    #[inline(never)]
    fn find_row(&mut self, key: K) -> usize {
        let row = self.keys.intern(key);
        if row == self.counts.len() {
            self.counts.push(0);
            self.followers.push(0);
            self.values.resize(self.values.len() + self.width, 0);
        }
        self.followers[self.last] = row as u32;
        row
    }

    pub fn reserve(&mut self, rows: usize) {
        self.keys.reserve(rows);
    }

    pub fn count(&self) -> usize {
        self.counts.len()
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
