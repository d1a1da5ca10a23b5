//! Follows a file that was renamed after the recording, by its profiled text.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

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
    let old = OldTexts::new(gone.iter().map(|(_, (_, text))| &*text.content));
    let compare = |path: &&PathBuf| old.like(&read_text(path).unwrap_or_default());
    let mut alike = vec![Vec::new(); gone.len()];
    for (path, found) in (free.iter()).zip(free.par_iter().map(compare).collect::<Vec<_>>()) {
        for (index, likeness) in found {
            alike[index].push((likeness, path.as_path()));
        }
    }
    for ((name, (from, text)), alike) in gone.iter().zip(alike) {
        if let Some(to) = sole_best(alike) {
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

/// The texts of the files that are gone.
#[derive(Default)]
struct OldTexts<'a> {
    by_line: FxHashMap<&'a str, Vec<usize>>,
    /// In distinct lines.
    sizes: Vec<usize>,
}

impl<'a> OldTexts<'a> {
    fn new(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut old = Self::default();
        for (index, lines) in texts.map(distinct_lines).enumerate() {
            old.sizes.push(lines.len());
            for line in lines {
                old.by_line.entry(line).or_default().push(index);
            }
        }
        old
    }

    /// Those that are much like a text, each with the percentage of lines that both have.
    fn like(&self, text: &str) -> Vec<(usize, usize)> {
        let (lines, mut shared) = (distinct_lines(text), FxHashMap::<_, usize>::default());
        for &index in (lines.iter().filter_map(|line| self.by_line.get(line))).flatten() {
            *shared.entry(index).or_default() += 1;
        }
        let likeness = |(index, count): (usize, usize)| {
            (index, 100 * count / self.sizes[index].max(lines.len()))
        };
        let all = shared.into_iter().map(likeness);
        all.filter(|&(_, share)| share >= MIN_LIKENESS).collect()
    }
}

fn sole_best(mut alike: Vec<(usize, &Path)>) -> Option<&Path> {
    alike.sort_unstable();
    let (best, path) = alike.pop()?;
    alike
        .last()
        .is_none_or(|&(next, _)| next < best)
        .then_some(path)
}
