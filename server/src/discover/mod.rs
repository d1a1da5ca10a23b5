//! Finds the recordings of a workspace, and chooses the one to show.

mod choose;
mod discovery;
mod enclosing;
mod error;
mod profile_files;
mod recorded_runs;
mod scanner;

pub use choose::{Decision, OnDisk, Outcome, Rank, Search, Shown, Situation, Verdict, choose};
pub use discovery::Discovery;
pub use enclosing::{OpenMark, enclosing_workspace, workspace_with_runs};
pub use error::LoadError;
pub use profile_files::{ProfileFiles, Stamp, display_path, leads_outside};
