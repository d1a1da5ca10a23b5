//! Tells which of a folder's files are recordings, and which of them belong together.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobSet;
use rustc_hash::FxHashMap;

use super::exports;
use super::scanner::{Scanner, Stamp};
use super::settings::globs;
use crate::formats::{self, APITRACE, APITRACE_DUMP, Fit};

/// Files are rewritten in place without changing their folder, so this many of the newest files
/// and of the newest profiles are looked at one by one.
const WATCHED: usize = 48;

/// One recording: a file with its sibling threads and parts, or with its dump.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Found {
    pub files: Vec<(PathBuf, Stamp)>,
    pub format: &'static str,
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

#[derive(Clone)]
struct Kind {
    format: &'static str,
    is_sure: bool,
    /// What the files of one valgrind run share.
    run: Option<String>,
}

fn kind_of(path: &Path) -> Option<Kind> {
    Stamp::of(path)?;
    let (name, found) =
        (path.file_name()?.to_string_lossy(), formats::recognise(Box::new(std::fs::File::open(path).ok()?))?);
    let is_named_so = ["callgrind", "cachegrind", ".folded", ".collapsed", ".cpuprofile", ".speedscope."]
        .iter()
        .any(|part| name.contains(part));
    let is_sure = (found.fit == Fit::Sure || is_named_so) && !exports::is_ours(path, &found.head);
    Some(Kind { format: found.format, is_sure, run: formats::callgrind_run(&name, &found.head) })
}

fn has_valgrinds_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    matches!(
        name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'),
        "callgrind.out" | "cachegrind.out"
    )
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
                self.kind(&path, stamp).filter(|kind| (kind.is_sure || is_named) && kind.format != APITRACE_DUMP);
            // The user must hear of it if a file that should be a profile is none.
            let is_expected = is_named || has_valgrinds_name(&path) && self.kind(&path, stamp).is_none();
            let found = kind.map(|_| self.with_siblings(&path)).unwrap_or_else(|| {
                (is_expected && stamp.size > 0).then(|| Found { files: vec![(path, stamp)], format: "" })
            })?;
            taken.extend(found.paths());
            Some(found)
        })
    }

    /// The recording that a file is part of.
    pub fn with_siblings(&mut self, path: &Path) -> Option<Found> {
        let stamp = Stamp::of(path)?;
        let kind = self.kind(path, stamp);
        let mut found =
            Found { files: vec![(path.to_owned(), stamp)], format: kind.as_ref().map_or("", |kind| kind.format) };
        let Some(Kind { format, run, .. }) = kind.filter(|kind| kind.run.is_some() || kind.format == APITRACE) else {
            return Some(found);
        };
        let stem = run.as_ref().and_then(|run| Some(run.rsplit_once(' ')?.0)).unwrap_or("");
        let is_neighbour = |other: &PathBuf| {
            other != path && other.file_name().is_some_and(|name| name.to_string_lossy().starts_with(stem))
        };
        let neighbours: Vec<_> = if run.is_some() {
            path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(is_neighbour).collect()
        } else {
            self.files
                .iter()
                .map(|(other, _)| other)
                .filter(|other| other.parent() == path.parent() && is_neighbour(other))
                .cloned()
                .collect()
        };
        let siblings = neighbours.into_iter().filter_map(|other| {
            let stamp = Stamp::of(&other)?;
            self.kind(&other, stamp)
                .filter(|kind| if format == APITRACE { kind.format == APITRACE_DUMP } else { kind.run == run })
                .map(|_| (other, stamp))
        });
        if format == APITRACE {
            let shared = |other: &Path| {
                other
                    .as_os_str()
                    .as_encoded_bytes()
                    .iter()
                    .zip(path.as_os_str().as_encoded_bytes())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            found.files.extend(siblings.max_by_key(|(other, stamp)| (shared(other), stamp.modified)));
        } else {
            found.files.extend(siblings);
            found.files.sort_by(|a, b| a.0.cmp(&b.0));
            // A packed copy beside its original is the same costs again.
            found.files.dedup_by(|copy, original| {
                copy.0.with_extension("") == original.0 && copy.0.extension().is_some_and(|end| end == "gz")
            });
        }
        Some(found)
    }
}
