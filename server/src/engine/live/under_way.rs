//! Follows a recording that is under way, in place of any profile.

use anyhow::{Context, Result};

use super::follower::{Followed, Follower};
use super::watcher::ShownRun;
use crate::discover::{ProfileFiles, Stamp};
use crate::engine::config::Role;
use crate::source::Effort;

impl Follower {
    /// Whether the run on screen is that of a recording so far.
    pub(super) fn is_live(&self) -> bool {
        let both = self.followed.as_ref().zip(self.shown.as_ref());
        both.is_some_and(|(followed, shown)| shown.files.contains(&followed.recording.costs()))
    }

    /// Shows the latest costs. Once the recording is over, the search takes its course again.
    pub(super) fn follow_recording(&mut self) {
        let found = self.engine.loader.store.under_way();
        if found.as_ref() != self.followed.as_ref().map(|it| &it.recording) {
            if self.is_live() {
                self.watcher.start_over();
            }
            self.followed = found.map(|recording| Followed {
                recording,
                stamp: None,
                is_dismissed: false,
            });
        }
        let Some(followed) = self.followed.as_mut().filter(|it| !it.is_dismissed) else {
            return;
        };
        let path = followed.recording.costs();
        let Some(stamp) = Stamp::of(&path).filter(|&it| followed.stamp.replace(it) != Some(it))
        else {
            return;
        };
        let name = followed.recording.subject.clone();
        let role = Role::Baseline { revision: None };
        if let Ok(mut run) =
            self.engine
                .loader
                .load(std::slice::from_ref(&path), role, Effort::Full)
        {
            // It must not be found as the run before the one that it is a part of.
            (self.engine.loader).retain(|kept| kept.info.id != run.info.id);
            run.name = name.clone();
            let files = ProfileFiles {
                files: vec![(path, stamp)],
                name,
                format: None,
                written: stamp.modified,
                command: None,
                ending: None,
            };
            self.shown = Some(ShownRun { files, run });
            self.publish();
        }
    }

    /// The recorder then stores its run, as at any other end.
    pub fn stop_recording(&mut self) -> Result<()> {
        let found = self.engine.loader.store.under_way();
        found
            .context("nothing is being recorded in this folder")?
            .ask_for_end()
    }
}
