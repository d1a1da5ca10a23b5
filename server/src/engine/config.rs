//! A folder with its settings, and what they mean for loading one profile.

use std::path::{Path, PathBuf};

use super::settings::Settings;
use crate::discover::{Discovery, LoadError, display_path};
use crate::engine::load::{LoadOptions, Progress, Recording};
use crate::formats::ReadOptions;
use crate::source::{PlacingOptions, globs};

/// Where profiles are to be placed, and how.
#[derive(Clone, Default)]
pub struct WorkspaceConfig {
    /// With links resolved.
    pub root: PathBuf,
    /// The editor's other folders.
    pub other_roots: Vec<PathBuf>,
    pub settings: Settings,
    /// From the command line. It outranks the settings, even their entry for one profile.
    pub revision: Option<String>,
}

impl WorkspaceConfig {
    /// A path as the user knows it.
    pub fn display(&self, path: &Path) -> String {
        display_path(path, &self.root)
    }

    /// What the `baseline` setting names, here and in each workspace around a file.
    pub fn baselines_around(&self, file: &Path) -> Vec<PathBuf> {
        let real = dunce::canonicalize(file).unwrap_or_default();
        let of = |root: &Path| Some(root.join(Settings::from_file(root).ok()?.0.baseline?));
        let own = self
            .settings
            .baseline
            .iter()
            .map(|path| self.root.join(path));
        own.chain(real.ancestors().skip(1).filter_map(of)).collect()
    }

    /// For a baseline, since the general `revision` is that of the current profile.
    pub fn for_baseline(&self, revision: Option<String>) -> Self {
        let mut config = self.clone();
        (config.settings.origin.revision, config.revision) = (None, revision);
        config
    }

    /// Reads a profile with the settings that apply to its first file.
    pub fn read(
        &self,
        paths: &[PathBuf],
        reading: ReadOptions,
        progress: Progress,
    ) -> Result<Recording, LoadError> {
        Recording::read(paths, self.load_options(paths, reading)?, progress)
    }

    pub fn load_options(
        &self,
        paths: &[PathBuf],
        reading: ReadOptions,
    ) -> Result<LoadOptions, LoadError> {
        let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let first = paths.first().map(real).unwrap_or_default();
        let profile = first.strip_prefix(&self.root).unwrap_or(&first);
        let origin = self.settings.origin_of(profile);
        let is_own_revision = self.revision.is_some()
            || self
                .settings
                .entries_for(profile)
                .any(|entry| entry.revision.is_some());
        let external = globs(&self.settings.external).map_err(|error| LoadError::Unreadable {
            message: format!("{error:#}"),
        })?;
        Ok(LoadOptions {
            root: self.root.clone(),
            other_roots: self.other_roots.clone(),
            reading,
            placing: PlacingOptions {
                path_map: origin.path_map.into_iter().collect(),
                binaries: self.settings.binaries.clone(),
                external,
                opened: Vec::new(),
            },
            revision: self.revision.clone().or(origin.revision),
            is_own_revision,
        })
    }

    /// A message for each entry of `binaries` that is not there.
    pub fn missing_binaries(&self) -> impl Iterator<Item = String> {
        let missing = self
            .settings
            .binaries
            .iter()
            .filter(|path| !self.root.join(path).exists());
        missing.map(|path| format!("`binaries` names {}, which does not exist", path.display()))
    }

    /// A message if `profiles` is set and matches no file.
    pub fn missing_profiles(&self, discovery: &Discovery) -> Option<String> {
        let patterns = self.settings.profiles.join(", ");
        (!patterns.is_empty() && !discovery.has_wanted_file()).then(|| {
            format!(
                "`profiles` matches no file ({patterns}); record one there, or correct the setting"
            )
        })
    }
}
