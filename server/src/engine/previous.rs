//! The one rule for a run's previous run: the newest whole run that it `follows`.
//!
//! An earlier run may be in the store, in memory alone if it could not be stored, or in a file that
//! has not been read yet. Only reading a file tells for certain what it is a run of, so the
//! likeliest are tried in turn.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::SystemTime;

use super::config::Role;
use super::loader::Loader;
use super::placed_run::PlacedRun;
use crate::discover::{Discovery, ProfileFiles, name_of_file};
use crate::source::Effort;
use crate::store::{RunInfo, StoredRun, nanoseconds};

/// Each costs a whole load, so no more than this many are tried.
const MAX_TRIED: usize = 4;

/// Where an earlier run may be.
enum Candidate {
    Files(Vec<PathBuf>),
    /// By its id.
    InMemory(String),
}

/// Those of the `stored` runs that came before `run` and are of the same thing, in their order.
pub fn earlier_stored<'a>(
    run: &RunInfo,
    stored: &'a [StoredRun],
) -> impl Iterator<Item = &'a StoredRun> {
    stored.iter().filter(|earlier| run.follows(&earlier.info))
}

/// Without `discovery`, no file of the workspace is considered.
pub fn find_previous(
    run: &PlacedRun,
    role: Role,
    loader: &mut Loader,
    discovery: Option<&mut Discovery>,
) -> Option<PlacedRun> {
    let stored = loader.store.list();
    let mut candidates: Vec<(SystemTime, Candidate)> = Vec::new();
    for earlier in earlier_stored(&run.info, &stored) {
        candidates.push((
            earlier.info.date(),
            Candidate::Files(vec![earlier.path.clone()]),
        ));
    }
    for kept in loader.kept().filter(|kept| run.info.follows(&kept.info)) {
        if stored.iter().all(|stored| stored.info.id != kept.info.id) {
            candidates.push((kept.info.date(), Candidate::InMemory(kept.info.id.clone())));
        }
    }
    for files in discovery.map_or_else(Vec::new, |found| earlier_files(run, &stored, found)) {
        candidates.push((files.written, Candidate::Files(files.paths())));
    }
    candidates.sort_by_key(|&(date, _)| Reverse(date));
    let load = |(_, candidate)| match candidate {
        Candidate::Files(paths) => loader.load(&paths, role, Effort::Full).ok(),
        Candidate::InMemory(id) => loader.in_memory(&id),
    };
    let mut loaded = candidates.into_iter().take(MAX_TRIED).filter_map(load);
    loaded.find(|earlier| {
        run.info.follows(&earlier.info)
            && !earlier.placed.about.cut_short
            && earlier.placed.has_any_cost()
    })
}

/// The recordings that are not stored yet, and seem to be earlier runs of the same thing.
fn earlier_files(
    run: &PlacedRun,
    stored: &[StoredRun],
    discovery: &mut Discovery,
) -> Vec<ProfileFiles> {
    let root = discovery.root().to_owned();
    let own_paths = Vec::from_iter(run.paths.iter().flat_map(dunce::canonicalize));
    let seems_earlier = |files: &ProfileFiles| {
        let file = name_of_file(files.first(), &root);
        let written = nanoseconds(files.written);
        let is_it = |stored: &StoredRun| {
            stored.info.recorded_at == written && stored.info.is_of(&file, None)
        };
        written <= run.info.recorded_at
            && !own_paths.iter().any(|path| files.contains(path))
            && run.info.is_of(&file, files.command.as_deref())
            && !stored.iter().any(is_it)
    };
    // perf and iai-callgrind rename the last run's file before they write the next.
    let backup = discovery.find(&[root.join(format!("{}.old", run.info.file))]);
    let all = backup.into_iter().chain(discovery.recordings_in_files());
    all.filter(seems_earlier).collect()
}
