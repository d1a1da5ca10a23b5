//! Puts one file or link of the user's into a copy.

use std::fs::{self, File};
use std::path::{Component, Path};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::relocation::Relocation;

/// Paths are from the tops.
pub struct Copier<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Copier<'_> {
    pub fn has(&self, path: &Path) -> bool {
        self.to.join(path).symlink_metadata().is_ok()
    }

    fn relocation(&self) -> Relocation {
        Relocation::new(self.from, self.to)
    }

    pub fn folder(&self, path: &Path) -> Result<()> {
        Ok(fs::create_dir_all(self.to.join(path))?)
    }

    /// The copy of a file bears `date`, by which builds tell what is stale.
    pub fn copy(&self, path: &Path, date: SystemTime) -> Result<()> {
        let (from, to) = (self.from.join(path), self.to.join(path));
        self.folder(path.parent().unwrap_or(path))?;
        if let Ok(target) = fs::read_link(&from) {
            return self.copy_link(path, &target);
        }
        fs::copy(from, &to)?;
        let file = File::options().read(true).write(cfg!(windows)).open(to);
        // Windows refuses this for a file that is read-only.
        file.and_then(|file| file.set_modified(date)).ok();
        Ok(())
    }

    /// A link leads to the copy of what it led to, or if there is none to the same.
    fn copy_link(&self, path: &Path, target: &Path) -> Result<()> {
        let upwards = (target.components()).take_while(|part| *part == Component::ParentDir);
        let (from, to) = (self.from.join(path), self.to.join(path));
        match upwards.count() >= path.components().count() {
            true => link(&from.with_file_name(target), &to, from.is_dir()),
            false => link(&self.relocation().path(target), &to, from.is_dir()),
        }
    }

    /// As `copy`, but where a text names the user's folder, it comes to name the copy.
    pub fn copy_relocated(&self, path: &Path) -> Result<()> {
        let from = self.from.join(path);
        let file = from.symlink_metadata()?;
        self.copy(path, file.modified()?)?;
        let text = file.is_file().then(|| fs::read_to_string(from).ok());
        if let Some(text) = text.flatten() {
            let moved = self.relocation().text(&text);
            if moved != text {
                fs::remove_file(self.to.join(path))?;
                fs::write(self.to.join(path), moved)?;
                fs::set_permissions(self.to.join(path), file.permissions())?;
            }
        }
        Ok(())
    }

    /// Links to the user's own.
    pub fn share(&self, path: &Path) -> Result<()> {
        let from = self.from.join(path);
        link(&from, &self.to.join(path), from.is_dir())
    }
}

#[cfg(unix)]
pub fn link(target: &Path, at: &Path, _is_folder: bool) -> Result<()> {
    std::os::unix::fs::symlink(target, at).context("a link cannot be made")
}

#[cfg(not(unix))]
pub fn link(target: &Path, at: &Path, is_folder: bool) -> Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    let made = if is_folder {
        symlink_dir(target, at)
    } else {
        symlink_file(target, at)
    };
    made.context("a link cannot be made; turn on Developer Mode")
}
