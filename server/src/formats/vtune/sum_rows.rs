//! Finds the sums that people add to a report in a spreadsheet, which would count its costs twice.

use super::layout::Row;

/// A sum may be rounded to fewer digits than its rows.
const TOLERANCE: f64 = 0.002;

/// Whether a row's text cells could be those of a sum, in any language, and its cost is this one.
pub fn is_sum_of(row: &Row, sum: f64) -> bool {
    row.may_be_sum && sum != 0.0 && (row.first_cost as f64 - sum).abs() <= sum.abs() * TOLERANCE
}

/// The first cost of the rows so far.
#[derive(Default)]
pub struct RunningSums {
    whole: f64,
    since_last_sum: f64,
}

impl RunningSums {
    /// Whether a row sums those above it, or those since the last sum.
    pub fn take_sum(&mut self, row: &Row) -> bool {
        let is_sum = row.indent == 0
            && (row.is_total && self.whole != 0.0
                || is_sum_of(row, self.whole)
                || is_sum_of(row, self.since_last_sum));
        if is_sum {
            self.since_last_sum = 0.0;
        }
        is_sum
    }

    pub fn add(&mut self, row: &Row) {
        self.whole += row.first_cost as f64;
        self.since_last_sum += row.first_cost as f64;
    }
}
