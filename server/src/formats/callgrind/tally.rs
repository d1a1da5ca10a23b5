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
use crate::formats::block::Block;
use crate::profile::OVERFLOW;

/// Stands for the position at which the block before ended, which another thread may not have found
/// yet. No address or line is anywhere near it.
const CARRIED: i64 = i64::MIN;

/// A position that may be relative to the end of the block before, made absolute.
pub fn settle(position: i64, carried: i64) -> i64 {
    match position.wrapping_sub(CARRIED) {
        offset if offset.unsigned_abs() < 1 << 56 => carried.wrapping_add(offset),
        _ => position,
    }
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
    pub fn sum(&mut self, block: &Block, outline: &Outline, faults: &mut Faults, quick: &mut Quick) {
        self.sums.start([CARRIED; _]);
        self.calls.clear();
        let place = dispatch!(Level::new(), simd => self.add_runs(simd, block, outline, faults, quick));
        self.last = self.sums.places[place].positions;
    }

    /// Returns the place of the last row.
    #[inline(always)]
    fn add_runs<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        outline: &Outline,
        faults: &mut Faults,
        quick: &mut Quick,
    ) -> usize {
        let mut place = BOOKMARK;
        for &Run { start, end, shape, first } in &outline.runs {
            let (mut cursor, end) = (Cursor { row: start as usize, place }, end as usize);
            let layout = || outline.layout(shape.subject);
            match first {
                First::SelfCost => {}
                First::Site => cursor = cursor.next(self.any_row(block, cursor, layout(), None, faults)),
                First::Call(call) => cursor = cursor.next(self.call(simd, block, cursor, outline, call, faults)),
            }
            while cursor.row < end {
                cursor = quick.add_rows(simd, block, cursor, end, shape, &mut self.sums);
                if cursor.row < end {
                    cursor = cursor.next(self.any_row(block, cursor, layout(), Some(shape.subject), faults));
                }
            }
            place = cursor.place;
        }
        place
    }

    /// Returns the row's place, if later rows are relative to it.
    #[inline(never)]
    fn call<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        cursor: Cursor,
        outline: &Outline,
        call: u32,
        faults: &mut Faults,
    ) -> Option<usize> {
        let Call { count, entry, shape } = outline.calls[call as usize];
        let layout = outline.layout(shape.subject);
        let place = add_aside(simd, block, cursor, shape, &mut self.sums)
            .or_else(|| self.any_row(block, cursor, layout, Some(shape.subject), faults))?;
        let last = &self.sums.places[cursor.place].positions;
        let entry = entry.zip(layout.line_column).map(|(step, column)| step.from(last[column]));
        self.count_calls(place, count, entry);
        layout.dialect.sites_move_position().then_some(place)
    }

    fn count_calls(&mut self, place: usize, count: u64, entry: Option<i64>) {
        self.calls.resize(self.calls.len().max(place + 1), (0, None));
        let (calls, line) = &mut self.calls[place];
        (*calls, *line) = (calls.saturating_add(count), line.or(entry));
    }

    /// The place of one row, however it is spelled, unless it is skipped. Without a subject, only its
    /// position counts.
    #[inline(never)]
    fn any_row(
        &mut self,
        block: &Block,
        Cursor { row, place }: Cursor,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Option<usize> {
        const MALFORMED: &str = "skipped a row with a malformed number";
        let mut words = numbers::words(block.row(row));
        let mut positions = self.sums.places[place].positions;
        positions[layout.positions..].fill(0);
        for position in &mut positions[..layout.positions] {
            match words.next().map(Step::parse) {
                Some(Some(step)) => *position = step.from(*position),
                Some(None) => return faults.skip(row, MALFORMED),
                None => return faults.skip(row, "skipped a row with too few positions"),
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
                Err(BadCost::Malformed) => return faults.skip(row, MALFORMED),
                Err(BadCost::TooLarge) => faults.refuse(row, anyhow!(OVERFLOW)),
            }
        }
        if self.costs.len() > layout.columns.len() {
            if layout.columns.is_empty() {
                let remedy = "add one, such as `events: Ir`, above this line";
                faults.refuse(row, anyhow!("costs appear before any `events:` header; {remedy}"));
            }
            faults.damage(row, "ignored costs beyond those that `events:` names");
            self.costs.truncate(layout.columns.len());
        }
        Some(self.sums.list_apart(positions, subject, &self.costs))
    }
}
