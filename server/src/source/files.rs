//! The files of a workspace. Nothing outside it is ever offered as source.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::ignored::Ignored;
use super::parsed::ParsedText;
use crate::languages::{is_tool_folder, language_of};
use crate::model::ProfiledText;

/// Files and folders beyond this many are not listed.
const MAX_FILES: usize = 500_000;
/// A file of more bytes than this is not read as source.
const MAX_SOURCE: u64 = 32 << 20;

/// The folders of a workspace. They are listed once, when a file is first looked for by name.
pub struct Files {
    /// Canonical. The first is the profile's own folder; the rest are the editor's other folders.
    roots: Vec<PathBuf>,
    /// By file name in lower case.
    listing: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
    /// The text of each file that was last parsed.
    parsed: Mutex<FxHashMap<PathBuf, Arc<ParsedText>>>,
    ignored: Ignored,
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

/// A regular file's text. Anything else, such as a FIFO, could block for ever.
pub fn read_text(path: &Path) -> Option<String> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= MAX_SOURCE)?;
    Some(
        encoding_rs::UTF_8
            .decode(&std::fs::read(path).ok()?)
            .0
            .into_owned(),
    )
}

impl Files {
    pub fn new(root: &Path, other_roots: &[PathBuf]) -> Self {
        let roots = [root]
            .into_iter()
            .chain(other_roots.iter().map(PathBuf::as_path));
        Self {
            roots: roots
                .map(|root| dunce::canonicalize(root).unwrap_or_else(|_| root.to_owned()))
                .collect(),
            listing: OnceLock::new(),
            parsed: Mutex::default(),
            ignored: Ignored::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.roots[0]
    }

    /// The real path of a regular file, if it lies in the workspace.
    pub fn inside(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let real = dunce::canonicalize(self.root().join(path)).ok()?;
        (self.roots.iter().any(|root| real.starts_with(root)) && real.is_file()).then_some(real)
    }

    /// The path below the folder that holds it, with `/` on every system.
    pub fn relative(&self, path: &Path) -> String {
        let below = self
            .roots
            .iter()
            .find_map(|root| path.strip_prefix(root).ok())
            .unwrap_or(path);
        below
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// As `relative`, but whole for a file of another folder, so that no two files share it.
    pub fn key(&self, path: &Path) -> String {
        if path.starts_with(self.root()) {
            self.relative(path)
        } else {
            path.display().to_string()
        }
    }

    /// A text ready to be parsed. Placing a run again does not parse the same text again.
    pub(super) fn parsed(&self, path: &Path, text: Arc<ProfiledText>) -> Arc<ParsedText> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if parsed.get(path).is_none_or(|known| known.text != text) {
            parsed.insert(
                path.to_owned(),
                Arc::new(ParsedText::new(path.to_owned(), text)),
            );
        }
        parsed[path].clone()
    }

    /// Whether git ignores a file, as it does the copies that a build makes.
    pub fn is_ignored(&self, file: &Path) -> bool {
        let mut roots = self.roots.iter();
        roots.any(|root| self.ignored.has(file, root, read_text))
    }

    /// The files with this name, in any letter case.
    pub fn named(&self, name: &str) -> &[PathBuf] {
        self.listing()
            .get(&name.to_lowercase())
            .map_or(&[], Vec::as_slice)
    }

    /// The files in a language that we parse, in no order.
    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.listing()
            .iter()
            .filter(|(name, _)| language_of(name).is_some())
            .flat_map(|(_, paths)| paths)
    }

    fn listing(&self) -> &FxHashMap<String, Vec<PathBuf>> {
        self.listing.get_or_init(|| {
            let is_entered = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped(entry.path())
            };
            let entries = self
                .roots
                .iter()
                .flat_map(|root| {
                    walkdir::WalkDir::new(root)
                        .into_iter()
                        .filter_entry(is_entered)
                })
                .flatten();
            let mut listing = FxHashMap::<_, Vec<_>>::default();
            for entry in entries
                .take(MAX_FILES)
                .filter(|entry| entry.file_type().is_file())
            {
                listing
                    .entry(entry.file_name().to_string_lossy().to_lowercase())
                    .or_default()
                    .push(entry.into_path());
            }
            for paths in listing.values_mut() {
                paths.sort();
                paths.dedup();
            }
            listing
        })
    }
}
