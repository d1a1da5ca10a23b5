//! Reads a recording for the server, and reports the progress of a long load.

use std::sync::atomic::{AtomicU32, Ordering};

use super::config::WorkspaceConfig;
use super::snapshot::{Event, Publisher};
use crate::discover::{LoadError, ProfileFiles, Verdict};
use crate::engine::load::Recording;

/// A profile of fewer bytes loads before a progress bar could be read.
const LONG_LOAD: u64 = 4 << 20;
/// Progress moves in steps of this many percent. The last step is left for placing.
const STEP: u32 = 5;
/// The percentage of a bar that has not appeared.
const HIDDEN: u32 = u32::MAX;

/// A recording that is on its way to the screen. Dropping it ends its progress bar.
pub struct Loading {
    pub recording: Recording,
    _bar: ProgressBar,
}

/// Ends however a load ends.
struct ProgressBar {
    publisher: Publisher,
    name: String,
    percentage: AtomicU32,
}

impl ProgressBar {
    fn advance(&self, done: u64, size: u64) {
        let percentage = (done * 100 / size.max(1)).min(99) as u32 / STEP * STEP;
        if self.percentage.swap(percentage, Ordering::Relaxed) != percentage {
            self.send(Some(percentage));
        }
    }

    fn send(&self, percentage: Option<u32>) {
        self.publisher.send(Event::Progress {
            name: self.name.clone(),
            percentage,
        });
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if *self.percentage.get_mut() != HIDDEN {
            self.send(None);
        }
    }
}

/// Fails for a recording that has no cost, too.
pub fn read(
    files: &ProfileFiles,
    config: &WorkspaceConfig,
    publisher: &Publisher,
) -> Result<Verdict<Loading>, LoadError> {
    let bar = ProgressBar {
        publisher: publisher.clone(),
        name: files.name.clone(),
        percentage: AtomicU32::new(HIDDEN),
    };
    let report = |done: u64, size: u64| {
        if size >= LONG_LOAD {
            bar.advance(done, size);
        }
    };
    let verdict = config
        .read(&files.paths(), Default::default(), &report)?
        .verdict(&files.name)?;
    Ok(verdict.map(|recording| Loading {
        recording,
        _bar: bar,
    }))
}
