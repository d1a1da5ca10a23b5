//! Keeps a list of the files that may be profiles, by polling.
//!
//! Polling takes none of the system's limited watches, works on network and container mounts, and
//! costs the same during a build as at rest. Each round looks at the folders where profiles are
//! likely, and at a slice of the rest.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use globset::GlobSet;

use super::profile_files::Stamp;
use crate::formats;
use crate::source::is_never_searched;

/// Folders beyond this many are not looked at.
const MAX_FOLDERS: usize = 100_000;
/// Each round looks at this many of the shallowest folders, and of those that changed last.
const SHALLOW_FOLDERS: usize = 64;
const RECENT_FOLDERS: usize = 64;
/// And at this many of the rest, in turn.
const SLICE: usize = 600;
/// After a listing, a folder rests for this many times as long as the listing took.
const REST_FACTOR: u32 = 20;
/// Backups and files that are still being written.
const TEMPORARY_ENDINGS: [&str; 5] = [".old", ".tmp", ".part", ".swp", "~"];
/// So that `profiler.c` and `trace.py` are not opened.
const CODE_ENDINGS: [&str; 7] = [".js", ".ts", ".c", ".h", ".rs", ".py", ".o"];
/// A folder's date can miss a change made within one tick of the file system's clock.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// The files of one folder that may be profiles.
struct Folder {
    /// Its date at the last listing, once that is old enough to trust.
    modified: Option<SystemTime>,
    /// A huge folder that a build keeps changing is listed less often.
    rests_until: Instant,
    files: BTreeMap<PathBuf, Stamp>,
}

/// The folders below a root, as they were when last listed.
pub struct Scanner {
    root: PathBuf,
    wanted: GlobSet,
    folders: BTreeMap<PathBuf, Folder>,
    /// Shallowest first.
    order: Vec<PathBuf>,
    recent: VecDeque<PathBuf>,
    cursor: usize,
    /// The files that have come, gone or been written since the last poll.
    changed: Vec<PathBuf>,
    /// Some folder was left out.
    pub is_cut: bool,
}

fn has_profile_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let ends_in = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    // A profile may be named after its script, as in `callgrind.out.app.py`.
    let follows_default =
        || formats::default_file_names().any(|default| name.contains(&format!("{default}.")));
    formats::may_name_a_profile(&name)
        && !name.starts_with('.')
        && !ends_in(&TEMPORARY_ENDINGS)
        && (!ends_in(&CODE_ENDINGS) || follows_default())
}

impl Scanner {
    /// `wanted` adds files, by their path below the root, whatever their names.
    pub fn new(root: &Path, wanted: GlobSet) -> Self {
        let mut scanner = Self {
            root: root.to_owned(),
            wanted,
            folders: BTreeMap::new(),
            order: Vec::new(),
            recent: VecDeque::new(),
            cursor: 0,
            changed: Vec::new(),
            is_cut: false,
        };
        scanner.list_from(root.to_owned());
        scanner.changed = Vec::new();
        scanner
    }

    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &Stamp)> {
        self.folders.values().flat_map(|folder| &folder.files)
    }

    /// As last seen.
    pub fn stamp(&self, file: &Path) -> Option<Stamp> {
        self.folders.get(file.parent()?)?.files.get(file).copied()
    }

    /// Makes the next poll list the folder of a file, as others may have been rewritten with it.
    pub fn look_beside(&mut self, file: &Path) {
        if let Some(folder) = file.parent().and_then(|path| self.folders.get_mut(path)) {
            folder.modified = None;
        }
    }

    /// Looks for changes, in `watched` files first, and returns the files that have any.
    pub fn poll(&mut self, watched: &[PathBuf]) -> Vec<PathBuf> {
        for path in watched {
            let folder = path.parent().and_then(|path| self.folders.get_mut(path));
            let known = folder.and_then(|folder| folder.files.get_mut(path));
            match (known, Stamp::of(path)) {
                (Some(known), Some(now)) if *known != now => {
                    *known = now;
                    self.changed.push(path.clone());
                }
                (Some(_), None) => self.look_beside(path),
                _ => {}
            }
        }
        self.cursor = if self.cursor + SLICE < self.order.len() {
            self.cursor + SLICE
        } else {
            0
        };
        let slices = self
            .order
            .iter()
            .take(SHALLOW_FOLDERS)
            .chain(self.order.iter().skip(self.cursor).take(SLICE))
            .chain(&self.recent)
            .map(PathBuf::as_path);
        let mut due: Vec<_> = slices
            .chain(watched.iter().filter_map(|path| path.parent()))
            .collect();
        due.sort_unstable_by_key(|path| path.as_os_str());
        due.dedup_by_key(|path| path.as_os_str());
        let now = Instant::now();
        let has_changed = |path: &&Path| {
            self.folders.get(*path).is_some_and(|folder| {
                folder.rests_until <= now
                    && (folder.modified.is_none() || folder.modified != modified(path))
            })
        };
        for path in due
            .into_iter()
            .filter(has_changed)
            .map(Path::to_owned)
            .collect::<Vec<_>>()
        {
            if !self.recent.contains(&path) {
                self.recent.push_front(path.clone());
                self.recent.truncate(RECENT_FOLDERS);
            }
            self.list_from(path);
        }
        if self.order.len() > self.folders.len() {
            let mut seen = rustc_hash::FxHashSet::default();
            self.order
                .retain(|path| self.folders.contains_key(path) && seen.insert(path.clone()));
        }
        std::mem::take(&mut self.changed)
    }

    /// Lists a folder, and all that is new below it. Links to folders are not followed.
    fn list_from(&mut self, start: PathBuf) {
        let mut pending = VecDeque::from([start]);
        while let Some(path) = pending.pop_front() {
            let started = Instant::now();
            let date = modified(&path);
            if date.is_none() && path != self.root {
                let gone = self.folders.remove(&path).into_iter();
                (self.changed).extend(gone.flat_map(|folder| folder.files.into_keys()));
                continue;
            }
            let mut files = BTreeMap::new();
            // The folder may itself be a recording.
            if has_profile_name(&path.file_name().unwrap_or_default().to_string_lossy()) {
                let main = formats::main_file(&path);
                files.extend(Stamp::of(&main).map(|stamp| (main, stamp)));
            }
            for entry in path.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let is_cargos = name == "incremental" || name == ".fingerprint";
                    let is_new = !is_never_searched(&name)
                        && !is_cargos
                        && !self.folders.contains_key(&entry.path());
                    let has_room = self.folders.len() + pending.len() < MAX_FOLDERS;
                    self.is_cut |= is_new && !has_room;
                    pending.extend((is_new && has_room).then(|| entry.path()));
                } else if has_profile_name(&name.to_string_lossy())
                    || !self.wanted.is_empty()
                        && entry
                            .path()
                            .strip_prefix(&self.root)
                            .is_ok_and(|path| self.wanted.is_match(path))
                {
                    files.extend(Stamp::of(&entry.path()).map(|stamp| (entry.path(), stamp)));
                }
            }
            let none = BTreeMap::new();
            let known = self.folders.get(&path).map_or(&none, |known| &known.files);
            if *known != files {
                let written = (files.iter()).filter(|&(path, now)| known.get(path) != Some(now));
                let gone = known.iter().filter(|(path, _)| !files.contains_key(*path));
                (self.changed).extend(written.chain(gone).map(|(path, _)| path.clone()));
            }
            let modified = date.filter(|date| date.elapsed().map_or(true, |age| age > CLOCK_TICK));
            let rests_until = Instant::now() + (started.elapsed() * REST_FACTOR).min(CLOCK_TICK);
            if self
                .folders
                .insert(
                    path.clone(),
                    Folder {
                        modified,
                        rests_until,
                        files,
                    },
                )
                .is_none()
            {
                self.order.push(path);
            }
        }
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder
        .symlink_metadata()
        .ok()
        .filter(std::fs::Metadata::is_dir)?
        .modified()
        .ok()
}
