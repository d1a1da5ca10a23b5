//! What is wrong with a block's rows, by their indexes. Only the last stage knows their line
//! numbers.

use anyhow::Result;

use crate::formats::builder::Skipped;
use crate::formats::error::AtLine;

/// What is wrong in one block, by row.
#[derive(Default)]
pub struct Faults {
    damaged: Vec<(usize, &'static str)>,
    refusal: Option<(usize, anyhow::Error)>,
}

impl Faults {
    pub fn damage(&mut self, row: usize, cause: &'static str) {
        self.damaged.push((row, cause));
    }

    pub fn skip<T>(&mut self, row: usize, cause: &'static str) -> Option<T> {
        self.damage(row, cause);
        None
    }

    pub fn refuse(&mut self, row: usize, cause: anyhow::Error) {
        if self.refusal.as_ref().is_none_or(|&(first, _)| row < first) {
            self.refusal = Some((row, cause));
        }
    }

    pub fn report(&mut self, first_line: u64, skipped: &mut Skipped) -> Result<()> {
        if let Some((row, cause)) = self.refusal.take() {
            return Err(AtLine::error(first_line + row as u64, cause));
        }
        self.damaged.sort_unstable();
        self.damaged
            .drain(..)
            .for_each(|(row, cause)| skipped.add(first_line + row as u64, cause));
        Ok(())
    }
}
