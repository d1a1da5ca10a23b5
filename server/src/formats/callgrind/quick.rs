//! The fast path for rows of numbers. A function's contexts repeat its rows in the same order, and most
//! rows have a few small costs that repeat too, so both halves of a row are mostly known by their text.
//! Any unusual row is left alone.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u64x2};

use super::numbers::{Step, decimal};
use super::outline::Shape;
use super::sums::{Follower, Small, Sums};
use crate::formats::block::Block;
use crate::formats::vector::{WINDOW, bytes, window};
use crate::profile::each_bit;

/// A larger table misses less often, but falls out of a core's cache.
const SLOT_BITS: u32 = 11;
const TEXT: usize = 32;
/// From index `TEXT - n` on, this keeps the first `n` bytes of a text.
static KEEP: Aligned<{ 2 * TEXT }> = {
    let mut bytes = [0; _];
    bytes.split_at_mut(TEXT).0.copy_from_slice(&[u8::MAX; TEXT]);
    Aligned(bytes)
};

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned<const LENGTH: usize>([u8; LENGTH]);

/// The index of the next row, and the place of the one before it.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub row: usize,
    pub place: usize,
}

impl Cursor {
    /// Past one row, which may have no place.
    pub fn next(self, place: Option<usize>) -> Self {
        Self { row: self.row + 1, place: place.unwrap_or(self.place) }
    }
}

/// The costs of recent rows, by their text.
#[derive(Clone)]
pub struct Quick {
    /// With its line end, then zeros, and last the number of columns that it was held against.
    texts: Box<[Aligned<TEXT>; 1 << SLOT_BITS]>,
    costs: Box<[Small; 1 << SLOT_BITS]>,
}

impl Default for Quick {
    fn default() -> Self {
        Self { texts: Box::new([Aligned([0; _]); _]), costs: Box::new([Small::default(); _]) }
    }
}

impl Quick {
    /// Adds the rows before `end`, up to the first unusual one.
    #[inline(always)]
    pub fn add_rows<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        Cursor { mut row, mut place }: Cursor,
        end: usize,
        shape: Shape,
        sums: &mut Sums,
    ) -> Cursor {
        let columns = u8x32::splat(simd, shape.columns) & !u8x32::load_array_ref(simd, bytes(&KEEP.0, 1));
        let (padded, starts) = (block.padded(), &block.starts()[..=end]);
        while let Some(&[start, next]) = starts.get(row..).and_then(<[_]>::first_chunk)
            && let Some(found) = self.add_row(padded, start as usize..next as usize, place, shape, columns, sums)
        {
            (row, place) = (row + 1, found);
        }
        Cursor { row, place }
    }

    /// Returns the row's place.
    #[inline(always)]
    fn add_row<S: Simd>(
        &mut self,
        padded: &[u8],
        extent: Range<usize>,
        last: usize,
        shape: Shape,
        columns: u8x32<S>,
        sums: &mut Sums,
    ) -> Option<usize> {
        let (simd, row) = (columns.simd, bytes::<WINDOW>(padded, extent.start));
        let follower = &sums.places[last].follower;
        let same = u8x16::load_array_ref(simd, bytes(row, 0)).simd_eq(follower.text);
        let differences = !same.to_bitmask() as u32 & follower.bytes;
        let (place, split) = if differences | (follower.subject ^ shape.subject) == 0 {
            (follower.place, follower.length)
        } else {
            follow(row, last, shape, sums)?
        };
        let (place, split) = (place as usize, split as usize % TEXT);
        let at = extent.start + split;
        let length = extent.end - at;
        if length >= TEXT {
            return add_costs(simd, padded, at, shape, &mut sums.places[place].small).map(|()| place);
        }
        let keep = u8x32::load_array_ref(simd, bytes(&KEEP.0, TEXT - length));
        let text = u8x32::load_array_ref(simd, bytes(row, split)) & keep | columns;
        let slot = slot(text);
        if u8x32::load_array_ref(simd, &self.texts[slot].0).simd_ne(text).any_true() {
            (self.texts[slot], self.costs[slot]) = (Aligned([0; _]), Small::default());
            add_costs(simd, padded, at, shape, &mut self.costs[slot])?;
            text.store_array(&mut self.texts[slot].0);
        }
        sums.places[place].small.add(simd, &self.costs[slot]).map(|()| place)
    }
}

#[inline(always)]
fn slot<S: Simd>(text: u8x32<S>) -> usize {
    let (first, second) = text.split();
    let folded = (first + second + second).bitcast::<u64x2<S>>();
    let mixed = folded[0].wrapping_add(folded[1].rotate_left(29));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

/// Adds one row that leaves no follower, so that the row after it is still foreseen. Returns its place.
#[inline(never)]
pub fn add_aside<S: Simd>(simd: S, block: &Block, cursor: Cursor, shape: Shape, sums: &mut Sums) -> Option<usize> {
    let (padded, start) = (block.padded(), block.starts()[cursor.row] as usize);
    let (place, split) = locate(bytes(padded, start), cursor.place, shape, sums)?;
    add_costs(simd, padded, start + split, shape, &mut sums.places[place].small).map(|()| place)
}

/// As `locate`, and remembers the row as the follower of the last.
#[inline(never)]
fn follow(row: &[u8; WINDOW], last: usize, shape: Shape, sums: &mut Sums) -> Option<(u32, u32)> {
    let (place, length) = locate(row, last, shape, sums).map(|(place, split)| (place as u32, split as u32))?;
    if length <= 16 {
        let (text, bytes) = (*bytes(row, 0), (1 << length) - 1);
        sums.places[last].follower = Follower { text, bytes, length, subject: shape.subject, place };
    }
    Some((place, length))
}

/// The place of a row, and the length of its positions with the space after each.
#[inline(always)]
fn locate(row: &[u8; WINDOW], last: usize, shape: Shape, sums: &mut Sums) -> Option<(usize, usize)> {
    let (mut positions, mut rest) = ([0; _], &row[..]);
    for (position, &last) in positions.iter_mut().zip(&sums.places[last].positions).take(shape.positions.into()) {
        let (step, [b' ', tail @ ..]) = Step::scan(rest)? else { return None };
        (*position, rest) = (step.from(last), tail);
    }
    let split = Some(WINDOW - rest.len()).filter(|&split| split < TEXT)?;
    Some((sums.find(positions, shape.subject), split))
}

/// Adds a row's costs, all or none, if each has at most nine digits.
#[inline(never)]
fn add_costs<S: Simd>(simd: S, padded: &[u8], mut at: usize, shape: Shape, sums: &mut Small) -> Option<()> {
    simd.vectorize(
        #[inline(always)]
        || {
            let (mut costs, mut columns) = (Small::default(), 0);
            loop {
                let row = bytes::<{ WINDOW + 16 }>(padded, at);
                let text = window(simd, row, 0);
                let digits = (text - b'0').simd_lt(10).to_bitmask();
                let blanks = (text.simd_eq(b' ') | text.simd_eq(b'\r')).to_bitmask();
                let others = !(digits | blanks);
                let length = if others == 0 { blanks.checked_ilog2()? } else { others.trailing_zeros() } as usize;
                let starts = digits & !(digits << 1) & ((1 << length) - 1);
                // Most costs are 0.
                for start in each_bit(starts & (digits >> 1 | text.simd_ne(b'0').to_bitmask())) {
                    let column = columns + (starts & ((1 << start) - 1)).count_ones();
                    *costs.0.get_mut(column as usize)? = nine_digits(bytes(row, start))?;
                }
                (columns, at) = (columns + starts.count_ones(), at + length + 1);
                if others != 0 {
                    let is_whole = row[length] == b'\n' && columns <= shape.columns.into();
                    return if is_whole { sums.add(simd, &costs) } else { None };
                }
            }
        },
    )
}

#[inline(always)]
fn nine_digits(text: &[u8; 10]) -> Option<u32> {
    match (decimal(bytes(text, 0)), text[8], text[9]) {
        ((_, 8), b'0'..=b'9', b'0'..=b'9') => None,
        ((value, 8), last @ b'0'..=b'9', _) => Some(value as u32 * 10 + u32::from(last - b'0')),
        ((value, _), ..) => Some(value as u32),
    }
}
