//! What `profhint record` knows of a run, and no profile says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ending::Ending;
use crate::model::{Clock, Timed};

/// A part of a run file's header, so a new key needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedBy {
    pub profiler: String,
    /// Where the command ran, from the workspace root. It is empty for the root itself.
    pub folder: String,
    /// Those that were typed before the command. A value that may be a secret is only a digest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// The file on standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// Of that file, and of the data files that the arguments name and the command left alone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, u64>,
    pub ending: Ending,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    /// It did not succeed, and has too little cost to take the place of a run that did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped_early: bool,
    /// `None` unless the command runs benchmarks for a set time. It is empty if they printed
    /// nothing that we read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub benchmarks: Option<Vec<Benchmark>>,
    #[serde(default, skip_serializing_if = "Terms::is_plain")]
    pub terms: Terms,
    /// For the user's side of `profhint compare`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
}

/// How a run differs from that of a command from its start to its end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// As it was typed.
    pub load: Option<String>,
    /// The ending is then the load's.
    pub has_load_failed: bool,
    /// Its length was set, and not its work.
    pub is_for_set_time: bool,
    /// The program was running already.
    pub is_joined: bool,
    /// It serves requests, and the time between them is idle.
    pub is_service: bool,
}

impl Terms {
    fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

/// The base that a run was timed against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Against {
    /// The id of its run, and its revision as the user knows it.
    pub run: String,
    pub name: String,
    /// The run's own clock is that under the profiler, as the next recording's will be.
    pub timed: Option<Timed>,
}

/// The work of one benchmark that ran for a set time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Benchmark {
    pub package: String,
    /// As it was printed, such as `BenchmarkSort/small-8`.
    pub name: String,
    /// The time of one operation.
    pub picoseconds: u64,
    /// In nanoseconds: how long it ran, with its set-up and its trial rounds, and how much of that
    /// it timed.
    pub elapsed: u64,
    pub timed: u64,
}

impl Benchmark {
    pub fn is(&self, other: &Self) -> bool {
        (&self.package, &self.name) == (&other.package, &other.name)
    }

    /// The function that holds it, and perhaps others.
    pub fn function(&self) -> &str {
        self.name.split(['/', '-']).next().unwrap_or_default()
    }
}
