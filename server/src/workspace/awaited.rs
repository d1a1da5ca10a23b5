//! Watches for source files and binaries that a profile lacks, as a build or a checkout may bring
//! them.

use std::path::PathBuf;

use super::config::WorkspaceConfig;
use crate::languages::language_of;
use crate::model::paths::{apply_map, normalise};
use crate::model::{Placed, Unplaced};
use crate::runs::Stamp;

/// Each is looked at on every poll.
const MAX_PATHS: usize = 1000;

/// The places where they would be, and what was there at the last load.
#[derive(Default)]
pub struct Awaited(Vec<(PathBuf, Option<Stamp>)>);

impl Awaited {
    pub fn new(placed: &Placed, config: &WorkspaceConfig) -> Self {
        let path_map: Vec<_> = config
            .settings
            .origin
            .path_map
            .clone()
            .into_iter()
            .collect();
        let modules = placed
            .modules
            .iter()
            .filter(|(_, outcome)| !outcome.is_final());
        let modules: Vec<_> = modules.map(|(module, _)| module).collect();
        let files = placed
            .files
            .iter()
            .filter(|file| matches!(file.unplaced, Some(Unplaced::Missing(_))));
        let places = modules
            .iter()
            .copied()
            .chain(files.map(|file| &file.name))
            .flat_map(|recorded| {
                let path = normalise(recorded);
                let ends = path
                    .match_indices('/')
                    .map(|(at, _)| path[at + 1..].to_owned());
                let ends: Vec<_> = ends.chain(apply_map(&path, &path_map)).collect();
                ends.into_iter()
                    .chain([path])
                    .map(|end| config.root.join(end))
            });
        let named = config
            .settings
            .binaries
            .iter()
            .filter(|_| !modules.is_empty())
            .map(|path| config.root.join(path));
        let paths = named
            .chain(places.filter(|path| path.starts_with(&config.root)))
            .take(MAX_PATHS);
        Self(paths.map(|path| (path.clone(), Stamp::of(&path))).collect())
    }

    /// A file that is there but does not fit may be edited all day, so only a new one counts, or
    /// one that is no source.
    pub fn has_come(&self) -> bool {
        self.0.iter().any(|(path, old)| {
            (old.is_none() || language_of(path).is_none()) && Stamp::of(path) != *old
        })
    }
}
