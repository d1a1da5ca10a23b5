//! Decides what becomes of each of the user's files. docs/compare.md has the rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::dependencies;
use super::git::Git;
use crate::languages::language_of;

/// Of the files that git does not track, no more are copied.
const MAX_BYTES: u64 = 500 << 20;
const MAX_FILES: usize = 50_000;
/// A file counts for at least this much where the largest folder is named.
const BYTES_A_FILE: u64 = MAX_BYTES / MAX_FILES as u64;

/// A build cache has one of these in it. CMake's and Meson's would build in the user's own folder.
const CACHE_SIGNS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];
/// Or it has such a name, perhaps with such a file beside it.
const CACHES: [(&str, &str); 13] = [
    ("__pycache__", ""),
    (".gradle", ""),
    (".turbo", ""),
    (".parcel-cache", ""),
    (".zig-cache", ""),
    (".jj", ""),
    (".deps", ""),
    ("cache", "build-manifest.json"),
    ("target", "pom.xml"),
    ("target", "Cargo.toml"),
    ("build", "build.gradle"),
    ("build", "build.gradle.kts"),
    ("build", "setup.py"),
];

/// What is not to be done as usual.
pub struct Exceptions {
    /// An installer would write through a link to a package.
    pub copies_packages: bool,
    /// The paths that the user has named, from the repository's top.
    pub shared: Vec<PathBuf>,
    pub skipped: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is a part of the change or of what is tracked, so the base has its own or none.
    Own,
    /// These two are copied to both sides.
    Extra,
    Folder,
    Dependencies,
    Shared,
    LeftOut,
}

/// What git knows of a checkout and of its submodules, by path from the top.
#[derive(Default)]
pub struct Known {
    tracked: FxHashSet<PathBuf>,
    /// Neither tracked nor ignored.
    new: FxHashSet<PathBuf>,
    /// The top, which is empty, and the submodules that are checked out.
    pub checkouts: Vec<PathBuf>,
}

impl Known {
    pub fn of(top: &Path) -> Result<Self> {
        let (mut known, mut left) = (Self::default(), vec![PathBuf::new()]);
        while let Some(checkout) = left.pop() {
            let folder = top.join(&checkout);
            let list = |words| Git(&folder).paths(words);
            for path in list(&["ls-files", "-z"])? {
                let path = checkout.join(path);
                left.extend((top.join(&path).join(".git").exists()).then(|| path.clone()));
                let above = path
                    .ancestors()
                    .take_while(|it| !known.tracked.contains(*it));
                known
                    .tracked
                    .extend(Vec::from_iter(above.map(Path::to_owned)));
            }
            let new = list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            known.new.extend(new.iter().map(|it| checkout.join(it)));
            known.checkouts.push(checkout);
        }
        Ok(known)
    }

    fn fate(&self, top: &Path, path: &Path, is_folder: bool, exceptions: &Exceptions) -> Fate {
        let is_named = |all: &[PathBuf]| all.iter().any(|named| named == path);
        let is_tracked = self.tracked.contains(path);
        match is_folder {
            _ if is_named(&exceptions.shared) => Fate::Shared,
            _ if is_named(&exceptions.skipped) => Fate::LeftOut,
            true if is_tracked => Fate::Own,
            true if dependencies::are_in(&top.join(path)) => Fate::Dependencies,
            true if is_cache(&top.join(path)) => Fate::LeftOut,
            true => Fate::Folder,
            false if is_tracked || self.new.contains(path) && language_of(path).is_some() => {
                Fate::Own
            }
            false => Fate::Extra,
        }
    }

    /// Each folder comes before what it holds.
    pub fn survey(&self, top: &Path, exceptions: &Exceptions) -> Result<Vec<(PathBuf, Fate)>> {
        let (mut all, mut load) = (Vec::new(), Load::default());
        let mut walk = WalkDir::new(top).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.context("the project cannot be copied; pass this by with --skip")?;
            let (path, kind) = (entry.path().strip_prefix(top)?, entry.file_type());
            let is_kept = entry.file_name() != ".git"
                && (kind.is_dir() || kind.is_file() || kind.is_symlink());
            let fate = is_kept.then(|| self.fate(top, path, kind.is_dir(), exceptions));
            if kind.is_dir() && !matches!(fate, Some(Fate::Own | Fate::Folder)) {
                walk.skip_current_dir();
            }
            if fate == Some(Fate::Extra) {
                let untracked = path
                    .ancestors()
                    .take_while(|it| !self.tracked.contains(*it));
                load.add(untracked.last().unwrap_or(path), entry.metadata()?.len())?;
            }
            all.extend(fate.map(|fate| (path.to_owned(), fate)));
        }
        Ok(all)
    }
}

fn is_cache(folder: &Path) -> bool {
    let is_it = |&(name, beside): &(&str, &str)| {
        folder.ends_with(name) && (beside.is_empty() || folder.with_file_name(beside).exists())
    };
    CACHES.iter().any(is_it) || CACHE_SIGNS.iter().any(|sign| folder.join(sign).exists())
}

/// How much is to be copied so far.
#[derive(Default)]
struct Load {
    bytes: u64,
    files: usize,
    by_place: BTreeMap<PathBuf, u64>,
}

impl Load {
    fn add(&mut self, place: &Path, bytes: u64) -> Result<()> {
        (self.bytes, self.files) = (self.bytes + bytes, self.files + 1);
        *self.by_place.entry(place.to_owned()).or_default() += bytes.max(BYTES_A_FILE);
        if self.bytes <= MAX_BYTES && self.files <= MAX_FILES {
            return Ok(());
        }
        let largest = self.by_place.iter().max_by_key(|(_, bytes)| **bytes);
        let largest = largest.map_or(place, |(path, _)| path).display();
        bail!(
            "more than {} MiB or {MAX_FILES} files that git does not track would be copied, most of \
             all {largest}; add `--skip {largest}`, or `--share {largest}` if the command only reads it",
            MAX_BYTES >> 20
        )
    }
}
