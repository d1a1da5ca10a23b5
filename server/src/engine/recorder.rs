//! Records a command, stores its run, and opens that against the previous one.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::config::{Role, WorkspaceConfig};
use super::enclosing::enclosing_workspace;
use super::load::Recording;
use super::request::{BaselineRequest, Request};
use super::snapshot::Snapshot;
use super::sources::Engine;
use crate::model::Code;
use crate::record::{self, CommandLine, Plan, Session, Tell};
use crate::source::Effort;
use crate::store::Store;

/// What `profhint record` is asked to do.
pub struct RecordOptions {
    /// `None` for the last command again.
    pub command: Option<Vec<OsString>>,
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

    /// The words of a command that was typed as one.
    pub fn split(typed: &str) -> Result<Vec<String>> {
        record::split(typed)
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
        let mut request = match &options.command {
            None => record::Request::last(&Store::of(&root))?,
            Some(words) => record::Request {
                line: CommandLine::parse(words)?,
                folder: options.folder.clone(),
                with: None,
                memory: false,
                repeat: 1,
                python: None,
            },
        };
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
        if request.folder != options.folder {
            request.line.set("PWD", &request.folder);
        }
        Ok(Self {
            plan: Plan::new(&request, &root)?,
            request,
            root,
            name: options.name,
        })
    }

    /// Runs the command, and gives its run to `show`. The result is the program's exit status,
    /// whatever became of its profile.
    pub fn record(
        &self,
        tell: Tell,
        show: impl FnOnce(Result<Snapshot>) + Send,
    ) -> Result<ExitCode> {
        // If this fails, so will storing the run, which says so.
        self.request.keep(&Store::of(&self.root)).ok();
        let (mut config, _) = WorkspaceConfig::read(self.root.clone());
        // These two are meant for the project's usual profile, and the summary is of this run.
        config.settings.metric = None;
        config.settings.baseline = None;
        let mut engine = Engine::new(config, Box::new(|_, _| {}));
        let mut options = (engine.loader).options(&[], Role::Baseline { revision: None });
        let reading = Recording::reading_for_capture(&mut options);
        let mut session = Session::new(&self.plan, &self.root, reading, tell)?;
        let status = session.run()?;
        let capture = session.capture();
        session.shielded(|| {
            let recording = capture.map(|capture| Recording::of_capture(capture, options));
            show(recording.map(|it| open(it, &mut engine, self.name.as_deref(), tell)));
        });
        drop(session);
        Ok(record::exit_like(status))
    }
}

fn open(mut recording: Recording, engine: &mut Engine, name: Option<&str>, tell: Tell) -> Snapshot {
    let run = recording.place(Effort::Full);
    let stored = engine.loader.store.write(&run.info, &run.run);
    let named =
        stored.and_then(|()| name.map_or(Ok(()), |name| engine.name_run(&run.info.id, name)));
    if let Err(error) = named {
        tell(&Code::NotStored.warning(error.context("the run is not kept")));
    }
    let request = Request {
        baseline: BaselineRequest::ConfiguredOrPrevious,
        ..Request::default()
    };
    engine.open(&run, &request)
}
