//! Which file is the binary of a recorded module.

use std::path::PathBuf;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::binary::Binary;
use super::inode;
use crate::formats::{Build, FoundBinary, in_perfs_cache, is_same_build};
use crate::model::paths::{apply_map, base_name, normalise};
use crate::source::{Files, PlacingOptions};

/// Of the workspace files that have a module's name, this many are tried.
const MAX_NAMESAKES: usize = 8;

/// Why a file may be a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    /// The `binaries` or `pathMap` setting.
    Setting,
    /// Its path, its name or its build id.
    Guess,
}

/// The files that a recorded module may be, the user's choice first.
pub fn candidates<'a>(
    module: &str,
    build_id: Option<&'a str>,
    files: &'a Files,
    options: &PlacingOptions,
) -> impl Iterator<Item = (PathBuf, Lead)> + use<'a> {
    let module = normalise(module.trim_end_matches(" (deleted)"));
    let (name, root) = (base_name(&module).to_owned(), files.root());
    let chosen = debug_folders(files, options)
        .into_iter()
        .filter_map(|path| match path.is_dir() {
            true => Some(path.join(&name)),
            false => (build_id.is_some()
                || path.file_name().is_some_and(|chosen| chosen == &*name))
            .then_some(path),
        });
    let mapped = apply_map(&module, &options.path_map).map(|path| root.join(path));
    let suffixes = module.match_indices('/').map(|(at, _)| &module[at + 1..]);
    let by_path = std::iter::once(&*module).chain(suffixes);
    let near: Vec<_> = (chosen.chain(mapped).map(|path| (path, Lead::Setting)))
        .chain(by_path.map(|path| (root.join(path), Lead::Guess)))
        .collect();
    // The workspace is listed only if need be.
    let far = std::iter::once_with(move || {
        let namesakes = files.named(&name).iter().take(MAX_NAMESAKES).cloned();
        namesakes.chain(build_id.and_then(|id| in_perfs_cache(id, "elf")))
    });
    let mut seen = FxHashSet::default();
    (near.into_iter())
        .chain(far.flatten().map(|path| (path, Lead::Guess)))
        .filter_map(|(path, lead)| Some((dunce::canonicalize(path).ok()?, lead)))
        .filter(move |(path, _)| path.is_file() && seen.insert(path.clone()))
}

/// The files and folders of the `binaries` setting, which may hold debug files too.
pub fn debug_folders(files: &Files, options: &PlacingOptions) -> Vec<PathBuf> {
    let paths = options.binaries.iter();
    paths.map(|path| files.root().join(path)).collect()
}

/// The very build that ran, for a recording that has no names to check one by. Without a build id,
/// that is the same file if it has not changed since it `ran`, or another that the user chose.
pub fn find_binary(
    module: &str,
    build: &Build,
    ran: Option<SystemTime>,
    files: &Files,
    options: &PlacingOptions,
) -> Option<FoundBinary> {
    let build_id = match build {
        Build::Id(id) => Some(id.as_str()),
        _ => None,
    };
    let folders = debug_folders(files, options);
    let in_its_place = dunce::canonicalize(module.trim_end_matches(" (deleted)")).ok();
    let is_unchanged = |path: &PathBuf| {
        let changed = path.metadata().and_then(|file| file.modified());
        changed.is_ok_and(|changed| ran.is_none_or(|ran| changed <= ran))
            && match *build {
                Build::Inode { number, generation } => inode::is_same(path, number, generation),
                _ => in_its_place.as_ref() == Some(path),
            }
    };
    candidates(module, build_id, files, options).find_map(|(path, lead)| {
        // A debug file has its binary's id, but no code.
        let binary = Binary::open(&path, &folders).filter(|binary| binary.has_code)?;
        let is_checked = match build_id {
            Some(recorded) => is_same_build(recorded, binary.build_id.as_ref()?),
            None => is_unchanged(&path),
        };
        // A setting that names the build folder does not vouch for each new build in it.
        let is_chosen =
            build_id.is_none() && lead == Lead::Setting && in_its_place.as_ref() != Some(&path);
        (is_checked || is_chosen).then_some(FoundBinary {
            path,
            debug_file: binary.debug_file,
            build_id: binary.build_id,
            is_checked,
        })
    })
}
