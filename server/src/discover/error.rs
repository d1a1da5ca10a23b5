//! Why a recording cannot be shown.

use std::fmt::{self, Display, Formatter};

use crate::formats::ReadError;

/// Each variant holds either a whole message or the recording's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    /// It looks as it would while the profiler is still running.
    StillBeingWritten {
        message: String,
    },
    /// It ends early. It can be shown if there is nothing better.
    CutShort {
        name: String,
    },
    /// None of its code is in the workspace. It can be shown if there is nothing better.
    Foreign {
        name: String,
    },
    NoCost {
        name: String,
    },
    /// It was rewritten or deleted while it was being read.
    Changed {
        name: String,
    },
    /// What was shown has been overwritten with something that is no recording.
    Overwritten {
        name: String,
    },
    /// Waiting will not help.
    Unreadable {
        message: String,
    },
}

impl LoadError {
    /// Whether the recording can be shown all the same.
    pub fn is_second_best(&self) -> bool {
        matches!(self, Self::CutShort { .. } | Self::Foreign { .. })
    }

    /// Whether a profiler that is still at work would explain it, so that it is no news.
    pub fn may_pass(&self) -> bool {
        !matches!(self, Self::NoCost { .. } | Self::Unreadable { .. })
    }
}

impl From<ReadError> for LoadError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Unfinished(message) => Self::StillBeingWritten { message },
            ReadError::Invalid(message) => Self::Unreadable { message },
        }
    }
}

impl Display for LoadError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::StillBeingWritten { message } | Self::Unreadable { message } => {
                out.write_str(message)
            }
            Self::CutShort { name } => {
                write!(out, "{name} is cut short; has the profiler finished?")
            }
            Self::Foreign { name } => write!(
                out,
                "{name} has no cost in this workspace; choose it to see why."
            ),
            Self::NoCost { name } => write!(out, "{name} has no cost yet; was the run too short?"),
            Self::Changed { name } => write!(out, "{name} changed while it was being read"),
            Self::Overwritten { name } => write!(
                out,
                "{name} is no longer a profile; has the profiler finished?"
            ),
        }
    }
}

impl std::error::Error for LoadError {}
