//! What is known of a profile besides its costs. Every stage passes it on.

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::diagnostic::Diagnostic;
use super::intern::Interner;
use super::keys::LabelsId;
use super::metric::Metric;
use super::metric::MetricKind;
use super::waits::{WAITING, WALL};

/// The label that numbers the runs of which a profile is the mean.
pub const REPEAT: &str = "repeat";

/// The costliest single call of a group.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub cost: i64,
    pub call: u64,
}

/// How to record again so as to get what a profile lacks, in the terms of its profiler.
#[derive(Clone, Debug, Default)]
pub struct Remedies {
    pub calls: String,
    /// `None` if it is no fault for the format to have no lines.
    pub lines: Option<String>,
    /// `None` if the profiler has no setting for them.
    pub addresses: Option<String>,
}

/// A profile's metrics and labels, what it can tell, and what was wrong with its files.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The format's name, for people to read. No code decides anything by it.
    pub format: String,
    /// Identifies the format in run files, so it stays the same in every release.
    pub format_id: String,
    pub remedies: Remedies,
    pub metrics: Vec<Metric>,
    pub default_metric: Option<usize>,
    pub labels: Interner<LabelsId, Vec<(String, String)>>,
    /// By labels and metric, where the format numbers its calls.
    pub peaks: FxHashMap<(LabelsId, usize), Peak>,
    /// The command line that was profiled.
    pub command: Option<String>,
    /// `None` unless `record` made it.
    pub clock: Option<Clock>,
    pub descriptions: Vec<String>,
    /// What the stages so far have to tell the user.
    pub diagnostics: Vec<Diagnostic>,
    /// A file ends before its producer finished it.
    pub cut_short: bool,
    /// Names come from machine code, so they cannot be those of a script's functions.
    pub native: bool,
    /// Files are bare names that may lie in any folder.
    pub base_names: bool,
    /// Addresses are the binary's virtual ones, not offsets into its file.
    pub virtual_addresses: bool,
    /// The producer names each file that there is. For a frame that has none, no binary has one,
    /// and no script: it is built in, or was made from a string.
    pub knows_all_files: bool,
}

impl About {
    /// The column that has the waits among the costs of `metric`.
    pub fn waiting_part(&self, metric: usize) -> Option<usize> {
        match &self.metrics[metric] {
            whole if whole.name == WALL => self.column(WAITING),
            whole => (whole.kind == MetricKind::Waiting).then_some(metric),
        }
    }

    /// The column of the metric that has exactly this name.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }

    /// Whether samples differ in their labels, so that a filter could tell them apart.
    pub fn can_be_filtered(&self) -> bool {
        // One of the sets is the empty one.
        self.labels.count() > 2
    }
}
