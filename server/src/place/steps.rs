//! The steps of placing, in order.

use super::definitions::Finder;
use super::file_ids::FileIds;
use super::findings::Findings;
use super::placer::Placer;
use super::{paths, remarks};
use crate::model::{DebugInfo, Placed, Run};
use crate::source::{Effort, Files, PlacingOptions, Texts};

/// Lays a run onto a workspace. It reads source files, and changes nothing.
pub fn place(run: &Run, files: &Files, options: &PlacingOptions, effort: Effort) -> Placed {
    let lines = run.lines();
    let paths = paths::map(run, &lines, files, options);

    let mut texts = Texts::new(&run.provenance, files);
    let may_search = effort == Effort::Full || paths.values().all(|path| path.file().is_none());
    let finder = Finder {
        run,
        paths: &paths,
        files,
        texts: &mut texts,
    };
    let (functions, is_search_left) = finder.find(&lines, may_search);

    let found = Findings {
        run,
        paths: &paths,
        functions: &functions,
    };
    let mut placed =
        Placer::new(found, FileIds::new(found, files, texts, options)).place(lines.len());
    remarks::add(found, &lines, &mut placed);
    placed.is_provisional = is_search_left
        || run
            .modules
            .iter()
            .any(|(_, outcome)| *outcome == DebugInfo::NotYetRead);
    tracing::info!(
        ?effort,
        files = placed
            .files
            .iter()
            .filter(|file| file.source.is_some())
            .count(),
        functions = placed
            .functions
            .iter()
            .filter(|function| function.matched_by.is_some())
            .count(),
        "placed in the workspace"
    );
    placed
}
