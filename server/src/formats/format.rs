//! What a format declares about itself. Nothing outside `formats` asks which format a file has.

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
    /// Runs after the last file, for a format whose files complete one another.
    pub(super) finish: fn(&mut Builder) -> Result<()>,
    pub(super) file_names: FileNames,
    pub siblings: Siblings,
    /// It holds no costs, and is read only beside the format that names it in `siblings`.
    pub is_companion: bool,
    /// Even a small file takes long enough to deserve a progress bar.
    pub is_slow: bool,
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
        finish: |_| Ok(()),
        file_names: FileNames::NONE,
        siblings: Siblings::None,
        is_companion: false,
        is_slow: false,
        to_get_calls: "record it with call stacks to see totals",
        to_get_lines: None,
        to_get_addresses: None,
    };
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
}

/// What profhint's own exports say near their start, so that none is taken for a recording.
pub const EXPORT_MARK: &str = "profhint export";
