//! A module a profiler, and one line in `PROFILERS`.

mod cprofile;
pub mod endpoint;
mod go_pprof;
mod go_trace;
mod heaptrack;
mod jfr;
mod jfr_chunks;
mod jfr_joining;
mod perf;
mod profiler;
mod py_spy;
mod python_hook;
mod python_memory;
mod rbspy;
mod sampler;
mod samply;
mod stackprof;
mod v8;
mod v8_joining;
mod valgrind;
mod xdebug;
mod xdebug_files;

pub use profiler::{Joined, Measure, Process, Profiler, Setup};

use super::runtime::Runtime;

/// Of those that suit a command, the first that works here is taken.
pub static PROFILERS: [&dyn Profiler; 15] = [
    &go_pprof::GoPprof,
    &perf::Perf,
    &samply::Samply,
    &valgrind::Callgrind,
    &heaptrack::Heaptrack,
    &valgrind::Dhat,
    &py_spy::PySpy,
    &cprofile::CProfile,
    &python_memory::PythonMemory::Memray,
    &python_memory::PythonMemory::Tracemalloc,
    &jfr::Jfr,
    &v8::V8,
    &xdebug::Xdebug,
    &stackprof::Stackprof,
    &rbspy::Rbspy,
];

/// What `--with` takes.
pub fn profiler_names() -> Vec<&'static str> {
    PROFILERS.iter().map(|profiler| profiler.name()).collect()
}

/// Whether the profiler of this name can record allocations.
pub fn measures_memory(name: &str) -> bool {
    let named = PROFILERS.iter().find(|profiler| profiler.name() == name);
    named.is_some_and(|profiler| profiler.measures().contains(&Measure::Memory))
}

/// The profiler that sees inside an interpreter of this name.
pub fn profiler_for(program: &str) -> Option<&'static str> {
    let runtime = Runtime::named(program.as_ref()).filter(|&runtime| runtime != Runtime::Cargo)?;
    let suited = PROFILERS
        .iter()
        .find(|profiler| profiler.runtimes().contains(&runtime));
    suited.map(|profiler| profiler.name())
}
