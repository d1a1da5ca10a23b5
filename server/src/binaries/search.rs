//! Which file is the binary of a recorded module.
//!
//! A recording names a module by the path that it had when it ran. Since then the file may have
//! been rebuilt, moved, or copied from another machine. So several files are proposed, in the order
//! in which the user would expect them, and the first that proves to be the recorded build is taken.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use elsa::sync::{FrozenMap, FrozenVec};
use rustc_hash::FxHashSet;

use super::binary::Binary;
use super::build::{Build, in_perfs_cache, is_same_build};
use super::file::BinaryFile;
use super::inode;
use crate::model::is_system_module;
use crate::model::paths::{apply_map, base_name, normalise};

/// Of the workspace files that have a module's name, this many are tried.
const MAX_SAME_NAME: usize = 8;

/// Linux puts this after the path of a file that is in use, and has been removed or replaced.
pub const DELETED: &str = " (deleted)";

/// Where to look for the binaries of one recording.
pub struct Search {
    /// The workspace's folder.
    pub root: PathBuf,
    /// The `binaries` setting: binaries, debug files, and folders that hold them.
    pub chosen: Vec<PathBuf>,
    /// Recorded prefixes and their replacements.
    pub path_map: Vec<(String, String)>,
    /// When the recording was written. A file that has changed since is another build.
    pub written: Option<SystemTime>,
}

/// The files of the workspace. Listing them is slow, so they are asked for only as a last resort.
pub trait Listing: Send + Sync {
    fn files_named(&self, name: &str) -> &[PathBuf];
}

/// The binaries of one recording. Each is opened when it is first asked for, and then kept.
pub struct Binaries<'a> {
    search: Search,
    listing: Box<dyn Listing + 'a>,
    opened: FrozenMap<PathBuf, Box<OnceLock<Option<Arc<Binary>>>>>,
    /// Those that were opened while they ran. A path may have several.
    held: FrozenVec<Box<Held>>,
}

/// Its address stays the same while more are held, so it can be lent out.
struct Held(Arc<Binary>);

/// Why a file may be a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    /// The `binaries` or `pathMap` setting.
    Setting,
    /// It was at the module's path while the program ran, and has been open since.
    Held,
    /// Its path, its name or its build id.
    Guess,
}

/// The binary that ran.
#[derive(Clone)]
pub struct FoundBinary {
    pub binary: Arc<Binary>,
    /// False if only the user's word says that it is the recorded build.
    pub is_checked: bool,
}

impl<'a> Binaries<'a> {
    pub fn new(search: Search, listing: impl Listing + 'a) -> Self {
        Self {
            search,
            listing: Box::new(listing),
            opened: FrozenMap::new(),
            held: FrozenVec::new(),
        }
    }

    /// `None` if the file is no binary.
    pub fn open(&self, path: &Path) -> Option<&Arc<Binary>> {
        let slot = self.opened.insert(path.to_owned(), Box::default());
        slot.get_or_init(|| Binary::open(path, &self.search.chosen).map(Arc::new))
            .as_ref()
    }

    /// Keeps a binary that is running now, so that a build may replace or delete its file.
    pub fn hold(&self, path: &Path) {
        let Ok(path) = dunce::canonicalize(path) else {
            return;
        };
        let is_known = self
            .held_at(&path)
            .any(|binary| binary.file.is_at_its_path());
        if !is_known
            && !is_system_module(&path.to_string_lossy())
            && let Some(binary) = Binary::open(&path, &self.search.chosen)
        {
            self.held.push(Box::new(Held(binary.into())));
        }
    }

    /// Keeps the binary that a process was started from, though `path` has another by now.
    pub fn hold_former(&self, path: &Path, running: &Path) {
        let file = BinaryFile::open_former(path, running);
        let is_known =
            |file: &Arc<BinaryFile>| self.held_at(path).any(|it| it.file.inode() == file.inode());
        if let Some(binary) = file
            .filter(|it| !is_known(it))
            .and_then(|it| Binary::of(it, &self.search.chosen))
        {
            self.held.push(Box::new(Held(binary.into())));
        }
    }

    fn held_at(&self, path: &Path) -> impl Iterator<Item = &Arc<Binary>> + use<'_> {
        let path = path.to_owned();
        self.held
            .iter()
            .map(|held| &held.0)
            .filter(move |binary| binary.path() == path)
    }

    /// When the binary at a path was built. One that is held counts, and not its replacement.
    pub fn build_date(&self, path: &Path) -> Option<SystemTime> {
        match self.held_at(path).next() {
            Some(binary) => binary.file.date(),
            None => path
                .metadata()
                .ok()
                .filter(|file| file.is_file())?
                .modified()
                .ok(),
        }
    }

    /// The binaries that a recorded module may be, the user's choice first.
    pub fn candidates(
        &self,
        module: &str,
        build_id: Option<&str>,
    ) -> impl Iterator<Item = (&Arc<Binary>, Lead)> {
        let Search {
            root,
            chosen,
            path_map,
            ..
        } = &self.search;
        let module = normalise(module.trim_end_matches(DELETED));
        let held = self.held_at(Path::new(&module));
        let name = base_name(&module).to_owned();
        let chosen = chosen.iter().filter_map(|path| match path.is_dir() {
            true => Some(path.join(&name)),
            false => (build_id.is_some() || path.ends_with(&name)).then(|| path.clone()),
        });
        let mapped = apply_map(&module, path_map).map(|path| root.join(path));
        let suffixes = module.match_indices('/').map(|(at, _)| &module[at + 1..]);
        let by_path = std::iter::once(&*module).chain(suffixes);
        let near: Vec<_> = (chosen.chain(mapped).map(|path| (path, Lead::Setting)))
            .chain(by_path.map(|path| (root.join(path), Lead::Guess)))
            .collect();
        let far = std::iter::once_with(move || {
            let same_name = self.listing.files_named(&name).iter().take(MAX_SAME_NAME);
            (same_name.cloned()).chain(build_id.and_then(|id| in_perfs_cache(id, "elf")))
        });
        let mut seen = FxHashSet::default();
        let on_disk = (near.into_iter())
            .chain(far.flatten().map(|path| (path, Lead::Guess)))
            .filter_map(|(path, lead)| Some((dunce::canonicalize(path).ok()?, lead)))
            .filter(move |(path, _)| seen.insert(path.clone()))
            .filter_map(|(path, lead)| Some((self.open(&path)?, lead)));
        held.map(|binary| (binary, Lead::Held)).chain(on_disk)
    }

    /// The very build that ran, for a recording that has no names to check one by. Without a build
    /// id, that is the same file if it has not changed since it `ran`, or one that the user chose.
    pub fn find(
        &self,
        module: &str,
        build: &Build,
        ran: Option<SystemTime>,
    ) -> Option<FoundBinary> {
        let ran = ran.or(self.search.written);
        let recorded_path = dunce::canonicalize(module.trim_end_matches(DELETED)).ok();
        let is_in_place = |path: &Path| recorded_path.as_deref() == Some(path);
        let is_unchanged = |path: &Path| {
            let changed = path.metadata().and_then(|file| file.modified());
            changed.is_ok_and(|changed| ran.is_none_or(|ran| changed <= ran))
                && match *build {
                    Build::Inode { number, generation } => inode::is_same(path, number, generation),
                    _ => is_in_place(path),
                }
        };
        let mut candidates = self.candidates(module, build.id());
        candidates.find_map(|(binary, lead)| {
            let is_checked = match *build {
                Build::Id(ref recorded) => is_same_build(recorded, binary.build_id.as_ref()?),
                // No other file gets the number of one that is open.
                Build::Inode { number, .. } if lead == Lead::Held => {
                    binary.file.inode() == Some(number)
                }
                _ => is_unchanged(binary.path()),
            };
            // A setting that names the build folder does not vouch for each new build in it.
            let is_chosen =
                build.id().is_none() && lead == Lead::Setting && !is_in_place(binary.path());
            // A debug file has its binary's id, but no code.
            (binary.has_code && (is_checked || is_chosen)).then(|| FoundBinary {
                binary: binary.clone(),
                is_checked,
            })
        })
    }
}
