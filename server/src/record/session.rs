//! Runs a plan: starts the command, lets its processes through the gate, and collects the files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::binary::has_debug_info;
use super::capture::Capture;
use super::command_line::CommandLine;
use super::gate::{self, Waiting};
use super::plan::{PROFILES, Plan, SCRIPTS};
use super::profilers::Sampler;
use super::signals::{self, Signals};
use crate::discover::display_path;
use crate::model::{Code, Diagnostic, Witnessed};
use crate::source::{Files, find_commit, take_texts};
use crate::store::{Ending, RecordedBy};

/// How often the gate, the signals and the program are looked at.
const POLL: Duration = Duration::from_millis(5);
/// After Ctrl-C a build tool ends at once, while its child may still be writing a profile.
const LAST_WRITES: Duration = Duration::from_secs(3);

/// Tells the user something at once.
pub type Tell = fn(&Diagnostic);

/// One use of `profhint record`. Its files go when it is dropped.
pub struct Session<'a> {
    plan: &'a Plan,
    root: &'a Path,
    tell: Tell,
    scratch: TempDir,
    signals: Signals,
    witnessed: Option<Witnessed>,
    commit: Option<String>,
    /// The folder of each repeat that counts.
    repeats: Vec<PathBuf>,
    is_interrupted: bool,
    /// That of the first repeat.
    ending: Ending,
    /// The command's processes that have passed the gate.
    passed: usize,
    has_failed_to_attach: bool,
    told: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(plan: &'a Plan, root: &'a Path, tell: Tell) -> Result<Self> {
        Ok(Self {
            plan,
            root,
            tell,
            scratch: TempDir::with_prefix("profhint-").context("there is no temporary folder")?,
            signals: Signals::catch()?,
            witnessed: None,
            commit: find_commit(root, "HEAD").ok(),
            repeats: Vec::new(),
            is_interrupted: false,
            ending: Ending::Failed,
            passed: 0,
            has_failed_to_attach: false,
            told: Vec::new(),
        })
    }

    /// Returns the status of the last repeat. One that is interrupted, or ends otherwise than the
    /// first, is the last, and counts only if it is also the first.
    pub fn run(&mut self) -> Result<ExitStatus> {
        let mut first = None;
        loop {
            let number = self.repeats.len() + 1;
            let folder = self.scratch.path().join(number.to_string());
            let steps = self.plan.steps(&folder)?;
            if let Some(build) = steps.build.filter(|_| number == 1) {
                let status = self.supervise(&build, &folder)?;
                if !status.success() {
                    return Ok(status);
                }
            }
            if !self.plan.may_build() {
                self.take_source();
            }
            let status = self.supervise(&steps.run, &folder)?;
            gate::close(&folder);
            if let Err(error) = self.plan.profiler.finish(&folder, &folder.join(PROFILES)) {
                self.warn_once(format!("{error:#}"));
            }
            let is_alike = *first.get_or_insert(status) == status && !self.is_interrupted;
            if number == 1 {
                self.ending = match status.success() {
                    _ if self.is_interrupted => Ending::Interrupted,
                    true => Ending::Succeeded,
                    false => Ending::Failed,
                };
            }
            if number == 1 || is_alike {
                self.repeats.push(folder);
            } else {
                self.warn_once(format!("repeat {number} ended early, and is left out"));
            }
            let has_run = self.passed > 0 || !self.plan.may_build();
            if !is_alike || !has_run || number == self.plan.repeats {
                return Ok(status);
            }
        }
    }

    /// After a build and before the program, since the user may edit during either.
    fn take_source(&mut self) {
        let files = Files::new(self.root, &[]);
        self.witnessed.get_or_insert_with(|| take_texts(&files));
    }

    fn supervise(&mut self, line: &CommandLine, folder: &Path) -> Result<ExitStatus> {
        let mut command = line.to_command(&self.plan.folder);
        let mut child = command
            .spawn()
            .with_context(|| format!("{} did not start", line.words[0].display()))?;
        let mut processes = Vec::new();
        let status = loop {
            if let Some(signal) = self.signals.pass_on(Some(child.id())) {
                self.is_interrupted = true;
                // Node's hook reads this.
                fs::write(folder.join("signal"), signal).ok();
            }
            if let Some(status) = child.try_wait()? {
                break status;
            }
            for process in gate::waiting(folder) {
                self.admit(&process, folder, &mut processes);
            }
            std::thread::sleep(POLL);
        };
        self.is_interrupted |= self.signals.pass_on(None).is_some();
        let ended = Instant::now();
        let is_writing =
            |(id, sampler): &(u32, Option<_>)| sampler.is_none() && signals::is_alive(*id);
        while self.is_interrupted
            && processes.iter().any(is_writing)
            && ended.elapsed() < LAST_WRITES
        {
            std::thread::sleep(POLL);
        }
        for mut sampler in processes.into_iter().filter_map(|(_, sampler)| sampler) {
            if let Some(complaint) = sampler.stop() {
                tracing::info!(complaint, "a profiler failed");
            }
        }
        Ok(status)
    }

    fn admit(&mut self, process: &Waiting, folder: &Path, known: &mut Vec<(u32, Option<Sampler>)>) {
        self.take_source();
        self.passed += 1;
        // A process comes again if it has replaced its program, which its sampler does not know.
        known.retain_mut(|(id, sampler)| {
            *id != process.id && !sampler.as_mut().is_some_and(Sampler::has_ended)
        });
        if process.program.starts_with(self.root) && has_debug_info(&process.program) == Some(false)
        {
            self.warn_once(format!(
                "{} has no debug information, so its costs will have no lines; build it with -g",
                display_path(&process.program, self.root)
            ));
        }
        let output =
            folder
                .join(PROFILES)
                .join(format!("{}-{}", self.plan.profiler(), self.passed));
        match self.plan.profiler.attach(process, &output) {
            Ok(sampler) => known.push((process.id, sampler)),
            Err(error) => {
                fs::remove_file(output).ok();
                self.has_failed_to_attach = true;
                self.warn_once(format!(
                    "{} could not attach: {error:#}",
                    self.plan.profiler()
                ));
            }
        }
    }

    fn warn_once(&mut self, warning: String) {
        if !self.told.contains(&warning) {
            (self.tell)(&Code::Profiler.warning(&warning));
            self.told.push(warning);
        }
    }

    /// Why there is no cost to show.
    pub fn why_nothing(&self) -> String {
        let why = match self.passed {
            0 if self.repeats.is_empty() || self.plan.may_build() => "no program was started",
            _ if self.has_failed_to_attach => {
                "the profiler could not attach; try another, with --with"
            }
            _ if self.ending == Ending::Failed => "the command failed before there was any cost",
            _ => self.plan.profiler.why_nothing(),
        };
        format!("nothing was recorded: {why}")
    }

    /// What was recorded. `None` if the profiler wrote nothing.
    pub fn capture(&mut self) -> Option<Capture> {
        let repeats = self
            .repeats
            .iter()
            .map(|folder| files_in(&folder.join(PROFILES)));
        let repeats: Vec<_> = repeats.filter(|files| !files.is_empty()).collect();
        let mut witnessed = self.witnessed.take().filter(|_| !repeats.is_empty())?;
        let lists = self
            .repeats
            .iter()
            .flat_map(|folder| files_in(&folder.join(SCRIPTS)));
        for list in lists.filter_map(|path| fs::read(path).ok()) {
            let mut scripts = serde_json::from_slice(&list).unwrap_or_default();
            witnessed.scripts.append(&mut scripts);
        }
        Some(Capture {
            repeats,
            command: self.plan.line.spelt(),
            by: RecordedBy {
                profiler: self.plan.profiler().to_owned(),
                folder: display_path(&self.plan.folder, self.root),
                ending: self.ending,
            },
            metric: self.plan.profiler.metric(self.plan.measure),
            is_of_cpu: self.plan.profiler.samples_only_cpu(),
            commit: self.commit.clone(),
            ended: SystemTime::now(),
            witnessed,
        })
    }

    /// Does some work while a stray Ctrl-C is ignored. A second one ends profhint.
    pub fn shielded<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let worker = scope.spawn(work);
            let mut is_warned = false;
            while !worker.is_finished() {
                if self.signals.pass_on(None).is_some() {
                    if std::mem::replace(&mut is_warned, true) {
                        fs::remove_dir_all(self.scratch.path()).ok();
                        std::process::exit(signals::INTERRUPTED);
                    }
                    let note = Code::Profiler.note("reading the profile");
                    (self.tell)(&note.remedy("press Ctrl-C again to give it up"));
                }
                std::thread::sleep(POLL);
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Those that are not empty, in the order of their names.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let filled = entries.filter(|entry| entry.metadata().is_ok_and(|file| file.len() > 0));
    let mut paths: Vec<_> = filled.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
