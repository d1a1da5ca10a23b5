//! Looks at many bytes of a block at once. A block is padded, so a look may pass the end of its text.

use wide::u8x16;

#[inline(always)]
pub fn chunk(padded: &[u8], at: usize) -> u8x16 {
    u8x16::from(*padded[at..].first_chunk::<16>().expect("a block is padded"))
}

#[inline(always)]
pub fn word(padded: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*padded[at..].first_chunk().expect("a block is padded"))
}

/// A bit for each byte that equals `byte`.
#[inline(always)]
pub fn mask(chunk: u8x16, byte: u8) -> u32 {
    chunk.simd_eq(u8x16::splat(byte)).to_bitmask()
}

#[inline(always)]
pub fn line_end(padded: &[u8], at: usize) -> usize {
    let window = &padded[at..at + 32];
    match mask(chunk(window, 0), b'\n') | mask(chunk(window, 16), b'\n') << 16 {
        0 => memchr::memchr(b'\n', &padded[at..]).map_or(padded.len(), |length| at + length),
        ends => at + ends.trailing_zeros() as usize,
    }
}

/// Digits, `*`, `+`, `-` and the three characters among them, which start no other row either.
#[inline(always)]
pub fn starts_number(byte: u8) -> bool {
    (b'*'..=b'9').contains(&byte)
}

/// The start of the first row after `at` that is not one of numbers. The padding starts with none.
#[inline(always)]
pub fn end_of_numbers(padded: &[u8], mut at: usize) -> usize {
    loop {
        let window = &padded[at..at + 65];
        let ends = (0..4).fold(0, |ends, index| {
            let next = chunk(window, 16 * index + 1) - u8x16::splat(b'*');
            let is_number = next.min(u8x16::splat(b'9' - b'*')).simd_eq(next);
            let is_end = chunk(window, 16 * index).simd_eq(u8x16::splat(b'\n')) & !is_number;
            ends | u64::from(is_end.to_bitmask()) << (16 * index)
        });
        if ends != 0 {
            return at + ends.trailing_zeros() as usize + 1;
        }
        at += 64;
    }
}
