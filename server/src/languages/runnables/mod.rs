//! The command that runs a `main`, a test or a benchmark.
//!
//! Each program is named here, never by the workspace. Names and paths from there are spelt so that
//! they cannot pass for options.

pub(super) mod cargo;
mod file;
pub(super) mod go;
pub(super) mod node;
pub(super) mod python;

pub use file::{Purpose, Runnable, RunnableFunction, SourceFile};
