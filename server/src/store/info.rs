//! What is known of a run without opening its costs.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::ending::Ending;
use super::recorded_by::{Against, Benchmark, RecordedBy, Terms};
use crate::model::waits::WALL;
use crate::model::{Clock, Code, Diagnostic, Placed, Unit};

/// File systems round their dates by up to this much.
pub const CLOCK_SLACK: Duration = Duration::from_secs(2);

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
    /// The source files that were newer than the build that ran, as in `a.c and 2 more`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unbuilt: Option<String>,
}

impl RunInfo {
    /// What a profile says of itself, given the metric that it opens on. The caller adds the rest.
    pub fn of(placed: &Placed, metric: usize) -> Self {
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
            total: placed.whole(metric),
            recorded_by: None,
            unbuilt: None,
        }
    }

    pub fn date(&self) -> SystemTime {
        from_nanoseconds(self.recorded_at)
    }

    /// For the user: its file, and the id that tells it from other runs of that file.
    pub fn title(&self) -> String {
        format!("{} @{}", self.file, self.id)
    }

    /// Its command as it was typed, with variables and input, or else its file.
    pub fn subject(&self) -> String {
        let by = self.recorded_by.iter();
        let variables = by.clone().flat_map(|by| &by.variables);
        let mut words = Vec::from_iter(variables.map(|(name, value)| format!("{name}={value}")));
        words.push(self.command.as_ref().unwrap_or(&self.file).clone());
        words.extend(by.filter_map(|by| Some(format!("< {}", by.input.as_ref()?))));
        let load = self.terms().and_then(|terms| terms.load.as_ref());
        words.extend(load.map(|load| format!("under {load}")));
        words.join(" ")
    }

    /// `None` unless `record` made it.
    pub fn ending(&self) -> Option<&Ending> {
        Some(&self.recorded_by.as_ref()?.ending)
    }

    pub fn against(&self) -> Option<&Against> {
        self.recorded_by.as_ref()?.against.as_ref()
    }

    pub fn terms(&self) -> Option<&Terms> {
        Some(&self.recorded_by.as_ref()?.terms)
    }

    /// What its ending is that of.
    pub fn culprit(&self) -> &'static str {
        match self.terms().is_some_and(|terms| terms.has_load_failed) {
            true => "load",
            false => "command",
        }
    }

    /// It had a load, and did not get through that.
    pub fn is_spoilt(&self) -> bool {
        self.terms().is_some_and(|terms| terms.load.is_some())
            && self.ending().is_some_and(Ending::is_failure)
    }

    pub fn clock(&self) -> Option<Clock> {
        self.recorded_by.as_ref()?.clock
    }

    /// Its ending, if that is worth a mention.
    pub fn bad_ending(&self) -> Option<&Ending> {
        self.ending().filter(|&ending| *ending != Ending::Success)
    }

    pub fn stopped_early(&self) -> bool {
        self.recorded_by.as_ref().is_some_and(|by| by.stopped_early)
    }

    /// Each benchmark that both runs have timed: ours, and theirs.
    pub fn benchmarks_in_common<'a>(&'a self, other: &'a Self) -> Vec<[&'a Benchmark; 2]> {
        let of = |run: &'a Self| {
            run.recorded_by
                .iter()
                .flat_map(|by| &by.benchmarks)
                .flatten()
        };
        let pair = |ours: &'a Benchmark| Some([ours, of(other).find(|it| it.is(ours))?]);
        of(self).filter_map(pair).collect()
    }

    /// What the user must know before they read its figures.
    pub fn caveats(&self) -> impl Iterator<Item = Diagnostic> {
        let ending = self.bad_ending().map(|ending| {
            let message = format!("the {} {}", self.culprit(), ending.in_words());
            match ending.is_failure() {
                true => Code::Ending.warning(message),
                false => Code::Ending.note(message),
            }
        });
        let unbuilt = self.unbuilt.iter().map(|files| {
            let (what, remedy) = match self.terms().is_some_and(|terms| terms.is_joined) {
                true => (
                    "code that the process runs",
                    "start it anew from these files",
                ),
                false => ("build that ran", "build"),
            };
            let message = format!("the {what} is older than {files}");
            (Code::Unbuilt.warning(message)).remedy(format!("{remedy}, and record again"))
        });
        ending.into_iter().chain(unbuilt)
    }

    /// Whether the other is an earlier run of the same thing, measured in the same way.
    pub fn follows(&self, other: &Self) -> bool {
        self.repeats(other) && self.unlike_ending(other).is_none()
    }

    /// As `follows`, however either ended.
    pub fn repeats(&self, other: &Self) -> bool {
        let profilers = [self, other].map(|run| run.recorded_by.as_ref().map(|by| &by.profiler));
        // A run that has CPU time only, as those of version 1 do, is compared by that.
        let is_cpu_and_wall = profilers[0].is_some()
            && [self, other].iter().any(|run| run.metric == WALL)
            && [self, other].iter().all(|run| run.unit != Unit::Bytes);
        other.id != self.id
            && other.recorded_at <= self.recorded_at
            && self.format_id == other.format_id
            && (self.metric == other.metric || is_cpu_and_wall)
            && profilers[0] == profilers[1]
            && self.is_of(&other.file, other.command.as_deref())
            && self.unlike_work(other).is_none()
    }

    /// What shows that another run did other work than this one, to follow "it".
    pub fn difference(&self, other: &Self) -> Option<String> {
        (self.unlike_work(other)).or_else(|| self.unlike_ending(other))
    }

    fn unlike_work(&self, other: &Self) -> Option<String> {
        let both = self.recorded_by.as_ref().zip(other.recorded_by.as_ref());
        let commands = self.command.as_ref().zip(other.command.as_ref());
        if commands.is_some_and(|(_, theirs)| !self.is_of(&other.file, Some(theirs)))
            || both.is_some_and(|(a, b)| {
                (&a.variables, &a.input, &a.terms.load) != (&b.variables, &b.input, &b.terms.load)
            })
        {
            return Some(format!("is a run of `{}`", other.subject()));
        }
        let (ours, theirs) = both?;
        let how = |terms: &Terms| match (terms.is_joined, terms.is_for_set_time) {
            (true, _) => "was joined while it ran",
            (false, true) => "was stopped after a set time",
            (false, false) => "was started for its recording, and ran to its end",
        };
        if how(&ours.terms) != how(&theirs.terms) {
            return Some(how(&theirs.terms).to_owned());
        }
        (ours.folder != theirs.folder).then(|| format!("ran in ./{}", theirs.folder))
    }

    pub fn unlike_ending(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = self.ending().zip(other.ending())?;
        if !ours.is_like(theirs) {
            let [ours, theirs] = [ours, theirs].map(Ending::in_words);
            return Some(format!("{theirs}, and this run {ours}"));
        }
        let early = [self, other].into_iter().find(|run| run.stopped_early())?;
        Some(format!(
            "cannot be of the same work, as @{} stopped at once",
            early.id
        ))
    }

    /// What to tell the user if it follows no other run.
    pub fn lacks_previous(&self) -> Diagnostic {
        let alike = match self.bad_ending() {
            Some(ending) => format!("that also {}", ending.in_words()),
            None => "yet".to_owned(),
        };
        let thing = self.subject();
        Code::NoPreviousRun
            .error(format!("there is no previous run of `{thing}` {alike}"))
            .remedy("record it again, or name a baseline")
    }

    /// Holds a date that lay in the future to that of the file which holds the run.
    pub fn date_no_later_than(&mut self, written: SystemTime) {
        if self.date() > written + CLOCK_SLACK {
            self.recorded_at = nanoseconds(written);
        }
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
    nanoseconds_of(time.duration_since(UNIX_EPOCH).unwrap_or_default())
}

pub fn nanoseconds_of(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub fn from_nanoseconds(time: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_nanos(time)
}
