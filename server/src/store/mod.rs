//! What profhint keeps on disk: runs and their names, the run file, and a record of its exports.

mod disk;
mod ending;
mod eviction;
pub mod exports;
pub mod file;
mod info;
mod names;
mod recorded_by;
mod runs;
mod stored_run;
mod under_way;
mod workspaces;

pub use ending::{Ending, TIMED_OUT};
pub use info::{CLOCK_SLACK, RunInfo, nanoseconds, nanoseconds_of};
pub use names::{LATEST, PREVIOUS};
pub use recorded_by::{Against, Benchmark, RecordedBy, Terms};
pub use runs::Store;
pub use stored_run::StoredRun;
pub use under_way::{Announced, UnderWay};
pub use workspaces::key_of;
