//! What `profhint record` hands on to be read.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::model::Witnessed;
use crate::store::RecordedBy;

/// A profiler's files, with all that is known of the run that wrote them.
pub struct Capture {
    /// The files of each repeat.
    pub repeats: Vec<Vec<PathBuf>>,
    pub command: String,
    pub by: RecordedBy,
    /// The metric to open on, if not the one that the files declare.
    pub metric: Option<&'static str>,
    /// Its one metric is of the CPU, although the files do not say so.
    pub is_of_cpu: bool,
    pub commit: Option<String>,
    pub ended: SystemTime,
    pub witnessed: Witnessed,
}
