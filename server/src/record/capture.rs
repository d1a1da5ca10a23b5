//! What `profhint record` hands on to be placed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use crate::model::{Recorded, Witnessed};
use crate::store::RecordedBy;

/// The costs of a run, with all that is known of it.
pub struct Capture {
    pub recorded: Recorded,
    pub command: String,
    pub by: RecordedBy,
    /// The metric to open on, if not the one that the profiler declares.
    pub metric: Option<&'static str>,
    /// Its one metric is of the CPU, although the profiler does not say so.
    pub is_of_cpu: bool,
    pub commit: Option<String>,
    pub ended: SystemTime,
    pub witnessed: Arc<Witnessed>,
    /// As `Provenance::built_at`, for the sources that have no binary.
    pub built_at: BTreeMap<String, SystemTime>,
    /// Why it has no cost, if so. The run is kept all the same, for the sake of its ending.
    pub emptiness: Option<anyhow::Error>,
}
