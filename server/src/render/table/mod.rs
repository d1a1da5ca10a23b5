//! A table as text, CSV, Markdown or JSON.

mod contents;
mod order;
mod readable;
mod records;

use std::io::Write;

use anyhow::Result;
pub use contents::{Sort, Table};

/// What a table is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

impl Table<'_> {
    pub fn write(&self, format: Format, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(width, out),
            Format::Markdown => self.write_markdown(out),
            Format::Csv => self.write_csv(out),
            Format::Json => self.write_json(out),
        }
    }
}
