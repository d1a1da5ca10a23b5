//! What a front end asks the engine for.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::placed_run::PlacedRun;
use crate::analysis::Narrowing;
use crate::formats::{default_file_names, main_file};
use crate::store::{LATEST, PREVIOUS, RunInfo};

/// Where a run comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunSource {
    /// These files and no others, summed. `-` is standard input.
    Files(Vec<PathBuf>),
    /// This file, with the other threads and parts of its recording.
    Recording(PathBuf),
    /// The newest run, whether it is stored yet or not.
    Latest,
    /// The last run of the same thing, before the profile or else before the latest run.
    Previous,
    /// The stored run that has this name, or whose id starts so.
    Stored(String),
}

impl RunSource {
    /// From paths that start in `folder`, or from one word such as `@latest`. A file that has the
    /// word for its name wins.
    pub fn parse(words: &[PathBuf], folder: &Path) -> Result<Self> {
        if let [word] = words {
            return Ok(Self::of_word(word, folder));
        }
        let is_file = |word: &PathBuf| matches!(Self::of_word(word, folder), Self::Files(_));
        ensure!(
            words.iter().all(is_file),
            "a stored run cannot be summed with other profiles"
        );
        let paths = words.iter().map(|word| main_file(&folder.join(word)));
        Ok(Self::Files(paths.collect()))
    }

    fn of_word(word: &Path, folder: &Path) -> Self {
        let path = folder.join(word);
        let name = word.to_str().and_then(|word| word.strip_prefix('@'));
        match name.filter(|_| !path.exists()) {
            None => Self::Files(vec![main_file(&path)]),
            Some(LATEST) => Self::Latest,
            Some(PREVIOUS) => Self::Previous,
            Some(name) => Self::Stored(name.to_owned()),
        }
    }

    /// As `--baseline` and the `baseline` setting spell it, where `none` and `previous` are words.
    pub fn of_baseline(word: &Path, folder: &Path) -> Option<Self> {
        let is_word = !folder.join(word).is_file();
        match word.to_str().filter(|_| is_word) {
            Some("" | "none") => None,
            Some(PREVIOUS) => Some(Self::Previous),
            _ => Some(Self::of_word(word, folder)),
        }
    }

    /// A single file brings the rest of its recording.
    pub fn with_siblings(self) -> Self {
        match self {
            Self::Files(mut paths) if paths.len() == 1 => Self::Recording(paths.remove(0)),
            other => other,
        }
    }

    /// The file of the current folder that `callgrind_annotate` would take.
    pub fn default_of_valgrind() -> Option<PathBuf> {
        let entries = std::fs::read_dir(".").ok()?.flatten();
        let filled = entries.filter(|entry| {
            entry
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
        });
        let names = Vec::from_iter(filled.map(|entry| entry.file_name()));
        let first_of = |start| {
            names
                .iter()
                .filter(|name| name.to_string_lossy().starts_with(start))
                .min()
        };
        default_file_names().find_map(first_of).map(PathBuf::from)
    }
}

/// What a profile is to be compared with.
#[derive(Clone, Default)]
pub enum BaselineRequest {
    #[default]
    None,
    Of(RunSource),
    /// A run that the caller holds, since its file may have been overwritten.
    Loaded(Box<PlacedRun>),
    /// What the `baseline` setting names, if anything.
    Configured,
    /// Without that setting, a run of `record` is compared with its previous run, since whoever
    /// records again wants to know what changed.
    ConfiguredOrPrevious,
}

/// How a profile is to be shown. What is left out follows the settings, and then the profile.
#[derive(Clone, Default)]
pub struct Request {
    pub baseline: BaselineRequest,
    /// The commit at which the baseline was recorded.
    pub baseline_revision: Option<String>,
    /// The run for which the user once chose the baseline. A run of other work does not get it.
    pub baseline_chosen_for: Option<RunInfo>,
    pub metric: Option<String>,
    /// Labels and values. A sample needs one of the values of each label.
    pub labels: Vec<(String, String)>,
    pub narrowing: Narrowing,
    /// The waits that hold nothing up count too.
    pub shows_idle: bool,
    /// Files that the user is looking at. Those of a library get hints too.
    pub opened: Vec<PathBuf>,
}
