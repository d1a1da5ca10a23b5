//! The files of a workspace. Nothing outside it is ever offered as source.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::definition_cache::DefinitionCache;
use super::ignored::Ignored;
use super::listing::Listing;
use super::parsed::ParsedText;
use crate::languages::language_of;
use crate::model::ProfiledText;

/// The folders of a workspace. They are listed once, when a file is first looked for by name.
pub struct Files {
    /// Canonical. The first is the profile's own folder; the rest are the editor's other folders.
    roots: Vec<PathBuf>,
    listing: OnceLock<Listing>,
    parses: Mutex<Parses>,
    ignored: Ignored,
}

#[derive(Default)]
struct Parses {
    /// The text that was last asked for as each file's, during this load.
    by_path: FxHashMap<PathBuf, Arc<ParsedText>>,
    definitions: DefinitionCache,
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
            parses: Mutex::default(),
            ignored: Ignored::default(),
        }
    }

    /// The same workspace as it is now. The engine calls this before each load, and holds the result
    /// until the next. Only the definitions of recent texts are kept.
    pub fn refreshed(&self) -> Self {
        let refreshed = Self::new(self.root(), &self.roots[1..]);
        refreshed.parses().definitions = self.parses().definitions.for_next_load();
        refreshed
    }

    fn parses(&self) -> MutexGuard<'_, Parses> {
        self.parses.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// A text of a file, with its definitions if an equal text has been parsed.
    pub(super) fn parsed(&self, path: &Path, text: Arc<ProfiledText>) -> Arc<ParsedText> {
        let mut parses = self.parses();
        if let Some(known) = parses.by_path.get(path).filter(|known| known.text == text) {
            return known.clone();
        }
        let definitions =
            language_of(path).map(|language| parses.definitions.entry(language, &text.content));
        let parsed = Arc::new(ParsedText::new(path.to_owned(), text, definitions));
        parses.by_path.insert(path.to_owned(), parsed.clone());
        parsed
    }

    /// Whether git ignores a file, as it does the copies that a build makes.
    pub fn is_ignored(&self, file: &Path) -> bool {
        let mut roots = self.roots.iter();
        roots.any(|root| self.ignored.has(file, root))
    }

    /// The files with this name, in any letter case.
    pub fn named(&self, name: &str) -> &[PathBuf] {
        self.listing().named(name)
    }

    /// The files that end most like a path with these parts: about `enough` of them, or more if
    /// they are equals.
    pub fn ending_like(&self, parts: &[&str], enough: usize) -> &[PathBuf] {
        self.listing().ending_like(parts, enough)
    }

    /// A message for each limit that listing and parsing have met so far.
    pub fn problems(&self) -> Vec<String> {
        let parses = self.parses();
        let slow = parses.by_path.values().filter(|text| text.timed_out());
        let mut problems = Vec::from_iter(slow.map(|text| {
            let name = self.relative(&text.path);
            format!("{name} took too long to parse, so its functions get no lenses")
        }));
        problems.sort();
        problems.extend(self.listing.get().and_then(Listing::problem));
        problems
    }

    /// The files in a language that we parse, in no order.
    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.listing().sources()
    }

    fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| Listing::new(&self.roots))
    }
}
