//! The text that was profiled: from git, from the cache, or from the file as first seen.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::cache::Shelf;
use super::definitions::{self, Definition};
use super::git::Revision;
use super::languages::Language;
use super::mentions::Mentions;
use super::{Files, Placed, read_text};

const SHELF: Shelf = Shelf("texts");
/// A checkout writes source and profile within moments of each other, in either order.
const SAME_MOMENT: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Text {
    pub path: PathBuf,
    pub content: String,
    pub language: Option<Language>,
    /// The file was newer than the profile when first seen, so this may not be what was profiled.
    pub is_guess: bool,
    definitions: OnceLock<Vec<Definition>>,
    mentions: OnceLock<Mentions>,
}

impl Text {
    pub fn definitions(&self) -> &[Definition] {
        self.definitions
            .get_or_init(|| self.language.map_or_else(Vec::new, |language| definitions::find(language, &self.content)))
    }

    /// The definition with this index, and those that may be inlined into it.
    pub fn mentioned_from(&self, start: usize) -> Vec<&Definition> {
        let definitions = self.definitions();
        let mentions = self.mentions.get_or_init(|| Mentions::new(definitions));
        let reached = mentions.reached_from(start, |index| &self.content[definitions[index].bytes.clone()]);
        reached.into_iter().map(|index| &definitions[index]).collect()
    }
}

/// By relative path: the content, and whether it is a guess.
type Stored = BTreeMap<String, (String, bool)>;

/// The texts of one recording.
#[derive(Default)]
pub struct Texts {
    known: FxHashMap<PathBuf, Arc<Text>>,
    recorded_at: Option<SystemTime>,
    revision: Option<Revision>,
    /// Identifies the recording by its content, since a copy or a download has a new date.
    fingerprint: Option<u64>,
    stored: OnceLock<Stored>,
}

impl Texts {
    pub fn new(fingerprint: Option<u64>, recorded_at: Option<SystemTime>) -> Self {
        Self { fingerprint, recorded_at, ..Self::default() }
    }

    pub fn use_revision(&mut self, root: &Path, revision: &str) -> Result<()> {
        self.revision = Some(Revision::open(root, revision)?);
        Ok(())
    }

    /// Keeps texts that are still in memory, so that a reload does not depend on the cache.
    pub fn inherit(&mut self, placed: &Placed) {
        let texts = placed.files.iter().filter_map(|file| file.source.as_ref()).map(|source| &source.text);
        self.known.extend(texts.map(|text| (text.path.clone(), text.clone())));
    }

    fn stored(&self, files: &Files) -> &Stored {
        let read = || serde_json::from_slice(&SHELF.read((self.fingerprint?, files.root()))?).ok();
        self.stored.get_or_init(|| read().unwrap_or_default())
    }

    pub fn get(&mut self, path: &Path, files: &Files) -> Arc<Text> {
        if let Some(text) = self.known.get(path) {
            return text.clone();
        }
        let relative = files.relative(path);
        let committed = self
            .revision
            .as_mut()
            .filter(|_| path.starts_with(files.root()))
            .and_then(|revision| revision.read(&relative));
        let (content, is_guess) = committed.map(|content| (content, false)).unwrap_or_else(|| {
            let modified = path.metadata().and_then(|file| file.modified()).ok();
            let is_newer =
                self.recorded_at.zip(modified).is_some_and(|(recorded, modified)| modified > recorded + SAME_MOMENT);
            // A guess gives way to a file that is no longer newer than the profile.
            let stored = self.stored(files).get(&relative).filter(|(_, is_guess)| is_newer || !is_guess);
            stored.cloned().unwrap_or_else(|| (read_text(path).unwrap_or_default(), is_newer))
        });
        let text = Text {
            path: path.to_owned(),
            content,
            language: Language::of(path),
            is_guess,
            definitions: OnceLock::new(),
            mentions: OnceLock::new(),
        };
        self.known.entry(path.to_owned()).or_insert(Arc::new(text)).clone()
    }

    /// Stores the texts that a profile was placed on, for later runs.
    pub fn save(&mut self, placed: &Placed, files: &Files) {
        let Some(fingerprint) = self.fingerprint.filter(|_| self.revision.is_none()) else { return };
        let texts = placed.files.iter().filter_map(|file| Some(&file.source.as_ref()?.text));
        let mut fresh: Stored =
            texts.map(|text| (files.relative(&text.path), (text.content.clone(), text.is_guess))).collect();
        if fresh.iter().any(|(name, text)| self.stored(files).get(name) != Some(text)) {
            let mut all = self.stored.take().unwrap_or_default();
            all.append(&mut fresh);
            SHELF.write((fingerprint, files.root()), &serde_json::to_vec(&all).unwrap_or_default());
        }
    }
}
