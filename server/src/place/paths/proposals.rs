//! Lists the workspace files that end as a recorded path does.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::recorded_files::RecordedFile;
use crate::languages::{Symbol, identifiers, language_of, spellings};
use crate::model::Names;
use crate::model::paths::{has_drive, is_absolute};
use crate::source::{Files, read_text};

/// With more files of one name than this, only those with the longest suffixes compete.
pub const MAX_COMPETING: usize = 32;

/// That a recorded file is a workspace file, since they end alike.
pub struct Proposal<'a> {
    /// The index of the recorded file.
    pub recorded: usize,
    pub target: &'a Path,
    /// The number of components that agree.
    pub suffix: usize,
    pub root: Root<'a>,
    /// All of the target's path below the workspace root agrees.
    pub covers_target: bool,
    /// The target does not have the recorded functions.
    pub contradicted: bool,
}

/// What is left of two paths without their common end. Files that were built together share it.
#[derive(PartialEq, Eq, Hash)]
pub struct Root<'a> {
    /// Empty if the whole recorded path agrees. Otherwise it ends in `/`.
    pub recorded: String,
    pub folder: &'a Path,
}

impl Proposal<'_> {
    /// Its weight in the support for its root.
    pub fn score(&self) -> usize {
        if self.contradicted {
            0
        } else {
            2 * self.suffix + 1
        }
    }
}

/// The proposals for the recorded file that has this index, longest suffix first. `None` if more
/// files than there is `room` for fit equally well.
pub fn propose<'a>(
    recorded: usize,
    room: usize,
    file: &RecordedFile,
    names: &Names,
    files: &'a Files,
) -> Option<Vec<Proposal<'a>>> {
    let parts: Vec<_> = file.path.split('/').filter(|&part| part != "..").collect();
    let is_system = file.is_system();
    let proposal = |target: &'a PathBuf| {
        let relative = files.relative(target);
        let same = |(ours, theirs): &(&str, &&str)| {
            ours == *theirs || has_drive(&file.path) && ours.eq_ignore_ascii_case(theirs)
        };
        let suffix = relative
            .rsplit('/')
            .zip(parts.iter().rev())
            .take_while(same)
            .count();
        let mut prefix = parts[..parts.len() - suffix].join("/");
        prefix.extend((suffix < parts.len()).then_some('/'));
        let root = Root {
            recorded: prefix,
            folder: target.ancestors().nth(suffix)?,
        };
        // glibc records paths such as `./malloc/malloc.c`, which many a project would match.
        let is_plausible =
            suffix > usize::from(is_system) && (is_absolute(&file.path) || !is_system);
        let covers_target = suffix == relative.split('/').count();
        is_plausible.then_some(Proposal {
            recorded,
            target,
            suffix,
            root,
            covers_target,
            contradicted: false,
        })
    };
    let alike = files.ending_like(&parts, 2 * MAX_COMPETING);
    if alike.len() > room.max(2 * MAX_COMPETING) {
        return None;
    }
    let mut proposals: Vec<_> = alike.iter().filter_map(proposal).collect();
    // A copy that git ignores does not compete with a file that fits as well.
    if proposals.len() > 1 {
        let kept = proposals
            .iter()
            .filter(|proposal| !files.is_ignored(proposal.target));
        let longest = kept.map(|proposal| proposal.suffix).max();
        proposals.retain(|proposal| {
            Some(proposal.suffix) > longest || !files.is_ignored(proposal.target)
        });
    }
    proposals.sort_by_key(|proposal| (std::cmp::Reverse(proposal.suffix), proposal.target));
    let cut = proposals.get(MAX_COMPETING).map(|proposal| proposal.suffix);
    if let Some(cut) = cut.filter(|&cut| cut < proposals[0].suffix) {
        proposals.retain(|proposal| proposal.suffix > cut);
    }
    if proposals.len() <= MAX_COMPETING && proposals.iter().any(|proposal| proposal.suffix == 1) {
        let words = function_words(file, names);
        for proposal in proposals
            .iter_mut()
            .filter(|proposal| proposal.suffix == 1 && !words.is_empty())
        {
            let text = read_text(proposal.target)
                .unwrap_or_default()
                .to_lowercase();
            proposal.contradicted = !identifiers(&text).any(|(_, word)| words.contains(word));
        }
    }
    Some(proposals)
}

/// The names of a file's functions that are plain words, in lower case.
fn function_words(file: &RecordedFile, names: &Names) -> FxHashSet<String> {
    let mut words = FxHashSet::default();
    for &(name, _) in &file.functions {
        let symbol = language_of(&file.path).map(|language| Symbol::of(&names[name], language));
        let base = symbol.unwrap_or_else(|| Symbol::parse(&names[name])).base;
        if identifiers(&base).map(|(_, word)| word).eq([&*base]) {
            words.extend(spellings(&base).map(str::to_lowercase));
        }
    }
    words
}
