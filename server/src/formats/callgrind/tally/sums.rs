//! A block's costs, summed by subject and position.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use crate::formats::callgrind::outline::FAST_COLUMNS;

/// The size of the table that finds a sum by its position.
const SLOTS: usize = 1 << 13;
/// Keeps equal positions of different subjects in different slots.
const SUBJECT_STRIDE: usize = 1237;
/// Marks the subject of a sum that holds one row alone, since its costs are not `Small`.
const APART: u32 = 1 << 31;
/// The index of a sum that is only a position for later rows to be relative to.
pub const BOOKMARK: usize = 0;

/// Address, basic block and line, as far as the file has them.
pub type Positions = [i64; 3];

/// Up to `FAST_COLUMNS` costs, each below 2^31, as nearly all rows and their sums are.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Small(pub [u32; FAST_COLUMNS]);

impl Small {
    /// Adds all or, if a sum would not be small, none.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self) -> Option<()> {
        let sums = u32x16::load_array_ref(simd, &self.0) + u32x16::load_array_ref(simd, &other.0);
        if sums.bitcast::<i32x16<S>>().simd_lt(0).any_true() {
            return None;
        }
        sums.store_array(&mut self.0);
        Some(())
    }
}

/// The row that came next when a sum was last added to. If the same text comes next again, it
/// belongs to the same sum as it did then, and its positions need no parsing.
#[derive(Clone, Copy)]
pub struct NextRow {
    pub text: [u8; 16],
    /// A bit for each byte of `text` that belongs to the positions.
    pub bytes: u32,
    pub length: u32,
    pub subject: u32,
    pub sum: u32,
}

/// The costs of one subject at one position.
#[derive(Clone, Copy)]
pub struct Sum {
    pub next_row: NextRow,
    pub small: Small,
    pub positions: Positions,
    subject: u32,
}

impl Sum {
    #[inline(always)]
    fn new(positions: Positions, subject: u32) -> Self {
        let next_row = NextRow {
            text: [0; _],
            bytes: 0,
            length: 0,
            subject: APART,
            sum: 0,
        };
        Self {
            next_row,
            small: Small::default(),
            positions,
            subject,
        }
    }

    /// An index into `Outline::subjects`.
    pub fn subject(&self) -> usize {
        (self.subject & !APART) as usize
    }
}

/// The sums of a block. One position may have several.
pub struct Sums {
    pub list: Vec<Sum>,
    /// For each sum that is apart, in order: where its costs are in `large`.
    apart: Vec<Range<usize>>,
    large: Vec<i64>,
    /// Where to look for a sum, by its first position. A stale slot only costs a second listing.
    slots: Box<[u32; SLOTS]>,
}

impl Default for Sums {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            apart: Vec::new(),
            large: Vec::new(),
            slots: Box::new([0; _]),
        }
    }
}

impl Sums {
    pub fn start(&mut self, bookmark: Positions) {
        self.list.clear();
        // Growing would copy it to fresh pages, and pages that are never touched cost nothing.
        self.list.reserve(SLOTS);
        self.apart.clear();
        self.large.clear();
        self.list.push(Sum::new(bookmark, APART));
    }

    pub fn move_bookmark(&mut self, positions: Positions) {
        self.list[BOOKMARK] = Sum::new(positions, APART);
    }

    #[inline(always)]
    pub fn find(&mut self, positions: Positions, subject: u32) -> usize {
        let slot = (positions[0] as usize).wrapping_add(subject as usize * SUBJECT_STRIDE) % SLOTS;
        let index = self.slots[slot] as usize;
        match self.list.get(index) {
            Some(known)
                if known.subject == subject
                    && (0..3).all(|at| known.positions[at] == positions[at]) =>
            {
                index
            }
            _ => {
                self.slots[slot] = self.list.len() as u32;
                self.list.push(Sum::new(positions, subject));
                self.list.len() - 1
            }
        }
    }

    /// Lists one row of any costs, where `find` will not add to it.
    pub fn list_apart(&mut self, positions: Positions, subject: u32, costs: &[i64]) -> usize {
        self.apart
            .push(self.large.len()..self.large.len() + costs.len());
        self.large.extend_from_slice(costs);
        self.list.push(Sum::new(positions, subject | APART));
        self.list.len() - 1
    }

    /// Each sum's index, and its costs if it is apart.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Sum, Option<&[i64]>)> {
        let mut apart = self.apart.iter().map(|costs| &self.large[costs.clone()]);
        let sums = self.list.iter().enumerate().skip(BOOKMARK + 1);
        sums.map(move |(index, sum)| {
            (
                index,
                sum,
                (sum.subject & APART != 0).then(|| apart.next()).flatten(),
            )
        })
    }
}
