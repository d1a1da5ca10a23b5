//! Keeps the store within its bounds. The runs that were stored longest ago go first.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::file;

/// A run that has such a file beside it is named. It is neither counted nor removed.
pub const NAME_EXTENSION: &str = "name";
/// What a file is called until it is whole.
pub const DRAFT_PREFIX: &str = ".draft";
/// A draft that is this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(3600);

/// A number of runs, and their size in bytes.
#[derive(Clone, Copy)]
struct Limit {
    runs: usize,
    bytes: u64,
}

const OF_A_WORKSPACE: Limit = Limit {
    runs: 50,
    bytes: 1 << 30,
};
const OF_THE_STORE: Limit = Limit {
    runs: 1000,
    bytes: 2 << 30,
};

/// A run file's date, size and path.
type Entry = (SystemTime, u64, PathBuf);

/// `newest` is the run that was just written.
pub fn make_room(newest: &Path) {
    let Some((own, store)) = newest.parent().and_then(|own| Some((own, own.parent()?))) else {
        return;
    };
    evict(unnamed_runs(own), OF_A_WORKSPACE);
    let workspaces = fs::read_dir(store).into_iter().flatten().flatten();
    evict(
        workspaces
            .flat_map(|folder| unnamed_runs(&folder.path()))
            .collect(),
        OF_THE_STORE,
    );
}

/// Also removes abandoned drafts.
fn unnamed_runs(folder: &Path) -> Vec<Entry> {
    let describe = |entry: fs::DirEntry| {
        let (path, file) = (entry.path(), entry.metadata().ok()?);
        let date = file.modified().ok()?;
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(DRAFT_PREFIX)
            && date.elapsed().ok()? > ABANDONED
        {
            fs::remove_file(&path).ok();
        }
        let is_unnamed_run =
            path.extension()? == file::EXTENSION && !path.with_extension(NAME_EXTENSION).exists();
        is_unnamed_run.then_some((date, file.len(), path))
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(describe)
        .collect()
}

fn evict(mut runs: Vec<Entry>, limit: Limit) {
    runs.sort_by(|a, b| b.cmp(a));
    let mut bytes = 0;
    for (rank, (_, size, path)) in runs.into_iter().enumerate() {
        bytes += size;
        if rank >= limit.runs || bytes > limit.bytes {
            tracing::info!(?path, "removed an old run");
            fs::remove_file(&path).ok();
            // This fails unless the workspace has nothing left.
            path.parent().map(fs::remove_dir);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn the_oldest_runs_go_by_number_and_by_size_but_named_ones_stay() {
        let names = [
            "a.profhint",
            "a.name",
            "b.profhint",
            "c.profhint",
            "d.profhint",
        ];
        let folder = Folder::with(&names.map(|name| (name, "1234")));
        let left = || names.map(|name| folder.root.join(name).exists());
        evict(
            unnamed_runs(&folder.root),
            Limit {
                runs: 2,
                bytes: 100,
            },
        );
        assert_eq!(left(), [true, true, false, true, true]);
        evict(unnamed_runs(&folder.root), Limit { runs: 2, bytes: 7 });
        assert_eq!(left(), [true, true, false, false, true]);
    }
}
