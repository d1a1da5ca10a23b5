//! The metrics and the label by which a profile tells waiting from work. docs/waiting.md has the rules.

use super::keys::label_in;

/// Work, and the waits that count.
pub const WALL: &str = "wall";
/// The waits that hold the run up, and how many they are.
pub const WAITING: &str = "waiting";
pub const WAITS: &str = "waits";
/// All other waits.
pub const IDLE: &str = "idle";
/// The label that has a wait's cause.
pub const CAUSE: &str = "wait";
/// In a table by that label, the row of all that is no wait.
pub const WORK: &str = "[work]";
/// The functions that stand for elapsed time which no thread explains.
pub const UNSEEN_WAIT: &str = "[waiting]";
pub const UNSEEN_WORK: &str = "[start and exit]";

/// What a thread waits for. Labels hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Cause {
    Lock,
    Network,
    Disk,
    Sleep,
    /// Its end, or a pipe.
    Process,
    /// Its end, or work or a signal from it.
    Thread,
    /// Any of several things, as in `epoll`.
    Events,
    Terminal,
    /// A service's next client.
    Request,
}

impl Cause {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// To follow "waits".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Lock => "for a lock",
            Self::Network => "for the network",
            Self::Disk => "for the disk",
            Self::Sleep => "in a sleep",
            Self::Process => "for another process",
            Self::Thread => "for another thread or task",
            Self::Events => "for input or another event",
            Self::Terminal => "for the terminal",
            Self::Request => "for a request",
        }
    }

    /// Of a set of labels.
    pub fn among(labels: &[(String, String)]) -> Option<Self> {
        label_in(labels, CAUSE)?.parse().ok()
    }
}
