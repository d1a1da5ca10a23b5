//! The second stage, in parallel: sums a block's rows of numbers by position.
//!
//! All the tuned code is in this module. `Tally::any_row` is the plain parser, and defines the
//! result; `predict` is a fast path in front of it. The rest of the reader sees only `Total`s.

mod predict;
mod sums;

use anyhow::{Result, anyhow};
use fearless_simd::{Level, Simd, dispatch};
pub use predict::CostCache;
use predict::{Cursor, add_call_row};
pub use sums::Positions;
use sums::{BOOKMARK, Sums};

use super::dialect::Dialect;
use super::faults::Faults;
use super::header::Layout;
use super::numbers::{self, BadCost, Step};
use super::outline::{Call, First, Kind, NumberRows, Outline};
use crate::formats::block::Block;
use crate::model::recorded::OVERFLOW;

/// Stands for the position at which the block before ended, which another thread may not have found
/// yet. No address or line is anywhere near it.
const CARRIED: i64 = i64::MIN;
/// A position within this distance of `CARRIED` is relative to it.
const NEAR_CARRIED: u64 = 1 << 56;

/// A position that may be relative to the end of the block before, made absolute.
fn absolute(position: i64, carried: i64) -> i64 {
    match position.wrapping_sub(CARRIED) {
        offset if offset.unsigned_abs() < NEAR_CARRIED => carried.wrapping_add(offset),
        _ => position,
    }
}

/// Some rows of one subject at one position, added up.
pub struct Total<'a> {
    /// An index into `Outline::subjects`.
    pub subject: usize,
    pub positions: Positions,
    /// By column. Trailing zeros may be missing.
    pub costs: &'a [i64],
    pub calls: u64,
    /// The line at which the callee is entered.
    pub entry: Option<i64>,
}

/// The sums of one block.
#[derive(Default)]
pub struct Tally {
    sums: Sums,
    /// By sum, as far as the last that is a call: the number of calls, and their callee's first
    /// line.
    calls: Vec<(u64, Option<i64>)>,
    /// What the next block's first relative position adds to.
    last: Positions,
    costs: Vec<i64>,
}

impl Tally {
    pub fn sum(
        &mut self,
        block: &Block,
        outline: &Outline,
        faults: &mut Faults,
        cache: &mut CostCache,
    ) {
        self.sums.start([CARRIED; _]);
        self.calls.clear();
        let sum =
            dispatch!(Level::new(), simd => self.add_all(simd, block, outline, faults, cache));
        self.last = self.sums.list[sum].positions;
    }

    /// Hands over each total. `carried` is the position at which the block before ended, and is
    /// moved to the end of this one.
    #[inline]
    pub fn each_total(
        &self,
        outline: &Outline,
        carried: &mut Positions,
        mut take: impl FnMut(Total) -> Result<()>,
    ) -> Result<()> {
        let start = *carried;
        let resolve =
            |at: &Positions| std::array::from_fn(|column| absolute(at[column], start[column]));
        for (index, sum, large) in self.sums.iter() {
            let (layout, small) = (
                outline.layout(sum.subject() as u32),
                sum.small.0.map(i64::from),
            );
            let is_call = matches!(outline.subjects[sum.subject()].kind, Kind::Call(_));
            let (calls, entry) = self
                .calls
                .get(index)
                .filter(|_| is_call)
                .copied()
                .unwrap_or_default();
            take(Total {
                subject: sum.subject(),
                positions: resolve(&sum.positions),
                costs: large.unwrap_or(&small[..small.len().min(layout.columns.len())]),
                calls,
                entry: entry
                    .zip(layout.line_column)
                    .map(|(entry, column)| absolute(entry, start[column])),
            })?;
        }
        *carried = resolve(&self.last);
        Ok(())
    }

    /// Returns the sum of the last row.
    #[inline(always)]
    fn add_all<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        outline: &Outline,
        faults: &mut Faults,
        cache: &mut CostCache,
    ) -> usize {
        let mut sum = BOOKMARK;
        for &NumberRows {
            start,
            end,
            shape,
            first,
        } in &outline.number_rows
        {
            let (mut cursor, end) = (
                Cursor {
                    row: start as usize,
                    sum,
                },
                end as usize,
            );
            let layout = || outline.layout(shape.subject);
            match first {
                First::SelfCost => {}
                First::Site => {
                    cursor = cursor.next(self.any_row(block, cursor, layout(), None, faults))
                }
                First::Call(call) => {
                    cursor = cursor.next(self.call(simd, block, cursor, outline, call, faults))
                }
            }
            while cursor.row < end {
                cursor = cache.add_rows(simd, block, cursor, end, shape, &mut self.sums);
                if cursor.row < end {
                    cursor = cursor.next(self.any_row(
                        block,
                        cursor,
                        layout(),
                        Some(shape.subject),
                        faults,
                    ));
                }
            }
            sum = cursor.sum;
        }
        sum
    }

    /// Returns the row's sum, if later rows are relative to it.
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
        let Call {
            count,
            entry,
            shape,
        } = outline.calls[call as usize];
        let layout = outline.layout(shape.subject);
        let sum = add_call_row(simd, block, cursor, shape, &mut self.sums)
            .or_else(|| self.any_row(block, cursor, layout, Some(shape.subject), faults))?;
        let last = &self.sums.list[cursor.sum].positions;
        let entry = entry
            .zip(layout.line_column)
            .map(|(step, column)| step.from(last[column]));
        self.count_calls(sum, count, entry);
        layout.dialect.sites_move_position().then_some(sum)
    }

    fn count_calls(&mut self, sum: usize, count: u64, entry: Option<i64>) {
        self.calls.resize(self.calls.len().max(sum + 1), (0, None));
        let (calls, line) = &mut self.calls[sum];
        (*calls, *line) = (calls.saturating_add(count), line.or(entry));
    }

    /// The sum of one row, however it is spelled, unless it is skipped. Without a subject, only its
    /// position counts.
    #[inline(never)]
    fn any_row(
        &mut self,
        block: &Block,
        Cursor { row, sum }: Cursor,
        layout: &Layout,
        subject: Option<u32>,
        faults: &mut Faults,
    ) -> Option<usize> {
        const MALFORMED: &str = "skipped a row with a malformed number";
        const RELATIVE: &str =
            "only positions may be relative, so a cost of `*` or `+N` counts as 0 or N";
        let mut words = numbers::words(block.row(row));
        let mut positions = self.sums.list[sum].positions;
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
            // Costs cannot be read as relative, since `-N` is a negative one in other files.
            if matches!(word[0], b'*' | b'+') {
                faults.damage(row, RELATIVE);
            }
            match numbers::cost(word) {
                Ok(cost) => self.costs.push(cost),
                Err(BadCost::Malformed) => return faults.skip(row, MALFORMED),
                // Xdebug subtracts unsigned times, which wrap if its clock steps back.
                Err(BadCost::TooLarge) if layout.dialect == Dialect::Xdebug => {
                    faults.damage(row, "took a time that has wrapped around for 0");
                    self.costs.push(0);
                }
                Err(BadCost::TooLarge) => faults.refuse(row, anyhow!(OVERFLOW)),
            }
        }
        if self.costs.len() > layout.columns.len() {
            if layout.columns.is_empty() {
                let remedy = "add one, such as `events: Ir`, above this line";
                faults.refuse(
                    row,
                    anyhow!("costs appear before any `events:` header; {remedy}"),
                );
            }
            faults.damage(row, "ignored costs beyond those that `events:` names");
            self.costs.truncate(layout.columns.len());
        }
        Some(self.sums.list_apart(positions, subject, &self.costs))
    }
}
