//! The steps of placing, in order.

use std::path::PathBuf;
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{self, broken_stacks, moved, remarks};
use super::definitions::Finder;
use super::findings::{Findings, PathMatch, PathMatches};
use super::frames::{FileIds, Placer};
use super::paths;
use super::repairs::inclusive_lines;
use crate::formats;
use crate::languages::language_of;
use crate::model::{DebugInfo, Name, Placed, RecordedLine, Run};
use crate::source::{Effort, Files, PlacingOptions, Texts};

/// Lays a run onto a workspace. It reads source files, and changes nothing.
pub fn place(run: &Run, files: &Files, options: &PlacingOptions, effort: Effort) -> Placed {
    let lines = run.lines();
    let mut texts = Texts::new(&run.provenance, files);
    let paths = paths::map(run, &lines, files, options, &mut texts);

    texts.set_build_dates(build_dates(run, &lines, &paths));
    let text = |(&name, path): (&Name, &PathMatch)| Some((name, texts.get(path.file()?)));
    let recorded_texts = paths.iter().filter_map(text).collect();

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
        texts: &recorded_texts,
        functions: &functions,
    };
    let file_ids = FileIds::new(found, files, &mut texts, options);
    let (mut placed, defined) = Placer::new(found, file_ids).place(lines.len());

    moved::mark(&defined, found, &mut placed);
    if formats::lines_include_calls(run.about()) {
        inclusive_lines::add_calls(&mut texts, &mut placed);
    }
    checks::texts::describe_lines(&mut texts, &mut placed);
    checks::texts::doubt_other_checkout(&mut texts, &mut placed);
    placed.broken_stacks = broken_stacks::find(run, &placed);
    remarks::add(found, &lines, &mut placed);
    remarks::add_limits(files, &mut placed);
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

/// By compiled file, the date of its own output, or of the newest binary that has code from it.
fn build_dates(
    run: &Run,
    lines: &[RecordedLine],
    paths: &PathMatches,
) -> FxHashMap<PathBuf, SystemTime> {
    let built_at = &run.provenance.built_at;
    let mut dates = FxHashMap::from_iter(built_at.iter().map(|(own, &date)| (own.into(), date)));
    let lines = lines.iter().take_while(|_| !built_at.is_empty());
    let uses: FxHashSet<_> = lines
        .map(|line| (line.file, run.function(line.function).module))
        .collect();
    for (file, module) in uses {
        let path = paths.get(&file).and_then(PathMatch::file);
        let path =
            path.filter(|path| language_of(path).is_some_and(|language| language.is_compiled()));
        if let Some((path, &date)) = path.zip(built_at.get(&*run.names[module])) {
            let newest = dates.entry(path.to_owned()).or_insert(date);
            *newest = date.max(*newest);
        }
    }
    dates
}
