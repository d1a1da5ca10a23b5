//! Gives a copy the user's installed packages.
//!
//! One link to the whole folder would lead back to the user's own code, through an editable install or
//! a workspace's package. And tools would keep their caches in the user's folder. So each
//! package is linked, and what lies around the packages is copied, with its paths moved.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::files::Copier;
use crate::languages::is_python_environment;

/// Tools write to these while they run.
const CACHES: [&str; 5] = ["__pycache__", ".cache", ".vite", ".vitest", ".tmp"];

/// A larger file is no launcher and no list of paths.
const MAX_RELOCATED: u64 = 1 << 20;

/// For a folder in which git tracks nothing.
pub fn are_in(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.ends_with("vendor") || is_python_environment(folder)
}

/// Whether a folder holds packages or their launchers, and is no package itself.
fn holds_packages(parent: &str, name: &str) -> bool {
    match parent {
        "node_modules" => name == ".bin" || name.starts_with('@'),
        "vendor" => name == "composer" || name == "bin",
        "site-packages" => false,
        "lib" if name.starts_with("py") => true,
        _ => ["bin", "Scripts", "lib", "Lib", "site-packages"].contains(&name),
    }
}

/// With `is_deep`, the packages are copied too.
pub fn mirror(copier: &Copier, folder: &Path, is_deep: bool) -> Result<()> {
    copier.folder(folder)?;
    let parent = folder.file_name().unwrap_or_default().to_string_lossy();
    for entry in fs::read_dir(copier.from.join(folder))? {
        let entry = entry?;
        let (name, path, file) = (
            entry.file_name(),
            folder.join(entry.file_name()),
            entry.metadata()?,
        );
        match &*name.to_string_lossy() {
            name if CACHES.contains(&name) || copier.has(&path) => {}
            name if file.is_dir() && (is_deep || holds_packages(&parent, name)) => {
                mirror(copier, &path, is_deep)?
            }
            _ if !file.is_dir() && file.len() <= MAX_RELOCATED => copier.copy_relocated(&path)?,
            _ if is_deep => copier.copy(&path, file.modified()?)?,
            _ => copier.share(&path)?,
        }
    }
    Ok(())
}
