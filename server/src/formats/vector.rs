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
