//! What a profiler's module declares.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::sampler::Sampler;
use crate::record::command_line::{CommandLine, Runtime};
use crate::record::gate::{Waiting, Wrapping};

/// What the user wants to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Time,
    Memory,
}

/// One run of the command, while it is made ready.
pub struct Setup<'a> {
    pub measure: Measure,
    /// The profiler's own, for hooks.
    pub folder: &'a Path,
    /// Each file that appears in this is read as a profile.
    pub output: &'a Path,
    pub line: &'a mut CommandLine,
    pub wrapping: &'a mut Wrapping,
}

/// Drives one profiler.
pub trait Profiler: Sync {
    fn name(&self) -> &'static str;

    /// The first is what `--with` takes a command for, if it is none of them.
    fn runtimes(&self) -> &'static [Runtime];

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time]
    }

    /// What the user loses if it stands in for another.
    fn drawback(&self) -> &'static str {
        "is the next best"
    }

    /// Fails, with the remedy, if it cannot work on this machine.
    fn check(&self, line: &CommandLine) -> Result<()>;

    /// Adds variables, hooks or a wrapping.
    fn set_up(&self, _setup: Setup) -> Result<()> {
        Ok(())
    }

    /// Starts to sample a process at the gate, if that is how it works. `output` is a new file.
    fn attach(&self, _process: &Waiting, _output: &Path) -> Result<Option<Sampler>> {
        Ok(None)
    }

    /// The command line of `attach`, for a dry run.
    fn sampler_line(&self, _process: &str, _output: &Path) -> Option<CommandLine> {
        None
    }

    /// Makes profiles in `output` of what it left in its own `folder`, once the command has ended.
    fn finish(&self, _folder: &Path, _output: &Path) -> Result<()> {
        Ok(())
    }

    /// The metric to open on, if not the one that its files declare.
    fn metric(&self, _measure: Measure) -> Option<&'static str> {
        None
    }

    /// Whether we have it leave out the time that a thread waits, which its files do not say.
    fn samples_only_cpu(&self) -> bool {
        false
    }

    /// Whether it counts the same on each run, so that repeats add nothing.
    fn is_exact(&self) -> bool {
        false
    }

    /// Why a command may have left no profile.
    fn why_nothing(&self) -> &'static str {
        "the program may have ended before the first sample"
    }
}

/// Finds a profiler on PATH.
pub fn find(name: &str, how_to_install: &str) -> Result<PathBuf> {
    which::which(name).map_err(|_| anyhow!("{name} is not on PATH; {how_to_install}"))
}
