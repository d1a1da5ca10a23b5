//! Gives hints to the files outside the workspace that the user has open.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::engine::placed_run::PlacedRun;
use crate::model::Placed;
use crate::place::has_dependency;

/// The profile and its baseline.
const KEPT: usize = 2;

#[derive(Default)]
pub struct Dependencies {
    /// Every file that the editor has open, with links resolved.
    pub open: BTreeSet<PathBuf>,
    /// What was placed again, with which files, and what came of it.
    known: Vec<(Arc<Placed>, Vec<PathBuf>, PlacedRun)>,
}

impl Dependencies {
    pub fn add_to(&mut self, run: &PlacedRun) -> PlacedRun {
        let files = self
            .open
            .iter()
            .filter(|path| has_dependency(&run.placed, path));
        let files = Vec::from_iter(files.cloned());
        if files.is_empty() {
            return run.clone();
        }
        let mut known = self.known.iter();
        let known = known.find(|(from, with, _)| Arc::ptr_eq(from, &run.placed) && *with == files);
        if let Some((.., placed)) = known {
            return placed.clone();
        }
        let placed = run.with_opened(files.clone());
        self.known
            .insert(0, (run.placed.clone(), files, placed.clone()));
        self.known.truncate(KEPT);
        placed
    }
}
