//! What profhint keeps on disk: runs and their names, the run file, and a record of its exports.

mod eviction;
pub mod exports;
pub mod file;
mod info;
mod runs;

pub use info::{Ending, RecordedBy, RunInfo, nanoseconds};
pub use runs::{LATEST, PREVIOUS, Store, StoredRun, key_of};
