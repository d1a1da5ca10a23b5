//! `profhint record`, with each profiler for real.

mod builds;
mod choosing;
mod conduct;
mod files;
mod node;
mod process;
mod profilers;
mod programs;
mod python;
mod unchanged;
mod workspaces;
