//! Records a command, stores its run, and opens that against the previous one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::broadcast::while_broadcasting;
use super::config::{Role, WorkspaceConfig};
use super::enclosing::enclosing_workspace;
use super::load::Recording;
use super::placed_run::PlacedRun;
use super::request::{BaselineRequest, Request};
use super::snapshot::Snapshot;
use super::sources::Engine;
use super::stopped_early::stopped_early;
use crate::model::{Bounds, Code};
use crate::record::{self, CommandLine, Plan, Processes, Running, Session, Target, Tell};
use crate::source::Effort;
use crate::store::Store;

/// What is to be recorded.
pub enum Subject {
    Command(Vec<OsString>),
    Process(u32),
    Address(String),
    /// Whatever was recorded last.
    Again,
}

/// What `profhint record` is asked to do.
pub struct RecordOptions {
    pub subject: Subject,
    pub bounds: Bounds,
    /// The current folder and the workspace, with links resolved. The default is the one around it.
    pub folder: PathBuf,
    pub root: Option<PathBuf>,
    pub with: Option<String>,
    pub memory: bool,
    pub repeat: Option<usize>,
    pub name: Option<String>,
    pub python: Option<PathBuf>,
}

/// A command that is ready to be recorded.
pub struct Recorder {
    pub plan: Plan,
    request: record::Request,
    root: PathBuf,
    name: Option<String>,
}

impl Recorder {
    pub fn profilers() -> Vec<&'static str> {
        record::profiler_names()
    }

    /// The user's own processes, those of the workspace at or around `folder` first.
    pub fn processes(root: Option<PathBuf>, folder: &Path) -> Vec<Running> {
        Processes::now(&root.unwrap_or_else(|| enclosing_workspace(folder))).list()
    }

    /// The words of a command that was typed as one, as an editor passes it on.
    pub fn typed_words(command: &[OsString]) -> Result<Option<Vec<String>>> {
        let text = match command {
            [only] if !Path::new(only).is_file() => only.to_str(),
            _ => None,
        };
        let text = text.filter(|text| text.contains(' ') || text.starts_with('-'));
        text.map(record::split).transpose()
    }

    /// If a recording started this process for a job of its own, it does that.
    pub fn run_hidden_command(arguments: &[OsString]) -> Option<Result<ExitCode>> {
        record::run_hidden_command(arguments)
    }

    /// Chooses the profiler, and enters the command's folder.
    pub fn new(options: RecordOptions) -> Result<Self> {
        let root = options
            .root
            .unwrap_or_else(|| enclosing_workspace(&options.folder));
        let mut request = record::Request {
            folder: options.folder.clone(),
            ..Default::default()
        };
        let mut process = None;
        match options.subject {
            Subject::Command(words) => request.line = CommandLine::parse(&words)?,
            Subject::Process(id) => process = Some(Processes::now(&root).find(id)?),
            Subject::Address(typed) => request.target = Target::Address(typed),
            Subject::Again => {
                request = record::Request::last(&root)?;
                if let Target::Process(id, folder) = &request.target {
                    process = Some(Processes::now(&root).find_again(
                        *id,
                        &request.line,
                        folder.as_deref(),
                    )?);
                }
            }
        }
        if let Some(process) = process {
            (request.target, request.line) =
                (Target::Process(process.pid, process.folder), process.line);
        }
        // A new load or time takes the place of both.
        let Bounds {
            load,
            time,
            patience,
        } = options.bounds;
        if load.is_some() || time.is_some() {
            (request.bounds.load, request.bounds.time) = (load, time);
        }
        request.bounds.patience = patience.or(request.bounds.patience);
        // What is typed now outranks what was kept, where the two cannot both hold.
        let kept_with = request
            .with
            .take()
            .filter(|name| !options.memory || record::measures_memory(name));
        request.memory &= options
            .with
            .as_ref()
            .is_none_or(|name| record::measures_memory(name));
        request.memory |= options.memory;
        request.with = options.with.or(kept_with);
        request.python = options
            .python
            .map(|python| options.folder.join(python))
            .or(request.python);
        request.repeat = options.repeat.unwrap_or(request.repeat);
        options.name.as_deref().map(Store::check_name).transpose()?;
        std::env::set_current_dir(&request.folder)
            .with_context(|| format!("{} cannot be entered", request.folder.display()))?;
        Ok(Self {
            plan: Plan::new(&request, &root, request.folder != options.folder)?,
            request,
            root,
            name: options.name,
        })
    }

    /// Runs the command, and gives its run to `show`. The result is the program's exit status,
    /// whatever became of its profile, or else its load's.
    pub fn record(
        &self,
        tell: Tell,
        show: impl FnOnce(Result<Snapshot>) + Send,
    ) -> Result<ExitCode> {
        // If this fails, so will storing the run, which says so.
        self.request.keep(&self.root).ok();
        let config = WorkspaceConfig::for_recording(&self.root);
        let mut engine = Engine::new(config, Box::new(|_, _| {}));
        let mut options = (engine.loader).options(&[], Role::Baseline { revision: None });
        let reading = Recording::reading_for_capture(&mut options);
        let mut session = Session::new(&self.plan, &self.root, reading, tell)?;
        let onlooker = session.onlooker();
        let (status, announced) =
            while_broadcasting(&onlooker, &self.plan, &self.root, &options, || {
                session.run()
            });
        let status = status?;
        let capture = session.capture();
        let is_in_vain = capture.is_err() && !self.plan.starts_its_program();
        session.shielded(|| {
            show(capture.and_then(|mut capture| {
                let emptiness = capture.emptiness.take();
                let name = self.name.as_deref().filter(|_| emptiness.is_none());
                let run = keep(Recording::of_capture(capture, options), &engine, name, tell);
                let request = Request {
                    baseline: BaselineRequest::ConfiguredOrPrevious,
                    ..Request::default()
                };
                emptiness.map_or_else(|| Ok(engine.open(&run, &request)), Err)
            }));
        });
        // An editor goes from the costs so far straight to the stored run.
        drop((announced, session));
        Ok(if is_in_vain {
            ExitCode::FAILURE
        } else {
            record::exit_like(status)
        })
    }
}

/// Places a run, stores it and names it.
fn keep(mut recording: Recording, engine: &Engine, name: Option<&str>, tell: Tell) -> PlacedRun {
    let (mut run, store) = (recording.place(Effort::Full), &engine.loader.store);
    let is_early = stopped_early(&run, store);
    (run.info.recorded_by.iter_mut()).for_each(|by| by.stopped_early = is_early);
    let is_in_use = |name: &&str| is_early && store.find(name).is_ok();
    if let Some(name) = name.filter(is_in_use) {
        tell(&Code::NameTaken.note(format!("the name `{name}` stays with the run that has it")));
    }
    let name = name.filter(|name| !is_in_use(name));
    let named = store.write(&run.info, &run.run).and_then(|losses| {
        losses.iter().for_each(tell);
        name.map_or(Ok(Vec::new()), |name| engine.name_run(&run.info.id, name))
    });
    match named {
        Ok(losses) => losses.iter().for_each(tell),
        Err(error) => tell(&Code::NotStored.warning(error.context("the run is not kept"))),
    }
    run
}
