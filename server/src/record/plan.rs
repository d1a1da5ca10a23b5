//! Chooses the profiler for a command, and works out what to run.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::command_line::{CommandLine, Runtime};
use super::gate::{self, Wrapping};
use super::profilers::{Measure, PROFILERS, Profiler, Setup};
use super::request::Request;
use super::{cargo, go};
use crate::model::{Code, Diagnostic};

/// In a repeat's folder: the profiles, and the scripts that a runtime got from a transpiler.
pub const PROFILES: &str = "profiles";
pub const SCRIPTS: &str = "scripts";

/// A command, and the profiler that will record it.
pub struct Plan {
    pub line: CommandLine,
    /// Where it runs.
    pub folder: PathBuf,
    pub repeats: usize,
    /// What the user should hear before it starts.
    pub notes: Vec<Diagnostic>,
    pub(super) profiler: &'static dyn Profiler,
    pub(super) measure: Measure,
    runtime: Runtime,
}

/// The commands of one repeat.
pub(super) struct Steps {
    /// It is not profiled.
    pub build: Option<CommandLine>,
    pub run: CommandLine,
    wrapping: Wrapping,
}

impl Plan {
    pub fn new(request: &Request) -> Result<Self> {
        let (line, folder) = (request.line.clone(), request.folder.clone());
        let measure = if request.memory {
            Measure::Memory
        } else {
            Measure::Time
        };
        let (runtime, candidates) = candidates(line.runtime(&folder)?, measure, &request.with)?;
        let mut notes = Vec::new();
        let mut chosen = None;
        for profiler in candidates {
            match profiler.check(&line) {
                Ok(()) => chosen = Some(profiler),
                Err(why) => notes.push(format!("{why:#}")),
            }
            if chosen.is_some() {
                break;
            }
        }
        let Some(profiler) = chosen else {
            bail!(notes.join(". Or: "));
        };
        if let Some(last) = notes.last_mut() {
            *last += &format!(
                ". Meanwhile {} is used, which {}",
                profiler.name(),
                profiler.drawback()
            );
        }
        let caveat = match runtime {
            Runtime::Cargo => cargo::caveat(&line)?,
            Runtime::GoTest => go::caveat(&line),
            _ => None,
        };
        notes.extend(caveat.map(str::to_owned));
        let mut repeats = request.repeat.max(1);
        if repeats > 1 && profiler.is_exact() {
            notes.push(format!(
                "{} counts exactly, so it is run once",
                profiler.name()
            ));
            repeats = 1;
        }
        Ok(Self {
            line,
            folder,
            repeats,
            notes: notes
                .into_iter()
                .map(|note| Code::Profiler.note(note))
                .collect(),
            profiler,
            measure,
            runtime,
        })
    }

    pub fn profiler(&self) -> &'static str {
        self.profiler.name()
    }

    /// Makes `scratch` ready for one repeat.
    pub(super) fn steps(&self, scratch: &Path) -> Result<Steps> {
        let mut run = self.line.clone();
        let mut wrapping = Wrapping::default();
        for name in [PROFILES, SCRIPTS] {
            std::fs::create_dir_all(scratch.join(name))?;
        }
        // Under Yama, the hooks let this process and its children trace them.
        std::fs::write(scratch.join("recorder"), std::process::id().to_string())?;
        // Each repeat must have the same binary, or their frames would not add up.
        let binary = scratch.with_file_name("program");
        let build = (self.runtime == Runtime::GoRun).then(|| go::build_apart(&mut run, &binary));
        self.profiler.set_up(Setup {
            measure: self.measure,
            folder: scratch,
            output: &scratch.join(PROFILES),
            line: &mut run,
            wrapping: &mut wrapping,
        })?;
        gate::build(scratch, &wrapping)?;
        let launcher = gate::launcher(scratch)?;
        match self.runtime {
            Runtime::Native | Runtime::GoRun => drop(run.words.splice(..0, launcher)),
            Runtime::Cargo => cargo::through(&launcher, &mut run)?,
            Runtime::GoTest => go::test_through(&launcher, &mut run),
            _ => {}
        }
        Ok(Steps {
            build,
            run,
            wrapping,
        })
    }

    /// Whether the command builds the program before it runs it.
    pub(super) fn may_build(&self) -> bool {
        matches!(self.runtime, Runtime::Cargo | Runtime::GoTest)
    }

    /// What would be run, a command a line.
    pub fn dry_run(&self) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let Steps {
            build,
            run,
            wrapping,
        } = self.steps(&scratch.path().join("1"))?;
        let mut rows = vec![format!("profiler: {}", self.profiler())];
        rows.extend(build.map(|build| format!("build:    {build}")));
        rows.push(format!("run:      {run}"));
        if !(wrapping.before.is_empty() && wrapping.flags.is_empty()) {
            let mut words = wrapping.profiler_words("PID");
            words.push("PROGRAM".into());
            words.extend(wrapping.flags.iter().map(Into::into));
            rows.push(format!("launch:   {}", CommandLine::new(words)));
        }
        let sampler = self.profiler.sampler_line("PID", Path::new("FILE"));
        rows.extend(sampler.map(|line| format!("attach:   {line}")));
        let scratch = scratch.path().display().to_string();
        Ok(rows.join("\n").replace(&scratch, "SCRATCH"))
    }
}

/// The profilers to try, best first, and what they take the command for.
fn candidates(
    runtime: Runtime,
    measure: Measure,
    with: &Option<String>,
) -> Result<(Runtime, Vec<&'static dyn Profiler>)> {
    let all = PROFILERS.iter().copied();
    if let Some(named) = all
        .clone()
        .find(|known| Some(known.name()) == with.as_deref())
    {
        ensure!(
            named.measures().contains(&measure) || measure == Measure::Time,
            "{} does not measure memory; leave out --with or --memory",
            named.name()
        );
        let is_suited = named.runtimes().contains(&runtime);
        let taken_for = if is_suited {
            runtime
        } else {
            named.runtimes()[0]
        };
        ensure!(
            is_suited || ![taken_for, runtime].contains(&Runtime::GoTest),
            "`go test` is recorded by pprof, which records nothing else; leave out --with"
        );
        return Ok((taken_for, vec![named]));
    }
    let suits = |profiler: &&dyn Profiler| {
        profiler.runtimes().contains(&runtime) && profiler.measures().contains(&measure)
    };
    let suited: Vec<_> = all.filter(suits).collect();
    ensure!(
        !suited.is_empty(),
        "--memory works for native programs, Cargo, `go test`, Java, Node and PHP, but not for this; \
         for Python, run `scalene run`, whose file is read"
    );
    Ok((runtime, suited))
}
