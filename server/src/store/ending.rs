//! How a recorded command ended.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// The exit status by which `timeout` says that the time was over.
pub const TIMED_OUT: i32 = 124;

/// One that stops early has done other work, and is no baseline for one that does not. Run files
/// and JSON hold it as it displays.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Ending {
    Success,
    Exit(i32),
    /// By its name, such as `SIGSEGV`.
    Signal(String),
    /// The user stopped it, whatever its status then was.
    Interrupted,
    /// Version 1 of the run file does not say how.
    Failed,
}

impl Ending {
    pub fn is_known(&self) -> bool {
        *self != Self::Failed
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Success | Self::Interrupted)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Failed, known) | (known, Self::Failed) => known.is_failure(),
            _ => self == other,
        }
    }

    /// To follow a subject, such as "the command".
    pub fn in_words(&self) -> String {
        match self {
            Self::Success => "succeeded".to_owned(),
            Self::Exit(status) => format!("exited with status {status}"),
            Self::Signal(name) => format!("was killed by {name}"),
            Self::Interrupted => "was interrupted".to_owned(),
            Self::Failed => "failed".to_owned(),
        }
    }
}

impl Display for Ending {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Success => out.write_str("success"),
            Self::Exit(status) => write!(out, "exit {status}"),
            Self::Signal(name) => out.write_str(name),
            Self::Interrupted => out.write_str("interrupted"),
            Self::Failed => out.write_str("failed"),
        }
    }
}

impl From<Ending> for String {
    fn from(ending: Ending) -> Self {
        ending.to_string()
    }
}

impl From<String> for Ending {
    fn from(text: String) -> Self {
        let status = text.strip_prefix("exit ").and_then(|it| it.parse().ok());
        match &*text {
            // The second is version 1's.
            "success" | "succeeded" => Self::Success,
            "interrupted" => Self::Interrupted,
            _ if text.starts_with("SIG") => Self::Signal(text),
            _ => status.map_or(Self::Failed, Self::Exit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_is_read_as_it_is_written_and_as_version_1_wrote_it() {
        let read = |text: &str| Ending::from(text.to_owned());
        for text in ["success", "exit -3", "SIGSEGV", "interrupted", "failed"] {
            assert_eq!(read(text).to_string(), text);
        }
        assert_eq!(read("succeeded"), Ending::Success);
        assert!(read("failed").is_like(&read("exit 1")));
        assert!(!read("failed").is_like(&read("interrupted")));
        assert!(!read("exit 2").is_like(&read("exit 1")));
    }
}
