//! Python's own profiler, and those that have a format of their own.

pub mod line_profiler;
pub mod pstats;
pub mod pyinstrument;
mod sampled;
pub mod scalene;

mod marshal;
mod objects;
mod pickle;
