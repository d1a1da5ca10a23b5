//! Step 1: maps recorded paths onto workspace files. Better no file than a look-alike.
//!
//! A path that leads to a file, as it is or through `pathMap`, needs no guess. For each other path,
//! the files that end like it are `proposals`, less the `look_alikes` that lack its functions. Files
//! that were built together share a root, so the `mapper` accepts proposals root by root, the best
//! supported first. What is left may be one of the `renames`, or a library's file that is `opened`.

mod look_alikes;
mod mapper;
mod opened;
mod proposals;
mod recorded_files;
mod renames;

use std::path::PathBuf;

use mapper::Mapper;
pub use opened::has_dependency;
use proposals::propose;
use recorded_files::{RecordedFile, RecordedFiles, Use};

use super::findings::{PathMatch, PathMatches};
use crate::languages::language_of;
use crate::model::paths::{apply_map, is_absolute, normalise};
use crate::model::{Missing, Name, Names, Provenance, Recorded, RecordedLine, Run};
use crate::source::{Files, PlacingOptions, Texts, read_text};
use crate::symbols::Scripts;

/// The recorded files share these, where each has a crowd of equal candidates.
const MAX_PROPOSALS: usize = 100_000;

/// What each file of a run is in the workspace.
pub fn map(
    run: &Run,
    lines: &[RecordedLine],
    files: &Files,
    options: &PlacingOptions,
    texts: &mut Texts,
) -> PathMatches {
    let stretches = lines.chunk_by(|a, b| (a.function, a.file) == (b.function, b.file));
    let by_lines = stretches.map(|lines| {
        let (RecordedLine { file, line, .. }, function) =
            (lines[0], run.function(lines[0].function));
        let is_own = function.file == file;
        Use {
            file,
            module: function.module,
            function: if is_own { function.name } else { Name::UNKNOWN },
            line: if is_own { line } else { 0 },
        }
    });
    let uses = by_lines.chain(run.functions.iter().map(Use::from));
    let recorded = RecordedFiles::new(&run.names, uses);
    let matches = decide(
        &recorded.files,
        &run.names,
        run.about().base_names,
        files,
        options,
        texts,
    );
    for (file, outcome) in recorded.files.iter().zip(&matches) {
        let recorded = &file.path;
        match outcome {
            PathMatch::Mapped(to, by) => tracing::debug!(recorded, ?to, ?by, "mapped a path"),
            PathMatch::Library => tracing::trace!(recorded, "took a path for a library's"),
            why => tracing::debug!(recorded, ?why, "left a path unmapped"),
        }
    }
    let by_name = |(name, index): (Name, usize)| (name, matches[index].clone());
    let mut paths = recorded.spellings.into_iter().map(by_name).collect();
    renames::follow(run, files, &options.compared_with, &mut paths, texts);
    opened::map(run, &options.opened, &mut paths);
    paths
}

/// Finds the scripts whose source maps a run needs. The run's own paths come from those maps.
pub fn locate_scripts(recorded: &Recorded, files: &Files, options: &PlacingOptions) -> Scripts {
    let mut names: Vec<_> = recorded
        .functions
        .keys()
        .iter()
        .map(|function| function.file)
        .collect();
    names.sort_unstable();
    names.dedup();
    names.retain(|&name| {
        let path = normalise(&recorded.names[name]);
        let path = apply_map(&path, &options.path_map).unwrap_or(path);
        language_of(path).is_some_and(|language| language.has_source_maps())
    });
    let uses = recorded.functions.keys().iter().map(Use::from);
    let uses = uses.filter(|used| names.binary_search(&used.file).is_ok());
    let scripts = RecordedFiles::new(&recorded.names, uses);
    let provenance = Provenance::default();
    let mut texts = Texts::new(&provenance, files);
    let matches = decide(
        &scripts.files,
        &recorded.names,
        recorded.about.base_names,
        files,
        options,
        &mut texts,
    );
    let located = |(name, index): (Name, usize)| Some((name, matches[index].file()?.to_owned()));
    scripts.spellings.into_iter().filter_map(located).collect()
}

/// Paths that lead to a file, as they are or through a map, go first. The rest go by their ends.
fn decide(
    recorded: &[RecordedFile],
    names: &Names,
    base_names: bool,
    files: &Files,
    options: &PlacingOptions,
    texts: &mut Texts,
) -> Vec<PathMatch> {
    let mut mapper = Mapper::new(recorded, base_names);
    let undecided = mapper.map_directly(files, &options.path_map, &import_paths(recorded, files));
    let undecided = mapper.set_libraries_aside(undecided, names, texts);
    let mut proposals = Vec::new();
    let room = MAX_PROPOSALS / undecided.len().max(1);
    for index in undecided {
        let file = &recorded[index];
        let Some(mut proposed) = propose(index, room, file, names, files) else {
            mapper.leave(index, Missing::TooManyAlike);
            continue;
        };
        if file.may_be_shortened() && !base_names {
            look_alikes::refute(&mut proposed, file, names, texts);
        }
        proposals.extend(proposed);
    }
    // Another folder of the editor competes only if the profile's own has none of its source.
    let (own, foreign): (Vec<_>, Vec<_>) = proposals
        .into_iter()
        .partition(|proposal| proposal.target.starts_with(files.root()));
    mapper.accept_best(&own);
    if !mapper.has_mapped() {
        mapper.accept_best(&foreign);
    }
    mapper.finish(own.iter().chain(&foreign))
}

/// The folder of each import path that a manifest declares, where paths may be spelt by those.
fn import_paths(recorded: &[RecordedFile], files: &Files) -> Vec<(String, String)> {
    let relative = recorded.iter().filter(|file| !is_absolute(&file.path));
    let mut kinds: Vec<_> = relative
        .filter_map(|file| language_of(&file.path)?.import_manifest())
        .collect();
    kinds.sort_by_key(|kind| kind.file_name);
    kinds.dedup_by_key(|kind| kind.file_name);
    let declared = kinds.iter().flat_map(|kind| {
        files
            .named(kind.file_name)
            .iter()
            .filter_map(|manifest: &PathBuf| {
                let import_path = (kind.import_path)(&read_text(manifest)?)?.to_owned();
                Some((
                    import_path,
                    manifest.parent()?.to_string_lossy().into_owned(),
                ))
            })
    });
    declared.collect()
}
