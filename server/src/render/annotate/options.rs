//! What the report is to show.

use std::path::PathBuf;

use anyhow::Result;

use crate::analysis::find_metric;
use crate::engine::Snapshot;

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

/// The flags of `profhint annotate` that name metrics.
pub struct Metrics<'a> {
    pub show: &'a [String],
    /// Each perhaps with its own threshold.
    pub sort: &'a [(String, Option<f64>)],
    /// For the first of `sort`, if none has its own.
    pub threshold: f64,
    /// Without names, only the snapshot's metric is shown, and not the others after it.
    pub is_one_chosen: bool,
}

impl Options {
    /// Looks the metrics up. The other flags are left for the caller to set.
    pub fn new(snapshot: &Snapshot, metrics: Metrics) -> Result<Self> {
        let about = &snapshot.placed.about;
        let first = snapshot.selection.metric;
        let others =
            (0..about.metrics.len()).filter(|&other| other != first && !metrics.is_one_chosen);
        let all = Vec::from_iter([first].into_iter().chain(others));
        let show: Vec<_> = metrics
            .show
            .iter()
            .map(|name| find_metric(about, name))
            .collect::<Result<_>>()?;
        let mut sort = Vec::new();
        for (name, threshold) in metrics.sort {
            sort.push((find_metric(about, name)?, threshold.unwrap_or(0.0)));
        }
        if sort.is_empty() {
            sort.extend(all.iter().map(|&metric| (metric, 0.0)));
        }
        if metrics
            .sort
            .iter()
            .all(|(_, threshold)| threshold.is_none())
        {
            sort[0].1 = metrics.threshold;
        }
        let filters = snapshot.selection.in_force(&snapshot.placed);
        Ok(Self {
            profile: [snapshot.run.file_names(), filters].concat().join(" "),
            show: if show.is_empty() { all } else { show },
            sort,
            ..Self::default()
        })
    }
}
