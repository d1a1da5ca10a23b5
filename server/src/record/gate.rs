//! Holds a process back until its profiler is ready, so that none of its work is missed.
//!
//! The process puts a file, named by its id, in the gate's folder, and goes on once that is
//! removed. Interpreters do so in a hook. Machine code is started through `profhint launch`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The hidden subcommand.
pub const LAUNCH: &str = "launch";
/// The folder for waiting processes. The hooks know it by this name.
const WAITING: &str = "waiting";
const WRAPPING: &str = "wrapping.json";
/// A process goes on by itself after this long, in case profhint was killed.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(2);

/// What the launcher adds to a program's command line.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Wrapping {
    /// A profiler that runs the program.
    pub before: Vec<String>,
    /// If given, `before` is followed by a file in it, as Cargo may start several programs.
    pub output_folder: Option<PathBuf>,
    /// The program's first arguments. `%p` stands for its process id.
    pub flags: Vec<String>,
}

impl Wrapping {
    /// What stands before the program of a process.
    pub fn profiler_words(&self, process: &str) -> Vec<OsString> {
        let file = (self.output_folder.iter()).map(|at| at.join(format!("{process}.json")).into());
        self.before.iter().map(Into::into).chain(file).collect()
    }
}

/// A process at the gate. Dropping this lets it go on.
pub struct Waiting {
    pub id: u32,
    /// What a launcher is about to run. A hook leaves it empty.
    pub program: PathBuf,
    file: PathBuf,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        fs::remove_file(&self.file).ok();
    }
}

pub fn build(folder: &Path, wrapping: &Wrapping) -> Result<()> {
    fs::create_dir_all(folder.join(WAITING))?;
    Ok(fs::write(
        folder.join(WRAPPING),
        serde_json::to_vec(wrapping)?,
    )?)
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
        Some(Waiting {
            id: entry.file_name().to_str()?.parse().ok()?,
            program: fs::read_to_string(entry.path()).ok()?.into(),
            file: entry.path(),
        })
    };
    let entries = fs::read_dir(folder.join(WAITING)).into_iter().flatten();
    entries.flatten().filter_map(describe).collect()
}

/// `profhint launch FOLDER PROGRAM...`: waits at the gate, and then becomes the program.
pub fn launch(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = words.split_first().context("no program was named")?;
    let wrapping: Wrapping = serde_json::from_slice(&fs::read(folder.join(WRAPPING))?)?;
    let id = std::process::id().to_string();
    let file = folder.join(WAITING).join(&id);
    let draft = file.with_extension("new");
    let path = which::which(program)?;
    fs::write(&draft, path.to_string_lossy().as_bytes())?;
    fs::rename(&draft, &file)?;
    let started = Instant::now();
    while file.exists() && started.elapsed() < PATIENCE {
        std::thread::sleep(POLL);
    }
    let flags = wrapping.flags.iter().map(|flag| flag.replace("%p", &id));
    let mut words = wrapping.profiler_words(&id);
    words.push(program.clone());
    words.extend(flags.map(Into::into).chain(arguments.iter().cloned()));
    turn_into(Command::new(&words[0]).args(&words[1..]))
        .with_context(|| format!("{} did not start", words[0].display()))
}

#[cfg(unix)]
fn turn_into(command: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command).into())
}

#[cfg(not(unix))]
fn turn_into(command: &mut Command) -> Result<ExitCode> {
    Ok(super::signals::exit_like(command.status()?))
}
