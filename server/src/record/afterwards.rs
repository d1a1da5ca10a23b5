//! A command that undoes what we did to another process, and so must run even if profhint is killed.
//!
//! A small process of ours runs it as soon as its input ends, which our end brings about too.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};

use anyhow::Result;

use super::command_line::CommandLine;
use super::{family, signals};

/// The hidden subcommand.
pub const AFTERWARDS: &str = "afterwards";

/// Dropping it runs the command, and waits for that.
pub struct Afterwards(Child);

impl Afterwards {
    pub fn new(line: &CommandLine) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(AFTERWARDS)
            .args(&line.words)
            .envs(line.variables.clone());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self(family::spawn_helper(signals::detach(&mut command))?))
    }
}

impl Drop for Afterwards {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

/// `profhint afterwards PROGRAM...`
pub fn serve(words: &[OsString]) -> Result<ExitCode> {
    io::copy(&mut io::stdin(), &mut io::sink()).ok();
    Ok(signals::exit_like(
        CommandLine::new(words)
            .to_command(Path::new("."))
            .status()?,
    ))
}
