//! `profhint record`, with each profiler for real.

mod addresses;
mod benchmarks;
mod builds;
mod choosing;
mod conduct;
mod endings;
mod files;
mod joining;
mod live;
mod node;
mod old_builds;
mod process;
mod profilers;
mod programs;
mod python;
mod python_memory;
mod services;
mod unchanged;
mod under_load;
mod waiting;
mod workspaces;
