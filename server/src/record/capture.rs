//! What `profhint record` hands on to be placed.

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
    pub witnessed: Witnessed,
}
