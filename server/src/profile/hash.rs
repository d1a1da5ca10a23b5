//! A hash that keeps neighbours together. A profile comes line by line and instruction by
//! instruction, and in a large table each slot that is not near the last one is a cache miss.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

/// Keys that differ only in this many low bits of the last number that they hash get nearby slots.
pub const NEAR_BITS: u32 = 5;

#[inline]
pub fn hash_of<K: Hash + ?Sized>(key: &K) -> u64 {
    let mut hasher = Near::default();
    key.hash(&mut hasher);
    hasher.finish()
}

#[derive(Default)]
struct Near {
    mixed: FxHasher,
    last: u64,
}

impl Hasher for Near {
    #[inline]
    fn finish(&self) -> u64 {
        let mut mixed = self.mixed.clone();
        mixed.write_u64(self.last >> NEAR_BITS);
        // The table takes a slot from the low bits, and tells keys apart by the top seven.
        mixed.finish().wrapping_add(self.last % (1 << NEAR_BITS) * (1 << 57 | 1))
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.mixed.write(bytes);
    }

    #[inline]
    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    #[inline]
    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.mixed.write_u64(std::mem::replace(&mut self.last, value));
    }
}
