//! How one build of a binary is told from another.

use std::path::PathBuf;

/// What a recording has by which to tell the binary that ran from another build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Build {
    /// In hexadecimal.
    Id(String),
    /// A new file may get the number of a deleted one, but not its generation.
    Inode {
        number: u64,
        generation: u64,
    },
    Unknown,
}

impl Build {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Id(id) => Some(id),
            _ => None,
        }
    }
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// perf pads a short id with zeros, and cuts a long one to 20 bytes.
pub fn is_same_build(recorded: &str, actual: &str) -> bool {
    const CUT: usize = 40;
    match recorded.strip_prefix(actual) {
        Some(padding) => !actual.is_empty() && padding.bytes().all(|digit| digit == b'0'),
        None => recorded.len() == CUT && actual.starts_with(recorded),
    }
}

/// `perf record` keeps each binary that it sampled, by build id, so a rebuild does not lose it.
/// `name` is `elf`, `vdso` or `kallsyms`.
pub fn in_perfs_cache(build_id: &str, name: &str) -> Option<PathBuf> {
    let is_hexadecimal = build_id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (start, rest) = build_id.split_at_checked(2).filter(|_| is_hexadecimal)?;
    let cache = std::env::var_os("PERF_BUILDID_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".debug")))?;
    Some(cache.join(".build-id").join(start).join(rest).join(name)).filter(|path| path.is_file())
}
