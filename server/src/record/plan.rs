//! Works out what to run, and under which profiler.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::address::Address;
use super::choice::{Choice, candidates, candidates_for_process};
use super::command_line::{CommandLine, PATH_SEPARATOR};
use super::environment::Environments;
use super::gate::{self, Wrapping};
use super::load::Load;
use super::processes::{Processes, Running};
use super::profilers::{Measure, Setup, endpoint};
use super::request::{Request, Target};
use super::runtime::{self, Runtime};
use super::scratch::Scratch;
use super::{benchmarks, cargo, class_path, go, work};
use crate::discover::display_path;
use crate::languages::PYTHON_PROGRAMS;
use crate::model::{Code, Diagnostic};
use crate::store::Terms;

/// How long a service has in which to listen, unless the user says.
const PATIENCE: Duration = Duration::from_secs(60);
/// A service that is older than this has surely started.
const STARTING: Duration = Duration::from_secs(30);

/// A program that we do not start.
pub(super) enum Visited {
    /// With the moment at which it got its code.
    Process(Running, Option<SystemTime>),
    Address(Address),
}

/// A command, and the profiler that will record it.
pub struct Plan {
    /// As the user typed it, less its variables.
    pub typed: String,
    pub(super) variables: BTreeMap<String, String>,
    /// As `typed`, with the path of a program that is taken from the project's environment.
    pub shown: String,
    /// Where it runs.
    pub folder: PathBuf,
    pub repeats: usize,
    /// What the user should hear before it starts.
    pub notes: Vec<Diagnostic>,
    pub(super) choice: Choice,
    pub(super) measure: Measure,
    runtime: Runtime,
    /// Such as `timeout 9`. They stand before `line`.
    wrappers: Vec<OsString>,
    pub(super) line: CommandLine,
    pub(super) visited: Option<Visited>,
    pub(super) load: Option<Load>,
    pub(super) time: Option<Duration>,
    pub(super) patience: Duration,
}

/// A command that is ready to start.
pub(super) struct Step {
    pub line: CommandLine,
    pub folder: PathBuf,
    /// What each launcher does, whatever the profiler.
    pub wrapping: Wrapping,
}

impl Plan {
    /// `is_elsewhere` if the command's folder is not the one in which profhint was started.
    pub fn new(request: &Request, root: &Path, is_elsewhere: bool) -> Result<Self> {
        match &request.target {
            Target::Command => Self::of_command(request, root, is_elsewhere),
            Target::Process(id, _) => Self::of_process(request, root, *id),
            Target::Address(typed) => Self::of_address(request, root, Address::parse(typed)?),
        }
    }

    /// What all plans have in common.
    fn with(choice: Choice, request: &Request, root: &Path) -> Self {
        let load = request.bounds.load.clone().map(|typed| {
            let mut line = CommandLine::of_shell(&typed);
            line.variables = request.line.variables.clone();
            if let Some(environment) = environments(request, root).find(&line) {
                line.prepend("PATH", environment.join(PYTHON_PROGRAMS), PATH_SEPARATOR);
            }
            Load { typed, line }
        });
        Self {
            typed: request.line.spelt(),
            variables: work::variables(&request.line),
            shown: String::new(),
            folder: request.folder.clone(),
            repeats: request.repeat.max(1),
            notes: Vec::new(),
            choice,
            measure: Measure::of(request.memory),
            runtime: Runtime::Native,
            wrappers: Vec::new(),
            line: request.line.clone(),
            visited: None,
            load,
            time: request.bounds.time,
            patience: request.bounds.patience.unwrap_or(PATIENCE),
        }
    }

    fn of_process(request: &Request, root: &Path, id: u32) -> Result<Self> {
        let processes = Processes::now(root);
        let (process, measure) = (processes.find(id)?, Measure::of(request.memory));
        let candidates = candidates_for_process(
            processes.runtime(&process),
            measure,
            request.with.as_deref(),
        )?;
        let (choice, _) = Choice::new(candidates, &request.line)?;
        Ok(Self {
            typed: process.command.clone(),
            shown: format!("process {id}, {}", process.command),
            visited: Some(Visited::Process(process, processes.loaded(id))),
            ..Self::with(choice, request, root)
        })
    }

    fn of_address(request: &Request, root: &Path, typed: Address) -> Result<Self> {
        let (profiler, address, own_time) = endpoint::choose(&typed, Measure::of(request.memory))?;
        let plan = Self::with(Choice::new(vec![profiler], &request.line)?.0, request, root);
        Ok(Self {
            typed: address.shown(),
            shown: address.shown(),
            time: plan.time.or(own_time.filter(|_| plan.load.is_none())),
            visited: Some(Visited::Address(address)),
            ..plan
        })
    }

    fn of_command(request: &Request, root: &Path, is_elsewhere: bool) -> Result<Self> {
        let (mut line, folder) = (request.line.clone(), request.folder.clone());
        let environments = environments(request, root);
        let wrappers = runtime::unwrap(&mut line, |word| {
            request.line.find(word, &folder).is_some() || environments.has(&request.line, word)
        });
        let mut shown = request.line.clone();
        if let Some(program) = environments.enter(&mut line) {
            shown.words[wrappers.len()] = display_path(&program, &folder).into();
        }
        if is_elsewhere {
            line.set("PWD", &folder);
        }
        go::put_verb_first(&mut line);
        let measure = Measure::of(request.memory);
        let found = Runtime::of(&line, &folder)?;
        let (runtime, candidates) = candidates(found, measure, request.with.as_deref())?;
        let (choice, note) = Choice::new(candidates, &line)?;
        let caveat = match runtime {
            Runtime::Cargo => cargo::caveat(&line)?,
            _ => None,
        };
        let notes = note.as_deref().into_iter().chain(caveat);
        Ok(Self {
            shown: shown.spelt(),
            notes: notes.map(|note| Code::Profiler.note(note)).collect(),
            runtime,
            wrappers,
            line,
            ..Self::with(choice, request, root)
        })
    }

    /// Whether the run may end before its program does.
    pub(super) fn has_bounds(&self) -> bool {
        self.load.is_some() || self.time.is_some() || self.visited.is_some()
    }

    pub fn starts_its_program(&self) -> bool {
        self.visited.is_none()
    }

    pub(super) fn is_remote(&self) -> bool {
        matches!(self.visited, Some(Visited::Address(_)))
    }

    /// Whether an address is asked only once, for what it has.
    pub(super) fn is_of_a_moment(&self) -> bool {
        self.is_remote() && self.load.is_none() && self.time.is_none()
    }

    pub(super) fn is_of_heap_at_a_moment(&self) -> bool {
        let is_heap =
            matches!(&self.visited, Some(Visited::Address(it)) if it.go_profile() == Some("heap"));
        is_heap && self.is_of_a_moment()
    }

    /// As far as they are known before the run.
    pub(super) fn terms(&self) -> Terms {
        Terms {
            load: self.load.as_ref().map(|load| load.typed.clone()),
            is_for_set_time: self.load.iter().any(Load::runs_for_a_set_time),
            is_joined: self.visited.is_some(),
            ..Terms::default()
        }
    }

    /// Whether the program may still be starting.
    pub(super) fn is_starting(&self) -> bool {
        match &self.visited {
            Some(Visited::Process(_, loaded)) => {
                loaded.and_then(|it| it.elapsed().ok()) < Some(STARTING)
            }
            Some(Visited::Address(_)) => false,
            None => true,
        }
    }

    /// What the user waits for, to follow what is recorded.
    pub fn until(&self) -> String {
        let load = self
            .load
            .iter()
            .map(|load| format!(", under {}", load.typed));
        let time = self.time.map(|time| format!(", for {time:?}"));
        let is_endless = self.load.is_none() && matches!(self.visited, Some(Visited::Process(..)));
        load.chain(time.or(is_endless.then(|| ", until Ctrl-C".to_owned())))
            .collect()
    }

    pub fn profiler(&self) -> &'static str {
        self.choice.profiler.name()
    }

    /// The build that comes before all repeats, if any. It is not profiled.
    pub(super) fn build(&self, scratch: &Path) -> Option<Step> {
        (self.runtime == Runtime::GoRun).then(|| Step {
            line: go::Run::parse(&self.line).build(scratch),
            folder: self.folder.clone(),
            wrapping: Wrapping::default(),
        })
    }

    /// The command of the repeat that has `repeat` for its folder.
    pub(super) fn step(&self, scratch: &Path, repeat: &Path) -> Result<Step> {
        let mut line = self.line.clone();
        gate::open(repeat)?;
        self.choice.profiler.set_up(Setup {
            measure: self.measure,
            folder: repeat,
            working_folder: &self.folder,
            line: &mut line,
        })?;
        let is_launched =
            self.may_build() || matches!(self.runtime, Runtime::Native | Runtime::GoRun);
        let launcher = gate::launcher(repeat)?;
        self.through(if is_launched { &launcher } else { &[] }, line, scratch)
    }

    /// Has the program of `line` be started by the words of `launcher`.
    pub(super) fn through(
        &self,
        launcher: &[OsString],
        mut line: CommandLine,
        scratch: &Path,
    ) -> Result<Step> {
        let (mut folder, mut wrapping) = (self.folder.clone(), Wrapping::default());
        match self.runtime {
            Runtime::GoRun => {
                let run = go::Run::parse(&line);
                if let Some(other) = &run.folder {
                    folder = dunce::canonicalize(folder.join(other))?;
                    line.set("PWD", &folder);
                }
                line.words = [launcher, &run.command(scratch)].concat();
                wrapping.runner = run.runner;
            }
            Runtime::Cargo => wrapping = cargo::through(launcher, &mut line, &folder)?,
            Runtime::GoTest => wrapping.runner = go::test_through(launcher, &mut line),
            _ => drop(line.words.splice(..0, launcher.to_vec())),
        }
        line.words.splice(..0, self.wrappers.clone());
        Ok(Step {
            line,
            folder,
            wrapping,
        })
    }

    /// Whether the command builds the program before it runs it.
    pub(super) fn may_build(&self) -> bool {
        matches!(self.runtime, Runtime::Cargo | Runtime::GoTest)
    }

    pub(super) fn runs_for_a_set_time(&self) -> bool {
        self.visited.is_none() && benchmarks::run_for_a_set_time(&self.line)
    }

    /// Whether its output is to be read. `go test` gives its program a pipe in any case.
    pub(super) fn prints_its_work(&self) -> bool {
        self.runtime == Runtime::GoTest && self.runs_for_a_set_time()
    }

    /// What follows the program, and each value of a `--flag=value`.
    pub(super) fn arguments(&self) -> impl Iterator<Item = &str> {
        let words = self.line.words.iter().skip(1);
        words.filter_map(|word| word.to_str()?.rsplit('=').next())
    }

    pub(super) fn class_path(&self) -> Vec<PathBuf> {
        let folder = match &self.visited {
            Some(Visited::Process(process, _)) => process.folder.as_ref(),
            Some(Visited::Address(_)) => return Vec::new(),
            None => None,
        };
        class_path::of(&self.line, folder.unwrap_or(&self.folder))
    }

    /// What would be run, a command a line.
    pub fn dry_run(&self) -> Result<String> {
        let (scratch, mut choice) = (Scratch::new()?, self.choice.clone());
        while let Err(why) = choice.profiler.try_out() {
            choice.move_on(&why)?;
        }
        let (scratch, profiler) = (scratch.path(), choice.profiler);
        let mut rows = vec![format!("profiler: {}", profiler.name())];
        rows.extend(
            self.load
                .iter()
                .map(|load| format!("load:     {}", load.line)),
        );
        if self.visited.is_some() {
            rows.push(format!("record:   {}", self.shown));
            return Ok(rows.join("\n"));
        }
        let repeat = scratch.join("1");
        let Step { line, .. } = self.step(scratch, &repeat)?;
        rows.extend(
            self.build(scratch)
                .map(|build| format!("build:    {}", build.line)),
        );
        rows.push(format!("run:      {line}"));
        let mut wrapping = Wrapping::default();
        profiler.wrap(&mut wrapping, "PID", self.measure, &repeat)?;
        let mut launch =
            CommandLine::new([wrapping.before, vec!["PROGRAM".into()], wrapping.flags].concat());
        for (name, value, separator) in wrapping.prefixes {
            launch.prepend(&name, value, &separator);
        }
        if launch != CommandLine::new(["PROGRAM"]) {
            rows.push(format!("launch:   {launch}"));
        }
        let sampler = profiler.sampler_line("PID", self.has_bounds());
        rows.extend(sampler.map(|line| format!("attach:   {line}")));
        Ok(rows
            .join("\n")
            .replace(&scratch.display().to_string(), "SCRATCH"))
    }
}

fn environments<'a>(request: &'a Request, root: &'a Path) -> Environments<'a> {
    Environments {
        folder: &request.folder,
        root,
        chosen: request.python.as_deref(),
    }
}
