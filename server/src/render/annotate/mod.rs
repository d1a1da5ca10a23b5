//! The report of `callgrind_annotate`, for any format.

mod columns;
mod figures;
mod functions;
mod options;
mod page;
mod sources;

use std::io::Write;

use anyhow::Result;
use figures::ReportCosts;
pub use options::{Metrics, Options};
use page::Report;

use crate::analysis::Selection;
use crate::model::Placed;

/// Writes the header, the totals, the functions and the source.
pub fn write(
    placed: &Placed,
    selection: &Selection,
    options: &Options,
    out: &mut dyn Write,
) -> Result<()> {
    let mut report = Report {
        placed,
        options,
        figures: ReportCosts::new(placed, selection, options),
        out,
    };
    report.write_header()?;
    let wholes = report.figures.wholes.clone();
    report.write_summary(&wholes, "PROGRAM TOTALS")?;
    let listed = report.listed_functions();
    report.write_functions(&listed)?;
    report.write_sources(&listed)
}

#[cfg(test)]
mod tests;
