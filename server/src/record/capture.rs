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
    pub commit: Option<String>,
    pub ended: SystemTime,
    pub witnessed: Witnessed,
}
