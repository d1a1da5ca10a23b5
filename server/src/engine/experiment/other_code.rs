//! Finds out whether each side has run its own code. If both ran the same, the verdict would be `same`,
//! and a lie.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use crate::copies::Copies;
use crate::engine::placed_run::PlacedRun;
use crate::languages::language_of;
use crate::model::Names;
use crate::model::paths::normalise;
use crate::record::is_binary;

/// Source of these kinds runs as it is.
const NEVER_BUILT: [&str; 3] = ["py", "rb", "php"];
/// Besides binaries, a build makes these.
const BUILT: [&str; 5] = ["jar", "class", "js", "mjs", "cjs"];

/// The files that the profiles name.
#[derive(Default)]
struct Seen {
    /// From the top: those in a side's copy, and those in the user's folder.
    own: FxHashSet<PathBuf>,
    users: FxHashSet<PathBuf>,
    elsewhere: FxHashSet<PathBuf>,
}

impl Seen {
    fn of<'a>(all: impl Iterator<Item = &'a Names>, copies: &Copies) -> Self {
        let mut seen = Self::default();
        for name in all
            .flat_map(Names::keys)
            .filter(|it| it.contains(['/', '\\']))
        {
            let path = PathBuf::from(normalise(name));
            let own = copies
                .tops
                .iter()
                .find_map(|top| path.strip_prefix(top).ok());
            match (own, path.strip_prefix(&copies.top)) {
                (Some(own), _) => seen.own.insert(own.to_owned()),
                (None, Ok(users)) => seen.users.insert(users.to_owned()),
                (None, Err(_)) => seen.elsewhere.insert(path.clone()),
            };
        }
        seen
    }
}

fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    (path.extension()).is_some_and(|own| extensions.iter().any(|it| own == *it))
}

/// Fails, with the remedy, if the sides have run the same code. Else it says whether a changed file
/// was seen to run, or there is none. `named` are the paths that the command may mean.
pub fn check(
    copies: &Copies,
    runs: &[Option<PlacedRun>; 2],
    named: &[PathBuf],
    is_built: bool,
) -> Result<bool> {
    let runs = || runs.iter().flatten().map(|it| &it.run);
    let seen = Seen::of(runs().map(|run| &run.names), copies);
    let changed = Vec::from_iter(copies.changed.iter().filter(|it| language_of(it).is_some()));
    if let Some(file) = changed.iter().find(|file| seen.users.contains(**file)) {
        bail!(of_users_folder(file, is_built));
    }
    // A source map leads from a stale script to the changed source, so the names as recorded decide.
    let ran = Seen::of(runs().map(|run| &run.recorded().names), copies).own;
    let needs_build = changed.iter().any(|file| !ends_in(file, &NEVER_BUILT));
    if needs_build
        && !is_built
        && !changed
            .iter()
            .any(|file| ran.contains(*file) || named.contains(file))
    {
        let is_product =
            |path: &&PathBuf| ends_in(path, &BUILT) || is_binary(&copies.top.join(path));
        let in_named = |path: &&PathBuf| {
            ends_in(path, &["class"]) && named.iter().any(|it| path.starts_with(it))
        };
        let used = copies
            .extras
            .iter()
            .filter(|path| ran.contains(*path) || named.contains(path) || in_named(path));
        if let Some(product) = used.filter(is_product).min() {
            let product = product.display();
            bail!(
                "both sides would run the same {product}, which git does not track; add --build COMMAND"
            );
        }
    }
    if changed.is_empty() || changed.iter().any(|file| seen.own.contains(*file)) {
        return Ok(true);
    }
    let is_copied = |file: &&PathBuf| {
        let copy = copies.tops[0].join(file);
        language_of(file).is_some() && dunce::canonicalize(&copy).is_ok_and(|real| real == copy)
    };
    if let Some(file) = seen.users.iter().filter(is_copied).min() {
        bail!(of_users_folder(file, is_built));
    }
    let others = seen.elsewhere.iter().cloned();
    for other in others.chain(
        seen.own
            .iter()
            .chain(&seen.users)
            .map(|it| copies.top.join(it)),
    ) {
        let is_original = |file: &&&PathBuf| {
            let text = || fs::read(&other).ok().filter(|text| !text.is_empty());
            file.file_name() == other.file_name()
                && text().is_some_and(|text| {
                    copies
                        .tops
                        .iter()
                        .any(|top| fs::read(top.join(file)).is_ok_and(|own| own == text))
                })
        };
        if let Some(file) = changed.iter().find(is_original) {
            bail!(
                "both sides would run {}, an installed copy of {}; install the project as editable, \
                 or put its folder first on the interpreter's path, as with PYTHONPATH=src",
                other.display(),
                file.display()
            );
        }
    }
    Ok(false)
}

fn of_users_folder(file: &Path, is_built: bool) -> String {
    let remedy = match is_built || ends_in(file, &NEVER_BUILT) {
        true => "have the command and its build find the project from the current folder",
        false => "add --build COMMAND, and run what that builds",
    };
    let file = file.display();
    format!(
        "both sides would run the code of your own {file}, and not that of their copies; {remedy}"
    )
}
