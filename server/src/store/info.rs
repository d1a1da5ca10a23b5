//! What is known of a run without opening its costs.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::model::{Code, Diagnostic, Placed, Unit};

/// The header of a run file. It is a stored format: a new key needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunInfo {
    /// A hash of the recording's files, so that a copy is known for the same run.
    pub id: String,
    /// Its first file, from the workspace root where it lay below that, or else the command that
    /// `record` ran.
    pub file: String,
    pub command: Option<String>,
    /// Nanoseconds since 1970.
    pub recorded_at: u64,
    pub commit: Option<String>,
    /// The format's name, for people to read.
    pub format: String,
    /// Identifies the format. A header of version 1 lacks it, and gets it when it is read.
    #[serde(default)]
    pub format_id: String,
    /// The metric that it opens on, and the total of that.
    pub metric: String,
    pub unit: Unit,
    pub total: i64,
    /// `None` unless `profhint record` made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_by: Option<RecordedBy>,
}

/// How `profhint record` made a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedBy {
    pub profiler: String,
    /// Where the command ran, from the workspace root. It is empty for the root itself.
    pub folder: String,
    pub ending: Ending,
}

/// How a command ended. One that stops early has done other work, and is no baseline for one
/// that does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Succeeded,
    Failed,
    Interrupted,
}

impl RunInfo {
    /// What a profile says of itself, given the metric that it opens on. The caller adds the rest.
    pub fn of(placed: &Placed, metric: usize) -> Self {
        let samples = placed.samples.rows().map(|row| row.values[metric]);
        let sites = placed.sites.rows().map(|row| row.values[metric]);
        Self {
            id: String::new(),
            file: String::new(),
            command: placed.about.command.clone(),
            recorded_at: 0,
            commit: None,
            format: placed.about.format.clone(),
            format_id: placed.about.format_id.clone(),
            metric: placed.about.metrics[metric].name.clone(),
            unit: placed.about.metrics[metric].unit,
            total: samples.chain(sites).sum(),
            recorded_by: None,
        }
    }

    pub fn date(&self) -> SystemTime {
        from_nanoseconds(self.recorded_at)
    }

    /// For the user: its file, and the id that tells it from other runs of that file.
    pub fn title(&self) -> String {
        format!("{} @{}", self.file, self.id)
    }

    /// Whether the other is an earlier run of the same thing, measured in the same way.
    pub fn follows(&self, other: &Self) -> bool {
        other.id != self.id
            && other.recorded_at <= self.recorded_at
            && (&self.format_id, &self.metric) == (&other.format_id, &other.metric)
            && self.is_of(&other.file, other.command.as_deref())
            && self.recorded_by == other.recorded_by
    }

    /// What to tell the user if it follows no other run.
    pub fn lacks_previous(&self) -> Diagnostic {
        let thing = self.command.as_ref().unwrap_or(&self.file);
        Code::NoPreviousRun
            .error(format!("there is no previous run of `{thing}` yet"))
            .remedy("record it again, or name a baseline")
    }

    /// The command decides if both have one, and else the file's name.
    pub fn is_of(&self, file: &str, command: Option<&str>) -> bool {
        match self.command.as_deref().zip(command) {
            Some((ours, theirs)) => ours.split_whitespace().eq(theirs.split_whitespace()),
            None => lasting_parts(&self.file).eq(lasting_parts(file)),
        }
    }
}

/// A path less what changes from run to run: process ids, dates and `.old`.
fn lasting_parts(file: &str) -> impl Iterator<Item = &str> {
    let parts = file.strip_suffix(".old").unwrap_or(file).split('.');
    parts.filter(|part| !part.bytes().all(|byte| byte.is_ascii_digit()))
}

pub fn nanoseconds(time: SystemTime) -> u64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub fn from_nanoseconds(time: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_nanos(time)
}
