//! A table as text, CSV, Markdown or JSON.

mod readable;
mod records;

use std::io::Write;

use anyhow::Result;
pub use records::write_rows;

use crate::queries::{Breakdown, TableShape};

/// What a table is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

/// People get a row for each definition, as in the editor. Scripts get one for each recorded
/// function, which they can sum as they like. `width` is that of the terminal.
pub fn write(
    breakdown: &Breakdown,
    shape: TableShape,
    format: Format,
    width: Option<usize>,
    out: &mut dyn Write,
) -> Result<()> {
    let keeps_variants = matches!(format, Format::Csv | Format::Json);
    let table = breakdown.table(&TableShape {
        keeps_variants,
        ..shape
    })?;
    match format {
        Format::Text => readable::write_text(&table, width, out),
        Format::Markdown => readable::write_markdown(&table, out),
        Format::Csv => records::write_csv(&table, out),
        Format::Json => records::write_json(&table, out),
    }
}
