//! Finds the files that may define a name, by scanning them: parsing them all would take minutes.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::languages::Language;
use super::{Files, read_text};
use crate::parallel::parallel_map;

/// A name that seems defined in more files than this, such as `main` or `new`, is too common to
/// place unless a qualifier narrows it.
const MAX_FILES_A_NAME: usize = 48;

/// A wanted name, and the type or module that it belongs to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wanted {
    pub name: String,
    pub qualifier: Option<String>,
}

/// The words of a text, each with its offset.
pub fn identifiers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(is_part)?;
        at = start + bytes[start..].iter().take_while(|byte| is_part(byte)).count();
        Some((start, &text[start..at]))
    })
}

/// Tells a definition from most calls and declarations, by the text around the name.
fn may_define(before: &str, after: &str, language: Language) -> bool {
    let mut line = before.bytes().rev().take(200).take_while(|&byte| byte != b'\n').collect::<Vec<_>>();
    line.reverse();
    let line = String::from_utf8_lossy(&line);
    let has_keyword = |keywords: &[&str]| identifiers(&line).any(|(_, word)| keywords.contains(&word));
    match language {
        Language::Rust => has_keyword(&["fn"]),
        Language::Go => has_keyword(&["func"]),
        Language::Python | Language::Ruby => has_keyword(&["def"]),
        Language::Php | Language::Fortran => has_keyword(&["function", "subroutine", "program"]),
        _ if before.ends_with("operator") || after.trim_start().starts_with('<') => true,
        _ if language.is_javascript() && after.trim_start().starts_with(['=', ':', '{']) => true,
        _ => {
            let Some(parameters) = after.trim_start().strip_prefix('(') else { return false };
            let mut depth = 1;
            let close = parameters.bytes().take(4096).position(|byte| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                depth == 0
            });
            close.is_some_and(|close| {
                parameters[close + 1..]
                    .trim_start()
                    .starts_with(|next: char| next.is_alphabetic() || "{:_/-&".contains(next))
            })
        }
    }
}

/// For each wanted name, the files that are worth parsing.
pub fn candidates(wanted: &[Wanted], files: &Files, compiled_only: bool) -> Vec<Vec<PathBuf>> {
    let mut by_word = FxHashMap::<&str, Vec<usize>>::default();
    for (index, want) in wanted.iter().enumerate() {
        by_word.entry(identifiers(&want.name).next().map_or("", |(_, word)| word)).or_default().push(index);
    }
    let mut sources: Vec<_> = files
        .sources()
        .filter_map(|path| {
            Some((path, Language::of(path).filter(|language| language.is_compiled() || !compiled_only)?))
        })
        .collect();
    sources.sort_unstable_by_key(|&(path, _)| path.as_os_str());
    let hits = parallel_map(&sources, |&(path, language)| {
        let text = read_text(path).unwrap_or_default();
        let text = if language == Language::Fortran { text.to_lowercase() } else { text };
        let mut defined = FxHashSet::default();
        for (at, word) in identifiers(&text).filter(|(_, word)| by_word.contains_key(word)) {
            if !defined.contains(word)
                && (word == "operator" || may_define(&text[..at], &text[at + word.len()..], language))
            {
                defined.insert(word);
            }
        }
        let path = path.to_string_lossy().replace('-', "_");
        let is_qualified = |&&index: &&usize| {
            wanted[index].qualifier.as_ref().is_none_or(|qualifier| {
                path.contains(qualifier)
                    || text.contains(qualifier)
                    || language == Language::Rust && path.ends_with("main.rs") | path.ends_with("lib.rs")
            })
        };
        defined.into_iter().flat_map(|word| by_word[word].iter().filter(is_qualified).copied()).collect::<Vec<_>>()
    });
    let mut found = vec![Vec::new(); wanted.len()];
    for (&(path, _), hits) in sources.iter().zip(hits) {
        for index in hits {
            let paths: &mut Vec<PathBuf> = &mut found[index];
            paths.extend((paths.len() <= MAX_FILES_A_NAME).then(|| path.clone()));
        }
    }
    found.iter_mut().filter(|paths| paths.len() > MAX_FILES_A_NAME).for_each(Vec::clear);
    found
}
