//! The second stage, in parallel: sums a block's rows by site. A function's contexts lie side by side
//! in a file, so a block has far fewer sites than rows, and little is left for the last stage.

use anyhow::anyhow;

use super::dialect::Dialect;
use super::faults::Faults;
use super::header::Layout;
use super::numbers::{self, BadCost, Step};
use super::outline::{Callee, Outline, Owner, Role};
use super::quick::{Cursor, Quick, Shape, add_aside};
use super::sums::{BOOKMARK, Positions, Sums};
use super::vector::line_end;
use crate::formats::input::Block;
use crate::profile::{Interner, OVERFLOW};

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
    pub subjects: Interner<usize, (Owner, Option<Callee>)>,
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
        self.subjects.clear();
        self.calls.clear();
        let (padded, mut cursor, mut owner) = (block.padded(), Cursor { at: 0, place: BOOKMARK }, None);
        for run in &outline.runs {
            let layout = &outline.layouts[run.owner.layout as usize];
            let shape = |subject| Shape { positions: layout.positions, columns: layout.columns.len(), subject };
            let end = run.bytes.end as usize;
            cursor.at = run.bytes.start as usize;
            // Valgrind departs from its own specification: a call or a jump does not move the position.
            let stays = layout.dialect == Dialect::Callgrind;
            match run.first {
                Role::SelfCost => {}
                Role::Site if stays => cursor.at = line_end(padded, cursor.at) + 1,
                Role::Site => _ = self.any_row(padded, &mut cursor, layout, None, faults),
                Role::Call { count, callee, entry } => {
                    let (before, subject) = (cursor.place, self.subjects.intern((run.owner, Some(callee))) as u32);
                    let added = add_aside(padded, cursor, &shape(subject), &mut self.sums).map(|next| cursor = next);
                    if added.or_else(|| self.any_row(padded, &mut cursor, layout, Some(subject), faults)).is_some() {
                        let last = &self.sums.places[before].positions;
                        let entry = entry.zip(layout.line_column).map(|(step, column)| step.from(last[column]));
                        self.count_calls(cursor.place, count, entry);
                    }
                    cursor.place = if stays { before } else { cursor.place };
                }
            }
            while cursor.at < end {
                owner.take_if(|(known, _)| *known != run.owner);
                let (_, subject) = *owner.get_or_insert_with(|| (run.owner, self.subjects.intern((run.owner, None))));
                cursor = quick.add_rows(padded, cursor, end, &shape(subject as u32), &mut self.sums);
                if cursor.at < end {
                    self.any_row(padded, &mut cursor, layout, Some(subject as u32), faults);
                }
            }
        }
        self.last = self.sums.places[cursor.place].positions;
    }

    fn count_calls(&mut self, place: usize, count: u64, entry: Option<i64>) {
        self.calls.resize(self.calls.len().max(place + 1), (0, None));
        let (calls, line) = &mut self.calls[place];
        (*calls, *line) = (calls.saturating_add(count), line.or(entry));
    }

    /// Reads or skips one row, however it is spelled. Without a subject, only its position counts.
    #[inline(never)]
    fn any_row(
        &mut self,
        padded: &[u8],
        cursor: &mut Cursor,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Option<()> {
        const MALFORMED: &str = "skipped a row with a malformed number";
        let start = cursor.at;
        cursor.at = line_end(padded, start) + 1;
        let mut words = numbers::words(&padded[start..cursor.at]);
        let mut positions = self.sums.places[cursor.place].positions;
        positions[layout.positions..].fill(0);
        for position in &mut positions[..layout.positions] {
            match words.next().map(Step::parse) {
                Some(Some(step)) => *position = step.from(*position),
                Some(None) => return faults.skip(start, MALFORMED),
                None => return faults.skip(start, "skipped a row with too few positions"),
            }
        }
        let Some(subject) = subject else {
            self.sums.move_bookmark(positions);
            cursor.place = BOOKMARK;
            return Some(());
        };
        self.costs.clear();
        for word in words {
            match numbers::cost(word) {
                Ok(cost) => self.costs.push(cost),
                Err(BadCost::Malformed) => return faults.skip(start, MALFORMED),
                Err(BadCost::TooLarge) => faults.refuse(start, anyhow!(OVERFLOW)),
            }
        }
        if self.costs.len() > layout.columns.len() {
            if layout.columns.is_empty() {
                let remedy = "add one, such as `events: Ir`, above this line";
                faults.refuse(start, anyhow!("costs appear before any `events:` header; {remedy}"));
            }
            faults.damage(start, "ignored costs beyond those that `events:` names");
            self.costs.truncate(layout.columns.len());
        }
        cursor.place = self.sums.list_apart(positions, subject, &self.costs);
        Some(())
    }
}
