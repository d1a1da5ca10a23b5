//! `profhint record`, with each profiler for real.

mod choosing;
mod process;
mod profilers;
mod programs;
mod workspaces;
