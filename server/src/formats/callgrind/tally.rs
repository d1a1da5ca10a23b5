//! The second stage, in parallel: sums a block's rows by site. A function's contexts lie side by side
//! in a file, so a block has far fewer sites than rows, and little is left for the last stage.

use anyhow::anyhow;

use super::dialect::Dialect;
use super::faults::Faults;
use super::header::Layout;
use super::numbers::{self, BadCost, Step};
use super::outline::{Callee, Outline, Owner, Role};
use super::quick::{Halves, SHORT};
use super::sums::{Positions, Sums};
use super::vector::line_end;
use crate::formats::input::Block;
use crate::profile::{Interner, OVERFLOW};

/// Stands for the position at which the block before ended, which another thread may not have found
/// yet. No address or line is anywhere near it.
const CARRIED: i64 = i64::MIN;
/// The rows of a block cannot overflow with costs below this. A larger one gets a sum to itself.
const SMALL: u64 = 1 << 44;

/// A position that may be relative to the end of the block before, made absolute.
pub fn settle(positions: Positions, carried: Positions) -> Positions {
    std::array::from_fn(|column| match positions[column].wrapping_sub(CARRIED) {
        offset if offset.unsigned_abs() < 1 << 56 => carried[column].wrapping_add(offset),
        _ => positions[column],
    })
}

#[derive(Default)]
pub struct Tally {
    pub subjects: Interner<usize, (Owner, Option<Callee>)>,
    pub sums: Sums,
    /// By place, as far as the last that is a call: the number of calls, and their callee's first line.
    pub calls: Vec<(u64, Option<i64>)>,
    /// What the next relative position adds to.
    pub last: Positions,
    halves: Halves,
    costs: Vec<i64>,
}

impl Tally {
    pub fn sum(&mut self, block: &Block, outline: &Outline, faults: &mut Faults) {
        let widest = outline.layouts.iter().map(|layout| layout.columns.len()).max();
        self.sums.width = widest.unwrap_or(0).max(SHORT);
        self.sums.places.clear();
        self.sums.values.clear();
        self.subjects.clear();
        self.calls.clear();
        self.last = [CARRIED; _];
        let (padded, mut owner) = (block.padded(), None);
        for run in &outline.runs {
            let layout = &outline.layouts[run.owner.layout as usize];
            let (mut at, end, before) = (run.bytes.start as usize, run.bytes.end as usize, self.last);
            match run.first {
                Role::SelfCost => {}
                Role::Site if layout.dialect == Dialect::Callgrind => at = line_end(padded, at) + 1,
                Role::Site => _ = self.any_row(padded, &mut at, layout, None, faults),
                Role::Call { count, callee, entry } => {
                    let subject = self.subjects.intern((run.owner, Some(callee))) as u32;
                    let first_row = at + 1;
                    if let Some(place) = self.rows(padded, &mut at, first_row, layout, subject, faults) {
                        self.calls.resize(self.calls.len().max(place + 1), (0, None));
                        let (calls, line) = &mut self.calls[place];
                        *calls = calls.saturating_add(count);
                        *line = line.or(entry.zip(layout.line_column).map(|(step, column)| step.from(before[column])));
                    }
                    // Valgrind departs from its own specification: a call or a jump does not move the position.
                    if layout.dialect == Dialect::Callgrind {
                        self.last = before;
                    }
                }
            }
            if at < end {
                owner.take_if(|(known, _)| *known != run.owner);
                let (_, subject) = *owner.get_or_insert_with(|| (run.owner, self.subjects.intern((run.owner, None))));
                self.rows(padded, &mut at, end, layout, subject as u32, faults);
            }
        }
    }

    /// Adds the rows that start before `end`, and returns the place of the last.
    #[inline(always)]
    fn rows(
        &mut self,
        padded: &[u8],
        at: &mut usize,
        end: usize,
        layout: &Layout,
        subject: u32,
        faults: &mut Faults,
    ) -> Option<usize> {
        let (mut place, columns) = (None, layout.columns.len());
        while *at < end {
            let (halves, sums, last) = (&mut self.halves, &mut self.sums, &mut self.last);
            let quick = match layout.positions {
                1 => halves.add_rows::<1>(padded, at, end, columns, subject, last, sums),
                2 => halves.add_rows::<2>(padded, at, end, columns, subject, last, sums),
                _ => None,
            };
            place = quick.or_else(|| self.any_row(padded, at, layout, Some(subject), faults));
        }
        place
    }

    /// Reads one row, however it is spelled. Without a subject, only its position counts.
    #[inline(never)]
    fn any_row(
        &mut self,
        padded: &[u8],
        at: &mut usize,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Option<usize> {
        const MALFORMED: &str = "skipped a row with a malformed number";
        let start = std::mem::replace(at, line_end(padded, *at) + 1);
        let mut words = numbers::words(&padded[start..*at]);
        let mut positions = self.last;
        for position in &mut positions[..layout.positions] {
            match words.next().map(Step::parse) {
                Some(Some(step)) => *position = step.from(*position),
                Some(None) => return faults.skip(start, MALFORMED),
                None => return faults.skip(start, "skipped a row with too few positions"),
            }
        }
        self.costs.clear();
        for word in words.filter(|_| subject.is_some()) {
            match numbers::cost(word) {
                Ok(cost) => self.costs.push(cost),
                Err(BadCost::Malformed) => return faults.skip(start, MALFORMED),
                Err(BadCost::TooLarge) => faults.refuse(start, anyhow!(OVERFLOW)),
            }
        }
        self.last = positions;
        if self.costs.len() > layout.columns.len() {
            if layout.columns.is_empty() {
                let remedy = "add one, such as `events: Ir`, above this line";
                faults.refuse(start, anyhow!("costs appear before any `events:` header; {remedy}"));
            }
            faults.damage(start, "ignored costs beyond those that `events:` names");
            self.costs.truncate(layout.columns.len());
        }
        positions[layout.positions..].fill(0);
        let is_small = self.costs.iter().all(|cost| cost.unsigned_abs() < SMALL);
        let place =
            if is_small { self.sums.find(positions, subject?) } else { self.sums.list_apart(positions, subject?) };
        self.sums.of(place).iter_mut().zip(&self.costs).for_each(|(sum, cost)| *sum += cost);
        Some(place)
    }
}
