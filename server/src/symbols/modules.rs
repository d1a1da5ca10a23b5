//! Which executables and libraries may hold the user's code.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use crate::binaries::Binaries;
use crate::languages::{is_library, is_system_source};
use crate::model::paths::{apply_map, base_name, is_absolute, normalise};
use crate::model::{Name, Recorded, is_system_module};
use crate::source::{Files, PlacingOptions};

/// After 1970. An earlier date of a file is a made-up one.
const FIRST_REAL_DATE: Duration = Duration::from_secs(20 * 365 * 24 * 3600);

/// The modules that have addresses to look up, and may have source in the workspace.
pub fn worth_reading(recorded: &Recorded, files: &Files, options: &PlacingOptions) -> Vec<Name> {
    let (mut uses, mut last) = (FxHashSet::default(), None);
    recorded
        .all_frames()
        .filter(|frame| frame.needs_lookup())
        .for_each(|frame| {
            if last.replace((frame.function, frame.file)) != Some((frame.function, frame.file)) {
                uses.insert((recorded.functions[frame.function].module, frame.file));
            }
        });
    let may_be_ours = |module: Name, file: Name| {
        let is_system = is_system_module(&recorded.names[module]);
        match file {
            Name::UNKNOWN if recorded.about.knows_all_files => false,
            Name::UNKNOWN => !is_system && files.sources().next().is_some(),
            _ => may_be_in_workspace(&recorded.names[file], is_system, files, options),
        }
    };
    let mut modules = Vec::new();
    for (module, file) in uses {
        if module != Name::UNKNOWN && !modules.contains(&module) && may_be_ours(module, file) {
            modules.push(module);
        }
    }
    modules.sort_unstable();
    modules
}

/// The date of each binary that is still where it ran, and was not written after the recording.
pub fn build_dates(
    recorded: &Recorded,
    binaries: &Binaries,
    recorded_at: Option<SystemTime>,
) -> BTreeMap<String, SystemTime> {
    let modules: FxHashSet<_> = recorded
        .functions
        .keys()
        .iter()
        .map(|function| function.module)
        .collect();
    let date = |module: Name| {
        let path = Some(&*recorded.names[module])
            .filter(|path| is_local(path) && !is_system_module(path))?;
        let built = binaries.build_date(Path::new(path))?;
        // Nix and some build systems date every output at the start of 1970.
        let is_real = built > SystemTime::UNIX_EPOCH + FIRST_REAL_DATE;
        (is_real && built <= recorded_at?).then(|| (path.to_owned(), built))
    };
    modules.into_iter().filter_map(date).collect()
}

/// A path that starts with two slashes would make Windows ask another machine.
fn is_local(path: &str) -> bool {
    Path::new(path).is_absolute() && !path.starts_with("//") && !path.starts_with("\\\\")
}

/// A cheap test that errs towards yes. Placing decides which file it is, if any.
pub fn may_be_in_workspace(
    recorded: &str,
    is_system: bool,
    files: &Files,
    options: &PlacingOptions,
) -> bool {
    let path = normalise(recorded);
    if let Some(mapped) = apply_map(&path, &options.path_map) {
        return files.inside(mapped).is_some();
    }
    let is_system = is_system || is_system_source(recorded);
    if is_system && !is_absolute(&path) {
        return false;
    }
    // For a system library the name alone is too little.
    let folder_of = |path: &Path| {
        path.parent()
            .and_then(Path::file_name)
            .map(ToOwned::to_owned)
    };
    let is_alike = |file: &Path| !is_system || folder_of(file) == folder_of(path.as_ref());
    files.inside(&path).is_some()
        || !is_library(&path)
            && files
                .named(base_name(&path))
                .iter()
                .any(|file| is_alike(file))
}
