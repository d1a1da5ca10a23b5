//! The files of one recording, as they were when last looked at.

use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use crate::formats::{main_file, recording_of};
use crate::model::{Code, Diagnostic};
use crate::source::moved_in_at;
use crate::store::{CLOCK_SLACK, Ending};

/// A file's date and size, which change when it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// For a file that bears a date after its arrival, as one from a machine with a wrong clock
    /// does, it is that of the arrival.
    pub modified: SystemTime,
    pub size: u64,
}

impl Stamp {
    /// `None` for anything but a regular file: opening a FIFO would block.
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let modified = file.modified().ok()?;
        let arrived =
            moved_in_at(&file).filter(|&date| cfg!(unix) && modified > date + CLOCK_SLACK);
        Some(Self {
            modified: arrived.unwrap_or(modified),
            size: file.len(),
        })
    }
}

/// Whether a path from `root` leaves it, as written or through a link. `root` has no links.
pub fn leads_outside(root: &Path, path: &Path) -> bool {
    let file = main_file(&root.join(path));
    let mut existing = file.ancestors().flat_map(dunce::canonicalize);
    path.components().any(|part| part == Component::ParentDir)
        || existing.next().is_none_or(|real| !real.starts_with(root))
}

/// One recording: a file with its sibling threads and parts, or with its companion.
#[derive(Clone, Debug)]
pub struct ProfileFiles {
    /// At least one.
    pub files: Vec<(PathBuf, Stamp)>,
    /// For the user: the first file, and how many more there are.
    pub name: String,
    /// The name of its format, unless it has none that we read.
    pub format: Option<&'static str>,
    /// The command that was profiled, if its first bytes tell.
    pub command: Option<String>,
    /// When it was last written, by our clock. A file dated in the future counts from when it was
    /// first seen so.
    pub written: SystemTime,
    /// `None` unless `record` made it.
    pub ending: Option<Ending>,
}

impl ProfileFiles {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn first(&self) -> &Path {
        &self.files[0].0
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.iter().any(|(own, _)| own == path)
    }

    /// Why they cannot be shown, if they were written to meanwhile.
    pub fn changed_while_read(&self) -> Diagnostic {
        let message = format!("{} changed while it was being read", self.name);
        Code::ChangedWhileRead.error(message).at(&self.name, None)
    }

    /// Whether the files on disk still have these dates and sizes.
    pub fn is_unchanged(&self) -> bool {
        self.files
            .iter()
            .all(|(path, stamp)| Stamp::of(path) == Some(*stamp))
    }
}

/// For the user: the first file, and how many more there are.
pub fn name_of_files(paths: &[PathBuf], root: &Path) -> String {
    let first = paths
        .first()
        .map(|path| name_of_file(path, root))
        .unwrap_or_default();
    match paths.len() {
        0 | 1 => first,
        count => format!("{first} +{}", count - 1),
    }
}

/// For the user: a file, or the folder that is its recording.
pub fn name_of_file(path: &Path, root: &Path) -> String {
    let recording = Some(recording_of(path)).filter(|&it| it != root);
    display_path(recording.unwrap_or(path), root)
}

/// A path as the user knows it: relative to the root, with `/`, where it lies below it.
pub fn display_path(path: &Path, root: &Path) -> String {
    match path.strip_prefix(root) {
        Ok(below) => below
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.display().to_string(),
    }
}
