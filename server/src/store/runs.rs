//! The runs of one workspace, in the user's data folder.
//!
//! Each file is written under another name and then renamed, so a crash or a full disk can lose
//! only what was being written. Only naming and removing take a lock.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::disk::{self, paths_in, remove, replace};
use super::eviction;
use super::file;
use super::info::RunInfo;
use super::stored_run::{BASELINE_EXTENSION, NAME_EXTENSION, StoredRun, newest_first, read};
use super::workspaces::Workspaces;
use crate::model::{Diagnostic, Run};

/// A workspace's folder in the store. It is made when the first file is written.
#[derive(Clone)]
pub struct Store {
    pub(super) root: PathBuf,
    /// `None` if the user has no data folder.
    pub(super) workspaces: Option<Workspaces>,
    folder: Option<PathBuf>,
}

impl Store {
    /// `root` has its links resolved. If it has just moved, it gets the runs of its old path.
    pub fn of(root: &Path) -> Self {
        let chosen = std::env::var_os("XDG_DATA_HOME")
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        // Unit tests keep theirs in their scratch workspace, where nothing is searched.
        let base = if cfg!(test) {
            Some(root.join(".git"))
        } else {
            chosen.or_else(dirs::data_local_dir)
        };
        let workspaces = base.map(|base| Workspaces::at(base.join("profhint")));
        Self {
            root: root.to_owned(),
            folder: workspaces.as_ref().map(|all| all.folder_for(root)),
            workspaces,
        }
    }

    /// Notes what the workspace is, so that its runs are found after a move and from its worktrees.
    pub fn register(&self) {
        if let Some(workspaces) = &self.workspaces {
            workspaces.register(&self.root);
        }
    }

    pub(super) fn lock(&self) -> Option<File> {
        disk::lock(&self.workspaces.as_ref()?.lock_file())
    }

    pub(super) fn path(&self, file_name: &str) -> Result<PathBuf> {
        Ok(self
            .folder
            .as_ref()
            .context("there is no data folder; set XDG_DATA_HOME")?
            .join(file_name))
    }

    fn path_of_run(&self, id: &str) -> Result<PathBuf> {
        self.path(&format!("{id}.{}", file::EXTENSION))
    }

    /// Whether a file is in this workspace's folder.
    pub fn holds(&self, path: &Path) -> bool {
        (self.folder.as_ref()).is_some_and(|folder| path.starts_with(folder))
    }

    /// Whether a file is in the folder of any workspace.
    pub fn is_around(&self, path: &Path) -> bool {
        let all = self.folder.as_deref().and_then(Path::parent);
        all.is_some_and(|all| path.starts_with(all))
    }

    /// The id of the run that a file of the store holds.
    pub fn id_at<'a>(&self, path: &'a Path) -> Option<&'a str> {
        path.file_stem()?
            .to_str()
            .filter(|_| self.holds(path) && path.is_file())
    }

    pub fn has(&self, id: &str) -> bool {
        self.path_of_run(id).is_ok_and(|path| path.is_file())
    }

    /// The name that the user gave to a run.
    pub fn name_of(&self, id: &str) -> Option<String> {
        let path = self.path_of_run(id).ok()?.with_extension(NAME_EXTENSION);
        fs::read_to_string(path).ok()
    }

    /// When a file was last added or removed.
    pub fn changed_at(&self) -> Option<SystemTime> {
        self.folder.as_ref()?.metadata().ok()?.modified().ok()
    }

    /// The workspace's own runs, newest first.
    pub fn list(&self) -> Vec<StoredRun> {
        let paths = self.folder.iter().flat_map(|folder| paths_in(folder));
        newest_first(paths.filter_map(StoredRun::at))
    }

    pub fn read(&self, id: &str) -> Option<(RunInfo, Run)> {
        read(&self.path_of_run(id).ok()?)
    }

    /// Adds or replaces a run, and makes room for it. Returns what the user must hear of that.
    pub fn write(&self, info: &RunInfo, run: &Run) -> Result<Vec<Diagnostic>> {
        let path = self.path_of_run(&info.id)?;
        ensure!(
            !file::is_of_a_newer_release(&path),
            "a newer profhint has stored this run"
        );
        replace(&path, |out| file::write(info, run, run.about(), out))?;
        self.register();
        let _lock = self.lock();
        let all = self.workspaces.iter();
        Ok(Vec::from_iter(all.flat_map(|all| {
            eviction::make_room(&path, &self.root, all)
        })))
    }

    /// Notes that a run is in use as a baseline, which makes it one of the last to be removed.
    pub fn keep_as_baseline(&self, id: &str) -> Option<()> {
        let mark = self.path_of_run(id).ok().filter(|path| path.is_file())?;
        let mark = mark.with_extension(BASELINE_EXTENSION);
        match File::options().write(true).open(&mark) {
            Ok(known) => known.set_modified(SystemTime::now()).ok(),
            Err(_) => replace(&mark, |_| Ok(())).ok(),
        }
    }

    pub fn forget(&self, run: &StoredRun) -> Result<()> {
        let _lock = self.lock();
        let parts = [file::EXTENSION, NAME_EXTENSION, BASELINE_EXTENSION];
        (parts.iter()).try_for_each(|part| remove(&run.path.with_extension(part)))
    }

    /// A small file beside the runs.
    pub fn read_note(&self, file_name: &str) -> Option<Vec<u8>> {
        fs::read(self.path(file_name).ok()?).ok()
    }

    pub fn write_note(&self, file_name: &str, content: &[u8]) -> Result<()> {
        replace(&self.path(file_name)?, |out| Ok(out.write_all(content)?))
    }
}
