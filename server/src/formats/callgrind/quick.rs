//! The fast path for rows of numbers. A function's contexts repeat its rows in the same order, and most
//! rows have a few small costs that repeat too, so both halves of a row are mostly known by their text.
//! Any unusual row is left alone.

use wide::u8x16;

use super::numbers::{self, Step};
use super::sums::{Follower, SHORT, Sums};
use super::vector::{chunk, mask, word};

/// A larger table misses less often, but falls out of a core's cache.
const SLOT_BITS: u32 = 10;
const WINDOW: usize = 48;

/// The bits of the first so many bytes of a word.
static FIRST_BYTES: [u64; 9] = {
    let (mut masks, mut count) = ([0; 9], 1);
    while count <= 8 {
        masks[count] = u64::MAX >> (64 - 8 * count);
        count += 1;
    }
    masks
};

#[derive(Clone, Copy, Default)]
struct ShortCosts {
    /// With its line end, so that it equals no shorter text.
    text: u64,
    values: [i64; SHORT],
    count: usize,
}

/// What the rows of a run have in common.
#[derive(Clone, Copy)]
pub struct Shape {
    pub positions: usize,
    pub columns: usize,
    pub subject: u32,
}

/// Where the next row starts, and the place of the one before it.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub at: usize,
    pub place: usize,
}

pub struct Quick(Box<[ShortCosts; 1 << SLOT_BITS]>);

impl Default for Quick {
    fn default() -> Self {
        Self(Box::new([ShortCosts::default(); _]))
    }
}

impl Quick {
    /// Adds the rows that start before `end`, up to the first unusual one.
    #[inline(never)]
    pub fn add_rows(
        &mut self,
        padded: &[u8],
        mut cursor: Cursor,
        end: usize,
        shape: &Shape,
        sums: &mut Sums,
    ) -> Cursor {
        while cursor.at < end
            && let Some(next) = self.add_row(padded, cursor, shape, sums)
        {
            cursor = next;
        }
        cursor
    }

    #[inline(always)]
    fn add_row(&mut self, padded: &[u8], cursor: Cursor, shape: &Shape, sums: &mut Sums) -> Option<Cursor> {
        let window = padded.get(cursor.at..cursor.at + WINDOW)?.first_chunk()?;
        let follower = &sums.places.get(cursor.place)?.follower;
        let (place, split) = if word(window, 0) & follower.mask == follower.text && follower.subject == shape.subject {
            (follower.place as usize, usize::from(follower.length % 16))
        } else {
            follow(window, cursor.place, shape, sums)?
        };
        let (text, at) = (word(window, split % 32), cursor.at + split);
        let ends = mask(chunk(window, split % 32), b'\n') as u8;
        if ends == 0 {
            return Some(Cursor { at: add_costs(padded, at, &mut sums.of(place)[..shape.columns])?, place });
        }
        let length = ends.trailing_zeros() as usize + 1;
        let text = text & FIRST_BYTES[length];
        let costs = &mut self.0[(text.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if costs.text != text {
            *costs = parse_short(text, length)?;
        }
        let sums = &mut sums.places.get_mut(place).filter(|_| costs.count <= shape.columns)?.short;
        *sums = std::array::from_fn(|column| sums[column] + costs.values[column]);
        Some(Cursor { at: at + length, place })
    }
}

/// Adds one row that leaves no follower, so that the row after it is still foreseen.
pub fn add_aside(padded: &[u8], cursor: Cursor, shape: &Shape, sums: &mut Sums) -> Option<Cursor> {
    let (place, split) = locate(padded[cursor.at..].first_chunk()?, cursor.place, shape, sums)?;
    Some(Cursor { at: add_costs(padded, cursor.at + split, &mut sums.of(place)[..shape.columns])?, place })
}

/// As `locate`, and remembers the row as the follower of the last.
#[inline(never)]
fn follow(window: &[u8; WINDOW], last: usize, shape: &Shape, sums: &mut Sums) -> Option<(usize, usize)> {
    let (place, split) = locate(window, last, shape, sums)?;
    if split <= 8 {
        let (mask, length) = (FIRST_BYTES[split], split as u8);
        sums.places[last].follower =
            Follower { text: word(window, 0) & mask, mask, length, subject: shape.subject, place: place as u32 };
    }
    Some((place, split))
}

/// The place of a row, and the length of its positions with the space after each.
#[inline(always)]
fn locate(window: &[u8; WINDOW], last: usize, shape: &Shape, sums: &mut Sums) -> Option<(usize, usize)> {
    let (mut positions, mut rest) = ([0; _], &window[..31]);
    for (position, &last) in positions.iter_mut().zip(&sums.places[last].positions).take(shape.positions) {
        let (step, [b' ', tail @ ..]) = Step::scan(rest)? else { return None };
        (*position, rest) = (step.from(last), tail);
    }
    Some((sums.find(positions, shape.subject), 31 - rest.len()))
}

#[inline(never)]
fn parse_short(text: u64, length: usize) -> Option<ShortCosts> {
    let mut costs = ShortCosts { text, ..ShortCosts::default() };
    for word in numbers::words(&text.to_le_bytes()[..length]) {
        *costs.values.get_mut(costs.count)? = numbers::cost(word).ok()?;
        costs.count += 1;
    }
    Some(costs)
}

/// Adds decimal costs, all or none, and returns the start of the next row.
#[inline(never)]
fn add_costs(padded: &[u8], at: usize, sums: &mut [i64]) -> Option<usize> {
    add_each::<1>(padded, at, sums).or_else(|| take_back(padded, at, sums))
}

#[cold]
fn take_back(padded: &[u8], at: usize, sums: &mut [i64]) -> Option<usize> {
    add_each::<-1>(padded, at, sums)
}

/// May fail halfway.
#[inline(always)]
fn add_each<const SIGN: i64>(padded: &[u8], mut at: usize, sums: &mut [i64]) -> Option<usize> {
    let mut column = 0;
    loop {
        let window = padded.get(at..at + WINDOW)?;
        // Most costs are 0.
        let same = chunk(window, 0).simd_eq(u8x16::from(*b"0 0 0 0 0 0 0 0 ")).to_bitmask();
        let zeros = (!same | 1 << 16).trailing_zeros() as usize / 2;
        let mut start = 2 * zeros;
        column += zeros;
        let (mut value, digits) = decimal(word(window, start));
        start += digits;
        if digits == 8 {
            // Thirteen digits are still small enough for a block's sums.
            let (rest, digits) = Some(decimal(word(window, start))).filter(|&(_, digits)| digits <= 5)?;
            value = value * 10i64.pow(digits as u32) + rest;
            start += digits;
        }
        if digits > 0 {
            *sums.get_mut(column)? += SIGN * value;
            column += 1;
        }
        at += start + 1;
        match window[start] {
            b' ' => {}
            b'\n' if column <= sums.len() => return Some(at),
            b'\r' => {}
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
