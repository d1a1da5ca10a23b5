//! Follows a file that was renamed after the recording, by its profiled text.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::findings::{PathMatch, PathMatches};
use crate::model::paths::normalise;
use crate::model::{MappedBy, Missing, Name, Run};
use crate::source::{Files, Texts, lines, read_text};

/// A file is another one, renamed, if they share this percentage of the longer one's lines.
const MIN_LIKENESS: usize = 50;
/// A line up to this long, such as `};`, is in any file.
const TRIVIAL_LINE: usize = 3;

/// Maps each recorded path whose file is gone to the file that has its text now.
pub fn follow(run: &Run, files: &Files, paths: &mut PathMatches, texts: &mut Texts) {
    let is_missing = |path: &PathMatch| matches!(path, PathMatch::Missing(why) if !matches!(why, Missing::MappedAway(_)));
    let mut gone: Vec<_> = paths
        .iter()
        .filter(|(_, path)| is_missing(path))
        .map(|(&name, _)| name)
        .collect();
    gone.sort_unstable();
    let former = |name: Name| Some((name, texts.former(&normalise(&run.names[name]))?));
    let gone: Vec<_> = gone.into_iter().filter_map(former).collect();
    if gone.is_empty() {
        return;
    }
    let taken: FxHashSet<_> = paths.values().filter_map(PathMatch::file).collect();
    let mut free: Vec<_> = files
        .sources()
        .filter(|path| !taken.contains(path.as_path()))
        .collect();
    free.sort_unstable();
    let old: Vec<_> = gone
        .iter()
        .map(|(_, (_, text))| distinct_lines(&text.content))
        .collect();
    let likenesses = |path: &&PathBuf| {
        let text = read_text(path).unwrap_or_default();
        let new = distinct_lines(&text);
        old.iter()
            .map(|old| likeness(old, &new))
            .collect::<Vec<_>>()
    };
    let likenesses: Vec<_> = free.par_iter().map(likenesses).collect();
    for (index, (name, (from, text))) in gone.iter().enumerate() {
        let all = free
            .iter()
            .zip(&likenesses)
            .map(|(path, all)| (all[index], path.as_path()));
        if let Some(to) = sole_best(all) {
            tracing::debug!(from, ?to, "followed a renamed file");
            texts.rename(text.clone(), to);
            paths.insert(
                *name,
                PathMatch::Mapped(to.to_owned(), MappedBy::Renamed(from.clone())),
            );
        }
    }
}

fn distinct_lines(text: &str) -> FxHashSet<&str> {
    lines(text)
        .map(str::trim)
        .filter(|line| line.len() > TRIVIAL_LINE)
        .collect()
}

fn likeness(old: &FxHashSet<&str>, new: &FxHashSet<&str>) -> usize {
    100 * old.intersection(new).count() / old.len().max(new.len()).max(1)
}

fn sole_best<'a>(all: impl Iterator<Item = (usize, &'a Path)>) -> Option<&'a Path> {
    let mut alike: Vec<_> = all
        .filter(|&(likeness, _)| likeness >= MIN_LIKENESS)
        .collect();
    alike.sort_unstable();
    let (best, path) = alike.pop()?;
    alike
        .last()
        .is_none_or(|&(next, _)| next < best)
        .then_some(path)
}
