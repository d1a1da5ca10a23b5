//! `profhint launch`, which waits at the gate and then becomes the program.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use super::command_line::CommandLine;
use super::gate::{self, POLL};
use super::signals::{self, Signals};

/// The hidden subcommand that stands between a profiler and its child, the program.
pub const LAUNCH_BELOW: &str = "launch-below";
/// The files by which the launchers above and below such a profiler talk.
const GROUP: &str = "group";
const PROCESS: &str = "process";
const STATUS: &str = "status";

/// `profhint launch FOLDER PROGRAM...`
pub fn launch(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = words.split_first().context("no program was named")?;
    let path = which::which(program).unwrap_or_else(|_| program.into());
    let wrapping = gate::pass(folder, &path).unwrap_or_default();
    if wrapping.is_refused {
        return Ok(ExitCode::FAILURE);
    }
    let report = folder.join(format!("below-{}", std::process::id()));
    let mut line = CommandLine::new(&wrapping.before);
    let words = &mut line.words;
    if wrapping.is_parent {
        words.extend([
            std::env::current_exe()?.into(),
            LAUNCH_BELOW.into(),
            report.clone().into(),
        ]);
    }
    words.push(program.clone());
    words.extend(wrapping.flags.iter().chain(arguments).cloned());
    for (name, value, separator) in &wrapping.prefixes {
        line.prepend(name, value, separator);
    }
    // The profiler's variables are for the program, and not for a runner in front of it.
    if !wrapping.runner.is_empty() {
        line.spell_out_variables();
    }
    line.words.splice(..0, wrapping.runner.clone());
    let mut command = line.to_command(Path::new("."));
    wrapping.restore(&mut command);
    let outcome = match wrapping.is_parent {
        true => stand_above(&mut command, &report),
        false => turn_into(&mut command),
    };
    outcome.with_context(|| format!("{} did not start", line.words[0].display()))
}

fn read_number<T: std::str::FromStr>(report: &Path, name: &str) -> Option<T> {
    fs::read_to_string(report.join(name)).ok()?.parse().ok()
}

/// Runs a profiler that starts the program itself. The profiler is kept out of the process group, so
/// that no signal ends it, and the program's signals and exit status go around it.
fn stand_above(profiler: &mut Command, report: &Path) -> Result<ExitCode> {
    fs::create_dir(report)?;
    fs::write(report.join(GROUP), signals::own_group().to_string())?;
    let mut signals = Signals::catch()?;
    let mut child = signals::detach(profiler).spawn()?;
    let mut program = None;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if program.is_none() {
            program = read_number(report, PROCESS);
            signals.direct_to(program);
        }
        if program.is_some() && !report.join(STATUS).exists() {
            signals.pass_on();
        }
        std::thread::sleep(POLL);
    };
    drop(signals);
    let own = read_number(report, STATUS).map(signals::status_from);
    fs::remove_dir_all(report).ok();
    Ok(signals::exit_like(own.unwrap_or(status)))
}

/// `profhint launch-below REPORT PROGRAM...`: puts the program back in its process group, and
/// reports its id and how it ended.
pub fn launch_below(report: &Path, words: &[OsString]) -> Result<ExitCode> {
    ensure!(!words.is_empty(), "no program was named");
    let mut command = CommandLine::new(words).to_command(Path::new("."));
    if let Some(group) = read_number(report, GROUP) {
        signals::join_group(&mut command, group);
    }
    let mut child =
        (command.spawn()).with_context(|| format!("{} did not start", words[0].display()))?;
    fs::write(report.join(PROCESS), child.id().to_string()).ok();
    let status = child.wait()?;
    fs::write(report.join(STATUS), signals::raw_status(status).to_string()).ok();
    Ok(ExitCode::SUCCESS)
}

#[cfg(unix)]
fn turn_into(command: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command).into())
}

#[cfg(not(unix))]
fn turn_into(command: &mut Command) -> Result<ExitCode> {
    // The program alone decides what Ctrl-C does.
    let _caught = Signals::catch()?;
    Ok(signals::exit_like(command.status()?))
}
