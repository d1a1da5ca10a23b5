//! Which recording is shown: the newest that is whole and has cost, unless the user chose one.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{Keeper, Recording};
use crate::source::Effort;
use crate::workspace::project::POLL;
use crate::workspace::{Event, Found, Loading, Snapshot};

/// `rm profile && record again` must not clear the hints in between.
const GRACE: Duration = Duration::from_secs(2);
const MAX_TRIES: usize = 32;

pub struct Search {
    pub is_due: bool,
    pub is_first: bool,
    /// Settings changed, so the current recording must be placed again and an older one may win.
    starts_over: bool,
    pub rejection: Option<String>,
    rejected: Vec<(Found, String)>,
    /// Seen in the last round, and perhaps still being written.
    unsettled: Option<Found>,
    gone_since: Option<Instant>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            is_due: true,
            is_first: true,
            starts_over: false,
            rejection: None,
            rejected: Vec::new(),
            unsettled: None,
            gone_since: None,
        }
    }
}

impl Search {
    pub fn start_over(&mut self) {
        (self.is_due, self.starts_over) = (true, true);
        self.rejected.clear();
    }
}

impl Keeper {
    pub(super) fn choose_profile(&mut self, paths: Option<Vec<PathBuf>>) -> Result<()> {
        let Some(paths) = paths else {
            self.chosen_profile = None;
            self.search.start_over();
            self.update_current();
            return Ok(());
        };
        let paths: Vec<_> = paths.iter().map(|path| self.site.root.join(path)).collect();
        let found = self.find(&paths)?;
        let (loading, _progress) = self.read(&found, &self.site)?;
        (self.chosen_profile, self.search.rejection) = (Some(paths), None);
        self.show(found, loading);
        Ok(())
    }

    fn show(&mut self, found: Found, mut loading: Loading) {
        let same = self.current.as_ref().filter(|current| current.fingerprint == loading.fingerprint);
        if let Some(same) = same.filter(|same| same.revision == loading.revision) {
            loading.texts.inherit(&same.placed);
        }
        if same.is_none() {
            // After a deleted profile an older one is shown, and that is not the previous run.
            let earlier = [self.previous.take(), self.current.take()]
                .into_iter()
                .flatten()
                .filter(|earlier| earlier.fingerprint != loading.fingerprint);
            self.previous =
                earlier.max_by_key(|earlier| (earlier.found.modified() <= found.modified(), earlier.found.modified()));
        }
        if let Some(error) = &loading.revision_error {
            (self.listener)(Event::Problem(format!("{error:#}")));
        }
        self.search.is_first = false;
        for effort in [Effort::Quick, Effort::Full] {
            let placed = Arc::new(loading.place(effort));
            let is_final = !placed.is_provisional;
            self.current = Some(Recording {
                found: found.clone(),
                fingerprint: loading.fingerprint,
                revision: loading.revision.clone(),
                placed,
            });
            self.publish();
            if is_final {
                break;
            }
        }
    }

    pub(super) fn update_current(&mut self) {
        self.search.is_due = false;
        self.search.rejection = None;
        self.try_candidates();
        let is_spoilt = |current: &&Recording| {
            !self.search.is_due && !current.found.is_unchanged() && current.found.files[0].0.exists()
        };
        let spoilt = self.current.as_ref().filter(is_spoilt).map(|current| self.name(&current.found));
        self.search.rejection = self
            .search
            .rejection
            .take()
            .or(spoilt.map(|name| format!("{name} is no longer a profile; has the profiler finished?")));
        self.search.is_first &= self.search.is_due;
        self.search.starts_over &= self.search.is_due;
        let shown = self.snapshot();
        if (&shown.rejection, shown.is_ready) != (&self.search.rejection, !self.search.is_first) {
            self.replace(Snapshot {
                rejection: self.search.rejection.clone(),
                is_ready: !self.search.is_first,
                ..(*shown).clone()
            });
        }
    }

    fn candidate(&mut self, index: usize) -> Option<Found> {
        if let Some(paths) = self.chosen_profile.clone() {
            let unchanged = self.current.as_ref().map(|current| current.found.clone()).filter(Found::is_unchanged);
            return unchanged.or_else(|| self.find(&paths).ok()).filter(|_| index == 0);
        }
        // A copy that was saved as the baseline is newer than the run that it is compared with.
        let (baseline, shown) =
            (self.baseline_path(), self.current.as_ref().map(|current| current.found.paths()).unwrap_or_default());
        let is_baseline = |found: &Found| {
            baseline
                .as_ref()
                .is_some_and(|path| found.paths().contains(path) && (!shown.contains(path) || self.search.starts_over))
        };
        self.discovery.recordings().filter(|found| !is_baseline(found)).nth(index)
    }

    fn try_candidates(&mut self) {
        let is_gone = self.current.as_ref().is_some_and(|current| !current.found.files[0].0.exists())
            && self.chosen_profile.is_none();
        self.search.gone_since = is_gone.then(|| self.search.gone_since.unwrap_or_else(Instant::now));
        let may_go_back = |keeper: &Self| {
            keeper.search.starts_over
                || keeper.search.rejection.is_none()
                    && keeper.search.gone_since.is_some_and(|since| since.elapsed() > GRACE)
        };
        let mut partial = None;
        for index in 0..MAX_TRIES {
            let Some(found) = self.candidate(index) else { break };
            if let Some(current) = self.current.as_ref().filter(|_| !may_go_back(self)) {
                let is_dated_ahead = current.found.modified().elapsed().is_err();
                let is_older = found.modified() < current.found.modified() && found.paths() != current.found.paths();
                if found == current.found || is_older && !is_dated_ahead {
                    break;
                }
            }
            if self.may_be_growing(&found) {
                (self.search.unsettled, self.search.is_due) = (Some(found), true);
                if self.current.is_some() {
                    return;
                }
                continue;
            }
            match self.attempt(&found) {
                Ok(Some(loading)) => partial = partial.or(Some((found, loading))),
                Ok(None) => return,
                Err(error) => drop(self.search.rejection.get_or_insert(format!("{error:#}"))),
            }
        }
        self.search.is_due |= is_gone && self.search.rejection.is_none();
        let keeps_last_good =
            self.current.as_ref().is_some_and(|current| !current.placed.about.cut_short) && !may_go_back(self);
        if let Some((found, loading)) = partial.filter(|_| !keeps_last_good) {
            self.search.rejection = None;
            self.show(found, loading);
        } else if self.current.is_some()
            && may_go_back(self)
            && self.search.rejection.is_none()
            && self.chosen_profile.is_none()
        {
            self.previous = self.current.take();
            self.publish();
        }
    }

    /// Its date shows whether a file has rested, unless the file system's clock runs ahead of ours.
    fn may_be_growing(&self, found: &Found) -> bool {
        found.modified().elapsed().map_or(self.search.unsettled.as_ref() != Some(found), |age| age < POLL)
    }

    /// Shows a whole recording. One that is cut short is handed back, in case there is no better.
    fn attempt(&mut self, found: &Found) -> Result<Option<Loading>> {
        if let Some((_, reason)) = self.search.rejected.iter().find(|(known, _)| known == found) {
            bail!("{reason}");
        }
        let outcome = self.read(found, &self.site);
        if !found.is_unchanged() {
            // It was rewritten or deleted under us. The next round will tell which.
            self.search.is_due = true;
            return Ok(None);
        }
        let (reason, partial) = match outcome {
            Ok((loading, _progress)) if !loading.is_cut_short() => {
                self.show(found.clone(), loading);
                return Ok(None);
            }
            Ok((loading, _)) => {
                (format!("{} is cut short; has the profiler finished?", self.name(found)), Some(loading))
            }
            Err(error) => (format!("{error:#}"), None),
        };
        self.search.rejected.retain(|(known, _)| known.files[0].0 != found.files[0].0 && known.is_unchanged());
        self.search.rejected.push((found.clone(), reason.clone()));
        if self.current.is_none() && partial.is_none() && !reason.contains("finished") {
            (self.listener)(Event::Problem(reason.clone()));
        }
        self.search.rejection.get_or_insert(reason.clone());
        partial.map(Some).context(reason)
    }
}
