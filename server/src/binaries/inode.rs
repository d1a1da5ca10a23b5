//! Whether a file is the one that the kernel saw, by its inode.

use std::fs::Metadata;
use std::path::Path;

#[cfg(unix)]
pub fn number(file: &Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

#[cfg(not(unix))]
pub fn number(_: &Metadata) -> Option<u64> {
    None
}

#[cfg(unix)]
pub fn is_same(path: &Path, number: u64, generation: u64) -> bool {
    let is_reused = || {
        let generation = u32::try_from(generation).ok().filter(|&known| known != 0)?;
        let wanted = super::build::hexadecimal(&generation.to_le_bytes());
        Some(!handle(path)?.contains(&wanted))
    };
    (path.metadata()).is_ok_and(|file| self::number(&file) == Some(number))
        && is_reused() != Some(true)
}

#[cfg(not(unix))]
pub fn is_same(_: &Path, _: u64, _: u64) -> bool {
    false
}

/// The file's handle, in hexadecimal. Each file system puts the generation somewhere in it. Linux
/// shows the handle of a watched file, and its other ways to ask would need `unsafe`.
#[cfg(target_os = "linux")]
fn handle(path: &Path) -> Option<String> {
    use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};
    use std::os::fd::AsRawFd;

    let watcher = init(CreateFlags::CLOEXEC).ok()?;
    add_watch(&watcher, path, WatchFlags::DELETE_SELF).ok()?;
    let about = format!("/proc/self/fdinfo/{}", watcher.as_raw_fd());
    let about = std::fs::read_to_string(about).ok()?;
    Some(about.split_once("f_handle:")?.1.to_owned())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn handle(_: &Path) -> Option<String> {
    None
}
