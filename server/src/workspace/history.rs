//! The profile that is shown, and the one that was shown before it.

use std::sync::Arc;

use crate::model::Placed;
use crate::runs::{OnDisk, ProfileFiles, Recording, Shown};
use crate::source::Effort;

/// A placed profile, and the files that it came from.
#[derive(Clone)]
pub struct LoadedProfile {
    pub files: ProfileFiles,
    fingerprint: u64,
    pub placed: Arc<Placed>,
}

impl LoadedProfile {
    pub fn new(files: ProfileFiles, recording: &mut Recording, effort: Effort) -> Self {
        Self {
            files,
            fingerprint: recording.fingerprint,
            placed: Arc::new(recording.place(effort)),
        }
    }

    /// As `choose` needs to know it.
    pub fn as_shown(&self, is_chosen: bool) -> Shown<'_> {
        let on_disk = if self.files.is_unchanged() {
            OnDisk::Unchanged
        } else if self.files.first().exists() {
            OnDisk::Rewritten
        } else {
            OnDisk::Gone
        };
        Shown {
            files: &self.files,
            on_disk,
            is_cut_short: self.placed.about.cut_short,
            is_chosen,
        }
    }
}

/// The previous run stays in memory, since the next recording often overwrites its file.
#[derive(Default)]
pub struct History {
    pub current: Option<LoadedProfile>,
    pub previous: Option<LoadedProfile>,
}

impl History {
    /// Gives a recording its profiled texts, if it has been placed before.
    pub fn lend_texts(&self, recording: &mut Recording) {
        let mut known = self.current.iter().chain(&self.previous);
        if let Some(same) = known.find(|known| known.fingerprint == recording.fingerprint) {
            recording.learn_texts(&same.placed);
        }
    }

    /// Makes a profile the current one. Placing the same recording again leaves the previous run.
    pub fn show(&mut self, profile: LoadedProfile) {
        let (shown, written) = (profile.fingerprint, profile.files.written);
        let Some(replaced) = self
            .current
            .replace(profile)
            .filter(|old| old.fingerprint != shown)
        else {
            self.previous
                .take_if(|previous| previous.fingerprint == shown);
            return;
        };
        // After a deleted profile an older one is shown, and the deleted one is not its forerunner.
        let earlier = self
            .previous
            .take()
            .filter(|previous| previous.fingerprint != shown);
        self.previous = earlier
            .into_iter()
            .chain([replaced])
            .max_by_key(|earlier| (earlier.files.written <= written, earlier.files.written));
    }

    pub fn clear(&mut self) {
        self.previous = self.current.take();
    }
}
