//! Records, finds a folder's recordings, chooses among them, takes one through the stages, and stores it.

// Finding and choosing.
mod choose;
mod discovery;
mod earlier;
mod profile_files;
mod recorded_runs;
mod scanner;

// Recording.
mod capture;
mod enclosing;
pub mod record;

// Loading.
mod error;
mod placed_run;
mod recording;
mod streams;

// Keeping.
mod eviction;
pub mod exports;
pub mod file;
mod info;
mod store;

pub use capture::Capture;
pub use choose::{Decision, OnDisk, Outcome, Rank, Search, Shown, Situation, Verdict, choose};
pub use discovery::Discovery;
pub use earlier::{files_of, previous, run_name};
pub use enclosing::{OpenMark, enclosing_workspace, workspace_with_runs};
pub use error::LoadError;
pub use info::{Ending, RunInfo};
pub use placed_run::{Comparable, PlacedRun};
pub use profile_files::{ProfileFiles, Stamp, display_path, leads_outside};
pub use recording::{LoadOptions, Recording};
pub use store::{LATEST, PREVIOUS, Store, StoredRun};
pub use streams::Progress;
