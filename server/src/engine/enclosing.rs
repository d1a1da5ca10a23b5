//! Which workspace a folder lies in, for a command that is typed in a subfolder.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::discover::display_path;
use crate::source::cache_folder;
use crate::store::{Store, key_of};

/// What the top of a project holds.
const MARKERS: [&str; 4] = ["profhint.toml", ".git", ".hg", ".jj"];

/// While it lives, it tells `record` that an editor has a folder open. It is a lock on a file in
/// the cache, so it ends with its process.
pub struct OpenMark {
    _lock: Option<File>,
}

impl OpenMark {
    pub fn new(root: &Path) -> Self {
        let lock = Self::path(root).and_then(|path| {
            std::fs::create_dir_all(path.parent()?).ok()?;
            let file = File::create(path).ok()?;
            file.lock_shared().ok().map(|()| file)
        });
        Self { _lock: lock }
    }

    fn path(root: &Path) -> Option<PathBuf> {
        Some(cache_folder()?.join("open").join(key_of(root)))
    }

    pub fn is_on(root: &Path) -> bool {
        let file = Self::path(root).and_then(|path| File::open(path).ok());
        file.is_some_and(|file| matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)))
    }
}

/// `folder` and those above it, short of the home folder.
fn upwards(folder: &Path) -> impl Iterator<Item = &Path> {
    let home = dirs::home_dir();
    let above = folder.ancestors();
    above.take_while(move |&above| Some(above) != home.as_deref())
}

/// The nearest folder that an editor has open, else the nearest top of a project, else `folder`.
pub fn enclosing_workspace(folder: &Path) -> PathBuf {
    let is_top = |above: &&Path| MARKERS.iter().any(|marker| above.join(marker).exists());
    let open = upwards(folder).find(|above| OpenMark::is_on(above));
    let found = open.or_else(|| upwards(folder).find(is_top));
    found.unwrap_or(folder).to_owned()
}

/// The workspace that got the last run which was recorded in `folder`. Else the one around it, if
/// only that has runs. Else `folder`.
pub fn workspace_with_runs(folder: &Path) -> PathBuf {
    let last_run = |above: &Path| {
        let below = display_path(folder, above);
        let mut runs = Store::of(above).list().into_iter().map(|run| run.info);
        let run = runs.find(|run| {
            run.recorded_by
                .as_ref()
                .is_some_and(|by| by.folder == below)
        })?;
        Some((run.recorded_at, above.to_owned()))
    };
    let newest = upwards(folder).filter_map(last_run).max();
    let around = || {
        let root =
            Some(enclosing_workspace(folder)).filter(|_| Store::of(folder).list().is_empty())?;
        Store::of(&root)
            .list()
            .iter()
            .any(|run| run.info.recorded_by.is_some())
            .then_some(root)
    };
    let found = newest.map(|(_, root)| root).or_else(around);
    found.unwrap_or_else(|| folder.to_owned())
}
