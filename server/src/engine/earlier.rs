//! Finds runs by their place in time: `@latest`, and the earlier runs of the same thing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::discover::Discovery;
use crate::discover::{ProfileFiles, display_path};
use crate::engine::placed_run::PlacedRun;
use crate::store::{LATEST, Store};
use crate::store::{RunInfo, nanoseconds};

/// Each costs a whole load, so no more than this many are tried as the previous run.
const MAX_TRIED: usize = 4;

/// What follows the `@` of a word that names a run. A file of that name wins.
pub fn run_name<'a>(word: &'a Path, folder: &Path) -> Option<&'a str> {
    word.to_str()?
        .strip_prefix('@')
        .filter(|_| !folder.join(word).exists())
}

/// The files of `@latest`, `@ID` or `@NAME`.
pub fn files_of(name: &str, discovery: &mut Discovery) -> Result<Vec<PathBuf>> {
    let store = Store::of(discovery.root());
    match name {
        LATEST => latest(&store, discovery).context("this workspace has no run yet; record one"),
        _ => Ok(vec![store.find(name)?.path]),
    }
}

/// The last whole run of the same thing before `current`, which was read from `paths`.
pub fn previous(
    current: &RunInfo,
    paths: &[PathBuf],
    discovery: &mut Discovery,
    mut load: impl FnMut(&ProfileFiles) -> Option<PlacedRun>,
) -> Option<(ProfileFiles, PlacedRun)> {
    let candidates = earlier(current, paths, &Store::of(discovery.root()), discovery);
    candidates.into_iter().take(MAX_TRIED).find_map(|files| {
        let run = load(&files)?;
        let is_it = current.follows(&run.info) && !run.placed.about.cut_short;
        is_it.then_some((files, run))
    })
}

/// The files of the newest run, whether it is stored yet or not.
fn latest(store: &Store, discovery: &mut Discovery) -> Option<Vec<PathBuf>> {
    let (stored, on_disk) = (
        store.list().into_iter().next(),
        discovery
            .recordings_in_files()
            .find(|files| files.format.is_some()),
    );
    let is_newer = |files: &ProfileFiles| {
        stored
            .as_ref()
            .is_none_or(|run| files.written > run.info.date())
    };
    let on_disk = on_disk.filter(is_newer).map(|files| files.paths());
    on_disk.or_else(|| Some(vec![stored?.path]))
}

/// The runs before `current` that seem to be of the same thing, newest first. Only reading one
/// tells for certain. `paths` are the files of `current`.
fn earlier(
    current: &RunInfo,
    paths: &[PathBuf],
    store: &Store,
    discovery: &mut Discovery,
) -> Vec<ProfileFiles> {
    let stored = store.list();
    let mut found = Vec::new();
    for run in stored.iter().filter(|run| current.follows(&run.info)) {
        let files = discovery.find(std::slice::from_ref(&run.path)).ok();
        found.extend(files.map(|files| ProfileFiles {
            written: run.info.date(),
            ..files
        }));
    }
    if current.recorded_by.is_some() {
        return found;
    }
    // perf and iai-callgrind rename the last run's file before they write the next.
    let backup = discovery.root().join(format!("{}.old", current.file));
    let backup = discovery.find(&[backup]).ok();
    let root = discovery.root().to_owned();
    found.extend(
        backup
            .into_iter()
            .chain(discovery.recordings_in_files())
            .filter(|files| {
                let (file, written) = (
                    display_path(files.first(), &root),
                    nanoseconds(files.written),
                );
                let is_stored =
                    |info: &RunInfo| info.recorded_at == written && info.is_of(&file, None);
                written <= current.recorded_at
                    && !paths.iter().any(|path| files.contains(path))
                    && current.is_of(&file, files.command.as_deref())
                    && !stored.iter().any(|run| is_stored(&run.info))
            }),
    );
    found.sort_by_key(|files| std::cmp::Reverse(files.written));
    found
}
