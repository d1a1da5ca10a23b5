//! Finds the files that may define a name, by scanning them: parsing them all would take minutes.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::languages::{Language, Word, identifiers, language_of};
use crate::source::{Files, read_text};

/// A name that seems defined in more files than this, such as `main` or `new`, is too common to
/// place unless a qualifier narrows it.
const MAX_FILES_A_NAME: usize = 48;

/// A wanted name, and the type or module that it belongs to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wanted {
    pub name: String,
    pub qualifier: Option<String>,
}

/// The indexes of wanted names, by their first word.
type ByWord<'a> = FxHashMap<&'a str, Vec<usize>>;

/// For each wanted name, the files that are worth parsing.
pub fn candidates(wanted: &[Wanted], files: &Files, compiled_only: bool) -> Vec<Vec<PathBuf>> {
    let mut by_word = ByWord::default();
    for (index, want) in wanted.iter().enumerate() {
        by_word
            .entry(identifiers(&want.name).next().map_or("", |(_, word)| word))
            .or_default()
            .push(index);
    }
    let mut sources: Vec<_> = files
        .sources()
        .filter_map(|path| Some((path, language_of(path)?)))
        .collect();
    sources.retain(|(_, language)| language.is_compiled() || !compiled_only);
    sources.sort_unstable_by_key(|&(path, _)| path.as_os_str());
    tracing::info!(
        names = wanted.len(),
        files = sources.len(),
        "searching the workspace by name"
    );
    let hits: Vec<_> = sources
        .par_iter()
        .map(|&(path, language)| scan(path, language, wanted, &by_word))
        .collect();
    let mut found = vec![Vec::new(); wanted.len()];
    for (&(path, _), hits) in sources.iter().zip(hits) {
        for index in hits {
            let paths: &mut Vec<PathBuf> = &mut found[index];
            paths.extend((paths.len() <= MAX_FILES_A_NAME).then(|| path.clone()));
        }
    }
    for (want, paths) in wanted
        .iter()
        .zip(&mut found)
        .filter(|(_, paths)| paths.len() > MAX_FILES_A_NAME)
    {
        tracing::debug!(
            name = want.name,
            "too many files define this name to choose among them"
        );
        paths.clear();
    }
    found
}

/// The indexes of the wanted names that one file may define.
fn scan(path: &Path, language: &dyn Language, wanted: &[Wanted], by_word: &ByWord) -> Vec<usize> {
    let text = read_text(path).unwrap_or_default();
    let text = if language.ignores_case() {
        text.to_lowercase()
    } else {
        text
    };
    let mut defined = FxHashSet::default();
    for (at, word) in identifiers(&text).filter(|(_, word)| by_word.contains_key(word)) {
        let in_context = Word {
            before: &text[..at],
            text: word,
            after: &text[at + word.len()..],
        };
        if !defined.contains(word) && language.may_define(&in_context) {
            defined.insert(word);
        }
    }
    let path = path.to_string_lossy().replace('-', "_");
    let mut has_qualifier = FxHashMap::default();
    let is_qualified = |&index: &usize| {
        wanted[index].qualifier.as_ref().is_none_or(|qualifier| {
            *has_qualifier.entry(qualifier).or_insert_with(|| {
                path.contains(qualifier)
                    || text.contains(qualifier)
                    || language.is_named_by_manifest(&path)
            })
        })
    };
    let named = defined.into_iter().flat_map(|word| &by_word[word]);
    named.copied().filter(is_qualified).collect()
}
