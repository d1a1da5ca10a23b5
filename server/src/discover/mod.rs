//! Finds the recordings of a workspace, and chooses the one to show.

mod choose;
mod discovery;

mod profile_files;
mod recorded_runs;
mod scanner;

pub use choose::{Decision, OnDisk, Outcome, Rank, Search, Shown, Situation, Verdict, choose};
pub use discovery::Discovery;

pub use profile_files::{
    ProfileFiles, Stamp, display_path, leads_outside, name_of_file, name_of_files,
};
