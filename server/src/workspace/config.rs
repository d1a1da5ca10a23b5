//! A folder with its settings, and what they mean for loading one profile.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::formats::ReadOptions;
use crate::runs::{LoadError, LoadOptions, Progress, Recording, display_path};
use crate::source::{PlacingOptions, globs};

/// Where profiles are to be placed, and how.
#[derive(Clone, Default)]
pub struct WorkspaceConfig {
    /// With links resolved.
    pub root: PathBuf,
    /// The editor's other folders.
    pub other_roots: Vec<PathBuf>,
    pub settings: Settings,
}

impl WorkspaceConfig {
    /// A path as the user knows it.
    pub fn display(&self, path: &Path) -> String {
        display_path(path, &self.root)
    }

    /// For a baseline, since the general `revision` is that of the current profile.
    pub fn for_baseline(&self, revision: Option<String>) -> Self {
        let mut config = self.clone();
        config.settings.origin.revision = revision;
        config
    }

    /// Reads a profile with the settings that apply to its first file.
    pub fn read(
        &self,
        paths: &[PathBuf],
        reading: ReadOptions,
        progress: Progress,
    ) -> Result<Recording, LoadError> {
        let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let first = paths.first().map(real).unwrap_or_default();
        let origin = self
            .settings
            .origin_of(first.strip_prefix(&self.root).unwrap_or(&first));
        let external = globs(&self.settings.external).map_err(|error| LoadError::Unreadable {
            message: format!("{error:#}"),
        })?;
        let options = LoadOptions {
            root: self.root.clone(),
            other_roots: self.other_roots.clone(),
            reading,
            placing: PlacingOptions {
                path_map: origin.path_map.into_iter().collect(),
                binaries: self.settings.binaries.clone(),
                external,
            },
            revision: origin.revision,
        };
        Recording::read(paths, options, progress)
    }
}
