//! What is known of a profile besides its costs. Every stage passes it on.

use rustc_hash::FxHashMap;

use super::intern::Interner;
use super::keys::LabelsId;
use super::metric::Metric;

/// The costliest single call of a group.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub cost: i64,
    pub call: u64,
}

/// What is known of a profile besides its costs.
#[derive(Clone, Debug, Default)]
pub struct About {
    pub format: &'static str,
    pub metrics: Vec<Metric>,
    pub default_metric: Option<usize>,
    pub labels: Interner<LabelsId, Vec<(String, String)>>,
    pub peaks: FxHashMap<(LabelsId, usize), Peak>,
    pub command: Option<String>,
    pub descriptions: Vec<String>,
    pub warnings: Vec<String>,
    /// A file ends before its producer finished it.
    pub cut_short: bool,
    /// Names come from machine code, so they cannot be those of a script's functions.
    pub native: bool,
    /// Files are bare names that may lie in any folder.
    pub base_names: bool,
    /// Addresses are the binary's virtual ones, not offsets into its file.
    pub virtual_addresses: bool,
}
