//! Why a file gives no profile.

use std::fmt::{self, Display, Formatter};

/// A refusal. Its message names the file, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// The file looks as it would while the profiler is still running.
    Unfinished(String),
    /// Waiting will not help.
    Invalid(String),
}

impl ReadError {
    /// Puts the file's name, and the line if it is known, in front of a reader's error.
    pub(super) fn new(file: &str, error: &anyhow::Error) -> Self {
        match error.downcast_ref::<AtLine>() {
            Some(located) => Self::Invalid(format!("{file}:{located}")),
            None if error.is::<Unfinished>() => Self::Unfinished(format!("{file}: {error:#}")),
            None => Self::Invalid(format!("{file}: {error:#}")),
        }
    }
}

impl Display for ReadError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (Self::Unfinished(message) | Self::Invalid(message)) = self;
        out.write_str(message)
    }
}

impl std::error::Error for ReadError {}

/// What a reader fails with if a later look at the file may succeed.
#[derive(Debug)]
pub(super) struct Unfinished(pub &'static str);

impl Display for Unfinished {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}; has the profiler finished?", self.0)
    }
}

/// What a reader fails with if the first bytes misled it.
#[derive(Debug)]
pub(super) struct NotAProfile;

impl Display for NotAProfile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str("this is not a profile in a format that profhint reads")
    }
}

/// An error that knows its line.
#[derive(Debug)]
pub(super) struct AtLine(pub u64, pub String);

impl AtLine {
    pub fn error(line: u64, cause: impl Display) -> anyhow::Error {
        Self(line, format!("{cause:#}")).into()
    }
}

impl Display for AtLine {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.0, self.1)
    }
}

impl std::error::Error for AtLine {}
