//! Looks at many bytes of a block at once. A block is padded, so a look may pass the end of its text.
//!
//! Code that takes a `Simd` is compiled once for each instruction set. It must be inlined into
//! `dispatch!` or `vectorize`, or it is compiled without that set.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub const WINDOW: usize = 64;

#[inline(always)]
pub fn bytes<const LENGTH: usize>(padded: &[u8], at: usize) -> &[u8; LENGTH] {
    padded[at..at + LENGTH].first_chunk().expect("the slice has this length")
}

#[inline(always)]
pub fn window<S: Simd>(simd: S, padded: &[u8], at: usize) -> u8x64<S> {
    u8x64::load_array_ref(simd, bytes(padded, at))
}

#[inline(always)]
pub fn line_end<S: Simd>(simd: S, padded: &[u8], mut at: usize) -> usize {
    loop {
        match window(simd, padded, at).simd_eq(b'\n').to_bitmask() {
            0 => at += WINDOW,
            ends => return at + ends.trailing_zeros() as usize,
        }
    }
}

/// Digits, `*`, `+`, `-` and the three characters among them, which start no other row either.
#[inline(always)]
pub fn starts_number(byte: u8) -> bool {
    (b'*'..=b'9').contains(&byte)
}

/// The start of the first row after `at` that is not one of numbers. The padding starts with none.
#[inline(always)]
pub fn end_of_numbers<S: Simd>(simd: S, padded: &[u8], mut at: usize) -> usize {
    loop {
        let both = bytes::<{ WINDOW + 1 }>(padded, at);
        let precedes_other = (window(simd, both, 1) - b'*').simd_gt(b'9' - b'*');
        match (window(simd, both, 0).simd_eq(b'\n') & precedes_other).to_bitmask() {
            0 => at += WINDOW,
            ends => return at + ends.trailing_zeros() as usize + 1,
        }
    }
}
