//! Works out what to run, and under which profiler.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::choice::{Choice, candidates};
use super::command_line::CommandLine;
use super::environment::Environments;
use super::gate::{self, Wrapping};
use super::profilers::{Measure, Setup};
use super::request::Request;
use super::runtime::{self, Runtime};
use super::scratch::Scratch;
use super::{benchmarks, cargo, class_path, go, work};
use crate::discover::display_path;
use crate::model::{Code, Diagnostic};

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
        let (mut line, folder) = (request.line.clone(), request.folder.clone());
        let environments = Environments {
            folder: &folder,
            root,
            chosen: request.python.as_deref(),
        };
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
            typed: request.line.spelt(),
            variables: work::variables(&request.line),
            shown: shown.spelt(),
            folder,
            repeats: request.repeat.max(1),
            notes: notes.map(|note| Code::Profiler.note(note)).collect(),
            choice,
            measure,
            runtime,
            wrappers,
            line,
        })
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
        benchmarks::run_for_a_set_time(&self.line)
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
        class_path::of(&self.line, &self.folder)
    }

    /// What would be run, a command a line.
    pub fn dry_run(&self) -> Result<String> {
        let (scratch, mut choice) = (Scratch::new()?, self.choice.clone());
        while let Err(why) = choice.profiler.try_out() {
            choice.move_on(&why)?;
        }
        let (scratch, profiler) = (scratch.path(), choice.profiler);
        let repeat = scratch.join("1");
        let Step { line, .. } = self.step(scratch, &repeat)?;
        let mut rows = vec![format!("profiler: {}", profiler.name())];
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
        let sampler = profiler.sampler_line("PID");
        rows.extend(sampler.map(|line| format!("attach:   {line}")));
        Ok(rows
            .join("\n")
            .replace(&scratch.display().to_string(), "SCRATCH"))
    }
}
