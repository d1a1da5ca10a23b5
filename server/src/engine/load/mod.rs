//! Takes one run through the stages: files, `Recorded`, `Run`, `Placed`.
//!
//! A run comes from one of three places, and each has a file here that makes a `Recording` of it:
//! a profiler's files, a run file, or what `record` has just captured. From there on all three go
//! the same way, which `recording.rs` has.

mod built_texts;
mod capture;
mod options;
mod profile_files;
mod recording;
mod run_file;
mod streams;

pub use options::LoadOptions;
pub use recording::Recording;
