//! Where a repository's copies are made.
//!
//! That is in the cache folder, and the same place each time, so that Go's and Cargo's caches stay
//! good. It is also more likely than the temporary folder to be on a disk like the project's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use crate::source::cache_folder;

/// It is locked while the home is in use, and bears the date of that.
const LOCK: &str = "lock";
const KEPT_UNUSED: Duration = Duration::from_secs(14 * 24 * 3600);
/// So many comparisons of one repository can run at once.
const SLOTS: usize = 10;

pub struct Home {
    pub folder: PathBuf,
    _lock: File,
}

impl Home {
    pub fn take(top: &Path) -> Result<Self> {
        let all = cache_folder().context("there is no cache folder; set XDG_CACHE_HOME")?;
        let all = all.join("compare");
        let mut private = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        let unusable = || format!("{} cannot be used; set XDG_CACHE_HOME", all.display());
        (private.recursive(true).create(&all)).with_context(unusable)?;
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        fs::write(all.join("CACHEDIR.TAG"), tag).with_context(unusable)?;
        let all = dunce::canonicalize(all)?;
        sweep(&all);
        let hash = xxh3_64(top.as_os_str().as_encoded_bytes()) as u32;
        for slot in 0..SLOTS {
            let folder = all.join(format!("{hash:08x}{slot}"));
            private.create(&folder)?;
            let lock = File::create(folder.join(LOCK))?;
            if lock.try_lock().is_ok() {
                lock.set_modified(SystemTime::now())?;
                let home = Self {
                    folder,
                    _lock: lock,
                };
                remove(&home.copies());
                return Ok(home);
            }
        }
        bail!("{SLOTS} comparisons of this repository are running already")
    }

    /// It holds all that must not outlast the comparison.
    pub fn copies(&self) -> PathBuf {
        self.folder.join("copies")
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        remove(&self.copies());
    }
}

/// A build may have made folders that cannot be written to, as Go does for modules.
fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    #[cfg(unix)]
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let open = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        (entry.file_type().is_dir()).then(|| fs::set_permissions(entry.path(), open));
    }
    fs::remove_dir_all(folder).ok();
}

/// Removes what Cargo has built for repositories that are no longer compared.
fn sweep(all: &Path) {
    for home in fs::read_dir(all).into_iter().flatten().flatten() {
        let is_old = |lock: &File| {
            let used = lock.metadata().and_then(|it| it.modified());
            used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_UNUSED))
        };
        let lock = File::open(home.path().join(LOCK));
        if lock.is_ok_and(|lock| is_old(&lock) && lock.try_lock().is_ok()) {
            remove(&home.path());
        }
    }
}
