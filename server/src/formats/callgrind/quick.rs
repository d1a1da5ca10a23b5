//! The fast path for rows of numbers. A function's contexts repeat its rows in the same order, and most
//! rows have a few small costs that repeat too, so both halves of a row are mostly known by their text.
//! Any unusual row is left alone.

use wide::u8x16;

use super::numbers::{Step, decimal};
use super::sums::{Follower, LANES, Small, Sums};
use super::vector::{chunk, mask, word};

/// A larger table misses less often, but falls out of a core's cache.
const SLOT_BITS: u32 = 11;
const WINDOW: usize = 64;
/// From index `32 - n` on, this keeps the first `n` bytes of a text.
static KEEP: [u8; 64] = {
    let mut bytes = [0; 64];
    bytes.split_at_mut(32).0.copy_from_slice(&[u8::MAX; 32]);
    bytes
};

#[derive(Clone, Copy, Default)]
struct Known {
    /// With its line end, then zeros, and last the number of columns that it was held against.
    text: [u8x16; 2],
    costs: Small,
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

#[derive(Clone)]
pub struct Quick(Box<[Known]>);

impl Default for Quick {
    fn default() -> Self {
        Self(vec![Known::default(); 1 << SLOT_BITS].into())
    }
}

impl Quick {
    /// Adds the rows that start before `end`, up to the first unusual one.
    #[inline(always)]
    pub fn add_rows(
        &mut self,
        padded: &[u8],
        mut cursor: Cursor,
        end: usize,
        shape: &Shape,
        sums: &mut Sums,
    ) -> Cursor {
        let known = self.0.first_chunk_mut().expect("the table has this size");
        let columns = std::array::from_fn(|byte| if byte == 15 { shape.columns.min(LANES) as u8 } else { 0 });
        while cursor.at < end
            && let Some(next) = add_row(padded, cursor, shape, u8x16::from(columns), known, sums)
        {
            cursor = next;
        }
        cursor
    }
}

#[inline(always)]
fn add_row(
    padded: &[u8],
    cursor: Cursor,
    shape: &Shape,
    columns: u8x16,
    known: &mut [Known; 1 << SLOT_BITS],
    sums: &mut Sums,
) -> Option<Cursor> {
    let window = padded.get(cursor.at..cursor.at + WINDOW)?.first_chunk()?;
    let follower = &sums.places.get(cursor.place)?.follower;
    let differences = !chunk(window, 0).simd_eq(follower.text).to_bitmask() & follower.bytes;
    let (place, split) = if differences | (follower.subject ^ shape.subject) == 0 {
        (follower.place as usize, follower.length as usize % 32)
    } else {
        follow(window, cursor.place, shape, sums).map(|(place, split)| (place, split % 32))?
    };
    let (first, second, at) = (chunk(window, split), chunk(window, split + 16), cursor.at + split);
    let ends = (mask(first, b'\n') | mask(second, b'\n') << 16) & u32::MAX >> 1;
    if ends == 0 {
        return Some(Cursor { at: add_costs(padded, at, shape, &mut sums.places[place].small)?, place });
    }
    let length = ends.trailing_zeros() as usize + 1;
    let text = [first & chunk(&KEEP, 32 - length), second & chunk(&KEEP, 48 - length) | columns];
    let known = &mut known[slot(text)];
    if !(known.text[0].simd_eq(text[0]) & known.text[1].simd_eq(text[1])).all() {
        known.text = Default::default();
        known.costs = Small::default();
        add_costs(padded, at, shape, &mut known.costs)?;
        known.text = text;
    }
    sums.places.get_mut(place)?.small.add(&known.costs)?;
    Some(Cursor { at: at + length, place })
}

#[inline(always)]
fn slot([first, second]: [u8x16; 2]) -> usize {
    let folded = (first + second + second).to_array();
    let mixed = word(&folded, 0).wrapping_add(word(&folded, 8).rotate_left(29));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

/// Adds one row that leaves no follower, so that the row after it is still foreseen.
pub fn add_aside(padded: &[u8], cursor: Cursor, shape: &Shape, sums: &mut Sums) -> Option<Cursor> {
    let (place, split) = locate(padded[cursor.at..].first_chunk()?, cursor.place, shape, sums)?;
    Some(Cursor { at: add_costs(padded, cursor.at + split, shape, &mut sums.places[place].small)?, place })
}

/// As `locate`, and remembers the row as the follower of the last.
#[inline(never)]
fn follow(window: &[u8; WINDOW], last: usize, shape: &Shape, sums: &mut Sums) -> Option<(usize, usize)> {
    let (place, split) = locate(window, last, shape, sums)?;
    if split <= 16 {
        let (text, bytes, length) = (chunk(window, 0), (1 << split) - 1, split as u32);
        sums.places[last].follower = Follower { text, bytes, length, subject: shape.subject, place: place as u32 };
    }
    Some((place, split))
}

/// The place of a row, and the length of its positions with the space after each.
#[inline(always)]
fn locate(window: &[u8; WINDOW], last: usize, shape: &Shape, sums: &mut Sums) -> Option<(usize, usize)> {
    let (mut positions, mut rest) = ([0; _], &window[..]);
    for (position, &last) in positions.iter_mut().zip(&sums.places[last].positions).take(shape.positions) {
        let (step, [b' ', tail @ ..]) = Step::scan(rest)? else { return None };
        (*position, rest) = (step.from(last), tail);
    }
    let split = Some(WINDOW - rest.len()).filter(|&split| split < 32)?;
    Some((sums.find(positions, shape.subject), split))
}

/// Adds a row's decimal costs, all or none, and returns the start of the next row.
#[inline(never)]
fn add_costs(padded: &[u8], mut at: usize, shape: &Shape, sums: &mut Small) -> Option<usize> {
    let (mut costs, mut column) = ([0; LANES], 0);
    loop {
        let window = padded.get(at..at + WINDOW)?;
        // Most costs are 0.
        let same = chunk(window, 0).simd_eq(u8x16::from(*b"0 0 0 0 0 0 0 0 ")).to_bitmask();
        let zeros = (!same | 1 << 16).trailing_zeros() as usize / 2;
        let mut start = 2 * zeros;
        column += zeros;
        let (mut value, digits) = decimal(word(window, start));
        start += digits;
        if digits == 8 && window[start].is_ascii_digit() {
            (value, start) = (value * 10 + u64::from(window[start] - b'0'), start + 1);
        }
        if digits > 0 {
            *costs.get_mut(column)? = value as u32;
            column += 1;
        }
        at += start + 1;
        match window[start] {
            b' ' | b'\r' => {}
            b'\n' if column <= shape.columns => return sums.add(&Small::new(costs)).map(|()| at),
            _ => return None,
        }
    }
}
