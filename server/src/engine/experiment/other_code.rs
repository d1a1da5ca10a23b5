//! Finds out whether each side has run its own code. If both ran the same, the verdict would be `same`,
//! and a lie.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;

use crate::analysis::{Costs, Selection};
use crate::copies::Copies;
use crate::engine::placed_run::PlacedRun;
use crate::languages::language_of;
use crate::model::paths::normalise;
use crate::model::{Clock, Code, Diagnostic, Names};
use crate::record::is_binary;

/// Source of these kinds runs as it is.
const NEVER_BUILT: [&str; 3] = ["py", "rb", "php"];
/// Besides binaries, a build makes these.
const BUILT: [&str; 5] = ["jar", "class", "js", "mjs", "cjs"];

/// Cargo and Go fetch what theirs list by themselves.
const PACKAGE_LISTS: [&str; 8] = [
    "package-lock.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "composer.lock",
    "Gemfile.lock",
    "uv.lock",
    "poetry.lock",
    "Pipfile.lock",
];
/// With fewer, a program's own code may have escaped them all.
const ENOUGH_SAMPLES: u64 = 100;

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
    sides: &[Option<PlacedRun>; 2],
    named: &[PathBuf],
    is_built: bool,
) -> Result<bool> {
    let runs = || sides.iter().flatten().map(|it| &it.run);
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
    let is_foreign = |run: &PlacedRun| {
        let selection = Selection::new(&run.placed, None, Vec::new()).unwrap_or_default();
        let samples = Costs::new(&run.placed, &selection).samples();
        // A wait may have no line, whosever it is.
        let works = |clock: Clock| clock.cpu.is_some_and(|cpu| 2 * cpu as i64 > clock.net());
        let is_telling = |count| count >= ENOUGH_SAMPLES && run.info.clock().is_some_and(works);
        !run.placed.has_source() && samples.is_none_or(is_telling)
    };
    let is_code = |path: &PathBuf| language_of(path).is_some() || copies.changed.contains(path);
    ensure!(
        !seen.own.is_empty()
            || named.iter().any(is_code)
            || !sides.iter().all(|it| it.as_ref().is_some_and(is_foreign)),
        "the command runs none of this project's code, so both sides would be the same; \
         if it is a program that the project builds, give its path, as in ./NAME"
    );
    Ok(false)
}

/// Both sides have the user's installed packages, unless a build installs their own. So a change of
/// those is not compared. Fails if nothing else has changed, and else returns the warning.
pub fn check_packages(copies: &Copies, installs: bool) -> Result<Option<Diagnostic>> {
    let is_list = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        PACKAGE_LISTS.contains(&&*name)
            || name.starts_with("requirements") && name.ends_with(".txt")
    };
    let Some(list) = copies.changed.iter().find(is_list).filter(|_| !installs) else {
        return Ok(None);
    };
    let warning = Code::UnlikeRuns.warning(format!(
        "{} has changed, but both sides have the packages that you have installed",
        list.display()
    ));
    let warning =
        warning.remedy("to compare those too, add a --build that installs them, such as 'npm ci'");
    ensure!(
        copies
            .changed
            .iter()
            .any(|file| language_of(file).is_some()),
        warning
    );
    Ok(Some(warning))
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
