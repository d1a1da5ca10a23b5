//! The private temporary folder of one recording.

use std::fs::{self, File};
use std::path::Path;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::family;

const PREFIX: &str = "profhint-record-";
/// A file that is locked for as long as its recorder lives, however that ends. It then lists the
/// processes that still need the folder.
const LOCK: &str = "lock";
/// With less room than this, in bytes, a profiler's writes have probably failed.
#[cfg(unix)]
const LEAST_ROOM: u64 = 64 << 10;

/// It is removed when dropped.
pub struct Scratch {
    // Windows removes no file that is open, so this goes first.
    _lock: File,
    folder: TempDir,
    sweeper: Option<JoinHandle<()>>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let unusable = || {
            let parent = std::env::temp_dir();
            format!(
                "the temporary folder {} cannot be used; set TMPDIR",
                parent.display()
            )
        };
        Self::create().with_context(unusable)
    }

    fn create() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        // A sweeper must never find the lock before it is taken.
        let draft = folder.path().join("draft");
        let lock = File::create(&draft)?;
        if lock.try_lock().is_ok() {
            fs::rename(draft, folder.path().join(LOCK))?;
        }
        Ok(Self {
            _lock: lock,
            folder,
            sweeper: Some(std::thread::spawn(sweep)),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Leaves the folder to processes that will still write there. A later recording removes it.
    pub fn leave_to(&mut self, processes: &[u32]) {
        let list: String = processes.iter().map(|id| format!("{id}\n")).collect();
        let is_listed = fs::write(self.path().join(LOCK), list).is_ok();
        self.folder.disable_cleanup(is_listed);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.sweeper.take().map(JoinHandle::join);
    }
}

/// Removes the folders of recordings that were killed.
fn sweep() {
    for entry in fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|folder| is_own_folder(&folder));
        if is_ours && is_abandoned(&entry.path().join(LOCK)) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

fn is_own_folder(entry: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(entry) != rustix::process::geteuid().as_raw() {
        return false;
    }
    entry.is_dir()
}

fn is_abandoned(lock: &Path) -> bool {
    let Some(file) = File::open(lock).ok().filter(|file| file.try_lock().is_ok()) else {
        return false;
    };
    let users = std::io::read_to_string(file).unwrap_or_default();
    users.lines().flat_map(str::parse).all(family::has_ended)
}

/// What to tell the user if the disk that holds `folder` is full.
pub fn lack_of_room(folder: &Path) -> Option<String> {
    is_full(folder).then(|| {
        format!(
            "the temporary folder {} is full, so costs are missing; make room, or set TMPDIR",
            std::env::temp_dir().display()
        )
    })
}

#[cfg(unix)]
fn is_full(folder: &Path) -> bool {
    let disk = rustix::fs::statvfs(folder);
    // A file system that has no limit may report no blocks at all.
    disk.is_ok_and(|disk| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_ROOM
    })
}

#[cfg(not(unix))]
fn is_full(_folder: &Path) -> bool {
    false
}
