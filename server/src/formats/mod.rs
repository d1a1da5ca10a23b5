//! From a file to a `Recorded` profile. A format is one module, and one line in `registry`.

// The formats.
mod apitrace;
mod callgrind;
mod firefox;
mod folded;
mod heap;
mod hot_path;
mod jfr;
mod json;
mod perf;
pub mod pprof;
mod python;
mod stackprof;
mod trace;
mod unread;
mod vtune;
mod vtune_result;

// What they share.
mod block;
mod builder;
mod error;
mod format;
mod idle;
mod input;
mod kinds;
mod nesting;
mod owners;
mod pipeline;
mod stages;
mod values;

// What drives them.
mod merge;
mod reader;
mod registry;
mod repeats;
pub mod waits;

pub use builder::ReadOptions;
pub use callgrind::UNCOUNTED;
pub use error::ReadError;
pub use format::{EXPORT_MARK, Fit, Format, Part, SiblingKey, Siblings};
pub use input::{Stream, text};
pub use jfr::{CHUNK_HEADER_SIZE, ChunkHeader};
pub use kinds::{infer_metric_kinds, is_other_name};
#[cfg(target_os = "linux")]
pub use perf::blocked;
pub use perf::{RunningPerf, short_event_name};
pub use python::line_profiler::lines_include_calls;
pub use reader::{OnDisk, Reader};
pub use registry::{
    Recognised, default_file_names, main_file, may_name_a_profile, recognise, recording_of,
    surely_names_a_profile,
};

#[cfg(test)]
mod tests;
