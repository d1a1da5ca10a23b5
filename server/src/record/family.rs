//! The processes that the command has started, and that they have started in turn.
//!
//! Linux alone can list them. There profhint adopts those whose parent has ended, as the system
//! otherwise would, so that none is lost from sight.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use crate::binaries::DELETED;

/// The children that profhint started for itself, which are none of the command's.
static HELPERS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// A process of the command.
#[derive(Clone, PartialEq, Eq)]
pub struct Relative {
    pub id: u32,
    pub program: PathBuf,
}

impl Relative {
    /// The value that a variable had when it started. `None` if that cannot be seen.
    pub fn variable(&self, name: &str) -> Option<String> {
        let all = fs::read(format!("/proc/{}/environ", self.id)).ok()?;
        let all = Some(String::from_utf8_lossy(&all)).filter(|_| !has_ended(self.id))?;
        let value = (all.split('\0')).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        self.is_unchanged()
            .then(|| value.unwrap_or_default().to_owned())
    }

    pub fn arguments(&self) -> Vec<String> {
        self.words().into_iter().skip(1).collect()
    }

    /// Its command, or the title that it has given itself.
    pub fn words(&self) -> Vec<String> {
        let all = fs::read(format!("/proc/{}/cmdline", self.id)).unwrap_or_default();
        String::from_utf8_lossy(&all)
            .split('\0')
            .map(str::to_owned)
            .collect()
    }

    fn is_unchanged(&self) -> bool {
        program_of(self.id).is_some_and(|now| now == self.program)
    }

    /// Whether it has a handler for a signal that would else end it.
    pub fn catches(&self, signal: i32) -> bool {
        signal_set(self.id, "SigCgt:")(signal)
    }

    /// A path to its binary, even if a build has replaced that.
    pub fn running_binary(&self) -> PathBuf {
        format!("/proc/{}/exe", self.id).into()
    }

    /// Whether a path of ours leads to the same file for it. In a container it does not.
    pub fn sees(&self, path: &Path) -> bool {
        let its = format!("/proc/{}/root{}", self.id, path.display());
        same_file::is_same_file(its, path).unwrap_or(false)
    }

    pub fn name(&self) -> String {
        let name = self
            .program
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        name.trim_end_matches(DELETED).to_owned()
    }
}

pub fn spawn_helper(command: &mut Command) -> io::Result<Child> {
    let mut helpers = HELPERS.lock().unwrap_or_else(PoisonError::into_inner);
    helpers.retain(|&id| !has_ended(id));
    command.spawn().inspect(|child| helpers.push(child.id()))
}

pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}

/// All that are running. `command` is its first process, whose status is left to be collected.
pub fn list(command: u32) -> Vec<Relative> {
    let ids = {
        let helpers = HELPERS.lock().unwrap_or_else(PoisonError::into_inner);
        let own = children(std::process::id()).into_iter();
        Vec::from_iter(own.filter(|id| !helpers.contains(id)))
    };
    #[cfg(unix)]
    for orphan in ids
        .iter()
        .filter(|&&id| id != command)
        .filter_map(|&id| pid(id))
    {
        rustix::process::waitpid(Some(orphan), rustix::process::WaitOptions::NOHANG).ok();
    }
    with_descendants(ids, command)
}

pub fn list_ids(command: u32) -> Vec<u32> {
    ids(&list(command))
}

pub fn ids(processes: &[Relative]) -> Vec<u32> {
    processes.iter().map(|it| it.id).collect()
}

/// Whether a child has ended. On Linux it is left to be collected, so that its counters can still be
/// read.
pub fn has_exited(child: &mut Child, should_wait: bool) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    if let Some(id) = pid(child.id()) {
        use rustix::process::{WaitId, WaitIdOptions, waitid};
        let mut options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        options.set(WaitIdOptions::NOHANG, !should_wait);
        return Ok(waitid(WaitId::Pid(id), options)?.is_some());
    }
    match should_wait {
        true => child.wait().map(|_| true),
        false => child.try_wait().map(|status| status.is_some()),
    }
}

/// A process of anyone's, with all that it has started.
pub fn from(first: u32) -> Vec<Relative> {
    with_descendants(vec![first], first)
}

fn with_descendants(mut ids: Vec<u32>, first: u32) -> Vec<Relative> {
    let mut all = Vec::new();
    while let Some(id) = ids.pop() {
        ids.extend(children(id));
        all.extend(program_of(id).map(|program| Relative { id, program }));
    }
    all.sort_by_key(|relative| (relative.id != first, relative.id));
    all
}

/// Ends all that `list` finds.
pub fn kill(command: u32) {
    list(command).iter().for_each(|it| kill_one(it.id));
}

pub fn kill_one(_id: u32) {
    #[cfg(unix)]
    pid(_id).map(|it| rustix::process::kill_process(it, rustix::process::Signal::KILL));
}

/// A process, and all that it has started.
pub fn ask_all_to_end(first: u32) {
    let later = Vec::from_iter(from(first).iter().map(|it| it.id).filter(|&id| id != first));
    [first].into_iter().chain(later).for_each(ask_to_end);
}

/// Windows has no way to ask, so there it is ended.
pub fn ask_to_end(id: u32) {
    #[cfg(unix)]
    pid(id).map(|it| rustix::process::kill_process(it, rustix::process::Signal::TERM));
    #[cfg(not(unix))]
    Command::new("taskkill")
        .args(["/T", "/F", "/PID", &id.to_string()])
        .output()
        .ok();
}

/// `None` if it has ended.
fn program_of(id: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{id}/exe")).ok()
}

fn children(id: u32) -> Vec<u32> {
    let of_thread = |thread: &Path| {
        let list = fs::read_to_string(thread.join("children")).unwrap_or_default();
        Vec::from_iter(list.split_whitespace().flat_map(str::parse::<u32>))
    };
    let threads = fs::read_dir(format!("/proc/{id}/task"))
        .into_iter()
        .flatten();
    threads
        .flatten()
        .flat_map(|thread| of_thread(&thread.path()))
        .collect()
}

#[cfg(unix)]
pub fn pid(id: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(id.try_into().ok()?)
}

#[cfg(unix)]
pub fn has_ended(id: u32) -> bool {
    pid(id)
        .is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

/// It is not known.
#[cfg(not(unix))]
pub fn has_ended(_id: u32) -> bool {
    false
}

/// As `has_ended`, but true too while its parent has yet to collect its status.
pub fn is_over(id: u32) -> bool {
    let is_gone = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
    has_ended(id)
        || cfg!(target_os = "linux") && fs::read_link(format!("/proc/{id}/exe")).is_err_and(is_gone)
}

/// Tells which signals a row of a process's `/proc` status holds: none, if it cannot be read.
pub fn signal_set(process: impl std::fmt::Display, row: &str) -> impl Fn(i32) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix(row));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    move |signal| mask.unwrap_or(0) >> (signal - 1) & 1 == 1
}
