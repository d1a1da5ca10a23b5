//! A run together with its placing: what the server shows, and what a command prints.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::analysis::{Analysis, By, Selection};
use crate::model::paths::base_name;
use crate::model::recorded::Frame;
use crate::model::{DebugInfo, Name, Placed, Run};
use crate::place;
use crate::source::{Effort, Files, PlacingOptions, find_commit};
use crate::store::RunInfo;
use crate::store::Store;
use crate::store::file;
use crate::symbols::{self, Disassembled};

/// It is cheap to clone.
#[derive(Clone)]
pub struct PlacedRun {
    pub info: RunInfo,
    /// With the texts that it was placed on.
    pub run: Arc<Run>,
    pub placed: Arc<Placed>,
    pub(super) files: Arc<Files>,
    pub(super) options: PlacingOptions,
    /// The store should have it, and has it not or knows less of it.
    pub(super) is_news: bool,
}

/// Two sides that can be compared.
pub struct Comparable {
    pub current: Arc<Placed>,
    pub baseline: Arc<Placed>,
    /// What one side had to give up, or another reason for care.
    pub note: Option<String>,
}

impl PlacedRun {
    /// Keeps it for later. A failure is only logged, since all else works without the store.
    pub fn store(&mut self) {
        if self.is_news {
            self.info = self.info_with_commit();
            match Store::of(self.files.root()).write(&self.info, &self.run) {
                Ok(()) => tracing::info!(id = self.info.id, "stored a run"),
                Err(error) => tracing::warn!(why = format!("{error:#}"), "a run was not stored"),
            }
            self.is_news = false;
        }
    }

    /// The same run, placed on these files of libraries too. They are never stored with it.
    pub fn with_opened(&self, opened: Vec<PathBuf>) -> Self {
        let options = PlacingOptions {
            opened,
            ..self.options.clone()
        };
        let effort = if self.placed.is_provisional {
            Effort::Quick
        } else {
            Effort::Full
        };
        let placed = Arc::new(place::place(&self.run, &self.files, &options, effort));
        Self {
            placed,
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

    /// Writes a `.profhint` file.
    pub fn export(&self, out: &mut dyn std::io::Write) -> Result<()> {
        file::write(&self.info_with_commit(), &self.run, out)
    }

    /// Source that has not changed since the recording is that of the commit checked out, with
    /// whatever was not committed.
    fn info_with_commit(&self) -> RunInfo {
        let is_current = || {
            self.run
                .provenance
                .texts
                .values()
                .all(|text| !text.origin.is_doubted())
        };
        let head = || {
            find_commit(self.files.root(), "HEAD")
                .ok()
                .filter(|_| is_current())
        };
        let commit = self
            .info
            .commit
            .clone()
            .or_else(|| self.is_news.then(head).flatten());
        RunInfo {
            commit,
            ..self.info.clone()
        }
    }

    /// Lines and inlining that only one side has would show as changes, so that side does without.
    pub fn against(&self, baseline: &Self) -> Comparable {
        let (ours, theirs) = (
            self.modules_finer_than(baseline),
            baseline.modules_finer_than(self),
        );
        let note = |fine: &Self, coarse: &Self, modules: &[Name]| {
            Some(format!(
                "{} has no lines or inlining from the binary {}, \
                 so both runs are compared without; \
                 name that build in `binaries`, or record both alike",
                coarse.info.file,
                base_name(&fine.run.names[*modules.first()?])
            ))
        };
        let note = note(self, baseline, &ours)
            .or_else(|| note(baseline, self, &theirs))
            .or_else(|| self.may_be_another_program(baseline));
        Comparable {
            current: self.without(&ours),
            baseline: baseline.without(&theirs),
            note: note.filter(|_| !self.placed.is_provisional),
        }
    }

    /// Where no command tells, two runs are suspect if most of each is under a file that the other
    /// lacks.
    fn may_be_another_program(&self, other: &Self) -> Option<String> {
        let own_file = |ours: &Placed, theirs: &Placed| {
            let analysis =
                Analysis::new(ours, &Selection::new(ours, None, Vec::new()).ok()?, None).ok()?;
            let has = |placed: &Placed, name: &str| {
                placed
                    .files
                    .iter()
                    .any(|file| file.source.is_some() && file.name == name)
            };
            let rows = analysis.rows(&By::File).ok()?;
            let mut major = rows
                .iter()
                .filter(|row| row.now.total > analysis.costs.whole / 2);
            major
                .find(|row| has(ours, row.name) && !has(theirs, row.name))
                .map(|row| row.name.to_owned())
        };
        (self.info.command.is_none() || other.info.command.is_none()).then_some(())?;
        let (ours, theirs) = (
            own_file(&self.placed, &other.placed)?,
            own_file(&other.placed, &self.placed)?,
        );
        Some(format!(
            "these may be runs of different programs: only the profile has {ours}, \
             and only the baseline has {theirs}; name the baseline that you mean"
        ))
    }

    /// Whether neither would give up anything in a comparison.
    pub fn is_resolved_like(&self, other: &Self) -> bool {
        self.modules_finer_than(other).is_empty() && other.modules_finer_than(self).is_empty()
    }

    /// The modules whose binary was read for this run, but not for the other.
    fn modules_finer_than(&self, other: &Self) -> Vec<Name> {
        let read = |run: &Run| -> Vec<Name> {
            let read = run
                .modules
                .iter()
                .filter(|(_, outcome)| matches!(outcome, DebugInfo::Read(_)));
            read.map(|&(module, _)| module).collect()
        };
        let (mut ours, theirs, other) = (read(&self.run), read(&other.run), &other.run);
        ours.retain(|&module| {
            let is_it = |other_module: Name| {
                base_name(&other.names[other_module]) == base_name(&self.run.names[module])
            };
            // The old build may have been kept under another name.
            let is_there = theirs.is_empty()
                || other
                    .functions
                    .iter()
                    .any(|function| is_it(function.module));
            is_there && !theirs.iter().any(|&module| is_it(module))
        });
        ours
    }

    fn without(&self, modules: &[Name]) -> Arc<Placed> {
        if modules.is_empty() {
            return self.placed.clone();
        }
        let mut run = Run::clone(&self.run);
        run.chains.retain(|frame, _| {
            let module = self.run.function(frame.function).module;
            // perf gives no module for a frame that it expanded itself.
            !modules.contains(&module) && !frame.inlined
        });
        run.modules.retain(|(module, _)| !modules.contains(module));
        Arc::new(place::place(&run, &self.files, &self.options, Effort::Full))
    }
}
