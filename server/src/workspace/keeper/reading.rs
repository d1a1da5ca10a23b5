//! Reads a recording's files, and reports the progress of a long load.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, ensure};

use super::Keeper;
use crate::workspace::project::Listener;
use crate::workspace::{Event, Found, Loading, Site};

/// Smaller profiles load before a progress bar could be read.
const LONG_LOAD: u64 = 4 << 20;

/// Ends the progress bar however a load ends.
struct Progress {
    listener: Listener,
    name: String,
    /// `u32::MAX` until the bar is shown.
    percentage: AtomicU32,
}

impl Drop for Progress {
    fn drop(&mut self) {
        if *self.percentage.get_mut() != u32::MAX {
            (self.listener)(Event::Progress(self.name.clone(), None));
        }
    }
}

impl Keeper {
    /// One file brings its siblings. Several are taken as they are.
    pub(super) fn find(&mut self, paths: &[PathBuf]) -> Result<Found> {
        let mut all = Found { files: Vec::new(), format: None, is_slow: false };
        for path in paths {
            let found = self
                .discovery
                .with_siblings(path)
                .with_context(|| format!("{} is not a file that can be read", self.site.display(path)))?;
            all.files.extend(found.files.into_iter().filter(|(other, _)| paths.len() == 1 || other == path));
            (all.format, all.is_slow) = (found.format, all.is_slow || found.is_slow);
        }
        ensure!(!all.files.is_empty(), "no profile was named");
        Ok(all)
    }

    pub(super) fn read(&self, found: &Found, site: &Site) -> Result<(Loading, impl Drop + use<>)> {
        let progress =
            Progress { listener: self.listener.clone(), name: self.name(found), percentage: AtomicU32::new(u32::MAX) };
        let report = |done: u64, size: u64| {
            let percentage = (done * 20 / size.max(1)).min(19) as u32 * 5;
            if (size >= LONG_LOAD || found.is_slow)
                && progress.percentage.swap(percentage, Ordering::Relaxed) != percentage
            {
                (progress.listener)(Event::Progress(progress.name.clone(), Some(percentage)));
            }
        };
        let loading = Loading::read(&found.paths(), site, Default::default(), &report)?;
        ensure!(loading.has_cost(), "{} has no cost yet; was the run too short?", self.name(found));
        Ok((loading, progress))
    }
}
