//! Folded stacks: `root;…;leaf WEIGHT`.

mod frames;
mod rows;
mod sums;

use anyhow::Result;
use rows::Columns;

use super::builder::Builder;
use super::format::{FileNames, Format, Sniff};
use super::input::{self, Input};
use super::pipeline::each_line;

/// Almost any text that ends in numbers fits, so it is tried last.
pub static FORMAT: Format = Format {
    name: "folded stacks",
    sniff: Sniff::Text(rows::sniff),
    read,
    file_names: FileNames {
        extensions: &["folded", "collapsed", "stacks", "austin", "txt"],
        marks: &[".folded", ".collapsed"],
        ..FileNames::NONE
    },
    is_vague: true,
    ..Format::DEFAULT
};

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let head = input::text(&input.head).into_owned();
    let columns = Columns::of(&head);
    let mut sums = sums::Sums::new(columns);
    let mut frames = frames::Frames::new(&head);
    each_line(input, |number, row| {
        if rows::is_comment(row) && !rows::is_stack_with_a_hash(row) {
            return Ok(());
        }
        let Some((stack, weights)) = columns.split(row) else {
            builder.damaged(number, "skipped a row that does not end in a weight");
            return Ok(());
        };
        sums.add(frames.sample(stack, &mut builder.profile)?, weights);
        Ok(())
    })?;
    sums.finish(&mut builder.profile, frames.is_austin)
}
