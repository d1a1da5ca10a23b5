//! Tells which of a folder's files are recordings, and which of them belong together.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::profile_files::{ProfileFiles, Stamp, display_path, leads_outside, name_of_files};
use super::recorded_runs::RecordedRuns;
use super::scanner::Scanner;
use crate::formats::{self, Fit, Format, Part, Recognised, SiblingKey, Siblings};
use crate::model::{Code, Diagnostic};
use crate::source::globs;
use crate::store::{Ending, exports};

/// Files are rewritten in place without changing their folder, so this many of the newest files
/// and of the newest profiles are looked at one by one.
const WATCHED: usize = 48;
/// Up to this many changed files are looked at one by one. With more, all are sorted again.
const FEW_CHANGES: usize = 32;

/// What a file's name and first bytes say of it.
#[derive(Clone)]
struct Kind {
    format: &'static Format,
    /// It may be shown unasked.
    is_sure: bool,
    /// Its content alone shows that it is a profile.
    is_plain: bool,
    sibling_key: Option<SiblingKey>,
    command: Option<String>,
}

fn kind_of(path: &Path) -> Option<Kind> {
    Stamp::of(path)?;
    let name = path.file_name()?.to_string_lossy();
    let Recognised { format, fit, head } =
        formats::recognise(Box::new(std::fs::File::open(path).ok()?))?;
    let fits =
        fit == Fit::Sure && format.may_be_called(&name) || formats::surely_names_a_profile(&name);
    let is_export = || exports::is_ours(path, &head);
    let is_sure = fits && !is_export();
    tracing::debug!(
        file = ?path,
        format = format.name,
        fits,
        is_candidate = is_sure,
        "looked at a file"
    );
    let sibling_key = match format.siblings {
        Siblings::SameKey(key_of) => key_of(&name, &head),
        _ => None,
    };
    Some(Kind {
        format,
        is_sure,
        is_plain: fit == Fit::Sure,
        sibling_key,
        command: (format.command)(path, &head),
    })
}

/// Whether a profiler would have given the file its name.
fn has_default_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    formats::default_file_names().any(|default| default == stem)
}

/// The recordings of one folder. It opens a file once, until its date or size changes.
pub struct Discovery {
    root: PathBuf,
    scanner: Scanner,
    /// The `profiles` setting, and those of its entries that the scanner cannot reach.
    wanted: GlobSet,
    named: Vec<PathBuf>,
    named_stamps: Vec<Option<Stamp>>,
    has_wanted_file: bool,
    /// Newest first.
    files: Vec<(PathBuf, Stamp)>,
    kinds: FxHashMap<PathBuf, (Stamp, Option<Kind>)>,
    /// When each file dated in the future was first seen, which stands in for its date.
    arrivals: FxHashMap<(PathBuf, Stamp), SystemTime>,
    /// The files that `kinds` has seen to be profiles.
    sure: FxHashSet<PathBuf>,
    recorded: RecordedRuns,
}

impl Discovery {
    /// `profiles` is the setting: if it names any files or patterns, only those count.
    pub fn new(root: &Path, profiles: &[String]) -> Self {
        let below = |pattern: &String| {
            Path::new(pattern).strip_prefix(root).map_or_else(
                |_| pattern.clone(),
                |path| path.to_string_lossy().into_owned(),
            )
        };
        let wanted = globs(&profiles.iter().map(below).collect::<Vec<_>>()).unwrap_or_default();
        let named = profiles.iter().map(|path| root.join(path));
        let named = Vec::from_iter(named.map(|path| formats::main_file(&path)));
        let mut discovery = Self {
            root: root.to_owned(),
            scanner: Scanner::new(root, wanted.clone()),
            wanted,
            named_stamps: named.iter().map(|path| Stamp::of(path)).collect(),
            named,
            has_wanted_file: false,
            files: Vec::new(),
            kinds: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            sure: FxHashSet::default(),
            recorded: RecordedRuns::of(root),
        };
        discovery.sort();
        discovery
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// When `record` last made a run.
    pub fn last_recorded(&self) -> Option<SystemTime> {
        Some(self.recorded.newest_first().first()?.written)
    }

    /// How the last run that `record` made ended.
    pub fn last_ending(&self) -> Option<Ending> {
        self.recorded.newest_first().first()?.ending.clone()
    }

    /// Whether the `profiles` setting names any file that is there.
    pub fn has_wanted_file(&self) -> bool {
        self.has_wanted_file
    }

    /// A warning if the workspace has too many folders.
    pub fn limit(&self) -> Option<Diagnostic> {
        let cut =
            "the workspace has over 100,000 folders, and the deepest are not searched for profiles";
        self.scanner
            .is_cut
            .then(|| Code::Limit.warning(cut).remedy("name yours in `profiles`"))
    }

    fn is_named(&self, path: &Path) -> bool {
        self.named.iter().any(|named| named == path)
    }

    fn is_wanted(&self, path: &Path) -> bool {
        (path.strip_prefix(&self.root)).is_ok_and(|path| self.wanted.is_match(path))
    }

    fn sort(&mut self) {
        let named = self
            .named
            .iter()
            .filter_map(|path| Some((path.clone(), Stamp::of(path)?)));
        self.files = self
            .scanner
            .files()
            .filter(|(path, _)| !self.named.contains(path))
            .map(|(path, stamp)| (path.clone(), *stamp))
            .chain(named)
            .collect();
        let mut files = std::mem::take(&mut self.files);
        let now = SystemTime::now();
        self.arrivals.retain(|(_, stamp), _| stamp.modified > now);
        files.sort_by_cached_key(|file| {
            Reverse((self.written(file, now), file.1.modified, file.0.clone()))
        });
        self.files = files;
        let present: FxHashSet<_> = self.files.iter().map(|(path, _)| path).collect();
        self.kinds.retain(|path, _| present.contains(path));
        self.sure.retain(|path| present.contains(path));
        let is_wanted = |path: &&PathBuf| self.is_named(path) || self.is_wanted(path);
        self.has_wanted_file = !self.wanted.is_empty() && present.iter().any(is_wanted);
    }

    /// Says whether any file that may be a profile has changed.
    pub fn poll(&mut self) -> bool {
        let mut sure: Vec<_> = self.sure.iter().collect();
        sure.sort_by_cached_key(|&path| Reverse(self.kinds[path].0.modified));
        let newest = self.files.iter().take(WATCHED).map(|(path, _)| path);
        let watched = Vec::from_iter(newest.chain(sure.into_iter().take(2 * WATCHED)).cloned());
        let mut changed = self.scanner.poll(&watched);
        let named = Vec::from_iter(self.named.iter().map(|path| Stamp::of(path)));
        let mut matters = std::mem::replace(&mut self.named_stamps, named) != self.named_stamps;
        matters |= changed.len() > FEW_CHANGES;
        changed.truncate(FEW_CHANGES);
        for path in changed {
            if !self.move_bystander(&path) {
                self.scanner.look_beside(&path);
                matters = true;
            }
        }
        if matters {
            self.sort();
        }
        self.recorded.poll() || matters
    }

    /// Puts a changed file in its place, if it is no profile and was none, as with a growing log.
    fn move_bystander(&mut self, path: &Path) -> bool {
        let may_count = |kind: &Kind| kind.is_sure || kind.format.is_companion;
        let counted = (self.kinds.get(path)).is_some_and(|(_, kind)| kind.iter().any(may_count));
        let stamp = self.scanner.stamp(path);
        let now = SystemTime::now();
        if counted
            || has_default_name(path)
            || formats::recording_of(path) != path
            || self.is_named(path)
            || self.is_wanted(path)
            || stamp.is_some_and(|stamp| {
                stamp.modified > now || self.kind(path, stamp).iter().any(may_count)
            })
        {
            return false;
        }
        let is_it = |(known, _): &(PathBuf, _)| known.as_os_str() == path.as_os_str();
        if let Some(index) = self.files.iter().position(is_it) {
            self.files.remove(index);
        }
        match stamp {
            Some(stamp) => {
                let index = (self.files).partition_point(|file| file.1.modified > stamp.modified);
                self.files.insert(index, (path.to_owned(), stamp));
            }
            None => drop(self.kinds.remove(path)),
        }
        true
    }

    fn kind(&mut self, path: &Path, stamp: Stamp) -> Option<Kind> {
        if (self.kinds.get(path)).is_none_or(|(known, _)| *known != stamp) {
            let kind = kind_of(path);
            match kind.as_ref().is_some_and(|kind| kind.is_sure) {
                true => self.sure.insert(path.to_owned()),
                false => self.sure.remove(path),
            };
            self.kinds.insert(path.to_owned(), (stamp, kind));
        }
        self.kinds[path].1.clone()
    }

    /// When a file was last written, by our clock.
    fn written(&mut self, file: &(PathBuf, Stamp), now: SystemTime) -> SystemTime {
        let modified = file.1.modified;
        if modified > now {
            *self.arrivals.entry(file.clone()).or_insert(now)
        } else {
            modified
        }
    }

    /// The recordings in the folder and the runs that `record` made, newest first.
    pub fn recordings(&mut self) -> impl Iterator<Item = ProfileFiles> {
        let mut recorded = self.recorded.newest_first().to_vec().into_iter().peekable();
        let mut files = self.recordings_in_files().peekable();
        std::iter::from_fn(move || {
            let written = files.peek().map(|files| files.written);
            let run = recorded.next_if(|run| Some(run.written) > written);
            run.or_else(|| files.next())
        })
    }

    /// Newest first. Files are opened only as far as the caller reads.
    pub fn recordings_in_files(&mut self) -> impl Iterator<Item = ProfileFiles> {
        let mut taken = FxHashSet::default();
        (0..self.files.len()).filter_map(move |index| {
            let (path, stamp) = self.files[index].clone();
            if taken.contains(&path) || !self.is_candidate(&path, stamp) {
                return None;
            }
            let recording = self.find(&[path]).ok()?;
            taken.extend(recording.paths());
            Some(recording)
        })
    }

    fn is_candidate(&mut self, path: &Path, stamp: Stamp) -> bool {
        let is_named = self.is_named(path);
        if !is_named && !self.wanted.is_empty() && !self.is_wanted(path) {
            return false;
        }
        match self.kind(path, stamp) {
            // Another file of its folder stands for the recording now.
            Some(_) if !is_named && formats::main_file(path) != path => false,
            Some(_) if is_named => true,
            // A clone may link a profile's name to any text of the user's.
            Some(kind) => {
                let may_be_linked = kind.is_plain && self.wanted.is_empty();
                kind.is_sure
                    && !kind.format.is_companion
                    && (may_be_linked || !leads_outside(&self.root, path))
            }
            // The user must hear of it if a file that should be a profile is none.
            None => (is_named || has_default_name(path)) && stamp.size > 0,
        }
    }

    /// The recording that some files make up. One file brings its siblings. Several bring none.
    pub fn find(&mut self, paths: &[PathBuf]) -> Result<ProfileFiles, Diagnostic> {
        let mut files = Vec::new();
        let mut format = None;
        let mut command = None;
        for path in paths {
            let path = &formats::main_file(path);
            let stamp = Stamp::of(path).ok_or_else(|| {
                let name = display_path(path, &self.root);
                Code::Unreadable
                    .error(format!("{name} is not a file that can be read"))
                    .at(name, None)
            })?;
            files.push((path.clone(), stamp));
            let kind = self.kind(path, stamp);
            let read = kind.as_ref().filter(|kind| kind.format.is_read());
            format = read.map(|kind| kind.format.name);
            command = kind.as_ref().and_then(|kind| kind.command.clone());
            if let Some(kind) = kind.filter(|_| paths.len() == 1) {
                self.add_siblings(path, &kind, &mut files);
            }
        }
        if files.is_empty() {
            return Err(Code::Unreadable.error("no profile was named"));
        }
        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
        let name = name_of_files(&paths, &self.root);
        let now = SystemTime::now();
        let written = files
            .iter()
            .map(|file| self.written(file, now))
            .max()
            .unwrap_or(now);
        Ok(ProfileFiles {
            files,
            name,
            format,
            command,
            written,
            ending: None,
        })
    }

    fn add_siblings(&mut self, path: &Path, kind: &Kind, files: &mut Vec<(PathBuf, Stamp)>) {
        if let Some(key) = &kind.sibling_key {
            files.extend(self.files_with_key(&files[0], key));
            files.sort_by(|a, b| a.0.cmp(&b.0));
            // A packed copy beside its original is the same costs again.
            files.dedup_by(|copy, original| {
                copy.0.with_extension("") == original.0
                    && copy.0.extension().is_some_and(|end| end == "gz")
            });
        } else if let Siblings::Companion(companion) = kind.format.siblings {
            files.extend(self.companion_of(path, companion));
        }
    }

    /// The other files of a folder that have this key. They need not have a profile's usual name.
    fn files_with_key(
        &mut self,
        (path, own): &(PathBuf, Stamp),
        key: &SiblingKey,
    ) -> Vec<(PathBuf, Stamp)> {
        let entries = path
            .parent()
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let alike =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&key.stem));
        let others = alike
            .map(|entry| entry.path())
            .filter(|other| other != path)
            .collect();
        let mut others = self.keep_if(others, |kind| {
            kind.sibling_key
                .as_ref()
                .is_some_and(|other| key.is_sibling_of(other))
        });
        let Some(Part { name, within }) = &key.part else {
            return others;
        };
        // The names of one run are used again by the next, so dates must decide.
        let gap = |stamp: &Stamp| {
            stamp
                .modified
                .duration_since(own.modified)
                .unwrap_or_else(|early| early.duration())
        };
        others.sort_by_key(|(_, stamp)| gap(stamp));
        let mut parts: FxHashSet<_> = [name.clone()].into_iter().collect();
        others.retain(|(other, stamp)| {
            let part = self
                .kind(other, *stamp)
                .and_then(|kind| kind.sibling_key?.part);
            gap(stamp) <= *within && part.is_some_and(|part| parts.insert(part.name))
        });
        others
    }

    /// The file of this format beside `path` whose name starts most like it, else the newest.
    fn companion_of(&mut self, path: &Path, format: &Format) -> Option<(PathBuf, Stamp)> {
        let beside = self
            .files
            .iter()
            .map(|(other, _)| other)
            .filter(|other| other.parent() == path.parent());
        let shared = |other: &Path| {
            let [ours, theirs] = [path, other].map(|path| path.as_os_str().as_encoded_bytes());
            ours.iter().zip(theirs).take_while(|(a, b)| a == b).count()
        };
        let fitting = self.keep_if(beside.cloned().collect(), |kind| {
            std::ptr::eq(kind.format, format)
        });
        fitting
            .into_iter()
            .max_by_key(|(other, stamp)| (shared(other), stamp.modified))
    }

    fn keep_if(
        &mut self,
        paths: Vec<PathBuf>,
        fits: impl Fn(&Kind) -> bool,
    ) -> Vec<(PathBuf, Stamp)> {
        let keep = |path: PathBuf| {
            let stamp = Stamp::of(&path)?;
            fits(&self.kind(&path, stamp)?).then_some((path, stamp))
        };
        paths.into_iter().filter_map(keep).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    const FLAT: &str = "events: Ir\nfn=f\n1 1\n";

    /// `files` are given oldest first.
    fn found(files: &[(&str, &str)], setting: &[&str]) -> Vec<String> {
        let folder = Folder::with(files);
        let setting: Vec<_> = setting.iter().map(|&pattern| pattern.to_owned()).collect();
        Discovery::new(&folder.root, &setting)
            .recordings()
            .map(|files| files.name)
            .collect()
    }

    #[test]
    fn recordings_are_told_by_name_and_content_and_listed_newest_first() {
        let files = [
            ("out/old.callgrind", FLAT),
            ("notes.md", FLAT),
            ("profile.yaml", "events: [push]\n"),
            ("callgrind.out.2", FLAT),
            ("callgrind.out.2.old", FLAT),
            ("callgrind.out.3", "\u{1}what a profiler left\n"),
            ("callgrind.out.4", ""),
        ];
        assert_eq!(
            found(&files, &[]),
            ["callgrind.out.3", "callgrind.out.2", "out/old.callgrind"]
        );
        assert_eq!(
            found(&files, &["notes.md", "out"]),
            ["notes.md", "out/old.callgrind"]
        );
    }

    #[test]
    fn a_format_that_is_not_read_is_listed_so_that_the_user_hears_of_it() {
        let folder = Folder::with(&[("app.mojo", "MOJ\x03"), ("notes.mojo", "no profile")]);
        let mut discovery = Discovery::new(&folder.root, &[]);
        let found: Vec<_> = discovery
            .recordings()
            .map(|files| (files.name, files.format))
            .collect();
        assert_eq!(found, [("app.mojo".to_owned(), None)]);
    }

    #[test]
    fn the_threads_of_one_process_are_one_recording() {
        let thread =
            |pid, thread| format!("creator: callgrind-3.19\npid: {pid}\nthread: {thread}\n{FLAT}");
        let (first, second, other) = (thread(7, 1), thread(7, 2), thread(8, 1));
        let files = [
            ("callgrind.out.7-01", &*first),
            ("callgrind.out.8-01", &other),
            ("callgrind.out.7-02", &second),
        ];
        assert_eq!(
            found(&files, &[]),
            ["callgrind.out.7-01 +1", "callgrind.out.8-01"]
        );
    }

    #[test]
    fn the_workers_or_fibers_of_one_process_are_one_recording() {
        let v8 = r#"{"nodes": [{"callFrame": {}}]}"#;
        let ruby = "events: wall_time\nfn=f\n1 1\n";
        let files = [
            ("CPU.20260101.120000.7.0.001.cpuprofile", v8),
            ("CPU.20260101.120001.7.1.002.cpuprofile", v8),
            ("CPU.20260101.120002.8.0.001.cpuprofile", v8),
            ("callgrind.out.7", ruby),
            ("callgrind.out.7.24", ruby),
            ("callgrind.out.77", ruby),
        ];
        let wanted = [
            "callgrind.out.77",
            "callgrind.out.7 +1",
            files[2].0,
            "CPU.20260101.120000.7.0.001.cpuprofile +1",
        ];
        assert_eq!(found(&files, &[]), wanted);
    }
}
