//! `profhint record`, with each profiler for real.

mod benchmarks;
mod builds;
mod choosing;
mod conduct;
mod endings;
mod files;
mod node;
mod old_builds;
mod process;
mod profilers;
mod programs;
mod python;
mod unchanged;
mod waiting;
mod workspaces;
