//! The recording that the current one is compared with.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{Keeper, Recording};
use crate::source::Effort;
use crate::workspace::scanner::Stamp;
use crate::workspace::{Found, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaselineChoice {
    None,
    Previous,
    File(PathBuf),
}

impl BaselineChoice {
    pub fn parse(text: Option<&str>) -> Self {
        match text {
            None | Some("" | "none") => Self::None,
            Some("previous") => Self::Previous,
            Some(path) => Self::File(path.into()),
        }
    }
}

/// The file that was last read as a baseline, as it then was.
#[derive(Default)]
pub struct Loaded(Option<(PathBuf, Option<Stamp>, Result<Recording, String>)>);

impl Keeper {
    pub(super) fn baseline_choice(&self) -> BaselineChoice {
        self.chosen_baseline.clone().unwrap_or_else(|| BaselineChoice::parse(self.site.settings.baseline.as_deref()))
    }

    pub(super) fn baseline_path(&self) -> Option<PathBuf> {
        let BaselineChoice::File(path) = self.baseline_choice() else { return None };
        Some(self.site.root.join(path))
    }

    /// If the profiler overwrites the file that was chosen, the baseline stays what it was.
    fn holds(&self, path: &PathBuf) -> bool {
        let is_shown = self.current.as_ref().is_some_and(|current| current.found.paths().contains(path));
        self.baseline.0.as_ref().is_some_and(|(known, stamp, loaded)| {
            known == path && (*stamp == Stamp::of(path) || loaded.is_ok() && (is_shown || !path.exists()))
        })
    }

    pub(super) fn baseline_is_outdated(&self) -> bool {
        self.current.is_some() && self.baseline_path().is_some_and(|path| !self.holds(&path))
    }

    pub(super) fn load_baseline(&mut self, choice: &BaselineChoice) -> Result<Option<Recording>> {
        match choice {
            BaselineChoice::None => Ok(None),
            BaselineChoice::Previous => {
                // Just after a start, the previous run is the next older file.
                if let Some(current) =
                    self.current.as_ref().map(|current| current.found.clone()).filter(|_| self.previous.is_none())
                {
                    let older = self
                        .discovery
                        .recordings()
                        .skip_while(|found| *found != current)
                        .skip(1)
                        .find(|found| found.format == current.format);
                    self.previous = older.and_then(|found| self.record(found).ok());
                }
                Ok(self.previous.clone())
            }
            BaselineChoice::File(path) => {
                let path = self.site.root.join(path);
                if !self.holds(&path) {
                    let (stamp, loaded) =
                        (Stamp::of(&path), self.find(std::slice::from_ref(&path)).and_then(|found| self.record(found)));
                    self.baseline = Loaded(Some((path, stamp, loaded.map_err(|error| format!("baseline: {error:#}")))));
                }
                self.baseline
                    .0
                    .as_ref()
                    .map(|(.., loaded)| loaded.clone().map_err(|reason| anyhow!(reason)))
                    .transpose()
            }
        }
    }

    fn record(&self, found: Found) -> Result<Recording> {
        let (mut loading, _progress) =
            self.read(&found, &Site { settings: self.site.settings.for_baseline(), ..self.site.clone() })?;
        let seen = self
            .current
            .iter()
            .chain(&self.previous)
            .find(|seen| seen.fingerprint == loading.fingerprint && loading.revision.is_none());
        if let Some(seen) = seen {
            loading.texts.inherit(&seen.placed);
        }
        Ok(Recording {
            found,
            fingerprint: loading.fingerprint,
            revision: loading.revision.clone(),
            placed: Arc::new(loading.place(Effort::Full)),
        })
    }
}
