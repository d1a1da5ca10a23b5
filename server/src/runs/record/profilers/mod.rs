//! A module a profiler, and one line in `PROFILERS`.

mod go_pprof;
mod perf;
mod profiler;
mod py_spy;
mod rbspy;
mod sampler;
mod stackprof;
mod v8;
mod valgrind;
mod xdebug;

pub use profiler::{Measure, Profiler, Setup};
pub use sampler::Sampler;

/// Of those that suit a command, the first that works here is taken.
pub static PROFILERS: [&dyn Profiler; 9] = [
    &go_pprof::GoPprof,
    &perf::Perf,
    &valgrind::Callgrind,
    &valgrind::Xtree,
    &py_spy::PySpy,
    &v8::V8,
    &xdebug::Xdebug,
    &stackprof::Stackprof,
    &rbspy::Rbspy,
];

/// What `--with` takes.
pub fn profiler_names() -> Vec<&'static str> {
    PROFILERS.iter().map(|profiler| profiler.name()).collect()
}
