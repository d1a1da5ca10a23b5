//! Everything that an editor asks of a profile, computed ahead so that a request only looks it up.

mod build;
mod inlined;
mod lookup;
mod ranking;

pub use lookup::{FileView, Line, Measure, MetricCost, SourceFunction, SourceLine, View};
pub use ranking::{Ranked, Ranking};
