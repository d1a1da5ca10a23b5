//! A piece of a text, and where its rows start.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// How many bytes vector code looks at in one step.
pub const WINDOW: usize = 64;
/// Zeros after the text, so that a look may pass its end.
const PADDING: usize = 2 * WINDOW;

/// Whole rows, each ending in a line feed.
#[derive(Default)]
pub struct Block {
    buffer: Vec<u8>,
    /// Of each row and of what would follow the last. With them, no row waits for the scan of
    /// another.
    starts: Vec<u32>,
    rows: usize,
    /// This is the last row alone, and its line feed is ours.
    pub unterminated: bool,
}

impl Block {
    pub fn count(&self) -> usize {
        self.rows
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts[..=self.rows]
    }

    /// Without its line feed.
    #[inline]
    pub fn row(&self, index: usize) -> &[u8] {
        &self.buffer[self.starts[index] as usize..self.starts[index + 1] as usize - 1]
    }

    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.starts[self.rows] as usize]
    }

    /// The text and some zeros, so that a scanner can look ahead with no special case at the end.
    pub fn padded(&self) -> &[u8] {
        &self.buffer[..self.text().len() + PADDING]
    }

    /// Bytes to fill before `end_at`.
    pub fn room(&mut self, bytes: Range<usize>) -> &mut [u8] {
        self.buffer
            .resize(self.buffer.len().max(bytes.end + PADDING), 0);
        &mut self.buffer[bytes]
    }

    pub fn end_at(&mut self, length: usize, unterminated: bool) {
        self.unterminated = unterminated;
        self.buffer[length..][..PADDING].fill(0);
        let (windows, _) = self.buffer[..length + WINDOW].as_chunks();
        self.rows = dispatch!(Level::new(), simd => find_starts(simd, windows, &mut self.starts));
    }
}

/// Writes from index 1 on, and returns the number of line feeds.
#[inline(always)]
fn find_starts<S: Simd>(simd: S, windows: &[[u8; WINDOW]], starts: &mut Vec<u32>) -> usize {
    const BATCH: usize = 8;
    let mut rows = 0;
    for (after, window) in (1..).step_by(WINDOW).zip(windows) {
        if starts.len() <= rows + WINDOW {
            starts.resize(2 * rows + 2 * WINDOW, 0);
        }
        let mut ends = u8x64::load_array_ref(simd, window)
            .simd_eq(b'\n')
            .to_bitmask();
        let room = &mut starts[rows + 1..][..WINDOW];
        rows += ends.count_ones() as usize;
        // Writing too many costs less than a branch that cannot be foreseen.
        for batch in room.as_chunks_mut::<BATCH>().0 {
            for start in batch {
                (*start, ends) = (after + ends.trailing_zeros(), ends & ends.wrapping_sub(1));
            }
            if ends == 0 {
                break;
            }
        }
    }
    rows
}
