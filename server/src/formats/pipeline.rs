//! Reads a text on several cores, in blocks of whole lines.

use anyhow::Result;

use super::block::Block;
use super::error::AtLine;
use super::input::{Input, text};
use super::stages;

/// The ordered stages take about a quarter of the work each, so more threads would only wait.
const MAX_THREADS: usize = 4;

/// `outline` runs in order, `digest` in parallel, and `merge` in order again, with the number of
/// the block's first line. They pass their findings on in a `Scratch`, which later blocks use
/// again. Each thread has a `digest` of its own.
pub fn run<Scratch: Default + Send>(
    input: &mut Input,
    mut outline: impl FnMut(&Block, &mut Scratch) + Send,
    mut digest: impl FnMut(&Block, &mut Scratch) + Clone + Sync,
    mut merge: impl FnMut(&Block, &mut Scratch, u64) -> Result<()> + Send,
) -> Result<()> {
    let (mut lines, mut is_unterminated) = (0, false);
    let outcome = stages::run::<(Block, Scratch)>(
        input.threads.unwrap_or(stages::cores().min(MAX_THREADS)),
        |(block, _)| input.next_block(block),
        |(block, scratch)| outline(block, scratch),
        move |(block, scratch)| digest(block, scratch),
        |job| {
            let first_line = lines + 1;
            let (block, scratch) = job.map_err(|cause| AtLine::error(first_line, cause))?;
            (lines, is_unterminated) = (lines + block.count() as u64, block.unterminated);
            merge(block, scratch, first_line)
        },
    );
    input.unterminated_line = is_unterminated.then_some(lines);
    outcome
}

/// Calls `read` with each line's number and text, while another thread reads and unpacks the next.
pub fn each_line(
    input: &mut Input,
    mut read: impl FnMut(u64, &str) -> Result<()> + Send,
) -> Result<()> {
    each_row(input, |number, row, _| read(number, &text(row)))
}

/// The same with bytes, and whether the row is a last one with no line end.
pub fn each_row(
    input: &mut Input,
    mut read: impl FnMut(u64, &[u8], bool) -> Result<()> + Send,
) -> Result<()> {
    let merge = |block: &Block, (): &mut (), first_line: u64| {
        (first_line..)
            .zip(0..block.count())
            .try_for_each(|(number, index)| {
                let row = block.row(index);
                read(
                    number,
                    row.strip_suffix(b"\r").unwrap_or(row),
                    block.unterminated,
                )
                .map_err(|cause| AtLine::error(number, cause))
            })
    };
    run(input, |_, ()| {}, |_, ()| {}, merge)
}
