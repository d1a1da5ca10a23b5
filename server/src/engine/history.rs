//! The profile that is shown, and the one that was shown before it.

use crate::discover::{OnDisk, ProfileFiles, Rank, Shown};
use crate::engine::load::Recording;
use crate::engine::placed_run::PlacedRun;
use crate::store::Store;

/// A placed run, and the files that it came from.
#[derive(Clone)]
pub struct LoadedProfile {
    pub files: ProfileFiles,
    pub run: PlacedRun,
}

impl LoadedProfile {
    /// As `choose` needs to know it.
    pub fn as_shown(&self, is_chosen: bool) -> Shown<'_> {
        let on_disk = if self.files.is_unchanged() {
            OnDisk::Unchanged
        } else if self.files.first().exists() {
            OnDisk::Rewritten
        } else {
            OnDisk::Gone
        };
        let placed = &self.run.placed;
        let rank = match placed.has_source() {
            _ if placed.about.cut_short => Rank::CutShort,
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

    /// For the user. The files in the store have no names of their own.
    pub fn name(&self, store: &Store) -> String {
        if store.holds(self.files.first()) {
            self.run.info.title()
        } else {
            self.files.name.clone()
        }
    }
}

/// The run before stays in memory. That saves a load, and serves where nothing can be stored.
#[derive(Default)]
pub struct History {
    pub current: Option<LoadedProfile>,
    pub replaced: Option<LoadedProfile>,
}

impl History {
    /// The run in memory that has this id.
    fn find(&self, id: &str) -> Option<&LoadedProfile> {
        self.current
            .iter()
            .chain(&self.replaced)
            .find(|known| known.run.info.id == id)
    }

    /// Gives a recording its profiled texts, if it has been placed before.
    pub fn lend_texts(&self, recording: &mut Recording) {
        if let Some(same) = self.find(&recording.id) {
            recording.learn_texts(&same.run.run);
        }
    }

    pub fn show(&mut self, profile: LoadedProfile) {
        let id = profile.run.info.id.clone();
        let is_another = |old: &LoadedProfile| old.run.info.id != id;
        let replaced = self.current.replace(profile).filter(is_another);
        self.replaced = replaced.or(self.replaced.take().filter(is_another));
    }

    pub fn clear(&mut self) {
        self.replaced = self.current.take();
    }
}
