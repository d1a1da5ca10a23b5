//! The fast path of scanning. Nearly every row is a relative position or two and a few small costs,
//! and nine times in ten each half has been seen before, so both are looked up by their text.

use wide::u8x16;

/// How far ahead a row is examined at once.
const WINDOW: usize = 64;
pub const MAX_COSTS: usize = 16;
const KEY_WORDS: usize = 4;
/// Larger tables miss less often, but fall out of a core's cache.
const SLOT_BITS: u32 = 12;
/// The costs that are remembered before starting afresh.
const CAPACITY: usize = 1 << 13;

#[derive(Clone, Copy, Default)]
pub struct QuickRow {
    pub positions: [i32; 2],
    /// As `Numbers::signed`.
    pub signed: u32,
    /// An index into `Seen`.
    pub costs: u32,
}

#[derive(Clone, Default)]
pub struct Costs {
    text: [u64; KEY_WORDS],
    pub count: usize,
    pub values: [u32; MAX_COSTS],
}

pub struct Seen {
    positions: Box<[(u64, QuickRow); 1 << SLOT_BITS]>,
    /// Part of a text's hash, which spares a miss the trip to memory, and its index in `costs`.
    slots: Box<[(u32, u32); 1 << SLOT_BITS]>,
    costs: Vec<Costs>,
}

impl Default for Seen {
    /// Every slot starts at the entry for no costs.
    fn default() -> Self {
        Self {
            positions: Box::new([Default::default(); _]),
            slots: Box::new([(0, 0); _]),
            costs: vec![Costs::default()],
        }
    }
}

impl std::ops::Index<u32> for Seen {
    type Output = Costs;

    fn index(&self, index: u32) -> &Costs {
        &self.costs[index as usize]
    }
}

/// A bit for each of the first 48 bytes that equals `byte`.
#[inline(always)]
fn mask(window: &[u8; WINDOW], byte: u8) -> u64 {
    let equal = |index: usize| u8x16::from(window.as_chunks::<16>().0[index]).simd_eq(u8x16::splat(byte)).to_bitmask();
    u64::from(equal(0)) | u64::from(equal(1)) << 16 | u64::from(equal(2)) << 32
}

/// The offset of the line feed, if it is near.
#[inline(always)]
pub fn line_end(window: &[u8; WINDOW]) -> Option<usize> {
    std::num::NonZero::new(mask(window, b'\n')).map(|ends| ends.trailing_zeros() as usize)
}

/// By length: the bytes of a key that belong to the text.
static KEY_MASKS: [[u64; KEY_WORDS]; 8 * KEY_WORDS + 1] = {
    let (mut masks, mut length) = ([[0; KEY_WORDS]; 8 * KEY_WORDS + 1], 1);
    while length < masks.len() {
        masks[length] = masks[length - 1];
        masks[length][(length - 1) / 8] |= 0xff << (8 * ((length - 1) % 8));
        length += 1;
    }
    masks
};

#[inline(always)]
fn slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

impl Seen {
    /// Between blocks, when no row refers to an entry.
    pub fn make_room(&mut self) {
        if self.costs.len() > CAPACITY {
            self.costs.truncate(1);
            self.slots.fill((0, 0));
        }
    }

    /// The row that ends at `end`, unless it is of an unusual shape.
    #[inline(always)]
    pub fn row<const POSITIONS: usize>(&mut self, window: &[u8; WINDOW], end: usize) -> Option<QuickRow> {
        let gaps = mask(window, b' ') | 1 << end;
        let start = if POSITIONS == 2 { gaps & (gaps - 1) } else { gaps }.trailing_zeros() as usize + 1;
        // Each key includes the byte that ends it, so no text can equal a shorter one padded with zeros.
        let (words, kept) =
            (window.get(start..)?.first_chunk::<32>()?.as_chunks().0, KEY_MASKS.get((end + 1).wrapping_sub(start))?);
        let text: [u64; KEY_WORDS] = std::array::from_fn(|index| u64::from_le_bytes(words[index]) & kept[index]);
        let mixed = text[0] ^ text[1].rotate_left(21) ^ text[2].rotate_left(37) ^ text[3].rotate_left(50);
        let ((known_tag, costs), tag) = (&mut self.slots[slot(mixed)], (mixed ^ mixed >> 31) as u32);
        let differs =
            |known: &[u64; KEY_WORDS]| (0..KEY_WORDS).fold(0, |bits, index| bits | known[index] ^ text[index]) != 0;
        if std::mem::replace(known_tag, tag) != tag || differs(&self.costs[*costs as usize].text) {
            self.costs.push(parse_costs(&window[start.min(end)..end], text)?);
            *costs = self.costs.len() as u32 - 1;
        }
        let key = u64::from_le_bytes(window.as_chunks().0[0]) & KEY_MASKS[start][0];
        let known = &mut self.positions[slot(key)];
        if start > 8 {
            return Some(QuickRow { costs: *costs, ..parse_positions(&window[..start - 1])? });
        } else if known.0 != key {
            *known = (key, parse_positions(&window[..start - 1])?);
        }
        Some(QuickRow { costs: *costs, ..known.1 })
    }
}

#[inline(never)]
fn parse_positions(text: &[u8]) -> Option<QuickRow> {
    let mut row = QuickRow::default();
    for (column, word) in text.split(|&byte| byte == b' ').enumerate().take(2) {
        let signed = matches!(word.first()?, b'+' | b'-' | b'*');
        let value = super::scan::magnitude(&word[usize::from(signed)..]).and_then(|value| i32::try_from(value).ok())?;
        row.positions[column] = if word[0] == b'-' { -value } else { value };
        row.signed |= u32::from(signed) << column;
    }
    Some(row)
}

#[inline(never)]
fn parse_costs(row: &[u8], text: [u64; KEY_WORDS]) -> Option<Costs> {
    let mut costs = Costs { text, ..Costs::default() };
    for word in row.trim_ascii_end().split(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
        *costs.values.get_mut(costs.count)? = super::scan::magnitude(word)?.try_into().ok()?;
        costs.count += 1;
    }
    Some(costs)
}
