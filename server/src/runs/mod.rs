//! Finds a folder's recordings, chooses among them, takes one through the stages, and stores it.

// Finding and choosing.
mod choose;
mod discovery;
mod earlier;
mod profile_files;
mod scanner;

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

pub use choose::{Decision, OnDisk, Outcome, Rank, Search, Shown, Situation, Verdict, choose};
pub use discovery::Discovery;
pub use earlier::{files_of, previous, run_name};
pub use error::LoadError;
pub use info::RunInfo;
pub use placed_run::{Comparable, PlacedRun};
pub use profile_files::{ProfileFiles, Stamp, display_path};
pub use recording::{LoadOptions, Recording};
pub use store::{LATEST, PREVIOUS, Store, StoredRun};
pub use streams::Progress;
