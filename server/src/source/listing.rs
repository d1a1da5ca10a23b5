//! The files below some folders, by their names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::languages::{is_tool_folder, language_of};

/// Files and folders beyond this many are not listed.
const MAX_FILES: usize = 500_000;

pub struct Listing {
    /// By file name in lower case. Those of one name are sorted by their folders, innermost first.
    by_name: FxHashMap<String, Vec<PathBuf>>,
    is_cut: bool,
}

/// Folders that hold neither the user's source nor their profiles.
pub fn is_never_searched(name: &OsStr) -> bool {
    const REPOSITORIES: [&str; 4] = [".git", ".hg", ".svn", ".jj"];
    name.to_str()
        .is_some_and(|name| REPOSITORIES.contains(&name) || is_tool_folder(name))
}

/// Hidden folders, packages and build caches hold no source of the user's.
fn is_skipped(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
        || is_never_searched(name)
        || folder.join("CACHEDIR.TAG").exists()
}

/// Whether a search by name would come to a file.
pub fn is_searched(file: &Path, root: &Path) -> bool {
    !file
        .ancestors()
        .skip(1)
        .take_while(|&folder| folder != root && folder.starts_with(root))
        .any(is_skipped)
}

/// The parts of a path from its end, in lower case.
fn backwards(path: &Path) -> impl Iterator<Item = String> {
    (path.iter().rev()).map(|part| part.to_string_lossy().to_lowercase())
}

impl Listing {
    pub fn new(roots: &[PathBuf]) -> Self {
        let is_entered = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped(entry.path())
        };
        let walk = |root| walkdir::WalkDir::new(root).into_iter();
        let entries = roots.iter().map(|root| walk(root).filter_entry(is_entered));
        let mut entries = entries.flatten().flatten();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for entry in entries.by_ref().take(MAX_FILES) {
            if entry.file_type().is_file() {
                let name = entry.file_name().to_string_lossy().to_lowercase();
                by_name.entry(name).or_default().push(entry.into_path());
            }
        }
        for paths in by_name.values_mut() {
            paths.sort_by_cached_key(|path| (Vec::from_iter(backwards(path)), path.clone()));
            paths.dedup();
        }
        let is_cut = entries.next().is_some();
        Self { by_name, is_cut }
    }

    pub fn problem(&self) -> Option<String> {
        self.is_cut.then(|| {
            "the workspace has over 500,000 files, and the others were not searched for source; \
             open a folder within it, or set pathMap"
                .to_owned()
        })
    }

    pub fn named(&self, name: &str) -> &[PathBuf] {
        let found = self.by_name.get(&name.to_lowercase());
        found.map_or(&[], Vec::as_slice)
    }

    pub fn ending_like(&self, parts: &[&str], enough: usize) -> &[PathBuf] {
        let mut found = self.named(parts.last().unwrap_or(&""));
        for (depth, part) in parts.iter().rev().enumerate().skip(1) {
            if found.len() <= enough {
                break;
            }
            let part = Some(part.to_lowercase());
            let of = |path: &Path| backwards(path).nth(depth);
            let start = found.partition_point(|path| of(path) < part);
            let end = found.partition_point(|path| of(path) <= part);
            if start == end {
                break;
            }
            found = &found[start..end];
        }
        found
    }

    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        let parsed = (self.by_name.iter()).filter(|(name, _)| language_of(name).is_some());
        parsed.flat_map(|(_, paths)| paths)
    }
}
