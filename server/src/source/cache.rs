//! The user's cache folder. It is disposable: every failure here is ignored on purpose.

use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::PathBuf;

use rustc_hash::FxBuildHasher;

/// The bounds of each kind of entry. The oldest go first.
const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 512;

/// One kind of entry. Each has its own folder and its own bounds.
pub struct Cache(pub &'static str);

pub fn cache_folder() -> Option<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(dirs::cache_dir)?;
    Some(base.join("profhint"))
}

impl Cache {
    fn path(&self, key: impl Hash) -> Option<PathBuf> {
        Some(
            cache_folder()?
                .join(self.0)
                .join(format!("{:016x}", FxBuildHasher.hash_one(key))),
        )
    }

    pub fn read(&self, key: impl Hash) -> Option<Vec<u8>> {
        std::fs::read(self.path(key)?).ok()
    }

    pub fn write(&self, key: impl Hash, content: &[u8]) -> Option<()> {
        let path = self
            .path(key)
            .filter(|_| content.len() as u64 <= MAX_BYTES / 2)?;
        let folder = path.parent()?;
        std::fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        file.write_all(content).ok()?;
        file.persist(&path).ok()?;
        let describe = |entry: std::fs::DirEntry| {
            entry
                .metadata()
                .ok()
                .and_then(|file| Some((file.modified().ok()?, file.len(), entry.path())))
        };
        let mut entries: Vec<_> = folder
            .read_dir()
            .ok()?
            .flatten()
            .filter_map(describe)
            .collect();
        entries.sort_by(|a, b| b.cmp(a));
        let mut bytes = 0;
        for (rank, (_, size, path)) in entries.into_iter().enumerate() {
            bytes += size;
            if bytes > MAX_BYTES || rank >= MAX_ENTRIES {
                std::fs::remove_file(path).ok();
            }
        }
        Some(())
    }
}
