//! The user's cache folder. It is disposable: every failure here is ignored on purpose.

use std::fs::{DirBuilder, DirEntry};
use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;

/// The bounds of each kind of entry. The oldest go first.
const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 16_384;
/// Listing a folder takes far longer than a write. So the bounds are enforced by one write in this
/// many, and by any that takes more than this fraction of `MAX_BYTES`.
const WRITES_A_TRIM: u64 = 256;

/// One kind of entry. Each has its own folder and its own bounds. Only the user can read them.
pub struct Cache(pub &'static str);

pub fn cache_folder() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(dirs::cache_dir)?;
    Some(base.join("profhint"))
}

impl Cache {
    fn path(&self, hash: u64) -> Option<PathBuf> {
        Some(cache_folder()?.join(self.0).join(format!("{hash:016x}")))
    }

    pub fn read(&self, key: impl Hash) -> Option<Vec<u8>> {
        std::fs::read(self.path(FxBuildHasher.hash_one(key))?).ok()
    }

    pub fn write(&self, key: impl Hash, content: &[u8]) -> Option<()> {
        let hash = FxBuildHasher.hash_one(key);
        let size = content.len() as u64;
        let path = self.path(hash).filter(|_| size <= MAX_BYTES / 2)?;
        let folder = path.parent()?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        file.write_all(content).ok()?;
        file.persist(&path).ok()?;
        if hash.is_multiple_of(WRITES_A_TRIM) || size > MAX_BYTES / WRITES_A_TRIM {
            trim(folder, MAX_BYTES, MAX_ENTRIES);
        }
        Some(())
    }
}

fn trim(folder: &Path, max_bytes: u64, max_entries: usize) {
    let describe = |entry: DirEntry| {
        let file = entry.metadata().ok()?;
        Some((file.modified().ok()?, file.len(), entry.path()))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.filter_map(describe).collect();
    entries.sort_unstable();
    let mut bytes = 0;
    for (rank, (_, size, path)) in entries.into_iter().rev().enumerate() {
        bytes += size;
        if bytes > max_bytes || rank >= max_entries {
            std::fs::remove_file(path).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Folder;

    #[test]
    fn the_oldest_entries_go_when_either_bound_is_passed() {
        let folder = Folder::with(&[("c", "1"), ("b", "22"), ("a", "333")]);
        let left = || ["c", "b", "a"].map(|name| folder.root.join(name).exists());
        super::trim(&folder.root, 6, 2);
        assert_eq!(left(), [false, true, true]);
        super::trim(&folder.root, 4, 2);
        assert_eq!(left(), [false, false, true]);
    }
}
