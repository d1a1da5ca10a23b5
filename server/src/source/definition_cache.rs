//! Keeps the definitions of each text, so that source which has not changed is parsed once.
//!
//! A text is known by a hash of its language and content, whatever its path, date or run. The
//! texts of the last few loads are in memory, and those that are slow to parse are in the user's
//! cache folder too. An entry there is read only by the executable that wrote it, since any other
//! build may find other definitions, and only if its checksum holds.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128_with_seed};

use super::cache::Cache;
use crate::languages::{Definition, Language, find_in_time};

const ON_DISK: Cache = Cache("definitions");
/// A text of fewer bytes is parsed in about the time that it takes to write a file.
const MIN_BYTES_ON_DISK: usize = 2048;
/// A text leaves memory after so many loads without it. A profile and its baseline are two.
const MAX_IDLE_LOADS: u8 = 4;

/// Identifies the running executable. `None` keeps the cache folder out of use.
static BUILD: LazyLock<Option<String>> = LazyLock::new(|| {
    let path = std::env::current_exe().ok().filter(|_| !cfg!(test))?;
    let file = path.metadata().ok()?;
    let version = env!("CARGO_PKG_VERSION");
    Some(format!(
        "{:?}",
        (version, &path, file.len(), file.modified().ok()?)
    ))
});

/// The definitions in memory, by the hash of their text, each with the loads since its last use.
#[derive(Default)]
pub struct DefinitionCache(FxHashMap<u128, (Arc<LazyDefinitions>, u8)>);

impl DefinitionCache {
    pub fn entry(&mut self, language: &'static dyn Language, text: &str) -> Arc<LazyDefinitions> {
        let seed = xxh3_64(language.extensions()[0].as_bytes());
        let hash = xxh3_128_with_seed(text.as_bytes(), seed);
        let new = || LazyDefinitions {
            language,
            hash,
            found: OnceLock::new(),
        };
        let (entry, idle_loads) = self.0.entry(hash).or_insert_with(|| (Arc::new(new()), 0));
        *idle_loads = 0;
        entry.clone()
    }

    /// What the next load starts with. A parse that ran out of time gets another try.
    pub fn for_next_load(&self) -> Self {
        let kept = (self.0.iter())
            .filter(|(_, (entry, idle_loads))| *idle_loads < MAX_IDLE_LOADS && !entry.timed_out())
            .map(|(&hash, (entry, idle_loads))| (hash, (entry.clone(), idle_loads + 1)));
        Self(kept.collect())
    }
}

/// The definitions of one text, which are found when they are first asked for.
pub struct LazyDefinitions {
    language: &'static dyn Language,
    hash: u128,
    /// Holds `None` if the parser ran out of time.
    found: OnceLock<Option<Vec<Definition>>>,
}

impl LazyDefinitions {
    /// `text` is the one that this entry was made for.
    pub fn get(&self, text: &str) -> &[Definition] {
        let found = self.found.get_or_init(|| self.read_or_parse(text));
        found.as_deref().unwrap_or(&[])
    }

    pub fn timed_out(&self) -> bool {
        matches!(self.found.get(), Some(None))
    }

    fn read_or_parse(&self, text: &str) -> Option<Vec<Definition>> {
        let build = BUILD.as_ref().filter(|_| text.len() >= MIN_BYTES_ON_DISK);
        let key = build.map(|build| format!("{build} {:x}", self.hash));
        let read = |key: &String| decode(key, &ON_DISK.read(key)?);
        if let Some(found) = key.as_ref().and_then(read) {
            return Some(found);
        }
        let found = find_in_time(self.language, text)?;
        tracing::debug!(bytes = text.len(), "parsed a text");
        if let (Some(key), Ok(body)) = (key, postcard::to_stdvec(&found)) {
            ON_DISK.write(&key, &[&checksum(&key, &body)[..], &body].concat());
        }
        Some(found)
    }
}

/// It covers the key, so that the entry of another text fails it as a damaged one does.
fn checksum(key: &str, body: &[u8]) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    hasher.update(key.as_bytes());
    hasher.update(body);
    hasher.digest128().to_le_bytes()
}

fn decode(key: &str, entry: &[u8]) -> Option<Vec<Definition>> {
    let (sum, body) = entry.split_first_chunk()?;
    (*sum == checksum(key, body)).then(|| postcard::from_bytes(body).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::language_of;

    #[test]
    fn a_text_in_use_outlasts_any_number_of_loads_and_its_old_versions_do_not() {
        let [c, python] = ["a.c", "a.py"].map(|name| language_of(name).unwrap());
        let mut cache = DefinitionCache::default();
        let unchanged = cache.entry(c, "int f() {}");
        assert!(!Arc::ptr_eq(&unchanged, &cache.entry(python, "int f() {}")));
        for version in 0..12 {
            cache = cache.for_next_load();
            cache.entry(c, &format!("int g{version}() {{}}"));
            assert!(Arc::ptr_eq(&unchanged, &cache.entry(c, "int f() {}")));
        }
        assert_eq!(cache.0.len(), 2 + usize::from(MAX_IDLE_LOADS));
    }

    #[test]
    fn a_parse_that_ran_out_of_time_is_tried_again_by_the_next_load() {
        let (c, text) = (language_of("a.c").unwrap(), "int f() {}");
        let mut cache = DefinitionCache::default();
        cache.entry(c, text).found.set(None).unwrap();
        assert_eq!(cache.entry(c, text).get(text).len(), 0);
        assert_eq!(cache.for_next_load().entry(c, text).get(text).len(), 1);
    }
}
