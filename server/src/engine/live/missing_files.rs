//! Watches for source files and binaries that a profile lacks, as a build or a checkout may bring
//! them, and for source files that go, as they may have been renamed.

use std::path::PathBuf;

use crate::discover::Stamp;
use crate::engine::config::WorkspaceConfig;
use crate::languages::language_of;
use crate::model::paths::{apply_map, normalise};
use crate::model::{Placed, Unplaced};

/// Each is looked at on every poll.
const MAX_PATHS: usize = 1000;

/// The places where they would be, with what was there at the last load, and the sources then.
#[derive(Default)]
pub struct MissingFiles {
    lacking: Vec<(PathBuf, Option<Stamp>)>,
    sources: Vec<PathBuf>,
}

impl MissingFiles {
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
        let sources = placed.files.iter().filter_map(|file| file.source.as_ref());
        let sources = sources
            .filter(|source| !source.external)
            .map(|source| source.path.clone());
        Self {
            lacking: paths.map(|path| (path.clone(), Stamp::of(&path))).collect(),
            sources: sources
                .filter(|path| path.exists())
                .take(MAX_PATHS)
                .collect(),
        }
    }

    /// A file that is there but does not fit may be edited all day, so only a new one counts, or
    /// one that is no source.
    pub fn has_changed(&self) -> bool {
        let has_come = self.lacking.iter().any(|(path, old)| {
            (old.is_none() || language_of(path).is_none()) && Stamp::of(path) != *old
        });
        has_come || self.sources.iter().any(|path| !path.exists())
    }
}
