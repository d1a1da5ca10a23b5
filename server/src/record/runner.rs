//! Runs the builds and the rounds of a comparison, with their output kept from the user's screen.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use super::command_line::CommandLine;
use super::input::Input;
use super::plan::{Plan, Step};
use super::scratch::Scratch;
use super::session::Session;
use super::signals::{self, Signals};
use super::stint::Stint;
use super::stopping::end_politely;
use super::streams::Streams;
use super::supervisor::LISTING;
use super::{bare, benchmarks, family};
use crate::copies::Relocation;
use crate::model::Clock;
use crate::store::Ending;

/// How often a running command is looked at. Its time is not taken from that.
const POLL: Duration = Duration::from_millis(5);
/// So many bytes are shown of what a command said before it failed.
const LAST_WORDS: u64 = 4000;
/// Output is read in pieces of a line, or of so many bytes.
const LONGEST_LINE: u64 = 1 << 16;

/// The user has asked for an end.
#[derive(Debug)]
pub struct Interrupted;

/// A command that did not succeed, and the end of what it printed.
#[derive(Debug)]
pub struct Failure {
    pub ending: Ending,
    pub is_of_load: bool,
    pub said: String,
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("it was interrupted")
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let who = if self.is_of_load { "its load" } else { "it" };
        write!(out, "{who} {}", self.ending.in_words())
    }
}

impl std::error::Error for Interrupted {}
impl std::error::Error for Failure {}

/// What a run has printed on standard output.
pub struct Printed {
    /// `None` for nothing. The side's folder is taken out first.
    pub digest: Option<u64>,
    /// The time of one operation of each benchmark, in nanoseconds.
    pub operations: Vec<f64>,
}

pub struct Runner {
    signals: Signals,
    input: Input,
    scratch: Scratch,
    is_interrupted: bool,
}

impl Runner {
    /// `copies` is removed if profhint is killed.
    pub fn new(copies: &Path) -> Result<Self> {
        family::adopt_orphans();
        let (mut signals, scratch) = (Signals::catch()?, Scratch::new()?);
        signals.guard_folder(copies);
        signals.guard_folder(scratch.path());
        Ok(Self {
            signals,
            input: Input::for_repeats(usize::MAX),
            scratch,
            is_interrupted: false,
        })
    }

    /// Fails with `Interrupted` once the user has asked for an end.
    pub fn go_on(&mut self) -> Result<()> {
        self.is_interrupted |= self.signals.pass_on();
        ensure!(!self.is_interrupted, Interrupted);
        Ok(())
    }

    fn files(&self) -> [PathBuf; 2] {
        ["output", "errors"].map(|name| self.scratch.path().join(name))
    }

    fn streams(&self, has_input: bool) -> Result<Streams> {
        let [output, errors] = self.files().map(File::create);
        Ok(Streams {
            input: match has_input && !std::io::stdin().is_terminal() {
                true => self.input.rewind()?,
                false => Stdio::null(),
            },
            output: Some(output?),
            errors: Some(errors?),
        })
    }

    pub fn build(&mut self, line: &CommandLine, folder: &Path) -> Result<()> {
        self.run(line, folder, false)
    }

    /// The build that the command does itself before it can be run, if any.
    pub fn prepare(&mut self, session: &Session) -> Result<()> {
        (session.build()).map_or(Ok(()), |step| self.build(&step.line, &step.folder))
    }

    /// One run with no profiler.
    pub fn time(&mut self, session: &Session) -> Result<Clock> {
        let folder = self.scratch.path().join("bare");
        let step = session.bare_step(&bare::launcher(&folder)?)?;
        bare::reset(&folder, &step.wrapping)?;
        if session.plan.load.is_some() {
            return self.serve(session.plan, &step, &folder);
        }
        self.run(&step.line, &step.folder, true)?;
        bare::clock(&folder).context("the command started no program")
    }

    /// One more repeat of a session.
    pub fn profile(&mut self, session: &mut Session) -> Result<Clock> {
        self.go_on()?;
        let (status, repeat) = session.repeat_if_whole(self.streams(true)?)?;
        self.judge(status, repeat.terms.has_load_failed)
            .map(|()| repeat.clock)
    }

    /// Starts a service, times its load, and ends it. `folder` is that of its launcher.
    fn serve(&mut self, plan: &Plan, step: &Step, folder: &Path) -> Result<Clock> {
        self.go_on()?;
        let (mut streams, older) = (self.streams(true)?, family::list_ids(0));
        let mut stint = Stint::new(plan, &[], streams.for_load(true)?);
        let mut child = self.start(&step.line, &step.folder, streams)?;
        let mut watch = || loop {
            self.go_on()?;
            let (mut processes, status) = (family::list(child.id()), child.try_wait()?);
            processes.retain(|it| !older.contains(&it.id));
            self.judge(status.unwrap_or_default(), false)?;
            ensure!(
                status.is_none() || !processes.is_empty() || stint.has_begun(),
                "the service ended before it listened"
            );
            // A build is no part of the time in which the service must listen.
            if plan.may_build() && !bare::has_program(folder) {
                stint.start_anew(&[]);
            } else if stint.advance(&processes)? {
                return stint.spent().context("the load was not run");
            }
            self.signals.guard_load(stint.loading());
            std::thread::sleep(LISTING);
        };
        let spent = watch();
        drop(stint);
        self.signals.guard_load(None);
        end_politely(&mut child, &older, || self.go_on().is_err());
        self.signals.direct_to(None);
        let spent = spent?;
        self.judge(spent.load.unwrap_or_default(), true)
            .map(|()| spent.clock)
    }

    fn start(&mut self, line: &CommandLine, folder: &Path, streams: Streams) -> Result<Child> {
        let started = streams.attach(&mut line.to_command(folder)).spawn();
        let child =
            started.with_context(|| format!("{} did not start", line.words[0].display()))?;
        self.signals.direct_to(Some(child.id()));
        Ok(child)
    }

    fn run(&mut self, line: &CommandLine, folder: &Path, has_input: bool) -> Result<()> {
        self.go_on()?;
        let mut child = self.start(line, folder, self.streams(has_input)?)?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            // It works in a copy that is about to go, so it has nothing to save.
            if self.go_on().is_err() {
                family::kill(child.id());
                child.kill().ok();
            }
            std::thread::sleep(POLL);
        };
        self.signals.direct_to(None);
        self.judge(status, false)
            .inspect_err(|_| family::kill(child.id()))
    }

    fn judge(&mut self, status: ExitStatus, is_of_load: bool) -> Result<()> {
        self.go_on()?;
        let ending = signals::ending(status);
        let said = || self.files().iter().flat_map(|file| end_of(file)).collect();
        ensure!(
            ending == Ending::Success,
            Failure {
                ending,
                is_of_load,
                said: said()
            }
        );
        Ok(())
    }

    /// Of the last run. `outwards` leads from its side to the user's folder.
    pub fn printed(&self, outwards: &Relocation) -> Result<Printed> {
        let mut output = BufReader::new(File::open(&self.files()[0])?);
        let (mut digest, mut operations, mut line) = (None, Vec::new(), Vec::new());
        while output
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            let digest = digest.get_or_insert_with(Xxh3::new);
            match str::from_utf8(&line) {
                Ok(text) => {
                    digest.update(outwards.text(text).as_bytes());
                    operations.extend(benchmarks::time_of_an_operation(text));
                }
                Err(_) => digest.update(&line),
            }
            line.clear();
        }
        Ok(Printed {
            digest: digest.map(|it| it.digest()),
            operations,
        })
    }
}

fn end_of(path: &Path) -> std::io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(LAST_WORDS),
    ))?;
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.lines().flat_map(|line| [line, "\n"]).collect())
}
