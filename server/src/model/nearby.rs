//! Keeps neighbouring addresses near each other in a hash table.
//!
//! Instructions come in order, and a table of them outgrows the processor's cache. With an
//! ordinary hash, each of them would be a cache miss.

use std::hash::{BuildHasherDefault, Hasher};

use rustc_hash::FxHasher;

/// Addresses that differ only in this many low bits are neighbours.
const NEIGHBOUR_BITS: u32 = 7;
/// The table picks a slot by a hash's low bits, and tells keys apart by those from this one up.
const FIRST_TAG_BIT: u32 = 57;

/// For keys whose only `u64` is an address.
pub type Nearby = BuildHasherDefault<NearbyHasher>;

/// Hashes all but the low bits of the address, and adds those to the result.
#[derive(Default)]
pub struct NearbyHasher {
    rest: FxHasher,
    offset: u64,
}

impl Hasher for NearbyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.rest.write_u8(byte));
    }

    #[inline]
    fn write_u32(&mut self, value: u32) {
        self.rest.write_u32(value);
    }

    #[inline]
    fn write_u64(&mut self, address: u64) {
        self.rest.write_u64(address >> NEIGHBOUR_BITS);
        self.offset = address % (1 << NEIGHBOUR_BITS);
    }

    #[inline]
    fn finish(&self) -> u64 {
        // Few instructions are shorter than two bytes.
        self.rest.finish().wrapping_add(self.offset / 2) ^ self.offset << FIRST_TAG_BIT
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::hash::BuildHasher;

    use super::*;
    use crate::model::recorded::Frame;

    fn slot(line: u32, address: u64) -> u16 {
        Nearby::default().hash_one(Frame {
            line,
            address,
            ..Frame::default()
        }) as u16
    }

    #[test]
    fn neighbours_stay_together_but_no_pattern_piles_up() {
        assert_eq!(slot(8, 0x1008).wrapping_sub(slot(7, 0x1000)), 4);
        let at_one_address: BTreeSet<_> = (0..64_000).map(|line| slot(line, 0x1000)).collect();
        let far_apart: BTreeSet<_> = (0..1000).map(|index| slot(1, index << 32)).collect();
        assert!(at_one_address.len() > 900 && far_apart.len() > 900);
    }
}
