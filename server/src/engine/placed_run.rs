//! A run together with its placing on one workspace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::model::recorded::Frame;
use crate::model::{Diagnostic, Name, Placed, Run};
use crate::place;
use crate::source::{Effort, Files, PlacingOptions, find_commit};
use crate::store::{RunInfo, Store};
use crate::symbols::{self, Disassembled};

/// It is cheap to clone.
#[derive(Clone)]
pub struct PlacedRun {
    pub info: RunInfo,
    /// For the user: its first file and how many more there are, or the title of a stored run.
    pub name: String,
    /// The files that it was read from.
    pub paths: Vec<PathBuf>,
    /// With the texts that it was placed on.
    pub run: Arc<Run>,
    pub placed: Arc<Placed>,
    pub(super) files: Arc<Files>,
    pub(super) options: PlacingOptions,
    /// The store lacks this run, or has it with less of its debug information or its texts.
    pub(super) needs_storing: Arc<AtomicBool>,
}

impl PlacedRun {
    /// Keeps it for later, and returns what the user must hear of the runs that made room for it. A
    /// failure is only logged, since all else works without the store.
    pub(super) fn store(&self) -> Vec<Diagnostic> {
        if !self.is_unstored() {
            return Vec::new();
        }
        let outcome = Store::of(self.files.root()).write(&self.info_with_commit(), &self.run);
        match &outcome {
            Ok(_) => tracing::info!(id = self.info.id, "stored a run"),
            Err(error) => tracing::warn!(why = format!("{error:#}"), "a run was not stored"),
        }
        self.needs_storing.store(false, Ordering::Relaxed);
        outcome.unwrap_or_default()
    }

    pub(super) fn is_unstored(&self) -> bool {
        self.needs_storing.load(Ordering::Relaxed)
    }

    /// For the user: each of its files, or the title of a stored run.
    pub fn file_names(&self) -> Vec<String> {
        match &self.paths[..] {
            [] | [_] => vec![self.name.clone()],
            paths => paths
                .iter()
                .map(|path| crate::discover::display_path(path, self.files.root()))
                .collect(),
        }
    }

    /// The same run, placed on these files of libraries too. They are never stored with it.
    pub(super) fn with_opened(&self, opened: Vec<PathBuf>) -> Self {
        let options = PlacingOptions {
            opened,
            ..self.options.clone()
        };
        self.placed_again(self.files.clone(), options)
    }

    /// The same run, placed with other settings or on a workspace that has changed.
    pub(super) fn placed_again(&self, files: Arc<Files>, options: PlacingOptions) -> Self {
        let effort = if self.placed.is_provisional {
            Effort::Quick
        } else {
            Effort::Full
        };
        let placed = Arc::new(place::place(&self.run, &files, &options, effort));
        Self {
            placed,
            files,
            options,
            ..self.clone()
        }
    }

    /// The functions of a module that hold a wanted frame.
    pub fn disassemble(
        &self,
        module: Name,
        is_wanted: &dyn Fn(&Frame) -> bool,
    ) -> Result<Vec<Disassembled>> {
        symbols::disassemble(&self.run, module, is_wanted, &self.files, &self.options)
    }

    /// Source that has not changed since the recording is that of the commit checked out, with
    /// whatever was not committed. That can be told only of a run that was just read.
    pub(super) fn info_with_commit(&self) -> RunInfo {
        let mut info = self.info.clone();
        let mut texts = self.run.provenance.texts.values();
        if info.commit.is_none() && !self.is_unstored() {
            let stored = Store::of(self.files.root()).find(&info.id);
            info.commit = stored.ok().and_then(|stored| stored.info.commit);
        } else if info.commit.is_none() && texts.all(|text| !text.origin.is_doubted()) {
            info.commit = find_commit(self.files.root(), "HEAD").ok();
        }
        info
    }
}
