//! The second stage, in parallel: sums a block's rows by site. A function's contexts lie side by side
//! in a file, so a block has far fewer sites than rows, and little is left for the last stage.

use anyhow::anyhow;
use fearless_simd::{Level, Simd, dispatch};

use super::faults::Faults;
use super::header::Layout;
use super::numbers::{self, BadCost, Step};
use super::outline::{Call, First, Outline, Run};
use super::quick::{Cursor, Quick, add_aside};
use super::sums::{BOOKMARK, Positions, Sums};
use crate::formats::input::Block;
use crate::profile::OVERFLOW;

/// Stands for the position at which the block before ended, which another thread may not have found
/// yet. No address or line is anywhere near it.
const CARRIED: i64 = i64::MIN;

/// A position that may be relative to the end of the block before, made absolute.
pub fn settle(positions: Positions, carried: Positions) -> Positions {
    std::array::from_fn(|column| match positions[column].wrapping_sub(CARRIED) {
        offset if offset.unsigned_abs() < 1 << 56 => carried[column].wrapping_add(offset),
        _ => positions[column],
    })
}

#[derive(Default)]
pub struct Tally {
    pub sums: Sums,
    /// By place, as far as the last that is a call: the number of calls, and their callee's first line.
    pub calls: Vec<(u64, Option<i64>)>,
    /// What the next block's first relative position adds to.
    pub last: Positions,
    costs: Vec<i64>,
}

impl Tally {
    pub fn sum(&mut self, level: Level, block: &Block, outline: &Outline, faults: &mut Faults, quick: &mut Quick) {
        self.sums.start([CARRIED; _]);
        self.calls.clear();
        let place = dispatch!(level, simd => self.add_runs(simd, block.padded(), outline, faults, quick));
        self.last = self.sums.places[place].positions;
    }

    /// Returns the place of the last row.
    #[inline(always)]
    fn add_runs<S: Simd>(
        &mut self,
        simd: S,
        padded: &[u8],
        outline: &Outline,
        faults: &mut Faults,
        quick: &mut Quick,
    ) -> usize {
        let mut place = BOOKMARK;
        for &Run { start, end, shape, first } in &outline.runs {
            let (mut cursor, end) = (Cursor { at: start as usize, place }, end as usize);
            let layout = || outline.layout(shape.subject);
            match first {
                First::SelfCost => {}
                First::Site => cursor = self.any_row(padded, cursor, layout(), None, faults).unwrap_or_else(|next| next),
                First::Call(call) => cursor = self.call(simd, padded, cursor, outline, call, faults),
            }
            while cursor.at < end {
                cursor = quick.add_rows(simd, padded, cursor, end, shape, &mut self.sums);
                if cursor.at < end {
                    let read = self.any_row(padded, cursor, layout(), Some(shape.subject), faults);
                    cursor = read.unwrap_or_else(|next| next);
                }
            }
            place = cursor.place;
        }
        place
    }

    #[inline(never)]
    fn call<S: Simd>(
        &mut self,
        simd: S,
        padded: &[u8],
        cursor: Cursor,
        outline: &Outline,
        call: u32,
        faults: &mut Faults,
    ) -> Cursor {
        let Call { count, entry, shape } = outline.calls[call as usize];
        let layout = outline.layout(shape.subject);
        let read = add_aside(simd, padded, cursor, shape, &mut self.sums)
            .map_or_else(|| self.any_row(padded, cursor, layout, Some(shape.subject), faults), Ok);
        let Ok(next) = read else { return read.unwrap_or_else(|next| next) };
        let last = &self.sums.places[cursor.place].positions;
        let entry = entry.zip(layout.line_column).map(|(step, column)| step.from(last[column]));
        self.count_calls(next.place, count, entry);
        if layout.dialect.sites_move_position() { next } else { Cursor { place: cursor.place, ..next } }
    }

    fn count_calls(&mut self, place: usize, count: u64, entry: Option<i64>) {
        self.calls.resize(self.calls.len().max(place + 1), (0, None));
        let (calls, line) = &mut self.calls[place];
        (*calls, *line) = (calls.saturating_add(count), line.or(entry));
    }

    /// Reads one row, however it is spelled, and returns the cursor after it: as an error if the row
    /// was skipped. Without a subject, only its position counts.
    #[inline(never)]
    fn any_row(
        &mut self,
        padded: &[u8],
        cursor: Cursor,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Result<Cursor, Cursor> {
        let at = memchr::memchr(b'\n', &padded[cursor.at..]).map_or(padded.len(), |length| cursor.at + length + 1);
        match self.add_words(numbers::words(&padded[cursor.at..at]), cursor, layout, subject, faults) {
            Some(place) => Ok(Cursor { at, place }),
            None => Err(Cursor { at, ..cursor }),
        }
    }

    fn add_words<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a [u8]>,
        Cursor { at, place }: Cursor,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Option<usize> {
        const MALFORMED: &str = "skipped a row with a malformed number";
        let mut positions = self.sums.places[place].positions;
        positions[layout.positions..].fill(0);
        for position in &mut positions[..layout.positions] {
            match words.next().map(Step::parse) {
                Some(Some(step)) => *position = step.from(*position),
                Some(None) => return faults.skip(at, MALFORMED),
                None => return faults.skip(at, "skipped a row with too few positions"),
            }
        }
        let Some(subject) = subject else {
            self.sums.move_bookmark(positions);
            return Some(BOOKMARK);
        };
        self.costs.clear();
        for word in words {
            match numbers::cost(word) {
                Ok(cost) => self.costs.push(cost),
                Err(BadCost::Malformed) => return faults.skip(at, MALFORMED),
                Err(BadCost::TooLarge) => faults.refuse(at, anyhow!(OVERFLOW)),
            }
        }
        if self.costs.len() > layout.columns.len() {
            if layout.columns.is_empty() {
                let remedy = "add one, such as `events: Ir`, above this line";
                faults.refuse(at, anyhow!("costs appear before any `events:` header; {remedy}"));
            }
            faults.damage(at, "ignored costs beyond those that `events:` names");
            self.costs.truncate(layout.columns.len());
        }
        Some(self.sums.list_apart(positions, subject, &self.costs))
    }
}
