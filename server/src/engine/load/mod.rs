//! Takes one run through the stages: files, `Recorded`, `Run`, `Placed`.

mod recording;
mod streams;

pub use recording::{LoadOptions, Recording};
pub use streams::Progress;
