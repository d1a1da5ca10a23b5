//! A folder with its settings, and what they mean for loading one run.

use std::path::{Path, PathBuf};

use super::load::LoadOptions;
use super::request::RunSource;
use super::settings::Settings;
use crate::discover::{Discovery, display_path};
use crate::formats::ReadOptions;
use crate::model::{Code, Diagnostic};
use crate::source::{PlacingOptions, globs};
use crate::store::Store;

/// Where profiles are to be placed, and how.
#[derive(Clone, Default)]
pub struct WorkspaceConfig {
    /// With links resolved.
    pub root: PathBuf,
    /// The editor's other folders, or those that `annotate` is told to search.
    pub other_roots: Vec<PathBuf>,
    pub settings: Settings,
    /// From the command line. It outranks the settings, even their entry for one profile.
    pub revision: Option<String>,
    /// Columns to keep as labels, in a format that has more of them than can all be kept.
    pub kept_labels: Vec<String>,
    /// How many threads may read a file, if not one a core.
    pub threads: Option<usize>,
}

/// What a run is loaded as. The general `revision` setting is that of the profile alone.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Profile,
    Baseline { revision: Option<&'a str> },
}

impl WorkspaceConfig {
    /// A folder with the settings of its `profhint.toml`, and what is wrong in those.
    pub fn read(root: PathBuf) -> (Self, Vec<Diagnostic>) {
        let (settings, problems) =
            Settings::from_file(&root).unwrap_or_else(|error| (Settings::default(), vec![error]));
        (
            Self {
                root,
                settings,
                ..Self::default()
            },
            problems,
        )
    }

    /// For a run that is about to be made.
    pub(super) fn for_recording(root: &Path) -> Self {
        let (mut config, _) = Self::read(root.to_owned());
        config.keep_baseline();
        // These two are meant for the project's usual profile, and the summary is of this run.
        config.settings.metric = None;
        config.settings.baseline = None;
        config
    }

    /// A path as the user knows it.
    pub fn display(&self, path: &Path) -> String {
        display_path(path, &self.root)
    }

    /// What the `baseline` setting names.
    pub(super) fn baseline(&self) -> Option<RunSource> {
        let word = Path::new(self.settings.baseline.as_ref()?);
        RunSource::of_baseline(word, &self.root).map(RunSource::with_siblings)
    }

    /// Has the store keep the run that the `baseline` setting names.
    pub(super) fn keep_baseline(&self) -> Option<()> {
        let RunSource::Stored(word) = self.baseline()? else {
            return None;
        };
        let store = Store::of(&self.root);
        store.keep_as_baseline(&store.find(&word).ok()?.info.id)
    }

    /// The files that the `baseline` setting names, here and in each workspace around a file.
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

    /// The settings that apply to a run, which `perProfile` picks by its first file.
    pub(super) fn load_options(&self, paths: &[PathBuf], role: Role) -> LoadOptions {
        let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let first = paths.first().map(real).unwrap_or_default();
        let profile = first.strip_prefix(&self.root).unwrap_or(&first);
        let origin = self.settings.origin_of(profile);
        let has_entry = self
            .settings
            .entries_for(profile)
            .any(|entry| entry.revision.is_some());
        let (flagged, configured) = match role {
            Role::Profile => (self.revision.as_deref(), origin.revision),
            Role::Baseline { revision } => (revision, origin.revision.filter(|_| has_entry)),
        };
        LoadOptions {
            root: self.root.clone(),
            files: None,
            reading: ReadOptions {
                groups: self.kept_labels.clone(),
                threads: self.threads,
                ..ReadOptions::default()
            },
            placing: PlacingOptions {
                path_map: origin.path_map.into_iter().collect(),
                binaries: self.settings.binaries.clone(),
                // `Settings` takes no pattern that is not valid.
                external: globs(&self.settings.external).unwrap_or_default(),
                ..PlacingOptions::default()
            },
            revision: flagged.map(str::to_owned).or(configured),
            is_own_revision: flagged.is_some() || has_entry,
        }
    }

    /// A warning for each entry of `binaries` that is not there.
    pub fn missing_binaries(&self) -> impl Iterator<Item = Diagnostic> {
        let binaries = self.settings.binaries.iter();
        binaries
            .filter(|path| !self.root.join(path).exists())
            .map(|path| {
                Code::MissingFile.warning(format!(
                    "`binaries` names {}, which does not exist",
                    path.display()
                ))
            })
    }

    /// A warning if `profiles` is set and matches no file.
    pub(super) fn missing_profiles(&self, discovery: &Discovery) -> Option<Diagnostic> {
        let patterns = self.settings.profiles.join(", ");
        (!patterns.is_empty() && !discovery.has_wanted_file()).then(|| {
            Code::MissingFile
                .warning(format!("`profiles` matches no file ({patterns})"))
                .remedy("record one there, or correct the setting")
        })
    }
}
