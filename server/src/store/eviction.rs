//! Keeps the store within its bounds. What cannot be made again outlives what can.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::disk::{DRAFT_PREFIX, paths_in};
use super::file;
use super::info::RunInfo;
use super::stored_run::{BASELINE_EXTENSION, NAME_EXTENSION, StoredRun};
use super::workspaces::Workspaces;
use crate::model::{Code, Diagnostic};

/// A draft that is this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(3600);
/// A profiler is about to write over the files of a workspace's newest runs, so this many outrank
/// the older ones even if their files exist.
const RECENT: usize = 10;

/// How many runs may stay. Named ones do not count.
#[derive(Clone, Copy)]
struct Limit {
    ordinary: usize,
    precious: usize,
    bytes: u64,
}

const OF_A_WORKSPACE: Limit = Limit {
    ordinary: 50,
    precious: 200,
    bytes: 1 << 30,
};
const OF_THE_STORE: Limit = Limit {
    ordinary: 1000,
    precious: 1000,
    bytes: 2 << 30,
};

/// What is lost with a run, from least to most. The last two are *precious*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// Its profile is still in the workspace.
    Rereadable,
    Ordinary,
    Recent,
    LastOfItsCommand,
    Baseline,
}

/// An unnamed run's file.
struct Entry {
    path: PathBuf,
    /// When it was stored, or last was a baseline.
    used: SystemTime,
    size: u64,
    is_baseline: bool,
}

/// `newest` is the run that was just written, in the workspace at `root`. Returns a warning for
/// each precious run that had to go.
pub fn make_room(newest: &Path, root: &Path, all: &Workspaces) -> Vec<Diagnostic> {
    let own = Vec::from_iter(newest.parent().map(Path::to_owned));
    let roots = || {
        let own = own.iter().map(|folder| (folder.clone(), root.to_owned()));
        all.roots().chain(own).collect()
    };
    let mut lost = evict(&own, &roots, newest, OF_A_WORKSPACE);
    let folders = Vec::from_iter(all.folders());
    lost.extend(evict(&folders, &roots, newest, OF_THE_STORE));
    lost
}

/// Also removes abandoned drafts.
fn unnamed_runs(folder: &Path) -> Vec<Entry> {
    let paths = FxHashSet::from_iter(paths_in(folder));
    let date = |path: &Path| path.metadata().ok()?.modified().ok();
    let describe = |path: &PathBuf| {
        let is_draft = path.file_name()?.to_str()?.starts_with(DRAFT_PREFIX);
        if is_draft && date(path)?.elapsed().ok()? > ABANDONED {
            fs::remove_file(path).ok();
        }
        let beside = |extension| paths.get(&path.with_extension(extension));
        if path.extension()? != file::EXTENSION || beside(NAME_EXTENSION).is_some() {
            return None;
        }
        let (file, mark) = (path.metadata().ok()?, beside(BASELINE_EXTENSION));
        Some(Entry {
            path: path.clone(),
            used: mark.map_or(file.modified().ok(), |mark| date(mark))?,
            size: file.len(),
            is_baseline: mark.is_some(),
        })
    };
    paths.iter().filter_map(describe).collect()
}

/// Tells the worth of one workspace's runs.
fn appraise(mut runs: Vec<Entry>, root: Option<&PathBuf>) -> Vec<(Worth, Entry, Option<RunInfo>)> {
    runs.sort_by(|a, b| (b.used, &b.path).cmp(&(a.used, &a.path)));
    let is_rereadable = |info: &RunInfo| {
        let file = root.filter(|_| info.recorded_by.is_none());
        let date = file.and_then(|root| root.join(&info.file).metadata().ok()?.modified().ok());
        date.is_some_and(|date| date <= info.date())
    };
    let mut seen = FxHashSet::default();
    let mut is_last = |info: &RunInfo| {
        let by = info.recorded_by.as_ref();
        let how = by.map(|by| (by.folder.clone(), by.ending.clone()));
        let work = (info.subject(), info.metric.clone(), how);
        info.command.is_some() && !info.stopped_early() && seen.insert(work)
    };
    let appraise = |(rank, entry): (usize, Entry)| {
        let info = StoredRun::at(entry.path.clone()).map(|run| run.info);
        let is_rereadable = info.as_ref().is_some_and(is_rereadable);
        let worth = match &info {
            _ if entry.is_baseline => Worth::Baseline,
            Some(info) if !is_rereadable && is_last(info) => Worth::LastOfItsCommand,
            _ if rank < RECENT => Worth::Recent,
            _ if is_rereadable => Worth::Rereadable,
            _ => Worth::Ordinary,
        };
        (worth, entry, info)
    };
    runs.into_iter().enumerate().map(appraise).collect()
}

/// `roots` gives the workspace of each folder.
fn evict(
    folders: &[PathBuf],
    roots: &dyn Fn() -> FxHashMap<PathBuf, PathBuf>,
    newest: &Path,
    limit: Limit,
) -> Vec<Diagnostic> {
    let found = Vec::from_iter(folders.iter().map(|folder| unnamed_runs(folder)));
    let sizes = found.iter().flatten().map(|entry| entry.size);
    if sizes.clone().count() <= limit.ordinary && sizes.sum::<u64>() <= limit.bytes {
        return Vec::new();
    }
    let (roots, by_folder) = (roots(), folders.iter().zip(found));
    let mut runs = Vec::from_iter(by_folder.flat_map(|(at, runs)| appraise(runs, roots.get(at))));
    runs.sort_by_key(|(worth, entry, _)| Reverse((entry.path == newest, *worth, entry.used)));
    let (mut left, mut lost) = (limit, Vec::new());
    for (worth, entry, info) in runs {
        let is_precious = worth >= Worth::LastOfItsCommand;
        let places = match is_precious {
            true => &mut left.precious,
            false => &mut left.ordinary,
        };
        if entry.path == newest || *places > 0 && entry.size <= left.bytes {
            *places -= 1;
            left.bytes = left.bytes.saturating_sub(entry.size);
        } else if fs::remove_file(&entry.path).is_ok() {
            tracing::info!(path = ?entry.path, ?worth, "removed an old run");
            fs::remove_file(entry.path.with_extension(BASELINE_EXTENSION)).ok();
            // This fails unless the workspace has nothing left.
            entry.path.parent().map(fs::remove_dir);
            lost.extend(info.filter(|_| is_precious).map(|it| loss(&it, worth)));
        }
    }
    lost
}

fn loss(info: &RunInfo, worth: Worth) -> Diagnostic {
    let what = match worth {
        Worth::Baseline => "a baseline",
        _ => "the last run",
    };
    let (id, subject) = (&info.id, info.subject());
    let message = format!("the store is full, so @{id} was removed, {what} of `{subject}`");
    (Code::Evicted.warning(message)).remedy("name the runs that must stay")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Store, nanoseconds};
    use crate::testing::Folder;

    #[test]
    fn runs_go_in_the_order_of_their_worth_and_a_precious_one_is_told() {
        let folder = Folder::with(&[("a.c", "int f;"), ("there.folded", "f 1\n")]);
        let (store, run) = (Store::of(&folder.root), folder.load("f 1\n"));
        let recent = (0..RECENT).map(|number| format!("recent{number}"));
        let ids = ["named", "baseline", "last", "gone", "there"].map(str::to_owned);
        for (order, id) in (0..).zip(ids.into_iter().chain(recent)) {
            let info = RunInfo {
                file: format!("{id}.folded"),
                command: (id == "last").then(|| "./app".to_owned()),
                recorded_at: nanoseconds(SystemTime::now()),
                id,
                ..run.info.clone()
            };
            store.write(&info, &run.run).unwrap();
            let path = store.find(&info.id).unwrap().path;
            let file = fs::File::options().write(true).open(path).unwrap();
            (file.set_modified(SystemTime::now() + Duration::from_secs(order))).unwrap();
        }
        store.name(&store.find("named").unwrap(), "a").unwrap();
        store.keep_as_baseline("baseline").unwrap();
        let newest = store.find("recent9").unwrap().path;
        let own = [newest.parent().unwrap().to_owned()];
        let roots = || FxHashMap::from_iter([(own[0].clone(), folder.root.clone())]);
        let shrink = |ordinary, precious, bytes| {
            let limit = Limit {
                ordinary,
                precious,
                bytes,
            };
            let told = evict(&own, &roots, &newest, limit);
            let ids = store.list().into_iter().map(|run| run.info.id);
            let old = Vec::from_iter(ids.filter(|id| !id.starts_with("recent")));
            format!("{}, {} told", old.join(" "), told.len())
        };
        assert_eq!(shrink(11, 2, u64::MAX), "gone last baseline named, 0 told");
        assert_eq!(shrink(1, 2, u64::MAX), "last baseline named, 0 told");
        assert_eq!(shrink(1, 1, u64::MAX), "baseline named, 1 told");
        assert_eq!(shrink(1, 1, 1), "named, 1 told");
        assert!(newest.exists());
    }
}
