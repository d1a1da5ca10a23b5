//! What a format declares about itself. Nothing outside `formats` asks which format a file has.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::builder::Builder;
use super::input::Input;

/// How well the first bytes fit a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    No,
    /// Enough for a file that the user named, but not to pick one unasked.
    Weak,
    Sure,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Sure } else { Self::No }
    }
}

/// The test of a file's first bytes.
pub(super) enum Sniff {
    Bytes(fn(&[u8]) -> Fit),
    /// Gets them decoded.
    Text(fn(&str) -> Fit),
}

/// One format. Its module defines it, starting from `Format::DEFAULT`.
pub struct Format {
    pub name: &'static str,
    pub(super) sniff: Sniff,
    pub(super) read: fn(&mut Input, &mut Builder) -> Result<()>,
    /// What to do instead, if it is a format that we know but do not read.
    pub(super) instead: Option<&'static str>,
    /// Runs after the last file, for a format whose files complete one another.
    pub(super) finish: fn(&mut Builder) -> Result<()>,
    pub(super) file_names: FileNames,
    /// Logs and spreadsheets can fit its syntax, so a file that is named like those is not taken.
    pub(super) is_vague: bool,
    /// The command that was profiled, from a file's path and its first bytes.
    pub command: fn(&Path, &[u8]) -> Option<String>,
    pub siblings: Siblings,
    /// It holds no costs, and is read only beside the format that names it in `siblings`.
    pub is_companion: bool,
    /// How to record again to get callers, if a profile has none.
    pub(super) to_get_calls: &'static str,
    /// How to get lines, for a format that has them unless the build is wrong.
    pub(super) to_get_lines: Option<&'static str>,
    /// How to get addresses, for a format that can be recorded without them.
    pub(super) to_get_addresses: Option<&'static str>,
}

impl Format {
    pub(super) const DEFAULT: Self = Self {
        name: "",
        sniff: Sniff::Bytes(|_| Fit::No),
        read: |_, _| Ok(()),
        instead: None,
        finish: |_| Ok(()),
        file_names: FileNames::NONE,
        is_vague: false,
        command: |_, _| None,
        siblings: Siblings::None,
        is_companion: false,
        to_get_calls: "record it with call stacks to see totals",
        to_get_lines: None,
        to_get_addresses: None,
    };

    /// False if it is recognised only to be refused by name.
    pub fn is_read(&self) -> bool {
        self.instead.is_none()
    }

    /// Whether a file of this name may be taken for the format when nobody asked for it.
    pub fn may_be_called(&self, name: &str) -> bool {
        const OF_OTHER_THINGS: [&str; 3] = [".log", ".csv", ".tsv"];
        !(self.is_vague
            && OF_OTHER_THINGS
                .iter()
                .any(|end| name.to_lowercase().ends_with(end)))
    }
}

/// What a format's files are usually called, in lower case.
pub(super) struct FileNames {
    /// A name that starts with one of these is worth opening.
    pub starts: &'static [&'static str],
    /// So is one that has one of these after any dot, with or without a number.
    pub extensions: &'static [&'static str],
    /// A name that holds one of these is evidence enough where the content fits only weakly.
    pub marks: &'static [&'static str],
    /// What the profiler calls its output unless told otherwise, before any process id.
    pub defaults: &'static [&'static str],
}

impl FileNames {
    pub const NONE: Self = Self {
        starts: &[],
        extensions: &[],
        marks: &[],
        defaults: &[],
    };
}

/// Which other files of its folder are part of the same recording.
pub enum Siblings {
    None,
    /// Those that have the same key. The function gets a file's name and its first bytes.
    SameKey(fn(&str, &[u8]) -> Option<SiblingKey>),
    /// The file of this format whose name is most alike.
    Companion(&'static Format),
}

/// What the files of one recording share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiblingKey {
    /// The start of each file's name, so that other files need not be opened.
    pub stem: String,
    pub process: String,
    /// Given where two runs may have the same stem and process.
    pub part: Option<Part>,
}

/// Which of a run's files one is. A run has each part once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub name: String,
    /// How far apart in time the files of one run may be written.
    pub within: Duration,
}

impl SiblingKey {
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        (&self.stem, &self.process) == (&other.stem, &other.process)
    }
}

/// How to get lines from a profiler that reads the debug information itself.
pub(super) const TO_GET_LINES: &str = "build with `-g` (Cargo: `debug = true`) and record again";

/// What profhint's own exports say near their start, so that none is taken for a recording.
pub const EXPORT_MARK: &str = "profhint export";
