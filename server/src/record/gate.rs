//! Holds a process back until its profiler is ready, so that none of its work is missed.
//!
//! The process puts a ticket, named by its id, in the gate's folder, and goes on once that is
//! removed. Interpreters do so in a hook. Machine code is started through `profhint launch`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The hidden subcommand.
pub const LAUNCH: &str = "launch";
/// The folder for tickets. The hooks know it by this name, and do nothing once it is gone.
const WAITING: &str = "waiting";
/// A process goes on by itself after this long, in case profhint was killed.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often each side looks for the other.
pub const POLL: Duration = Duration::from_millis(2);

/// How a launcher starts its program.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Wrapping {
    /// Variables that were changed only to reach the launcher, with the values that they had.
    pub restored: Vec<(String, Option<OsString>)>,
    /// For the profiler: a variable, what goes in front of its value, and the separator between them.
    pub prefixes: Vec<(String, OsString, String)>,
    /// What the project itself puts before its programs.
    pub runner: Vec<OsString>,
    /// A profiler that runs the program.
    pub before: Vec<OsString>,
    /// That profiler is the program's parent, and passes on neither signals nor the exit status.
    pub is_parent: bool,
    /// The program's first arguments.
    pub flags: Vec<OsString>,
    /// No profiler works, so the program is not started.
    pub is_refused: bool,
}

impl Wrapping {
    pub fn restore(&self, command: &mut Command) {
        for (name, value) in &self.restored {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    pub fn put_first(&mut self, variable: &str, value: impl Into<OsString>, separator: &str) {
        self.prefixes
            .push((variable.to_owned(), value.into(), separator.to_owned()));
    }
}

/// A process at the gate. Dropping this lets it go on.
pub struct Waiting {
    pub id: u32,
    /// What a launcher is about to run. A hook names none.
    pub program: Option<PathBuf>,
    ticket: PathBuf,
}

impl Waiting {
    pub fn answer(&self, wrapping: &Wrapping) -> Result<()> {
        Ok(fs::write(
            answer_to(&self.ticket),
            serde_json::to_vec(wrapping)?,
        )?)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        fs::remove_file(&self.ticket).ok();
    }
}

fn answer_to(ticket: &Path) -> PathBuf {
    ticket.with_extension("answer")
}

pub fn open(folder: &Path) -> Result<()> {
    // Under Yama, the hooks let this process and its children trace them.
    fs::create_dir_all(folder.join("recorder").join(std::process::id().to_string()))?;
    Ok(fs::create_dir_all(folder.join(WAITING))?)
}

/// Lets all go on, and keeps a process that outlives the command from waiting.
pub fn close(folder: &Path) {
    fs::remove_dir_all(folder.join(WAITING)).ok();
}

/// The words that, put before a program, send it through the gate in `folder`.
pub fn launcher(folder: &Path) -> Result<[OsString; 3]> {
    let own = std::env::current_exe().context("profhint cannot find its own executable")?;
    Ok([own.into(), LAUNCH.into(), folder.into()])
}

pub fn waiting(folder: &Path) -> Vec<Waiting> {
    let describe = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let program = fs::read_to_string(entry.path()).ok()?;
        Some(Waiting {
            id,
            program: (!program.is_empty()).then(|| program.into()),
            ticket: entry.path(),
        })
    };
    let entries = fs::read_dir(folder.join(WAITING)).into_iter().flatten();
    entries.flatten().filter_map(describe).collect()
}

/// Waits at the gate, as the launcher of `program`. `None` if the recording is over, or its disk is
/// full.
pub fn pass(folder: &Path, program: &Path) -> Option<Wrapping> {
    let ticket = folder.join(WAITING).join(std::process::id().to_string());
    let draft = ticket.with_extension("new");
    fs::write(&draft, program.to_string_lossy().as_bytes()).ok()?;
    fs::rename(&draft, &ticket).ok()?;
    let started = Instant::now();
    while ticket.exists() && started.elapsed() < PATIENCE {
        std::thread::sleep(POLL / 2);
    }
    let answer = fs::read(answer_to(&ticket)).ok()?;
    fs::remove_file(answer_to(&ticket)).ok();
    serde_json::from_slice(&answer).ok()
}
