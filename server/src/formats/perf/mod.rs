//! `perf.data`, and the text that `perf script` makes of it.

mod data;
mod doubles;
mod events;
mod frames;
mod jit;
mod rows;
mod script;

pub use self::events::short_name as short_event_name;
use super::format::{FileNames, Format, Sniff};

pub use self::data::MAIN_FILE;
#[cfg(target_os = "linux")]
pub use self::data::blocked;
pub use self::data::stream::RunningPerf;
pub(super) use self::data::stream::read as read_stream;

const TO_GET_CALLS: &str = "`perf record --call-graph dwarf --user-callchains` records calls";

/// What `perf record` writes.
pub static DATA: Format = Format {
    name: "perf.data",
    sniff: Sniff::Bytes(data::sniff),
    read: data::read,
    finish: events::shorten_names,
    file_names: FileNames {
        starts: &["perf."],
        extensions: &["data"],
        ..FileNames::NONE
    },
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};

/// What `perf script` prints.
pub static SCRIPT: Format = Format {
    name: "perf script",
    sniff: Sniff::Text(script::sniff),
    read: script::read,
    finish: events::shorten_names,
    file_names: FileNames {
        starts: &["perf."],
        extensions: &["perf", "txt", "out"],
        ..FileNames::NONE
    },
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};
