//! `profhint record`.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use super::input::workspace_root;
use super::terminal::{DEFAULT_WIDTH, report, tell};
use super::values::{TextOrJson, duration, length};
use crate::engine::{Outcome, RecordOptions, Recorder, Snapshot, Subject};
use crate::model::Bounds;
use crate::queries::{Query, SavedFiles, after_recording};
use crate::render::{Words, outcome};

const SERVICES: &str = "Services";

#[derive(clap::Parser)]
pub struct Arguments {
    /// The profiler [default: the best that is installed and allowed]
    #[arg(long, value_name = "PROFILER", value_parser = PossibleValuesParser::new(Recorder::profilers()))]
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
    /// The Python whose environment a bare command takes [default: the active one, else the project's]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// Of the summary. JSON has the keys of `profhint compare`, and needs --output
    #[arg(long, value_enum, requires_if("json", "output"))]
    format: Option<TextOrJson>,
    /// Write the summary to this file too, such as /dev/fd/3. Standard output and error are the program's
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print what would be run, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the last command again, in its folder and with its options
    #[arg(long, conflicts_with = "command")]
    again: bool,
    /// The workspace that the run belongs to [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Join a running process of yours, with its children. `profhint processes` lists them
    #[arg(long, conflicts_with_all = ["command", "again", "url"], help_heading = SERVICES)]
    pid: Option<u32>,
    /// Fetch from Go's /debug/pprof, or any address that answers with a profile. PROFHINT_HEADER may hold a header to send
    #[arg(long, conflicts_with_all = ["command", "again", "with"], help_heading = SERVICES)]
    url: Option<String>,
    /// Wait until the service listens, and record only while this shell command runs
    #[arg(long, value_name = "COMMAND", help_heading = SERVICES)]
    load: Option<String>,
    /// Stop after so long, such as 10s. A program that was started for this is then ended
    #[arg(long = "for", value_name = "TIME", value_parser = length, help_heading = SERVICES)]
    time: Option<Duration>,
    /// How long the service has in which to listen. With 0 the load starts in any case [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = SERVICES)]
    wait: Option<Duration>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present_any = ["again", "pid", "url"])]
    command: Vec<OsString>,
}

impl Arguments {
    /// An editor passes on what was typed as one word, which may start with options.
    fn typed(&self) -> Result<Option<Self>> {
        let Some(words) = Recorder::typed_words(&self.command)? else {
            return Ok(None);
        };
        let typed = Self::parse_from(["profhint record".to_owned()].into_iter().chain(words));
        Ok(Some(Self {
            with: typed.with.or(self.with.clone()),
            memory: typed.memory || self.memory,
            repeat: typed.repeat.or(self.repeat),
            name: typed.name.or(self.name.clone()),
            python: typed.python.or(self.python.clone()),
            format: typed.format.or(self.format),
            output: typed.output.or(self.output.clone()),
            dry_run: typed.dry_run || self.dry_run,
            root: typed.root.or(self.root.clone()),
            load: typed.load.or(self.load.clone()),
            time: typed.time.or(self.time),
            wait: typed.wait.or(self.wait),
            ..typed
        }))
    }

    fn subject(&self) -> Subject {
        match (self.pid, &self.url) {
            (Some(id), _) => Subject::Process(id),
            (_, Some(url)) => Subject::Address(url.clone()),
            _ if self.again => Subject::Again,
            _ => Subject::Command(self.command.clone()),
        }
    }
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let typed = arguments.typed()?;
    let arguments = typed.as_ref().unwrap_or(arguments);
    // The command's folder is about to be entered.
    let output = arguments
        .output
        .as_deref()
        .map(std::path::absolute)
        .transpose()?;
    let recorder = Recorder::new(RecordOptions {
        subject: arguments.subject(),
        bounds: Bounds {
            load: arguments.load.clone(),
            time: arguments.time,
            patience: arguments.wait,
        },
        folder: workspace_root(Path::new("."))?,
        root: arguments.root.as_deref().map(workspace_root).transpose()?,
        with: arguments.with.clone(),
        memory: arguments.memory,
        repeat: arguments.repeat.map(usize::from),
        name: arguments.name.clone(),
        python: arguments.python.clone(),
    })?;
    let plan = &recorder.plan;
    plan.notes.iter().for_each(report);
    if arguments.dry_run {
        writeln!(out, "{}", plan.dry_run()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    // So an earlier summary cannot pass for that of a run which has none.
    let create = |path: PathBuf| {
        File::create(&path).with_context(|| format!("{} cannot be written", path.display()))
    };
    let mut file = output.map(create).transpose()?;
    let is_json = matches!(arguments.format, Some(TextOrJson::Json));
    tell(
        &format!("recording with {}", plan.profiler()),
        &(plan.shown.clone() + &plan.until()),
    );
    recorder.record(report, |snapshot| {
        let done = snapshot.and_then(|snapshot| {
            let summary = summarise(snapshot.clone());
            match &mut file {
                Some(file) if is_json => {
                    outcome::write_json(&Outcome::of_recording(snapshot), file)
                }
                Some(file) => Ok(writeln!(file, "{summary}")?),
                None => Ok(()),
            }
        });
        done.unwrap_or_else(|error| tell("error", &format!("{error:#}")));
    })
}

/// On standard error, since standard output is the program's. Returns it too.
fn summarise(snapshot: Snapshot) -> String {
    let words = Words(Query::new(Arc::new(snapshot), None, SavedFiles));
    let size = console::Term::stderr().size_checked();
    let width = size.map_or(DEFAULT_WIDTH, |(_, columns)| columns.into());
    let summary = words.summary_of_run(width);
    writeln!(std::io::stderr(), "\n{summary}").ok();
    after_recording(&words.snapshot).iter().for_each(report);
    summary
}
