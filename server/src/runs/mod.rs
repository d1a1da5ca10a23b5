//! Finds a folder's recordings, chooses among them, and takes one through the stages.

mod choose;
mod discovery;
mod error;
pub mod exports;
mod profile_files;
mod recording;
mod scanner;
mod text_cache;

pub use choose::{Decision, OnDisk, Outcome, Search, Shown, Situation, Verdict, choose, previous};
pub use discovery::Discovery;
pub use error::LoadError;
pub use profile_files::{ProfileFiles, Stamp, display_path};
pub use recording::{LoadOptions, Progress, Recording};
