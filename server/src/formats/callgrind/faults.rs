//! What is wrong with a block's rows, by their offsets. Only the last stage knows their numbers.

use anyhow::Result;

use crate::formats::Skipped;
use crate::formats::input::{AtLine, Block};

#[derive(Default)]
pub struct Faults {
    damaged: Vec<(usize, &'static str)>,
    refusal: Option<(usize, anyhow::Error)>,
}

impl Faults {
    pub fn damage(&mut self, offset: usize, cause: &'static str) {
        self.damaged.push((offset, cause));
    }

    pub fn skip<T>(&mut self, offset: usize, cause: &'static str) -> Option<T> {
        self.damage(offset, cause);
        None
    }

    pub fn refuse(&mut self, offset: usize, cause: anyhow::Error) {
        if self.refusal.as_ref().is_none_or(|&(first, _)| offset < first) {
            self.refusal = Some((offset, cause));
        }
    }

    pub fn report(&mut self, block: &Block, mut line: u64, skipped: &mut Skipped) -> Result<()> {
        if let Some((offset, cause)) = self.refusal.take() {
            return Err(AtLine::error(line + block.count_lines(0..offset), cause));
        }
        self.damaged.sort_unstable();
        let mut counted = 0;
        for (offset, cause) in self.damaged.drain(..) {
            line += block.count_lines(std::mem::replace(&mut counted, offset)..offset);
            skipped.add(line, cause);
        }
        Ok(())
    }
}
