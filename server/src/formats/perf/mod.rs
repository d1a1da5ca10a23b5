//! `perf script` text, and `perf.data` through it.

mod data;
mod frames;
mod rows;
mod script;

use super::format::{FileNames, Format, Sniff};

const TO_GET_CALLS: &str = "`perf record --call-graph dwarf` records calls";

/// What `perf record` writes.
pub static DATA: Format = Format {
    name: "perf.data",
    sniff: Sniff::Bytes(data::sniff),
    read: data::read,
    file_names: FileNames {
        starts: &["perf."],
        extensions: &["data"],
        ..FileNames::NONE
    },
    is_slow: true,
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};

/// What `perf script` prints.
pub static SCRIPT: Format = Format {
    name: "perf script",
    sniff: Sniff::Text(script::sniff),
    read: script::read,
    file_names: FileNames {
        starts: &["perf."],
        extensions: &["perf", "txt", "out"],
        ..FileNames::NONE
    },
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};
