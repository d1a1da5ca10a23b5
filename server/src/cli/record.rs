//! `profhint record`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use super::input::workspace_root;
use super::loading::previous_run;
use super::summary;
use super::terminal::tell;
use crate::discover::{LoadError, enclosing_workspace};
use crate::engine::{PlacedRun, Recording};
use crate::engine::{Settings, WorkspaceConfig};
use crate::record::Capture;
use crate::record::{CommandLine, Plan, Request, Session, exit_like, profiler_names, split};
use crate::source::Effort;
use crate::store::Store;

#[derive(clap::Parser)]
pub struct Arguments {
    /// The profiler [default: the best that is installed and allowed]
    #[arg(long, value_name = "PROFILER", value_parser = PossibleValuesParser::new(profiler_names()))]
    with: Option<String>,
    /// Record allocations instead of time
    #[arg(long)]
    memory: bool,
    /// Run N times, keep the mean, and measure how much runs differ
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    repeat: Option<u8>,
    /// Name the run, which also keeps it for good
    #[arg(long)]
    name: Option<String>,
    /// Print what would be run, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the last command again, in its folder and with its options
    #[arg(long, conflicts_with = "command")]
    again: bool,
    /// The workspace that the run belongs to [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "again")]
    command: Vec<OsString>,
}

impl Arguments {
    /// An editor passes on what was typed as one word, which may start with options.
    fn typed(&self) -> Result<Option<Self>> {
        let text = match &self.command[..] {
            [only] if !Path::new(only).is_file() => only.to_str(),
            _ => None,
        };
        let Some(text) = text.filter(|text| text.contains(' ') || text.starts_with('-')) else {
            return Ok(None);
        };
        let typed = Self::parse_from(
            ["profhint record".to_owned()]
                .into_iter()
                .chain(split(text)?),
        );
        Ok(Some(Self {
            with: typed.with.or(self.with.clone()),
            memory: typed.memory || self.memory,
            repeat: typed.repeat.or(self.repeat),
            name: typed.name.or(self.name.clone()),
            dry_run: typed.dry_run || self.dry_run,
            root: typed.root.or(self.root.clone()),
            ..typed
        }))
    }

    fn request(&self, store: &Store, here: PathBuf) -> Result<Request> {
        let last = self.again.then(|| Request::last(store)).transpose()?;
        let mut request = match last {
            Some(last) => last,
            None => Request {
                line: CommandLine::parse(&self.command)?,
                folder: here,
                with: None,
                memory: false,
                repeat: 1,
            },
        };
        request.with = self.with.clone().or(request.with);
        request.memory |= self.memory;
        request.repeat = self.repeat.map_or(request.repeat, usize::from);
        Ok(request)
    }
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let typed = arguments.typed()?;
    let arguments = typed.as_ref().unwrap_or(arguments);
    let here = workspace_root(Path::new("."))?;
    let root = match &arguments.root {
        Some(root) => workspace_root(root)?,
        None => enclosing_workspace(&here),
    };
    let store = Store::of(&root);
    let mut request = arguments.request(&store, here.clone())?;
    arguments
        .name
        .as_deref()
        .map(Store::check_name)
        .transpose()?;
    std::env::set_current_dir(&request.folder)
        .with_context(|| format!("{} cannot be entered", request.folder.display()))?;
    if request.folder != here {
        request.line.set("PWD", &request.folder);
    }
    let plan = Plan::new(&request)?;
    plan.notes.iter().for_each(|note| tell("note", note));
    if arguments.dry_run {
        writeln!(out, "{}", plan.dry_run()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    tell(
        &format!("recording with {}", plan.profiler()),
        &plan.line.spelt(),
    );
    // If this fails, so will storing the run, which says so.
    request.keep(&store).ok();
    let mut session = Session::new(&plan, &root, tell)?;
    let status = session.run()?;
    let (capture, why_nothing) = (session.capture(), session.why_nothing());
    let outcome = session.shielded(|| {
        let (settings, _) = Settings::from_file(&root).unwrap_or_default();
        let config = WorkspaceConfig {
            root: root.clone(),
            settings,
            ..Default::default()
        };
        let config = config.for_baseline(None);
        let run = capture.map(|capture| place(capture, &config)).transpose()?;
        let run = run.flatten().context(why_nothing)?;
        keep(&run, &store, arguments.name.as_deref());
        summary::tell_of(&run, previous_run(&run, &config).as_ref(), &config)
    });
    // From here on the exit status is the program's, whatever became of its profile.
    if let Err(error) = outcome {
        tell("error", &format!("{error:#}"));
    }
    drop(session);
    Ok(exit_like(status))
}

/// `None` if it has no cost.
fn place(capture: Capture, config: &WorkspaceConfig) -> Result<Option<PlacedRun>> {
    let options = config.load_options(&[], Default::default())?;
    match Recording::of_capture(capture, options) {
        Ok(mut recording) => Ok(Some(recording.place(Effort::Full))),
        Err(LoadError::NoCost { .. } | LoadError::StillBeingWritten { .. }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn keep(run: &PlacedRun, store: &Store, name: Option<&str>) {
    let named = |()| name.map_or(Ok(()), |name| store.name(&store.find(&run.info.id)?, name));
    if let Err(error) = store.write(&run.info, &run.run).and_then(named) {
        tell("warning", &format!("the run is not kept: {error:#}"));
    }
}
