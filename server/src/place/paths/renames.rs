//! Follows a file that was renamed after the recording, by its profiled text.
//!
//! The new file is the one that has most of the old one's lines. A baseline's text may be too far
//! from today's for that, so it also goes by the later run that it is compared with: by the renames
//! which that run has followed, and by the texts which that run profiled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::paths::normalise;
use crate::model::{MappedBy, Missing, Run, Source};
use crate::place::findings::{PathMatch, PathMatches};
use crate::source::{Files, Texts, lines, read_text};

/// A file is another one, renamed, if they share this percentage of the longer one's lines.
const MIN_LIKENESS: usize = 50;
/// The likeness of a rename that the later run has followed. It beats any percentage.
const CERTAIN: usize = 101;
/// A line up to this long, such as `};`, is in any file.
const TRIVIAL_LINE: usize = 3;

/// Maps each recorded path whose file is gone to the file that has its text now. `later` are the
/// files of the run that this one is a baseline for.
pub fn follow(
    run: &Run,
    files: &Files,
    later: &[Source],
    paths: &mut PathMatches,
    texts: &mut Texts,
) {
    // By its former path, each file that is gone: its text, and the recorded paths that name it.
    let mut gone = BTreeMap::new();
    for (&name, path) in paths.iter() {
        if matches!(path, PathMatch::Missing(why) if !matches!(why, Missing::MappedAway(_)))
            && let Some((from, text)) = texts.former(&normalise(&run.names[name]))
        {
            gone.entry(from).or_insert((text, Vec::new())).1.push(name);
        }
    }
    if gone.is_empty() {
        return;
    }
    let taken: FxHashSet<_> = paths.values().filter_map(PathMatch::file).collect();
    let is_free = |path: &Path| !taken.contains(path);
    let old = OldTexts::new(gone.values().map(|(text, _)| &*text.content));
    let free = Vec::from_iter(files.sources().filter(|path| is_free(path)));
    let mut alike: Vec<_> = (free.into_par_iter())
        .map(|path| (path, old.like(&read_text(path).unwrap_or_default())))
        .collect();
    for source in later.iter().filter(|source| is_free(&source.path)) {
        let mut found = old.like(source.profiled_text());
        for (_, by) in &source.recorded_as {
            if let MappedBy::Renamed(from) = by {
                found.extend((gone.keys().position(|path| path == from)).map(|at| (at, CERTAIN)));
            }
        }
        alike.push((&source.path, found));
    }
    let successors = successors(&alike, gone.len());
    for ((from, (text, names)), to) in gone.iter().zip(successors) {
        let Some(to) = to else { continue };
        tracing::debug!(from, ?to, "followed a renamed file");
        texts.rename(text.clone(), to);
        let renamed = PathMatch::Mapped(to.clone(), MappedBy::Renamed(from.clone()));
        paths.extend(names.iter().map(|&name| (name, renamed.clone())));
    }
}

/// By old text, the file that it has become. No other file may be as like that text, and no other
/// text as like that file. `alike` has what `OldTexts::like` found for each file.
fn successors<'a>(
    alike: &[(&'a PathBuf, Vec<(usize, usize)>)],
    count: usize,
) -> Vec<Option<&'a PathBuf>> {
    let mut by_text = vec![Vec::new(); count];
    let mut by_file = FxHashMap::<_, Vec<_>>::default();
    for &(path, ref found) in alike {
        for &(index, likeness) in found {
            by_text[index].push((likeness, path));
            by_file.entry(path).or_default().push((likeness, index));
        }
    }
    let successor = |(index, files): (usize, &Vec<_>)| {
        sole_best(files).filter(|path| sole_best(&by_file[path]) == Some(index))
    };
    by_text.iter().enumerate().map(successor).collect()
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

    /// The indexes of the old texts that are much like `text`, each with the percentage of lines that both have.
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

/// The item with the highest likeness, unless another has the same.
fn sole_best<T: Copy + PartialEq>(alike: &[(usize, T)]) -> Option<T> {
    let &(most, best) = alike.iter().max_by_key(|(likeness, _)| likeness)?;
    let is_sole = (alike.iter()).all(|&(likeness, item)| likeness < most || item == best);
    is_sole.then_some(best)
}
