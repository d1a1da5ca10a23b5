//! The fast path for rows of numbers. A function that is recorded in several contexts repeats its
//! rows in the same order, so a row's position is predicted from the row before. Most rows have a
//! few small costs that repeat too, so those are cached by their text. An unusual row is left
//! alone.
//!
//! Code that takes a `Simd` is compiled once for each instruction set. It must be inlined into
//! `dispatch!` or `vectorize`, or it is compiled without that set.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u8x64, u64x2};

use super::sums::{NextRow, Small, Sums};
use crate::formats::block::{Block, WINDOW};
use crate::formats::callgrind::numbers::{Step, decimal};
use crate::formats::callgrind::outline::Shape;

/// A larger table misses less often, but falls out of a core's cache.
const SLOT_BITS: u32 = 11;
/// The costs of a row are cached if their text is shorter than this.
const TEXT: usize = 32;
/// From index `TEXT - n` on, this keeps the first `n` bytes of a text.
static KEEP: Aligned<{ 2 * TEXT }> = {
    let mut bytes = [0; _];
    bytes.split_at_mut(TEXT).0.copy_from_slice(&[u8::MAX; TEXT]);
    Aligned(bytes)
};

/// Bytes that one vector instruction can load.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned<const LENGTH: usize>([u8; LENGTH]);

/// The index of the next row, and the sum of the one before it.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub row: usize,
    pub sum: usize,
}

impl Cursor {
    /// Past one row, which may have no sum.
    pub fn next(self, sum: Option<usize>) -> Self {
        Self {
            row: self.row + 1,
            sum: sum.unwrap_or(self.sum),
        }
    }
}

/// The costs of recent rows, by their text.
#[derive(Clone)]
pub struct CostCache {
    /// With its line end, then zeros, and last the number of columns that it was held against.
    texts: Box<[Aligned<TEXT>; 1 << SLOT_BITS]>,
    costs: Box<[Small; 1 << SLOT_BITS]>,
}

impl Default for CostCache {
    fn default() -> Self {
        Self {
            texts: Box::new([Aligned([0; _]); _]),
            costs: Box::new([Small::default(); _]),
        }
    }
}

impl CostCache {
    /// Adds the rows before `end`, up to the first unusual one.
    #[inline(always)]
    pub fn add_rows<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        Cursor { mut row, mut sum }: Cursor,
        end: usize,
        shape: Shape,
        sums: &mut Sums,
    ) -> Cursor {
        let columns =
            u8x32::splat(simd, shape.columns) & !u8x32::load_array_ref(simd, bytes(&KEEP.0, 1));
        let (padded, starts) = (block.padded(), &block.starts()[..=end]);
        while let Some(&[start, next]) = starts.get(row..).and_then(<[_]>::first_chunk)
            && let Some(found) = self.add_row(
                padded,
                start as usize..next as usize,
                sum,
                shape,
                columns,
                sums,
            )
        {
            (row, sum) = (row + 1, found);
        }
        Cursor { row, sum }
    }

    /// Returns the row's sum.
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
        let next_row = &sums.list[last].next_row;
        let same = u8x16::load_array_ref(simd, bytes(row, 0)).simd_eq(next_row.text);
        let differences = !same.to_bitmask() as u32 & next_row.bytes;
        let (sum, split) = if differences | (next_row.subject ^ shape.subject) == 0 {
            (next_row.sum, next_row.length)
        } else {
            follow(row, last, shape, sums)?
        };
        let (sum, split) = (sum as usize, split as usize % TEXT);
        let at = extent.start + split;
        let length = extent.end - at;
        if length >= TEXT {
            return add_costs(simd, padded, at, shape, &mut sums.list[sum].small).map(|()| sum);
        }
        let keep = u8x32::load_array_ref(simd, bytes(&KEEP.0, TEXT - length));
        let text = u8x32::load_array_ref(simd, bytes(row, split)) & keep | columns;
        let slot = slot(text);
        if u8x32::load_array_ref(simd, &self.texts[slot].0)
            .simd_ne(text)
            .any_true()
        {
            (self.texts[slot], self.costs[slot]) = (Aligned([0; _]), Small::default());
            add_costs(simd, padded, at, shape, &mut self.costs[slot])?;
            text.store_array(&mut self.texts[slot].0);
        }
        sums.list[sum]
            .small
            .add(simd, &self.costs[slot])
            .map(|()| sum)
    }
}

#[inline(always)]
fn slot<S: Simd>(text: u8x32<S>) -> usize {
    let (first, second) = text.split();
    let folded = (first + second + second).bitcast::<u64x2<S>>();
    let mixed = folded[0].wrapping_add(folded[1].rotate_left(29));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

/// Adds a call row without updating the next-row prediction. Returns its sum.
#[inline(never)]
pub fn add_call_row<S: Simd>(
    simd: S,
    block: &Block,
    cursor: Cursor,
    shape: Shape,
    sums: &mut Sums,
) -> Option<usize> {
    let (padded, start) = (block.padded(), block.starts()[cursor.row] as usize);
    let (sum, split) = locate(bytes(padded, start), cursor.sum, shape, sums)?;
    add_costs(
        simd,
        padded,
        start + split,
        shape,
        &mut sums.list[sum].small,
    )
    .map(|()| sum)
}

/// As `locate`, and remembers the row as the one that comes after the last.
#[inline(never)]
fn follow(row: &[u8; WINDOW], last: usize, shape: Shape, sums: &mut Sums) -> Option<(u32, u32)> {
    let (sum, length) =
        locate(row, last, shape, sums).map(|(sum, split)| (sum as u32, split as u32))?;
    if length <= 16 {
        let (text, bytes) = (*bytes(row, 0), (1 << length) - 1);
        sums.list[last].next_row = NextRow {
            text,
            bytes,
            length,
            subject: shape.subject,
            sum,
        };
    }
    Some((sum, length))
}

/// The sum of a row, and the length of its positions with the space after each.
#[inline(always)]
fn locate(
    row: &[u8; WINDOW],
    last: usize,
    shape: Shape,
    sums: &mut Sums,
) -> Option<(usize, usize)> {
    let (mut positions, mut rest) = ([0; _], &row[..]);
    for (position, &last) in positions
        .iter_mut()
        .zip(&sums.list[last].positions)
        .take(shape.positions.into())
    {
        let (step, [b' ', tail @ ..]) = Step::scan(rest)? else {
            return None;
        };
        (*position, rest) = (step.from(last), tail);
    }
    let split = Some(WINDOW - rest.len()).filter(|&split| split < TEXT)?;
    Some((sums.find(positions, shape.subject), split))
}

/// Adds a row's costs, all or none, if each has at most nine digits.
#[inline(never)]
fn add_costs<S: Simd>(
    simd: S,
    padded: &[u8],
    mut at: usize,
    shape: Shape,
    sums: &mut Small,
) -> Option<()> {
    simd.vectorize(
        #[inline(always)]
        || {
            let (mut costs, mut columns) = (Small::default(), 0);
            loop {
                let row = bytes::<{ WINDOW + 16 }>(padded, at);
                let text = u8x64::load_array_ref(simd, bytes(row, 0));
                let digits = (text - b'0').simd_lt(10).to_bitmask();
                let blanks = (text.simd_eq(b' ') | text.simd_eq(b'\r')).to_bitmask();
                let others = !(digits | blanks);
                let length = if others == 0 {
                    blanks.checked_ilog2()?
                } else {
                    others.trailing_zeros()
                } as usize;
                let starts = digits & !(digits << 1) & ((1 << length) - 1);
                // Most costs are 0.
                for start in each_bit(starts & (digits >> 1 | text.simd_ne(b'0').to_bitmask())) {
                    let column = columns + (starts & ((1 << start) - 1)).count_ones();
                    *costs.0.get_mut(column as usize)? = nine_digits(bytes(row, start))?;
                }
                (columns, at) = (columns + starts.count_ones(), at + length + 1);
                if others != 0 {
                    let is_whole = row[length] == b'\n' && columns <= shape.columns.into();
                    return if is_whole {
                        sums.add(simd, &costs)
                    } else {
                        None
                    };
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

#[inline(always)]
fn bytes<const LENGTH: usize>(padded: &[u8], at: usize) -> &[u8; LENGTH] {
    padded[at..at + LENGTH]
        .first_chunk()
        .expect("the slice has this length")
}

/// The indexes of the bits that are set, lowest first.
#[inline(always)]
fn each_bit(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
