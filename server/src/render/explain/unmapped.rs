//! Why no recorded path was taken to be a file, and whether one may be it after all.

use std::path::Path;

use super::explanation::{Explanation, LISTED, Topic, listed};
use super::function::{self, Definitions};
use super::no_lines;
use crate::languages::language_of;
use crate::model::paths::{apply_map, base_name, normalise};
use crate::model::{File, FileId, FunctionId, Id, MappedBy, Missing, Placed, Unplaced};
use crate::render::text::percent;
use crate::render::words::Words;
use crate::source::{is_searched, read_text};

/// `name` is the file's path from its workspace folder.
pub fn explain(query: &Words, path: &Path, name: &str, line: Option<u32>, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
    if placed
        .scripts
        .iter()
        .any(|(script, has_map)| script == path && *has_map)
    {
        told.no_hint("its source map took its costs to the files that it was made from");
        return placed_files(query, told);
    }
    let definitions = Definitions::of(path, &read_text(path).unwrap_or_default());
    let alike = of_the_same_name(query, name);
    let is_listed = is_searched(path, &query.snapshot.config.root);
    for &(recorded, file) in alike.iter().take(LISTED) {
        let share = percent(view.coverage.of(file), view.basis());
        let fate = fate(&placed[file], is_listed);
        told.step(
            Topic::Path,
            format!("{recorded} ({share} of self cost) {fate}"),
        );
    }
    if alike.is_empty() {
        told.step(
            Topic::Path,
            format!("no recorded path ends in {}", base_name(name)),
        );
        placed_files(query, told);
    }
    let has_namesakes = function::namesakes(placed, path, &definitions, line, told);
    let likeliest = alike
        .iter()
        .find(|&&(_, file)| may_be_it(placed, file, &definitions));
    if let Some(&(recorded, _)) = likeliest {
        told.no_hint("no recorded path was taken to be this file");
        return offer_path_map(query, recorded, name, told);
    }
    told.no_hint("the profile has nothing for this file");
    if definitions.is_empty() || no_lines::blame_binary(placed, path, told) {
        return;
    }
    if has_namesakes {
        told.no_hint("the profile has no path for it, and names alone do not prove it");
        return told.remedy(no_lines::remedy(placed));
    }
    told.remedy("check that this code runs, for long enough, in the program that was profiled");
    let bare = placed.scripts.iter().filter(|(_, has_map)| !has_map);
    let bare = listed(bare.map(|(script, _)| query.snapshot.config.display(script)));
    if !bare.is_empty() && language_of(path).is_some_and(|language| !language.is_compiled()) {
        told.step(Topic::Path, format!("no source map was found for {bare}"));
        told.remedy("if this file is compiled into one of those, build it with a source map");
    }
}

/// The recorded paths that end in the file's name: unplaced ones first, then those that end most
/// like it, and then the costliest.
fn of_the_same_name<'a>(query: &'a Words, name: &str) -> Vec<(&'a str, FileId)> {
    let (view, placed) = (&query.view, &*query.view.placed);
    let has_its_name =
        |recorded: &&str| base_name(&normalise(recorded)).eq_ignore_ascii_case(base_name(name));
    let files = (1..placed.files.len()).map(FileId::new);
    let mut alike: Vec<_> = files
        .filter_map(|file| Some((spellings(&placed[file]).find(has_its_name)?, file)))
        .collect();
    let shared = |recorded: &str| {
        let ends = recorded.bytes().rev().zip(name.bytes().rev());
        ends.take_while(|(a, b)| a == b).count()
    };
    alike.sort_by_cached_key(|&(recorded, file)| {
        (
            placed.source(file).is_some(),
            std::cmp::Reverse((shared(recorded), view.coverage.of(file))),
            recorded,
        )
    });
    alike
}

/// The recorded paths of a file.
fn spellings(file: &File) -> impl Iterator<Item = &str> {
    let mapped = file.source.iter().flat_map(|source| &source.recorded_as);
    let unmapped = file.source.is_none().then_some(&*file.name);
    mapped.map(|(recorded, _)| &**recorded).chain(unmapped)
}

/// A wrong `pathMap` entry would put hints on a look-alike, so the name alone is too little.
fn may_be_it(placed: &Placed, file: FileId, definitions: &Definitions) -> bool {
    let mut mapped_by = placed
        .source(file)
        .into_iter()
        .flat_map(|source| &source.recorded_as);
    if mapped_by.any(|(_, by)| !matches!(by, MappedBy::Suffix(_))) {
        return false;
    }
    let functions = (1..placed.functions.len()).map(FunctionId::new);
    let functions = functions.filter(|&id| placed[id].file == file);
    let verdicts: Vec<_> = functions
        .filter_map(|id| definitions.define(placed.name(id)))
        .collect();
    if verdicts.is_empty() {
        return placed[file]
            .unplaced
            .as_ref()
            .is_some_and(|why| *why != Unplaced::Library);
    }
    2 * verdicts.iter().filter(|&&is_defined| is_defined).count() > verdicts.len()
}

/// An entry for the folder also places the file's neighbours. One for the file alone is offered
/// where that would move a path that has its place, or repeat a key.
fn offer_path_map(query: &Words, recorded: &str, name: &str, told: &mut Explanation) {
    let path = normalise(recorded);
    let for_folder = [path_map_entry(&path, name)];
    let files = query.view.placed.files.iter();
    let has_place =
        |file: &&File| file.source.is_some() || file.unplaced == Some(Unplaced::Library);
    let mut others = files
        .filter(has_place)
        .flat_map(spellings)
        .filter(|&other| other != recorded);
    let is_harmful = others.any(|other| apply_map(&normalise(other), &for_folder).is_some())
        || query
            .snapshot
            .config
            .settings
            .origin
            .path_map
            .contains_key(&for_folder[0].0);
    let (from, to) = if is_harmful {
        (&*path, name)
    } else {
        (&*for_folder[0].0, &*for_folder[0].1)
    };
    let [from, to] = [from, to].map(toml::Value::from);
    told.remedy(format!(
        "if {recorded} is this file, add to [pathMap] in profhint.toml: {from} = {to}"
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
            "has this file's name, but its functions are not here, or are far from their lines"
                .to_owned()
        }
        Some(Unplaced::Missing(Missing::TooManyAlike)) => {
            "has this file's name, but too many files have it to choose among them".to_owned()
        }
        Some(Unplaced::Missing(Missing::OtherFolder)) => {
            "has this file's name, but the other paths show that the workspace was built elsewhere"
                .to_owned()
        }
    }
}

/// Names the workspace files that the profile does have.
fn placed_files(query: &Words, told: &mut Explanation) {
    let (view, placed) = (&query.view, &*query.view.placed);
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
    let mut from = recorded;
    let mut to = name;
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
