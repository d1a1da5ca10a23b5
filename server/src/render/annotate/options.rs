//! What the report is to show.

use std::path::PathBuf;

/// The flags of `profhint annotate`, with metrics looked up.
#[derive(Default)]
pub struct Options {
    /// The name in the header.
    pub profile: String,
    /// Metrics, by index.
    pub show: Vec<usize>,
    /// Metrics, each with the percentage of it that the listed functions must reach.
    pub sort: Vec<(usize, f64)>,
    pub inclusive: bool,
    pub callers: bool,
    pub callees: bool,
    /// Annotate the files of the listed functions.
    pub auto: bool,
    /// How many lines are kept around one that has cost.
    pub context: usize,
    pub percentages: bool,
    pub include: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    /// Of the terminal, in columns.
    pub width: Option<usize>,
    pub colour: bool,
}
