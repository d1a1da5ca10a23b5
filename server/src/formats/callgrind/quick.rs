//! The fast path for rows of numbers. Nearly every row is a relative position or two and a few small
//! costs, and both halves repeat, so they are looked up by their text. Any other row is left alone.

use wide::u8x16;

use super::numbers::{self, Step};
use super::sums::{Positions, Sums};
use super::vector::{chunk, mask, word};

/// The most costs that a text of one word can hold.
pub const SHORT: usize = 4;
/// Larger tables miss less often, but fall out of a core's cache.
const SLOT_BITS: u32 = 11;

/// What texts of up to eight bytes were parsed to. Each text includes the byte that ends it, so none
/// equals a shorter one padded with zeros.
struct Parsed<T>(Box<[(u64, T); 1 << SLOT_BITS]>);

impl<T: Copy + Default> Default for Parsed<T> {
    fn default() -> Self {
        Self(Box::new([Default::default(); _]))
    }
}

impl<T> Parsed<T> {
    /// `length` is from 1 to 8, and the text's first bytes are the lowest of `word`.
    #[inline(always)]
    fn get(&mut self, word: u64, length: usize, parse: fn(&[u8]) -> Option<T>) -> Option<&T> {
        let key = word & u64::MAX >> (64 - 8 * length);
        let slot = &mut self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, parse(&word.to_le_bytes()[..length])?);
        }
        Some(&slot.1)
    }
}

#[derive(Clone, Copy, Default)]
struct ShortCosts {
    values: [i64; SHORT],
    count: usize,
}

#[derive(Default)]
pub struct Halves {
    positions: Parsed<[Step; 2]>,
    costs: Parsed<ShortCosts>,
}

impl Halves {
    /// Adds the rows of `N` positions that start before `end`, and returns the place of the last.
    /// At an unusual row it stops, and returns nothing.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    pub fn add_rows<const N: usize>(
        &mut self,
        padded: &[u8],
        at: &mut usize,
        end: usize,
        columns: usize,
        subject: u32,
        last: &mut Positions,
        sums: &mut Sums,
    ) -> Option<usize> {
        loop {
            let window = padded[*at..].first_chunk::<32>()?;
            let spaces = mask(chunk(window, 0), b' ');
            let length = (mask(chunk(window, 0), b'\n') | 1 << 30).trailing_zeros() as usize + 1;
            let split =
                (if N == 2 { spaces & spaces.wrapping_sub(1) } else { spaces } | 1 << 30).trailing_zeros() as usize + 1;
            if split >= length {
                return None;
            }
            let steps = match split {
                ..=8 => *self.positions.get(word(window, 0), split, parse_positions)?,
                _ => parse_positions(&window[..split])?,
            };
            let positions: [i64; N] = std::array::from_fn(|column| steps[column].from(last[column]));
            let place = sums.find(positions, subject);
            if length <= 16 && length - split <= 8 {
                let costs = self.costs.get(word(window, split), length - split, parse_costs)?;
                let sums = sums.of(place).first_chunk_mut::<SHORT>().filter(|_| costs.count <= columns)?;
                *sums = std::array::from_fn(|column| sums[column] + costs.values[column]);
                *at += length;
            } else {
                let sums = &mut sums.of(place)[..columns];
                let Some(next) = add_costs(padded, *at + split, sums, 1) else {
                    return take_back(padded, *at + split, sums);
                };
                *at = next;
            }
            last[..N].copy_from_slice(&positions);
            if *at >= end {
                return Some(place);
            }
        }
    }
}

/// One or two positions, each followed by one space.
#[inline(never)]
fn parse_positions(text: &[u8]) -> Option<[Step; 2]> {
    let mut words = text[..text.len() - 1].split(|&byte| byte == b' ');
    Some([Step::parse(words.next()?)?, words.next().map_or(Some(Step::default()), Step::parse)?])
}

#[inline(never)]
fn parse_costs(text: &[u8]) -> Option<ShortCosts> {
    let mut costs = ShortCosts::default();
    for word in numbers::words(text) {
        *costs.values.get_mut(costs.count)? = numbers::cost(word).ok()?;
        costs.count += 1;
    }
    Some(costs)
}

#[cold]
fn take_back(padded: &[u8], at: usize, sums: &mut [i64]) -> Option<usize> {
    add_costs(padded, at, sums, -1)
}

/// Adds decimal costs, each times `sign`, and returns the start of the next row. It may fail halfway.
#[inline(always)]
fn add_costs(padded: &[u8], mut at: usize, sums: &mut [i64], sign: i64) -> Option<usize> {
    let mut column = 0;
    loop {
        let window = padded[at..].first_chunk::<48>()?;
        // Most costs are 0.
        let same = chunk(window, 0).simd_eq(u8x16::from(*b"0 0 0 0 0 0 0 0 ")).to_bitmask();
        let mut start = (!same | 1 << 16).trailing_zeros() as usize & !1;
        column += start / 2;
        let (mut value, digits) = decimal(word(window, start));
        start += digits;
        if digits == 8 {
            // Thirteen digits are still small enough for a block's sums.
            let (rest, digits) = Some(decimal(word(window, start))).filter(|&(_, digits)| digits <= 5)?;
            value = value * 10i64.pow(digits as u32) + rest;
            start += digits;
        }
        if digits > 0 {
            *sums.get_mut(column)? += sign * value;
            column += 1;
        }
        at += start + 1;
        match window[start] {
            b' ' | b'\r' => {}
            b'\n' if column <= sums.len() => return Some(at),
            _ => return None,
        }
    }
}

/// The value and number of the digits that a word starts with.
#[inline(always)]
fn decimal(word: u64) -> (i64, usize) {
    const BYTES: u64 = u64::MAX / 0xff;
    let values = word ^ (b'0' as u64 * BYTES);
    let others = (values | values.wrapping_add(6 * BYTES)) & (0xf0 * BYTES);
    let count = others.trailing_zeros() as usize / 8;
    // Joins neighbours three times over: into numbers of two digits, of four, and of eight.
    let digits = values.unbounded_shl(64 - 8 * count as u32);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, count)
}
