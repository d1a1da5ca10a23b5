//! Makes two runs fit to be compared.
//!
//! A run whose binary was read has lines and inlined calls that a run without its binary lacks.
//! Those would show as changes, so the finer run is placed again without them.

use std::sync::Arc;

use super::placed_run::PlacedRun;
use crate::analysis::{Analysis, By, Selection};
use crate::model::paths::base_name;
use crate::model::{Code, DebugInfo, Diagnostic, File, Name, Placed, Run, Unplaced};
use crate::place::place;
use crate::source::{Effort, PlacingOptions};

/// Two sides that can be compared.
pub struct Comparable {
    pub current: Arc<Placed>,
    pub baseline: Arc<Placed>,
    /// What one side had to give up, or another reason for care.
    pub warning: Option<Diagnostic>,
}

impl Comparable {
    pub fn new(current: &PlacedRun, baseline: &PlacedRun) -> Self {
        let renamed = follow_renames(baseline, current);
        let baseline = renamed.as_ref().unwrap_or(baseline);
        let ours = finer_modules(&current.run, &baseline.run);
        let theirs = finer_modules(&baseline.run, &current.run);
        let lack = |fine: &PlacedRun, coarse: &PlacedRun, modules: &[Name]| {
            let warning = Code::UnlikeRuns.warning(format!(
                "{} has no lines or inlining from the binary {}, so both runs are compared without",
                coarse.info.file,
                base_name(&fine.run.names[*modules.first()?])
            ));
            Some(warning.remedy("name that build in `binaries`, or record both alike"))
        };
        let warning = other_work(current, baseline)
            .or_else(|| lack(current, baseline, &ours))
            .or_else(|| lack(baseline, current, &theirs))
            .or_else(|| different_programs(current, baseline));
        Self {
            current: without(current, &ours),
            baseline: without(baseline, &theirs),
            warning: warning.filter(|_| !current.placed.is_provisional),
        }
    }
}

/// Only `record` knows enough of two runs to be sure of this.
fn other_work(current: &PlacedRun, baseline: &PlacedRun) -> Option<Diagnostic> {
    let (ours, theirs) =
        (current.info.recorded_by.as_ref()).zip(baseline.info.recorded_by.as_ref())?;
    let resized = ours.sizes.iter().find_map(|(file, now)| {
        let before = theirs.sizes.get(file).filter(|&before| before != now)?;
        Some(format!("had {before} bytes in {file}, and this run {now}"))
    });
    let difference = current.info.difference(&baseline.info).or(resized)?;
    let message = format!("a change may be one of work, not of speed: the baseline {difference}");
    Some(Code::UnlikeRuns.warning(message))
}

/// The baseline placed again, if a file of it is gone and has not been followed. The current run
/// may show what that file is called now.
fn follow_renames(baseline: &PlacedRun, current: &PlacedRun) -> Option<PlacedRun> {
    let is_lost = |file: &File| matches!(file.unplaced, Some(Unplaced::Missing(_)));
    let is_gone = |path| current.files.inside(path).is_none();
    let has_lost_a_file = baseline.placed.files.iter().any(is_lost)
        && baseline.run.provenance.texts.keys().any(is_gone);
    has_lost_a_file.then(|| {
        let files = current.placed.files.iter();
        let options = PlacingOptions {
            compared_with: files.filter_map(|file| file.source.clone()).collect(),
            ..baseline.options.clone()
        };
        baseline.placed_again(current.files.clone(), options)
    })
}

/// The modules whose binary gave a run its lines.
pub fn read_modules(run: &Run) -> Vec<Name> {
    let read = run
        .modules
        .iter()
        .filter(|(_, outcome)| matches!(outcome, DebugInfo::Read(_)));
    read.map(|&(module, _)| module).collect()
}

/// The modules whose binary was read for `run`, but not for `other`.
fn finer_modules(run: &Run, other: &Run) -> Vec<Name> {
    let theirs = read_modules(other);
    let mut ours = read_modules(run);
    ours.retain(|&module| {
        let is_it = |its: Name| base_name(&other.names[its]) == base_name(&run.names[module]);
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

fn without(whole: &PlacedRun, modules: &[Name]) -> Arc<Placed> {
    if modules.is_empty() {
        return whole.placed.clone();
    }
    let mut run = Run::clone(&whole.run);
    run.chains.retain(|frame, _| {
        let module = whole.run.function(frame.function).module;
        // perf gives no module for a frame that it expanded itself.
        !modules.contains(&module) && !frame.inlined
    });
    run.modules.retain(|(module, _)| !modules.contains(module));
    Arc::new(place(&run, &whole.files, &whole.options, Effort::Full))
}

/// Where no command tells, two runs are suspect if most of each is under a file that the other lacks.
fn different_programs(current: &PlacedRun, baseline: &PlacedRun) -> Option<Diagnostic> {
    if current.info.command.is_some() && baseline.info.command.is_some() {
        return None;
    }
    let ours = main_file_lacking_in(&current.placed, &baseline.placed)?;
    let theirs = main_file_lacking_in(&baseline.placed, &current.placed)?;
    let warning = Code::UnlikeRuns.warning(format!(
        "these may be runs of different programs: only the profile has {ours}, \
         and only the baseline has {theirs}"
    ));
    Some(warning.remedy("name the baseline that you mean"))
}

/// A workspace file under which `placed` has most of its cost, and which `other` does not have.
fn main_file_lacking_in(placed: &Placed, other: &Placed) -> Option<String> {
    let has = |placed: &Placed, name: &str| {
        placed
            .files
            .iter()
            .any(|file| file.source.is_some() && file.name == name)
    };
    let selection = Selection::new(placed, None, Vec::new()).ok()?;
    let analysis = Analysis::new(placed, &selection, None).ok()?;
    let rows = analysis.rows(&By::File).ok()?;
    let mut major = rows
        .iter()
        .filter(|row| row.now.total > analysis.costs.whole / 2);
    let found = major.find(|row| has(placed, row.name) && !has(other, row.name));
    found.map(|row| row.name.to_owned())
}
