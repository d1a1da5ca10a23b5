//! Tells which of a folder's files are recordings, and which of them belong together.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobSet;
use rustc_hash::FxHashMap;

use super::exports;
use super::scanner::{Scanner, Stamp};
use super::settings::globs;
use crate::formats::{self, Fit, Format, Recognised, SiblingKey, Siblings};

/// Files are rewritten in place without changing their folder, so this many of the newest files
/// and of the newest profiles are looked at one by one.
const WATCHED: usize = 48;

/// One recording: a file with its sibling threads and parts, or with its dump.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Found {
    pub files: Vec<(PathBuf, Stamp)>,
    /// The name of its format, unless it has none that we read.
    pub format: Option<&'static str>,
    pub is_slow: bool,
}

impl Found {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn modified(&self) -> SystemTime {
        self.files.iter().map(|(_, stamp)| stamp.modified).max().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn is_unchanged(&self) -> bool {
        self.files.iter().all(|(path, stamp)| Stamp::of(path) == Some(*stamp))
    }
}

/// What a file's name and first bytes say of it.
#[derive(Clone)]
struct Kind {
    format: &'static Format,
    /// It may be shown unasked.
    is_sure: bool,
    sibling_key: Option<SiblingKey>,
}

fn kind_of(path: &Path) -> Option<Kind> {
    Stamp::of(path)?;
    let name = path.file_name()?.to_string_lossy();
    let Recognised { format, fit, head } = formats::recognise(Box::new(std::fs::File::open(path).ok()?))?;
    let (fits, is_export) = (fit == Fit::Sure || formats::surely_names_a_profile(&name), || exports::is_ours(path, &head));
    let is_sure = fits && !is_export();
    tracing::debug!(file = ?path, format = format.name, fits, is_candidate = is_sure, "looked at a file");
    let sibling_key = match format.siblings {
        Siblings::SameKey(key_of) => key_of(&name, &head),
        _ => None,
    };
    Some(Kind { format, is_sure, sibling_key })
}

/// Whether a profiler would have given the file its name.
fn has_default_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    formats::default_file_names().any(|default| default == stem)
}

pub struct Discovery {
    root: PathBuf,
    scanner: Scanner,
    /// The `profiles` setting, and those of its entries that the scanner cannot reach.
    wanted: GlobSet,
    named: Vec<PathBuf>,
    /// Newest first.
    files: Vec<(PathBuf, Stamp)>,
    kinds: FxHashMap<PathBuf, (Stamp, Option<Kind>)>,
    /// When each file dated in the future was first seen, which stands in for its date.
    arrivals: FxHashMap<PathBuf, SystemTime>,
}

impl Discovery {
    pub fn new(root: &Path, profiles: &[String]) -> Self {
        let below = |pattern: &String| {
            Path::new(pattern)
                .strip_prefix(root)
                .map_or_else(|_| pattern.clone(), |path| path.to_string_lossy().into_owned())
        };
        let wanted = globs(&profiles.iter().map(below).collect::<Vec<_>>()).unwrap_or_default();
        let named = profiles.iter().map(|path| root.join(path)).collect();
        let mut discovery = Self {
            root: root.to_owned(),
            scanner: Scanner::new(root, wanted.clone()),
            wanted,
            named,
            files: Vec::new(),
            kinds: FxHashMap::default(),
            arrivals: FxHashMap::default(),
        };
        discovery.sort();
        discovery
    }

    fn sort(&mut self) {
        let named = self.named.iter().filter_map(|path| Some((path.clone(), Stamp::of(path)?)));
        self.files = self
            .scanner
            .files()
            .filter(|(path, _)| !self.named.contains(path))
            .map(|(path, stamp)| (path.clone(), *stamp))
            .chain(named)
            .collect();
        let now = SystemTime::now();
        self.arrivals = self
            .files
            .iter()
            .filter(|(_, stamp)| stamp.modified > now)
            .map(|(path, _)| (path.clone(), self.arrivals.get(path).copied().unwrap_or(now)))
            .collect();
        self.files.sort_by_cached_key(|(path, stamp)| {
            std::cmp::Reverse((
                self.arrivals.get(path).copied().unwrap_or(stamp.modified),
                stamp.modified,
                path.clone(),
            ))
        });
        let present: rustc_hash::FxHashSet<_> = self.files.iter().map(|(path, _)| path).collect();
        self.kinds.retain(|path, _| present.contains(path));
    }

    /// Says whether any file that may be a profile has changed.
    pub fn poll(&mut self) -> bool {
        let paths = self.files.iter().map(|(path, _)| path);
        let profiles = paths
            .clone()
            .skip(WATCHED)
            .filter(|path| matches!(self.kinds.get(*path), Some((_, Some(kind))) if kind.is_sure));
        let watched: Vec<_> = paths.take(WATCHED).chain(profiles.take(WATCHED)).cloned().collect();
        let stamp_of = |path: &PathBuf| self.files.iter().find(|(known, _)| known == path).map(|&(_, stamp)| stamp);
        let changed = self.named.iter().any(|path| stamp_of(path) != Stamp::of(path)) | self.scanner.poll(&watched);
        if changed {
            self.sort();
        }
        changed
    }

    fn kind(&mut self, path: &Path, stamp: Stamp) -> Option<Kind> {
        if self.kinds.get(path).is_none_or(|(known, _)| *known != stamp) {
            self.kinds.insert(path.to_owned(), (stamp, kind_of(path)));
        }
        self.kinds[path].1.clone()
    }

    /// The recordings, newest first. Files are opened only as far as the caller reads.
    pub fn recordings(&mut self) -> impl Iterator<Item = Found> {
        let mut taken = rustc_hash::FxHashSet::default();
        (0..self.files.len()).filter_map(move |index| {
            let (path, stamp) = self.files[index].clone();
            let is_named = self.named.contains(&path);
            let is_wanted = is_named || path.strip_prefix(&self.root).is_ok_and(|path| self.wanted.is_match(path));
            if taken.contains(&path) || !is_wanted && !self.wanted.is_empty() {
                return None;
            }
            let kind =
                self.kind(&path, stamp).filter(|kind| (kind.is_sure || is_named) && !kind.format.is_companion);
            // The user must hear of it if a file that should be a profile is none.
            let is_expected = is_named || has_default_name(&path) && self.kind(&path, stamp).is_none();
            let found = kind.map(|_| self.with_siblings(&path)).unwrap_or_else(|| {
                (is_expected && stamp.size > 0).then(|| Found { files: vec![(path, stamp)], format: None, is_slow: false })
            })?;
            taken.extend(found.paths());
            Some(found)
        })
    }

    /// The recording that a file is part of.
    pub fn with_siblings(&mut self, path: &Path) -> Option<Found> {
        let stamp = Stamp::of(path)?;
        let (kind, mut files) = (self.kind(path, stamp), vec![(path.to_owned(), stamp)]);
        match &kind {
            Some(Kind { sibling_key: Some(key), .. }) => {
                files.extend(self.files_with_key(path, key));
                files.sort_by(|a, b| a.0.cmp(&b.0));
                // A packed copy beside its original is the same costs again.
                files.dedup_by(|copy, original| {
                    copy.0.with_extension("") == original.0 && copy.0.extension().is_some_and(|end| end == "gz")
                });
            }
            Some(Kind { format: Format { siblings: Siblings::Companion(companion), .. }, .. }) => {
                files.extend(self.companion_of(path, companion));
            }
            _ => {}
        }
        let format = kind.map(|kind| kind.format);
        Some(Found { files, format: format.map(|format| format.name), is_slow: format.is_some_and(|format| format.is_slow) })
    }

    /// The other files of a folder that have this key. They need not have a profile's usual name.
    fn files_with_key(&mut self, path: &Path, key: &SiblingKey) -> Vec<(PathBuf, Stamp)> {
        let entries = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let alike = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&key.stem));
        let others = alike.map(|entry| entry.path()).filter(|other| other != path).collect();
        self.keep_if(others, |kind| kind.sibling_key.as_ref() == Some(key))
    }

    /// The file of this format beside `path` whose name starts most like it, else the newest.
    fn companion_of(&mut self, path: &Path, format: &Format) -> Option<(PathBuf, Stamp)> {
        let beside = self.files.iter().map(|(other, _)| other).filter(|other| other.parent() == path.parent());
        let shared = |other: &Path| {
            let [ours, theirs] = [path, other].map(|path| path.as_os_str().as_encoded_bytes());
            ours.iter().zip(theirs).take_while(|(a, b)| a == b).count()
        };
        let fitting = self.keep_if(beside.cloned().collect(), |kind| std::ptr::eq(kind.format, format));
        fitting.into_iter().max_by_key(|(other, stamp)| (shared(other), stamp.modified))
    }

    fn keep_if(&mut self, paths: Vec<PathBuf>, fits: impl Fn(&Kind) -> bool) -> Vec<(PathBuf, Stamp)> {
        let keep = |path: PathBuf| {
            let stamp = Stamp::of(&path)?;
            fits(&self.kind(&path, stamp)?).then_some((path, stamp))
        };
        paths.into_iter().filter_map(keep).collect()
    }
}
