//! VTune reports, from its command line or copied from its GUI.

mod cells;
mod columns;
mod layout;
mod number;
mod shapes;
mod sum_rows;

use anyhow::{Context, Result};
use cells::Splitter;
use layout::{BY_LINE, find_header};
use shapes::Shape;

use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Sniff};
use super::input::{self, Input};
use super::pipeline::each_line;
use crate::model::Code;

/// Each kind of report has its own `Shape`.
pub static FORMAT: Format = Format {
    name: "VTune",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        extensions: &["csv", "tsv", "txt"],
        ..FileNames::NONE
    },
    to_get_calls: "`vtune -report top-down` has calls",
    ..Format::DEFAULT
};

fn sniff(head: &str) -> Fit {
    match find_header(head) {
        Some(layout) if layout.columns.is_vtune && layout.columns.names_code() => Fit::Sure,
        Some(_) => Fit::Weak,
        None => Fit::No,
    }
}

fn is_index_header(row: &str) -> bool {
    let words = row.split(|next: char| !next.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .eq(["Index", "Function"])
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let head = input::text(&input.head).into_owned();
    let mut layout = find_header(&head).context("it has no header")?;
    layout.learn_from(&head);
    layout.declare_metrics(&mut builder.profile)?;
    let columns = &layout.columns;
    let mut shape: Box<dyn Shape> = match (columns.graph, columns.function, columns.stack) {
        (Some(_), ..) => Box::new(shapes::Gprof::new(layout.metrics[0])),
        (_, Some(_), Some(_)) => Box::<shapes::CallStacks>::default(),
        (_, None, Some(_)) => Box::<shapes::TopDown>::default(),
        _ => Box::<shapes::Flat>::default(),
    };
    if columns.assembly.is_some() {
        let message = "an assembly report does not say which file a line is in";
        builder.report(
            Code::NoLines
                .warning(message)
                .remedy(format!("use {BY_LINE}")),
        );
    }
    let (mut header, mut ended) = (String::new(), false);
    let (has_index, mut sums) = (columns.graph.is_some(), sum_rows::RunningSums::default());
    // Elsewhere, a caller's row repeats the cost of its callee.
    let callers_have_costs = !has_index && columns.function.is_none();
    each_line(input, |number, text| {
        if number == layout.header {
            header = text.to_owned();
        }
        // gprof-cc ends in an index, which may have no title.
        ended |= text.trim_start().starts_with("Index by function name")
            || has_index && is_index_header(text);
        if ended
            || number <= layout.header
            || text == header
            || cells::is_ruler(text)
            || ["war:", "vtune:", "amplxe:"]
                .iter()
                .any(|note| text.starts_with(note))
        {
            return Ok(());
        }
        let cells = layout.splitter.split(text);
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            shape.blank_row(builder);
            return Ok(());
        }
        // An editor may trim the empty cells of a row of tabs, but no other.
        let is_cut = cells.len() < layout.columns.count && !text.contains('\t')
            || text.matches('"').count() % 2 == 1;
        if is_cut && matches!(layout.splitter, Splitter::Delimited(_)) {
            builder.damaged(
                number,
                "skipped a row that has too few cells or an unclosed quote",
            );
            return Ok(());
        }
        match layout.row(number, &cells, builder)? {
            Some(row) if has_index || !sums.take_sum(&row) => {
                if !row.is_total && (callers_have_costs || !row.is_caller) {
                    sums.add(&row);
                }
                shape.row(row, builder)
            }
            _ => Ok(()),
        }
    })?;
    shape.finish(builder)
}
