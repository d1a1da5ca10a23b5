//! A block's costs, summed by place.

const SLOTS: usize = 1 << 14;
/// Marks the subject of a place that nothing is to be added to.
const APART: u32 = 1 << 31;

pub type Positions = [i64; 3];

#[derive(Clone, Copy)]
pub struct Place {
    pub positions: Positions,
    subject: u32,
}

impl Place {
    /// An index into `Tally::subjects`.
    pub fn subject(&self) -> usize {
        (self.subject & !APART) as usize
    }
}

/// A sum of costs for each place. A place may be listed more than once.
pub struct Sums {
    pub places: Vec<Place>,
    pub values: Vec<i64>,
    pub width: usize,
    /// Where to look for a place, by its first position. A stale slot only costs a second listing.
    slots: Box<[u32; SLOTS]>,
}

impl Default for Sums {
    fn default() -> Self {
        Self { places: Vec::new(), values: Vec::new(), width: 0, slots: Box::new([0; _]) }
    }
}

impl Sums {
    /// The index of a place, of whose positions only the first `N` count.
    #[inline(always)]
    pub fn find<const N: usize>(&mut self, positions: [i64; N], subject: u32) -> usize {
        let slot = (positions[0] as usize).wrapping_add(subject as usize * 1237) % SLOTS;
        let index = self.slots[slot] as usize;
        match self.places.get(index) {
            Some(known) if known.subject == subject && (0..N).all(|at| known.positions[at] == positions[at]) => index,
            _ => {
                self.slots[slot] = self.places.len() as u32;
                self.list(std::array::from_fn(|at| *positions.get(at).unwrap_or(&0)), subject)
            }
        }
    }

    #[inline(never)]
    fn list(&mut self, positions: Positions, subject: u32) -> usize {
        self.places.push(Place { positions, subject });
        self.values.resize(self.values.len() + self.width, 0);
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
}
