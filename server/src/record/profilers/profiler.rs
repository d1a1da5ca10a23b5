//! What a profiler's module declares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use crate::formats::waits::Sampling;
use crate::record::command_line::CommandLine;
use crate::record::family::Relative;
use crate::record::feed::Feed;
use crate::record::gate::Wrapping;
use crate::record::hooks;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// What the user wants to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Time,
    Memory,
}

impl Measure {
    /// `value`, for time.
    pub fn if_time<T>(self, value: T) -> Option<T> {
        (self == Self::Time).then_some(value)
    }

    pub fn of(is_memory: bool) -> Self {
        if is_memory { Self::Memory } else { Self::Time }
    }
}

/// One run of the command, while it is made ready.
pub struct Setup<'a> {
    pub measure: Measure,
    /// The repeat's temporary folder.
    pub folder: &'a Path,
    /// Where the command runs.
    pub working_folder: &'a Path,
    pub line: &'a mut CommandLine,
}

impl Setup<'_> {
    /// Returns a folder that has these files, and tells the hooks among them where to write.
    pub fn install(&mut self, files: &[(&str, &str)]) -> Result<PathBuf> {
        self.line.set(hooks::RECORDING, self.folder);
        hooks::install(files, self.folder)
    }
}

/// A process that is to be profiled.
#[derive(Clone, Copy)]
pub struct Process<'a> {
    pub id: u32,
    /// What it is about to run, if it is a launcher.
    pub program: Option<&'a Path>,
    /// It is at the gate. Else it was found running.
    pub is_waiting: bool,
}

/// A process that was running before the recording, or a child of one.
#[derive(Clone, Copy)]
pub struct Joined<'a> {
    pub process: &'a Relative,
    /// It is the one that the user has named.
    pub is_first: bool,
    /// It was started during the recording.
    pub is_new: bool,
    pub measure: Measure,
}

/// Drives one profiler. Those that can stand in for one another have the same `set_up` and
/// `collect`, since the choice among them may change at the gate.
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

    /// What it can see, for a user whose run has no cost.
    fn sees(&self) -> &'static str;

    /// Fails, with the remedy, if it plainly cannot work. Every recording waits for this.
    fn check(&self, _line: &CommandLine) -> Result<()> {
        Ok(())
    }

    /// Fails where `attach` would. Only a dry run needs it.
    fn try_out(&self) -> Result<()> {
        Ok(())
    }

    /// Adds variables, flags or hooks to the command.
    fn set_up(&self, _setup: Setup) -> Result<()> {
        Ok(())
    }

    /// Says how a launcher is to start its program. `folder` is the repeat's.
    fn wrap(
        &self,
        _wrapping: &mut Wrapping,
        _process: &str,
        _measure: Measure,
        _folder: &Path,
    ) -> Result<()> {
        Ok(())
    }

    /// Returns once it is ready for a process. It fails, with the remedy, if it is refused.
    fn attach(&self, _process: Process, _sums: &Arc<Sums>) -> Result<Option<Feed>> {
        Ok(None)
    }

    /// The command line of `attach`, for a dry run.
    fn sampler_line(&self, _process: &str, _has_bounds: bool) -> Option<CommandLine> {
        None
    }

    /// Reads the files that it writes, while the command runs.
    fn collect(&self, sums: Arc<Sums>) -> Feed {
        sums.collect_files()
    }

    /// Whether it has `join`.
    fn joins(&self) -> bool {
        false
    }

    /// Whether joining is quick, and harms no process that has only just started.
    fn joins_at_once(&self) -> bool {
        false
    }

    /// As `attach`, and it leaves nothing behind once its feed has finished. `None` for a process that
    /// is not of its kind.
    fn join(&self, _joined: Joined, _sums: &Arc<Sums>) -> Result<Option<Feed>> {
        bail!("{} cannot join a running process", self.name())
    }

    /// Has the processes write what they have gathered, as the recording is about to end before them.
    fn save(&self, _sums: &Sums) {}

    /// Whether to attach it to a process that has not come to the gate.
    fn can_join(&self, _process: &Relative) -> bool {
        false
    }

    /// What to tell the user, if it should see this process and cannot. `root` is the workspace.
    fn overlooks(&self, _process: &Relative, _root: &Path) -> Option<String> {
        None
    }

    /// Whether its costs can be added to those of the profiler that it stands in for.
    fn mixes(&self) -> bool {
        false
    }

    /// Whether a process writes its profile only as it ends, and complains if it cannot.
    fn writes_at_exit(&self) -> bool {
        false
    }

    /// The metric to open on, if not the one that its files declare.
    fn metric(&self, _measure: Measure) -> Option<&'static str> {
        None
    }

    /// How it samples time, unless it does not. Its runs then get the metric `wall`.
    fn sampling(&self, _measure: Measure) -> Option<Sampling> {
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
}

/// Finds a profiler on PATH.
pub fn find(name: &str, how_to_install: &str) -> Result<PathBuf> {
    which::which(name).map_err(|_| anyhow!("{name} is not on PATH; {how_to_install}"))
}

/// What would let us read the memory of a process that is not our child.
pub fn how_to_allow_tracing() -> &'static str {
    match std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope")
        .as_deref()
        .map(str::trim)
    {
        Ok("1" | "2") => {
            "allow it with `sudo sysctl kernel.yama.ptrace_scope=0`, or have `profhint record` start the program"
        }
        _ => "in a container, add `--cap-add SYS_PTRACE`",
    }
}

/// Whether the system lets us read a process's memory at all.
pub fn may_read(process: u32) -> bool {
    std::fs::File::open(format!("/proc/{process}/mem")).is_ok()
}
