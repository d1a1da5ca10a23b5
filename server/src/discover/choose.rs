//! Decides which recording to show: the newest that is whole and has cost in the workspace.
//!
//! The server and the command line both ask `choose`. It touches no file and no clock: it is given
//! the time, the candidates, and a way to read one.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::profile_files::ProfileFiles;
use crate::model::{Code, Diagnostic};

/// `rm profile && record again` must not clear the hints in between.
const GRACE: Duration = Duration::from_secs(2);
/// Each costs a whole load, so the search ends after this many.
const MAX_SECOND_BEST: usize = 8;

/// Where the search for a recording stands. Each decision gives the next state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// Nothing has been decided yet.
    #[default]
    First,
    /// Settings changed. What is shown must be loaded again, and an older recording may win.
    Fresh,
    /// A file was being written, so look again soon.
    Again,
    /// The file that is shown has been deleted, and may come back.
    Missing { since: SystemTime },
    /// Nothing will change until a file does.
    Done,
}

/// What has become of the files that are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDisk {
    Unchanged,
    Rewritten,
    Gone,
}

/// How fit a recording is to be shown, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Its command failed with next to no cost.
    StoppedEarly,
    CutShort,
    /// It is whole, but has nothing in the workspace.
    Foreign,
    Best,
}

/// The recording that is on screen.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub files: &'a ProfileFiles,
    pub on_disk: OnDisk,
    pub rank: Rank,
    /// The user picked it, so it stays even if its files go.
    pub is_chosen: bool,
}

/// All that the choice depends on, besides the candidates.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub now: SystemTime,
    /// A file that was written more recently than this is not read yet.
    pub rest: Duration,
    pub search: Search,
    pub shown: Option<Shown<'a>>,
    /// A copy that was saved as the baseline is newer than the run that it is compared with.
    pub baseline: Option<&'a Path>,
}

/// A candidate that could be read and has cost.
pub enum Verdict<R> {
    Best(R),
    /// It is shown only if there is nothing better, for this reason.
    SecondBest(R, Diagnostic),
}

/// What to do with the screen.
pub enum Outcome<R> {
    Keep,
    Show(ProfileFiles, R),
    Clear,
}

/// The result of one look at a folder.
pub struct Decision<R> {
    pub outcome: Outcome<R>,
    /// Why a newer recording is not the one shown.
    pub rejection: Option<Diagnostic>,
    pub search: Search,
}

/// Reads candidates, newest first, until one is fit to be shown or none can beat what is.
pub fn choose<R>(
    situation: Situation,
    newest_first: impl Iterator<Item = ProfileFiles>,
    mut read: impl FnMut(&ProfileFiles) -> Result<Verdict<R>, Diagnostic>,
) -> Decision<R> {
    let mut rejection = None;
    let mut fallback = None;
    let mut is_waiting = false;
    let mut second_best = 0;
    let mut fallback_rank = None;
    for files in newest_first.filter(|files| !situation.is_baseline(files)) {
        if !situation.may_go_back(&rejection) && situation.is_no_newer(&files) {
            break;
        }
        let verdict = if situation.has_rested(&files) {
            read(&files)
        } else {
            Err(files.changed_while_read())
        };
        if let Ok(Verdict::SecondBest(_, why)) | Err(why) = &verdict {
            // The message of a run that `record` made holds its command.
            let message = files.ending.is_none().then_some(&why.message);
            let (file, code) = (files.first(), why.code);
            tracing::info!(?file, %code, why = message, "looking for a better recording");
        }
        match verdict {
            Ok(Verdict::Best(recording)) => {
                return Decision::show(files, recording, rejection, is_waiting);
            }
            Ok(Verdict::SecondBest(recording, why)) => {
                let rank = match why.code {
                    Code::Ending => Rank::StoppedEarly,
                    Code::CutShort => Rank::CutShort,
                    _ => Rank::Foreign,
                };
                if fallback_rank < Some(rank) {
                    fallback_rank = Some(rank);
                    fallback = Some((files, recording, rejection.clone()));
                }
                rejection.get_or_insert(why);
                // Such a run is small, and a user may make many while they hunt a fault.
                second_best += usize::from(rank != Rank::StoppedEarly);
                if second_best == MAX_SECOND_BEST {
                    break;
                }
            }
            // With something on screen, an older recording would only flicker past.
            Err(why) if why.code == Code::ChangedWhileRead && situation.shown.is_some() => {
                return Decision {
                    outcome: Outcome::Keep,
                    rejection,
                    search: situation.continued(),
                };
            }
            Err(why) if why.code == Code::ChangedWhileRead => is_waiting = true,
            Err(error) => _ = rejection.get_or_insert(error),
        }
    }
    let keeps_last_good = situation.shown.map(|shown| shown.rank) > fallback_rank
        && !situation.may_go_back(&rejection);
    match fallback.filter(|_| !keeps_last_good) {
        Some((files, recording, newer)) => Decision::show(files, recording, newer, is_waiting),
        None => situation.without_a_winner(rejection, is_waiting),
    }
}

impl<R> Decision<R> {
    fn show(
        files: ProfileFiles,
        recording: R,
        rejection: Option<Diagnostic>,
        is_waiting: bool,
    ) -> Self {
        let search = if is_waiting {
            Search::Again
        } else {
            Search::Done
        };
        Self {
            outcome: Outcome::Show(files, recording),
            rejection,
            search,
        }
    }
}

impl Situation<'_> {
    /// For a command, which shows nothing yet and cannot wait.
    pub fn at_once(now: SystemTime) -> Self {
        Self {
            now,
            rest: Duration::ZERO,
            search: Search::First,
            shown: None,
            baseline: None,
        }
    }

    fn age(&self, time: SystemTime) -> Duration {
        self.now.duration_since(time).unwrap_or_default()
    }

    fn has_rested(&self, files: &ProfileFiles) -> bool {
        self.age(files.written) >= self.rest
    }

    /// The file on screen may be made the baseline, and then be recorded over.
    fn is_baseline(&self, files: &ProfileFiles) -> bool {
        let stays_shown = |path| {
            self.shown.is_some_and(|shown| {
                shown.is_chosen || shown.files.contains(path) && self.search != Search::Fresh
            })
        };
        self.baseline
            .is_some_and(|path| files.contains(path) && !stays_shown(path))
    }

    /// Whether it is what is shown, or another recording from before that.
    fn is_no_newer(&self, other: &ProfileFiles) -> bool {
        self.shown.is_some_and(|Shown { files, .. }| {
            other.files == files.files
                || other.written < files.written && other.paths() != files.paths()
        })
    }

    fn missing_since(&self) -> Option<SystemTime> {
        self.shown
            .filter(|shown| shown.on_disk == OnDisk::Gone && !shown.is_chosen)?;
        Some(if let Search::Missing { since } = self.search {
            since
        } else {
            self.now
        })
    }

    /// Whether what is shown may give way to something older, or to nothing. After a failed
    /// recording the last good one stays, even if its file is gone.
    fn may_go_back(&self, rejection: &Option<Diagnostic>) -> bool {
        let is_long_gone = self
            .missing_since()
            .is_some_and(|since| self.age(since) > GRACE);
        self.search == Search::Fresh || is_long_gone && rejection.is_none()
    }

    /// The state in which to look again.
    fn continued(&self) -> Search {
        match (self.search, self.missing_since()) {
            (Search::First | Search::Fresh, _) => self.search,
            (_, Some(since)) => Search::Missing { since },
            (_, None) => Search::Again,
        }
    }

    fn without_a_winner<R>(&self, rejection: Option<Diagnostic>, is_waiting: bool) -> Decision<R> {
        let (outcome, rejection, search) = match (self.shown, rejection) {
            (None, rejection) if is_waiting => (Outcome::Keep, rejection, self.continued()),
            (Some(shown), None) if self.may_go_back(&None) && !shown.is_chosen => {
                (Outcome::Clear, None, Search::Done)
            }
            (Some(_), None) if self.missing_since().is_some() => {
                (Outcome::Keep, None, self.continued())
            }
            (
                Some(Shown {
                    files,
                    on_disk: OnDisk::Rewritten,
                    ..
                }),
                None,
            ) => (
                Outcome::Keep,
                Some(
                    Code::Overwritten
                        .warning(format!("{} is no longer a profile", files.name))
                        .remedy("has the profiler finished?")
                        .at(&files.name, None),
                ),
                Search::Done,
            ),
            (_, rejection) => (Outcome::Keep, rejection, Search::Done),
        };
        Decision {
            outcome,
            rejection,
            search,
        }
    }
}

#[cfg(test)]
mod tests;
