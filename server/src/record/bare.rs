//! `profhint stopwatch`, which times one run of a program with no profiler.
//!
//! It stands where the launcher does in a recording, so that a build by Cargo or Go and a wrapper such
//! as `taskset` stay outside. As it has no other child, the system tells the program's CPU time exactly.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Child, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::command_line::CommandLine;
use super::cpu_time::{cores_of, cpu_of_children};
use super::gate::Wrapping;
use super::losses::Window;
use super::sums::files_in;
use super::threads::{Schedule, thread_ids};
use super::{family, signals};
use crate::model::Clock;
use crate::store::nanoseconds_of;

/// The hidden subcommand.
pub const STOPWATCH: &str = "stopwatch";
const WRAPPING: &str = "wrapping";
/// Each program that has ended leaves a file here.
const CLOCKS: &str = "clocks";
/// It is there once a program has been started.
const STARTED: &str = "started";
/// A thread's counters go with it, so they are read this often.
const LOOKING: Duration = Duration::from_millis(40);

/// The words that, put before a program, have its time noted in `folder`.
pub fn launcher(folder: &Path) -> Result<[OsString; 3]> {
    Ok([
        std::env::current_exe()?.into(),
        STOPWATCH.into(),
        folder.into(),
    ])
}

/// Makes `folder` ready for the next run.
pub fn reset(folder: &Path, wrapping: &Wrapping) -> Result<()> {
    fs::remove_dir_all(folder).ok();
    fs::create_dir_all(folder.join(CLOCKS))?;
    Ok(fs::write(
        folder.join(WRAPPING),
        serde_json::to_vec(wrapping)?,
    )?)
}

pub fn has_program(folder: &Path) -> bool {
    folder.join(STARTED).exists()
}

/// The sum for the programs of a run. `None` if it started none.
pub fn clock(folder: &Path) -> Option<Clock> {
    let read = |path| serde_json::from_slice::<Clock>(&fs::read(path).ok()?).ok();
    let all = files_in(&folder.join(CLOCKS)).into_iter().filter_map(read);
    all.reduce(|sum, next| Clock {
        elapsed: sum.elapsed + next.elapsed,
        cpu: sum.cpu.zip(next.cpu).map(|(sum, next)| sum + next),
        ready: sum.ready + next.ready,
        busy: sum.busy + next.busy,
    })
}

/// `profhint stopwatch FOLDER PROGRAM...`
pub fn time(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let wrapping: Wrapping = serde_json::from_slice(&fs::read(folder.join(WRAPPING))?)?;
    let line = CommandLine::new([&wrapping.runner, words].concat());
    let program = line.words.first().context("no program was named")?;
    let mut command = line.to_command(Path::new("."));
    wrapping.restore(&mut command);
    fs::write(folder.join(STARTED), "")?;
    let (mut window, cores) = (Window::start(), cores_of(std::process::id()));
    let started = Instant::now();
    let mut child =
        (command.spawn()).with_context(|| format!("{} did not start", program.display()))?;
    let (ended, ready) = watch(&mut child)?;
    let (status, cpu) = (child.wait()?, cpu_of_children());
    let elapsed = nanoseconds_of(ended - started);
    let clock = Clock {
        elapsed,
        cpu,
        ready,
        busy: window.close(cpu.unwrap_or(0), ready, cores).min(elapsed),
    };
    let own = folder.join(CLOCKS).join(std::process::id().to_string());
    fs::write(own, serde_json::to_vec(&clock)?)?;
    Ok(signals::exit_like(status))
}

/// Returns when the child ended, and how long its threads and its children's stood ready.
fn watch(child: &mut Child) -> Result<(Instant, u64)> {
    let (id, (stop, stopped)) = (child.id(), mpsc::channel::<()>());
    let looker = std::thread::spawn(move || {
        let mut ready = FxHashMap::default();
        while stopped.recv_timeout(LOOKING) == Err(RecvTimeoutError::Timeout) {
            for process in family::list(id) {
                let read = |thread| Some((thread, Schedule::of(process.id, thread)?.ready));
                ready.extend(thread_ids(process.id).into_iter().filter_map(read));
            }
        }
        ready
    });
    family::has_exited(child, true)?;
    let ended = Instant::now();
    drop(stop);
    let mut ready = looker.join().unwrap_or_default();
    ready.extend(Schedule::of(id, id.into()).map(|main| (id.into(), main.ready)));
    Ok((ended, ready.values().sum()))
}
