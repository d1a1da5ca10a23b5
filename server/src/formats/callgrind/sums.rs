//! A block's costs, summed by place.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

const SLOTS: usize = 1 << 13;
/// Marks the subject of a place that nothing is to be added to.
const APART: u32 = 1 << 31;
pub const LANES: usize = 16;
/// The index of a place that is only a position for later rows to be relative to.
pub const BOOKMARK: usize = 0;

pub type Positions = [i64; 3];

/// Up to `LANES` costs, each below 2^31, as nearly all rows and their sums are.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Small(pub [u32; LANES]);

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

/// The row that last came after a place. Its positions and subject lead to the same place again.
#[derive(Clone, Copy)]
pub struct Follower {
    pub text: [u8; 16],
    /// A bit for each byte of `text` that belongs to the positions.
    pub bytes: u32,
    pub length: u32,
    pub subject: u32,
    pub place: u32,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub follower: Follower,
    pub small: Small,
    pub positions: Positions,
    subject: u32,
}

impl Place {
    #[inline(always)]
    fn new(positions: Positions, subject: u32) -> Self {
        let follower = Follower { text: [0; _], bytes: 0, length: 0, subject: APART, place: 0 };
        Self { follower, small: Small::default(), positions, subject }
    }

    /// Whether both have one subject, and are both apart or not.
    pub fn is_alike(&self, other: &Self) -> bool {
        self.subject == other.subject
    }

    /// An index into `Outline::subjects`.
    pub fn subject(&self) -> usize {
        (self.subject & !APART) as usize
    }
}

/// A sum of costs for each place. A place may be listed more than once.
pub struct Sums {
    pub places: Vec<Place>,
    /// For each place that is apart, in order: where its costs are in `large`.
    apart: Vec<Range<usize>>,
    large: Vec<i64>,
    /// Where to look for a place, by its first position. A stale slot only costs a second listing.
    slots: Box<[u32; SLOTS]>,
}

impl Default for Sums {
    fn default() -> Self {
        Self { places: Vec::new(), apart: Vec::new(), large: Vec::new(), slots: Box::new([0; _]) }
    }
}

impl Sums {
    pub fn start(&mut self, bookmark: Positions) {
        self.places.clear();
        // Growing would copy it to fresh pages, and pages that are never touched cost nothing.
        self.places.reserve(SLOTS);
        self.apart.clear();
        self.large.clear();
        self.places.push(Place::new(bookmark, APART));
    }

    pub fn move_bookmark(&mut self, positions: Positions) {
        self.places[BOOKMARK] = Place::new(positions, APART);
    }

    #[inline(always)]
    pub fn find(&mut self, positions: Positions, subject: u32) -> usize {
        let slot = (positions[0] as usize).wrapping_add(subject as usize * 1237) % SLOTS;
        let index = self.slots[slot] as usize;
        match self.places.get(index) {
            Some(known) if known.subject == subject && (0..3).all(|at| known.positions[at] == positions[at]) => index,
            _ => {
                self.slots[slot] = self.places.len() as u32;
                self.places.push(Place::new(positions, subject));
                self.places.len() - 1
            }
        }
    }

    /// Lists one row of any costs, where `find` will not add to it.
    pub fn list_apart(&mut self, positions: Positions, subject: u32, costs: &[i64]) -> usize {
        self.apart.push(self.large.len()..self.large.len() + costs.len());
        self.large.extend_from_slice(costs);
        self.places.push(Place::new(positions, subject | APART));
        self.places.len() - 1
    }

    /// Each place's index, and its costs if it is apart.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Place, Option<&[i64]>)> {
        let mut apart = self.apart.iter().map(|costs| &self.large[costs.clone()]);
        let places = self.places.iter().enumerate().skip(BOOKMARK + 1);
        places.map(move |(index, place)| (index, place, (place.subject & APART != 0).then(|| apart.next()).flatten()))
    }
}
