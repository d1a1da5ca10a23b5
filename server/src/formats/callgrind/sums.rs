//! A block's costs, summed by place.

const SLOTS: usize = 1 << 14;
/// Marks the subject of a place that nothing is to be added to.
const APART: u32 = 1 << 31;
/// The most costs that a text of one word can hold.
pub const SHORT: usize = 4;
/// The index of a place that is only a position for later rows to be relative to.
pub const BOOKMARK: usize = 0;

pub type Positions = [i64; 3];

/// The row that last came after a place. Its text and subject lead to the same place again.
#[derive(Clone, Copy)]
pub struct Follower {
    /// The text of its positions, and the bits of a word that it takes up.
    pub text: u64,
    pub mask: u64,
    pub length: u8,
    pub subject: u32,
    pub place: u32,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub follower: Follower,
    /// A part of the sums of the first columns, kept at hand until the block ends.
    pub short: [i64; SHORT],
    pub positions: Positions,
    subject: u32,
}

impl Place {
    pub fn new(positions: Positions, subject: u32) -> Self {
        let follower = Follower { text: 1, mask: 0, length: 0, subject: 0, place: 0 };
        Self { follower, short: [0; _], positions, subject }
    }

    /// An index into `Tally::subjects`.
    pub fn subject(&self) -> usize {
        (self.subject & !APART) as usize
    }
}

/// A sum of costs for each place. A place may be listed more than once.
pub struct Sums {
    pub places: Vec<Place>,
    values: Vec<i64>,
    width: usize,
    /// Where to look for a place, by its first position. A stale slot only costs a second listing.
    slots: Box<[u32; SLOTS]>,
}

impl Default for Sums {
    fn default() -> Self {
        Self { places: Vec::new(), values: Vec::new(), width: 0, slots: Box::new([0; _]) }
    }
}

impl Sums {
    pub fn start(&mut self, columns: usize, bookmark: Positions) {
        self.width = columns.max(SHORT);
        self.places.clear();
        self.values.clear();
        self.list_apart(bookmark, 0);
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
                self.list(positions, subject)
            }
        }
    }

    #[inline]
    fn list(&mut self, positions: Positions, subject: u32) -> usize {
        self.places.push(Place::new(positions, subject));
        if self.values.len() < self.places.len() * self.width {
            self.values.resize(self.values.len() + 64 * self.width, 0);
        }
        self.places.len() - 1
    }

    /// Lists a place where `find` will not add to it: stale slots may point there too.
    pub fn list_apart(&mut self, positions: Positions, subject: u32) -> usize {
        self.list(positions, subject | APART)
    }

    #[inline(always)]
    pub fn of(&mut self, index: usize) -> &mut [i64] {
        &mut self.values[index * self.width..][..self.width]
    }

    /// Each place's index and whole sums. This ends the block.
    pub fn finish(&mut self) -> impl Iterator<Item = (usize, &Place, &[i64])> {
        let rows = self.places.iter().zip(self.values.chunks_exact_mut(self.width));
        rows.enumerate().skip(BOOKMARK + 1).map(|(index, (place, values))| {
            values.iter_mut().zip(place.short).for_each(|(sum, part)| *sum += part);
            (index, place, &*values)
        })
    }
}
