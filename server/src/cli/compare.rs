//! `profhint compare`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;
use console::Term;

use super::input::workspace_root;
use super::terminal::{DEFAULT_WIDTH, GATE_FAILED, report, tell, terminal_width};
use super::values::{duration, percentage};
use crate::engine::{CompareOptions, Experiment, Recorder, Stage};
use crate::model::{Bounds, Diagnostic};
use crate::queries::after_comparing;
use crate::render::outcome::{self, Format};
use crate::render::text::printable;

/// The exit status after Ctrl-C.
const INTERRUPTED: u8 = 130;
const DEFAULT_BUDGET: Duration = Duration::from_secs(60);

#[derive(clap::Parser)]
pub struct Arguments {
    /// A git revision [default: HEAD if files have changed, else where the branch left the default branch, else the commit before]
    base: Option<String>,
    /// Build each side with this shell command. Cargo and Go need none
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// The command is a service: wait until it listens, and time this shell command against it
    #[arg(long, value_name = "COMMAND")]
    load: Option<String>,
    /// How long the service has in which to listen. With 0 the load starts in any case [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    wait: Option<Duration>,
    /// The most time to spend on runs, such as 90s or 5m [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// Exit with 3 if the loss is real, and its estimate is above this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// The profiler that finds the lines. With callgrind, one round is exact
    #[arg(long, value_name = "PROFILER", value_parser = PossibleValuesParser::new(Recorder::profilers()))]
    with: Option<String>,
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Link this path into both sides, in place of a copy. What they write there lands on your files
    #[arg(long, value_name = "PATH")]
    share: Vec<PathBuf>,
    /// Leave this path out of both sides
    #[arg(long, value_name = "PATH")]
    skip: Vec<PathBuf>,
    /// The Python whose environment a bare command takes [default: the active one, else the project's]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// The workspace that the runs belong to [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Arguments {
    /// An editor passes on what was typed as one word, which may start with options and `--`.
    fn with_typed(self) -> Result<Self> {
        let Some(mut words) = Recorder::typed_words(&self.command)? else {
            return Ok(self);
        };
        if !words.first().is_some_and(|first| first.starts_with('-')) {
            words.insert(0, "--".to_owned());
        }
        let typed = Self::parse_from(["profhint compare".to_owned()].into_iter().chain(words));
        Ok(Self {
            build: typed.build.or(self.build),
            load: typed.load.or(self.load),
            wait: typed.wait.or(self.wait),
            budget: typed.budget.or(self.budget),
            fail_above: typed.fail_above.or(self.fail_above),
            with: typed.with.or(self.with),
            share: [typed.share, self.share].concat(),
            skip: [typed.skip, self.skip].concat(),
            command: typed.command,
            ..self
        })
    }
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let arguments = arguments.with_typed()?;
    let experiment = Experiment::new(CompareOptions {
        base: arguments.base,
        command: arguments.command,
        build: arguments.build,
        bounds: Bounds {
            load: arguments.load,
            time: None,
            patience: arguments.wait,
        },
        budget: arguments.budget.unwrap_or(DEFAULT_BUDGET),
        with: arguments.with,
        python: arguments.python,
        folder: workspace_root(Path::new("."))?,
        root: arguments.root.as_deref().map(workspace_root).transpose()?,
        shared: arguments.share,
        skipped: arguments.skip,
    })?;
    tell("comparing with", &experiment.base());
    let outcome = experiment.run(report_once, &|stage| show(Some(stage)));
    show(None);
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(error) if Experiment::is_interruption(&error) => {
            tell("interrupted", "nothing is known yet");
            return Ok(ExitCode::from(INTERRUPTED));
        }
        Err(error) => {
            for line in Experiment::last_words(&error).unwrap_or_default().lines() {
                writeln!(std::io::stderr(), "{}", printable(line)).ok();
            }
            return Err(error);
        }
    };
    outcome
        .snapshot
        .iter()
        .flat_map(after_comparing)
        .for_each(|it| report_once(&it));
    let limit = (arguments.fail_above).filter(|&limit| outcome.is_slower_by(limit));
    let width = terminal_width().unwrap_or(DEFAULT_WIDTH);
    let written = outcome::write(&outcome, arguments.format, width, limit.is_some(), out);
    // A closed pipe must not open the gate, so that error waits.
    let written = written.and_then(|()| Ok(out.flush()?));
    if let Some(limit) = limit {
        tell("failed", &format!("the loss is above {limit}%"));
        return Ok(ExitCode::from(GATE_FAILED));
    }
    written.map(|()| {
        ExitCode::from(if outcome.is_interrupted {
            INTERRUPTED
        } else {
            0
        })
    })
}

/// Replaces the line of progress, on a terminal.
fn show(stage: Option<Stage>) {
    let terminal = Term::stderr();
    if terminal.is_term() {
        let text = stage.map(outcome::stage).unwrap_or_default();
        let text =
            console::truncate_str(&text, usize::from(terminal.size().1).saturating_sub(1), "");
        (terminal
            .clear_line()
            .and_then(|()| terminal.write_str(&text)))
        .ok();
    }
}

/// Both sides mostly have the same to say.
fn report_once(diagnostic: &Diagnostic) {
    static TOLD: Mutex<Vec<Diagnostic>> = Mutex::new(Vec::new());
    let mut told = TOLD.lock().unwrap_or_else(PoisonError::into_inner);
    if !told.contains(diagnostic) {
        show(None);
        report(diagnostic);
        told.push(diagnostic.clone());
    }
}
