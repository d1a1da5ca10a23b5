//! Tells which of the store's folders are of one project.
//!
//! A workspace's folder is named after its path, which a move or a worktree changes. So each
//! workspace also has an *entry*: a file named `KEY.FOLDER.REPOSITORY` that holds its path. The last
//! two parts stand for the folder itself and for its place in a git repository. They outlast a
//! rename, and one listing of the entries answers every question.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::disk::{paths_in, replace};
use super::info::nanoseconds;
use crate::source::{common_git_folder, repository_top};

/// All workspaces of the store.
#[derive(Clone)]
pub struct Workspaces {
    base: PathBuf,
}

/// What is known of one workspace. A part that cannot be told is empty.
#[derive(PartialEq, Eq)]
struct Entry {
    key: String,
    folder: String,
    repository: String,
}

impl Entry {
    fn of(root: &Path) -> Self {
        let place = || {
            let top = repository_top(root)?;
            let below = root.strip_prefix(top).ok()?;
            Some(identity(&common_git_folder(top)?)? + &key_of(below))
        };
        Self {
            key: key_of(root),
            folder: identity(root).unwrap_or_default(),
            repository: place().unwrap_or_default(),
        }
    }

    fn parse(path: PathBuf) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.split('.').map(str::to_owned);
        Some(Self {
            key: parts.next().filter(|key| !key.is_empty())?,
            folder: parts.next()?,
            repository: parts.next()?,
        })
    }

    fn is_related(&self, other: &Self) -> bool {
        let is_same = |ours: &str, theirs: &str| !ours.is_empty() && ours == theirs;
        is_same(&self.folder, &other.folder) || is_same(&self.repository, &other.repository)
    }
}

/// A file name that stands for a workspace.
pub fn key_of(root: &Path) -> String {
    format!("{:016x}", xxh3_64(root.as_os_str().as_encoded_bytes()))
}

/// Stands for a folder under any name. An inode alone is used again for the next new folder.
fn identity(folder: &Path) -> Option<String> {
    let folder = folder.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&folder);
    #[cfg(not(unix))]
    let inode = 0;
    let parts = [nanoseconds(folder.created().ok()?), inode].map(u64::to_le_bytes);
    Some(format!("{:016x}", xxh3_64(parts.as_flattened())))
}

impl Workspaces {
    pub fn at(base: PathBuf) -> Self {
        Self { base }
    }

    pub fn lock_file(&self) -> PathBuf {
        self.base.join("lock")
    }

    fn folder(&self, key: &str) -> PathBuf {
        self.base.join("runs").join(key)
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        paths_in(&self.base.join("runs"))
    }

    fn path(&self, entry: &Entry) -> PathBuf {
        // Windows drops a dot at the end of a name.
        let name = format!("{}.{}.{}.path", entry.key, entry.folder, entry.repository);
        self.base.join("workspaces").join(name)
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        paths_in(&self.base.join("workspaces")).filter_map(Entry::parse)
    }

    fn root(&self, entry: &Entry) -> Option<PathBuf> {
        fs::read_to_string(self.path(entry)).ok().map(Into::into)
    }

    /// The folders of the workspaces that are known, each with its root.
    pub fn roots(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        (self.entries()).filter_map(|entry| Some((self.folder(&entry.key), self.root(&entry)?)))
    }

    /// A workspace that has no folder yet takes over that of the path which it has moved from.
    pub fn folder_for(&self, root: &Path) -> PathBuf {
        let own = self.folder(&key_of(root));
        let former = || {
            let folder = identity(root)?;
            let mut same = self.entries().filter(|entry| entry.folder == folder);
            same.find(|entry| self.root(entry).is_some_and(|old| !old.exists()))
        };
        if !own.exists()
            && let Some(former) = former()
            && fs::rename(self.folder(&former.key), &own).is_ok()
        {
            tracing::info!(?root, "took over the runs of the workspace's former path");
            self.register(root);
        }
        own
    }

    /// Writes a workspace's entry if it has a folder, and removes those that no longer hold.
    pub fn register(&self, root: &Path) {
        if !self.folder(&key_of(root)).exists() {
            return;
        }
        let own = Entry::of(root);
        let path = self.path(&own);
        let text = root.to_string_lossy();
        if path.exists() || replace(&path, |out| Ok(out.write_all(text.as_bytes())?)).is_err() {
            return;
        }
        for other in self.entries().filter(|other| *other != own) {
            if other.key == own.key || !self.folder(&other.key).exists() {
                fs::remove_file(self.path(&other)).ok();
            }
        }
    }

    /// The folders of the same project under other paths.
    pub fn relatives(&self, root: &Path) -> Vec<PathBuf> {
        let own = Entry::of(root);
        let others = self.entries().filter(|other| other.key != own.key);
        let related = others.filter(|other| own.is_related(other));
        related.map(|other| self.folder(&other.key)).collect()
    }

    /// The folders that could be of any project: their workspace is gone, or has no entry, as none
    /// has in a store of version 1.
    pub fn strays(&self, root: &Path) -> Vec<PathBuf> {
        let living = self.roots().filter(|(_, root)| root.exists());
        let mut taken = Vec::from_iter(living.map(|(folder, _)| folder));
        taken.push(self.folder(&key_of(root)));
        self.folders().filter(|it| !taken.contains(it)).collect()
    }
}
