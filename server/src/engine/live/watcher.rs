//! Follows a folder's recordings over time, asking `choose` what to show whenever they change.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::choices::Choices;
use crate::discover::{
    OnDisk, Outcome, ProfileFiles, Rank, Search, Shown, Situation, Verdict, choose,
};
use crate::engine::placed_run::PlacedRun;
use crate::engine::sources::Engine;
use crate::model::{Code, Diagnostic};
use crate::source::Effort;

/// How often a folder is looked at, and so how long a file must rest before it is read.
pub const POLL: Duration = Duration::from_millis(250);

/// Why a recording may be shown only for want of a better one.
const SECOND_BEST: [Code; 3] = [Code::Ending, Code::CutShort, Code::ForeignProfile];

/// The run on screen, and its files as they were when it was read.
pub struct ShownRun {
    pub files: ProfileFiles,
    pub run: PlacedRun,
}

impl ShownRun {
    fn as_shown(&self, is_chosen: bool) -> Shown<'_> {
        let on_disk = if self.files.is_unchanged() {
            OnDisk::Unchanged
        } else if self.files.first().exists() {
            OnDisk::Rewritten
        } else {
            OnDisk::Gone
        };
        let rank = match self.run.placed.has_source() {
            _ if self.run.info.stopped_early() => Rank::StoppedEarly,
            _ if self.run.placed.about.cut_short => Rank::CutShort,
            false => Rank::Foreign,
            true => Rank::Best,
        };
        Shown {
            files: &self.files,
            on_disk,
            rank,
            is_chosen,
        }
    }
}

/// The state of the search for the profile to show.
#[derive(Default)]
pub struct Watcher {
    search: Search,
    /// Why a newer recording is not the one shown.
    pub rejection: Option<Diagnostic>,
    /// By first file. A recording that failed is not read again until it changes.
    failures: FxHashMap<PathBuf, (ProfileFiles, Diagnostic)>,
}

impl Watcher {
    /// Whether the first search is over.
    pub fn is_ready(&self) -> bool {
        self.search != Search::First
    }

    /// Whether `look` could decide anything new, although no file has changed.
    pub fn is_searching(&self) -> bool {
        self.search != Search::Done
    }

    /// Makes the next `look` load the best recording again.
    pub fn start_over(&mut self) {
        self.failures.clear();
        if self.is_ready() {
            self.search = Search::Fresh;
        }
    }

    /// Ends the search, until a file changes.
    pub fn stop(&mut self) {
        self.search = Search::Done;
        self.rejection = None;
    }

    /// Decides what to show, and returns the first lasting failure that the user has not heard of.
    /// If the user has picked a profile, only its files are candidates.
    pub fn look(
        &mut self,
        now: SystemTime,
        current: Option<&ShownRun>,
        choices: &Choices,
        engine: &mut Engine,
    ) -> (Outcome<PlacedRun>, Option<Diagnostic>) {
        let shown = current.map(|current| current.as_shown(choices.profile.is_some()));
        let baseline = choices.baseline_path(engine.config());
        let situation = Situation {
            now,
            rest: POLL,
            search: self.search,
            shown,
            baseline: baseline.as_deref(),
        };
        let has_files_on_screen = shown.is_some_and(|shown| shown.on_disk != OnDisk::Gone);
        let (loader, discovery) = engine.loader_and_discovery();
        let mut news = None;
        let read = |files: &ProfileFiles| {
            if let Some((failed, why)) = self.failures.get(files.first())
                && failed.files == files.files
                // With nothing else left to show, the second best is worth reading again.
                && (has_files_on_screen || !SECOND_BEST.contains(&why.code))
            {
                return Err(why.clone());
            }
            let verdict = loader.judge(files, Effort::Quick);
            let why = match &verdict {
                _ if !files.is_unchanged() => return Err(files.changed_while_read()),
                Ok(Verdict::Best(_)) => return verdict,
                Ok(Verdict::SecondBest(_, why)) | Err(why) => why.clone(),
            };
            // A profiler that is still at work would explain any other failure.
            if matches!(why.code, Code::NoCost | Code::Unreadable) {
                news.get_or_insert_with(|| why.clone());
            }
            self.failures
                .insert(files.first().to_owned(), (files.clone(), why));
            verdict
        };
        let decision = match &choices.profile {
            Some(paths) => {
                let unchanged = shown.filter(|shown| shown.on_disk == OnDisk::Unchanged);
                let files = unchanged.map(|shown| shown.files.clone());
                let files = files.or_else(|| discovery.find(paths).ok());
                choose(situation, files.into_iter(), read)
            }
            None => choose(situation, discovery.recordings(), read),
        };
        self.failures.retain(|_, (failed, _)| failed.is_unchanged());
        if self.search != decision.search {
            tracing::debug!(from = ?self.search, to = ?decision.search, "the search moved on");
        }
        self.search = decision.search;
        self.rejection = decision.rejection;
        (decision.outcome, news)
    }
}
