//! The files that a runtime is told to load, such as the scripts in `hooks/`.
//!
//! They are kept in the cache folder, and not with the recording. A process that outlives the
//! recording passes their names on to its children, and Node, Ruby and the JVM refuse to start if
//! such a file is gone.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::source::cache_folder;

/// Each set of hooks has a folder of its own in this one.
pub const FOLDER: &str = "hooks";
/// Names the folder of the repeat that is being recorded. A hook does nothing once that is gone.
pub const RECORDING: &str = "PROFHINT_RECORDING";
/// In a repeat's folder. A hook moves each profile here when it is whole.
pub const PROFILES: &str = "profiles";
/// For files that are written bit by bit. Each name starts with the id of the writing process.
pub const WRITING: &str = "writing";
/// For the awaits that a hook has timed.
pub const WAITS: &str = "awaits";
/// A Python process that is about to end waits until the file with its id is removed from here.
pub const LEAVING: &str = "leaving";
/// For the scripts that a runtime got from a transpiler.
pub const SCRIPTS: &str = "scripts";
/// It is there if the program may be a service, whose throughput must not suffer.
pub const LIGHT: &str = "light";
/// A hook that cannot do its work leaves an empty file here, whose name is the cause.
pub const FAILURES: &str = "failures";

/// Returns a folder that holds these files, given by name and text. It is in `fallback` if there is
/// no cache.
pub fn install(files: &[(&str, &str)], fallback: &Path) -> Result<PathBuf> {
    let below =
        Path::new(FOLDER).join(format!("{:016x}", xxh3_64(format!("{files:?}").as_bytes())));
    let put_in = |base: &Path| {
        let folder = base.join(&below);
        for &(name, text) in files {
            if fs::read_to_string(folder.join(name)).ok().as_deref() != Some(text) {
                write(&folder.join(name), text)?;
            }
        }
        anyhow::Ok(folder)
    };
    let cached = cache_folder().and_then(|cache| put_in(&cache).ok());
    cached.map_or_else(|| put_in(fallback), Ok)
}

/// Another recording may be reading it, so it appears whole.
fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let (mut folders, mut files) = (fs::DirBuilder::new(), tempfile::Builder::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        files.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    }
    folders.recursive(true).create(folder)?;
    let mut draft = files.prefix(".draft").tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(path)?;
    Ok(())
}
