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
