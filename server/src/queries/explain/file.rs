//! Which recorded paths stand for a file, and which text their lines refer to.

use std::path::Path;

use super::explanation::{Explanation, LISTED, Topic, listed};
use crate::model::paths::{base_name, normalise};
use crate::model::{File, FileId, Id, MappedBy, Missing, Placed, Source, TextOrigin, Unplaced};
use crate::queries::query::Query;
use crate::report::text::percent;
use crate::source::is_searched;

/// A commit is shown by this many of its first digits.
const SHORT_HASH: usize = 12;

/// The profile's file for `path`. If there is none, the explanation has its answer.
pub fn mapping(query: &Query, path: &Path, told: &mut Explanation) -> Option<FileId> {
    let (config, placed) = (&query.snapshot.config, &*query.view.placed);
    let mut roots = [&config.root].into_iter().chain(&config.other_roots);
    let Some(below_root) = roots.find_map(|root| path.strip_prefix(root).ok()) else {
        told.no_hint(&format!(
            "it is outside the workspace, {}",
            config.root.display()
        ));
        told.remedy("open a folder that holds both the file and the profile (`--root`)");
        return None;
    };
    let name = below_root
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let Some(file) = placed.file_at(path) else {
        unmapped(query, path, &name, told);
        return None;
    };
    let source = placed.source(file)?;
    for (recorded, by) in source.recorded_as.iter().take(LISTED) {
        told.step(
            Topic::Path,
            format!("{recorded} is this file: {}", because(by)),
        );
    }
    if source.recorded_as.is_empty() {
        told.step(
            Topic::Path,
            "no recorded path says that it is this file; functions were found here by name",
        );
    }
    if source.external {
        told.step(
            Topic::Path,
            "it counts as library code, so its cost is also its callers' own cost",
        );
    }
    text(placed, source, told);
    Some(file)
}

fn because(by: &MappedBy) -> String {
    match by {
        MappedBy::SamePath => "the path leads to it".to_owned(),
        MappedBy::Setting => "`pathMap` leads to it".to_owned(),
        MappedBy::Manifest => "the path starts with its module's import path".to_owned(),
        MappedBy::Suffix(start) if start.is_empty() => {
            "no other file fits the path as well".to_owned()
        }
        MappedBy::Suffix(start) => {
            format!("after {start} the paths agree, and no other file fits as well")
        }
    }
}

fn text(placed: &Placed, source: &Source, told: &mut Explanation) {
    let commit: String = placed
        .commit
        .iter()
        .flat_map(|hash| hash.chars().take(SHORT_HASH))
        .collect();
    let text = match source.text.origin {
        TextOrigin::Commit => {
            format!("lines refer to the file at commit {commit}, as `revision` says")
        }
        TextOrigin::Unchanged => {
            "lines refer to the file as it was when the profile was first read".to_owned()
        }
        TextOrigin::Assumed => {
            told.remedy(
                "to be sure of the lines, record again, or set `revision` to the profiled commit",
            );
            "the file was already newer than the profile when first read, so lines may be off (`?`)"
                .to_owned()
        }
    };
    told.step(Topic::Text, text);
    if source.shifted {
        told.step(
            Topic::Text,
            "some functions do not fit their recorded lines, so this may not be the text \
             that was built",
        );
        told.remedy("build and record again, or set `revision` to the commit that was built");
    }
}

/// Goes through the recorded paths that have the file's name, the costliest first.
fn unmapped(query: &Query, path: &Path, name: &str, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
    let has_its_name =
        |recorded: &str| base_name(&normalise(recorded)).eq_ignore_ascii_case(base_name(name));
    let mut alike = Vec::new();
    for (index, file) in placed.files.iter().enumerate().skip(1) {
        let spellings = match &file.source {
            Some(source) => source
                .recorded_as
                .iter()
                .map(|(recorded, _)| recorded)
                .collect(),
            None => vec![&file.name],
        };
        let recorded = spellings
            .into_iter()
            .find(|recorded| has_its_name(recorded));
        alike.extend(
            recorded.map(|recorded| (view.coverage.of(FileId::new(index)), recorded, file)),
        );
    }
    alike.sort_by_key(|&(cost, recorded, file)| {
        (file.source.is_some(), std::cmp::Reverse(cost), recorded)
    });
    let Some(&(_, likeliest, _)) = alike.first() else {
        return unmentioned(query, name, told);
    };
    told.no_hint("no recorded path was taken to be this file");
    let is_listed = is_searched(path, &query.snapshot.config.root);
    for &(cost, recorded, file) in alike.iter().take(LISTED) {
        let share = percent(cost, view.whole());
        told.step(
            Topic::Path,
            format!(
                "{recorded} ({share} of self cost) {}",
                fate(file, is_listed)
            ),
        );
    }
    let (from, to) = path_map_entry(&normalise(likeliest), name);
    let [quoted_from, quoted_to] = [&from, &to].map(|text| toml::Value::from(text.as_str()));
    told.remedy(format!(
        "if {likeliest} is this file, add to [pathMap] in profhint.toml: \
         {quoted_from} = {quoted_to}"
    ));
}

/// What became of a recorded path. `is_listed` says whether the file asked about can be found by
/// name.
fn fate(file: &File, is_listed: bool) -> String {
    match &file.unplaced {
        None => format!("was taken to be {}", file.name),
        Some(Unplaced::Ambiguous(rivals)) if rivals.len() == 1 => {
            format!("fits {}, but so does another recorded path", listed(rivals))
        }
        Some(Unplaced::Ambiguous(rivals)) => {
            format!("fits {} equally, so none is taken", listed(rivals))
        }
        Some(Unplaced::Library) => "belongs to the system, a runtime or a dependency".to_owned(),
        Some(Unplaced::Missing(Missing::MappedAway(to))) => {
            format!("is turned into {to} by `pathMap`, and the workspace has no such file")
        }
        Some(Unplaced::Missing(Missing::Deleted)) => {
            "is another place in the workspace, where no file is now".to_owned()
        }
        Some(Unplaced::Missing(_)) if !is_listed => {
            "fits no file: hidden folders, build caches and packages are not searched".to_owned()
        }
        Some(Unplaced::Missing(Missing::NoSuchName)) => {
            "fitted no file when the profile was loaded".to_owned()
        }
        Some(Unplaced::Missing(Missing::LacksFunctions)) => {
            "has this file's name, but none of its functions is in this file".to_owned()
        }
        Some(Unplaced::Missing(Missing::OtherFolder)) => {
            "has this file's name, but the other paths show that the workspace was built elsewhere"
                .to_owned()
        }
    }
}

fn unmentioned(query: &Query, name: &str, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
    told.no_hint("the profile has nothing for this file");
    told.step(
        Topic::Path,
        format!("no recorded path ends in {}", base_name(name)),
    );
    let mut others: Vec<_> = (0..placed.files.len())
        .map(FileId::new)
        .filter(|&file| placed.source(file).is_some())
        .collect();
    others.sort_by_key(|&file| std::cmp::Reverse(view.coverage.of(file)));
    match &others[..] {
        [] => told.step(
            Topic::Path,
            "no other file of the workspace is in the profile either",
        ),
        _ => told.step(
            Topic::Path,
            format!(
                "the profile has {}",
                listed(others.iter().map(|&file| &placed[file].name))
            ),
        ),
    }
}

/// The shortest `pathMap` entry that turns a normalised recorded path into a workspace one.
fn path_map_entry(recorded: &str, name: &str) -> (String, String) {
    let (mut from, mut to) = (recorded, name);
    while let Some((folder, last)) = from
        .rsplit_once('/')
        .filter(|(folder, _)| !folder.is_empty())
    {
        match to.rsplit_once('/').unwrap_or((".", to)) {
            (rest, ours) if ours == last => (from, to) = (folder, rest),
            _ => break,
        }
    }
    (from.to_owned(), to.to_owned())
}
