//! Follows a folder's recordings over time, asking `choose` what to show whenever they change.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::choices::Choices;
use super::config::WorkspaceConfig;
use super::history::LoadedProfile;
use super::reading::{self, Loading};
use super::snapshot::{Event, Publisher};
use crate::discover::{
    Discovery, LoadError, OnDisk, Outcome, ProfileFiles, Search, Situation, Verdict, choose,
};

/// How often a folder is looked at, and so how long a file must rest before it is read.
pub const POLL: Duration = Duration::from_millis(250);

/// The state of the search for the profile to show.
pub struct Watcher {
    pub discovery: Discovery,
    search: Search,
    /// Why a newer recording is not the one shown.
    rejection: Option<LoadError>,
    /// By first file. A recording that failed is not read again until it changes.
    failures: FxHashMap<PathBuf, (ProfileFiles, LoadError)>,
}

impl Watcher {
    pub fn new(config: &WorkspaceConfig) -> Self {
        let discovery = Discovery::new(&config.root, &config.settings.profiles);
        Self {
            discovery,
            search: Search::First,
            rejection: None,
            failures: FxHashMap::default(),
        }
    }

    /// Whether the first search is over.
    pub fn is_ready(&self) -> bool {
        self.search != Search::First
    }

    pub fn rejection(&self) -> Option<String> {
        self.rejection.as_ref().map(LoadError::to_string)
    }

    /// Polls the folder, and says whether `look` could decide anything new.
    pub fn is_due(&mut self) -> bool {
        self.discovery.poll() || self.search != Search::Done
    }

    /// Makes the next `look` load the best recording again.
    pub fn start_over(&mut self) {
        self.failures.clear();
        if self.is_ready() {
            self.search = Search::Fresh;
        }
    }

    /// As `start_over`, and lists the folder again.
    pub fn rescan(&mut self, config: &WorkspaceConfig) {
        self.discovery = Discovery::new(&config.root, &config.settings.profiles);
        self.start_over();
    }

    /// Ends the search, until a file changes.
    pub fn stop(&mut self) {
        (self.search, self.rejection) = (Search::Done, None);
    }

    /// Decides what to show. If the user has picked a profile, only its files are candidates.
    pub fn look(
        &mut self,
        now: SystemTime,
        current: Option<&LoadedProfile>,
        choices: &Choices,
        config: &WorkspaceConfig,
        publisher: &Publisher,
    ) -> Outcome<Loading> {
        let shown = current.map(|current| current.as_shown(choices.profile.is_some()));
        let baseline = choices.baseline(&config.settings).path(config);
        let situation = Situation {
            now,
            rest: POLL,
            search: self.search,
            shown,
            baseline: baseline.as_deref(),
        };
        let has_files_on_screen = shown.is_some_and(|shown| shown.on_disk != OnDisk::Gone);
        let mut news = None;
        let read = |files: &ProfileFiles| {
            if let Some((_, error)) = self
                .failures
                .get(files.first())
                .filter(|(failed, _)| failed.files == files.files)
                // With nothing else left to show, the second best is worth reading again.
                .filter(|(_, error)| has_files_on_screen || !error.is_second_best())
            {
                return Err(error.clone());
            }
            let verdict = reading::read(files, config, publisher);
            let error = match &verdict {
                _ if !files.is_unchanged() => {
                    return Err(LoadError::Changed {
                        name: files.name.clone(),
                    });
                }
                Ok(Verdict::Best(_)) => return verdict,
                Ok(Verdict::SecondBest(_, why)) => why.clone(),
                Err(error) => error.clone(),
            };
            if !error.may_pass() {
                news.get_or_insert_with(|| error.to_string());
            }
            self.failures
                .insert(files.first().to_owned(), (files.clone(), error));
            verdict
        };
        let decision = match &choices.profile {
            Some(paths) => {
                let unchanged = shown.filter(|shown| shown.on_disk == OnDisk::Unchanged);
                let files = unchanged
                    .map(|shown| shown.files.clone())
                    .or_else(|| self.discovery.find(paths).ok());
                choose(situation, files.into_iter(), read)
            }
            None => choose(situation, self.discovery.recordings(), read),
        };
        self.failures.retain(|_, (failed, _)| failed.is_unchanged());
        // With a profile on screen, the status item is enough.
        if let Some(problem) = news.filter(|_| current.is_none()) {
            publisher.send(Event::Problem(problem));
        }
        if self.search != decision.search {
            tracing::debug!(from = ?self.search, to = ?decision.search, "the search moved on");
        }
        (self.search, self.rejection) = (decision.search, decision.rejection);
        decision.outcome
    }
}
