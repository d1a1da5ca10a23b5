//! Sends what the stages log to standard error and to the editor.
//!
//! `info` is each load, `debug` each decision about a file, and `trace` each one about a function.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, MakeWriter};
use tracing_subscriber::prelude::*;

/// Holds a level, or levels by module as in `info,profhint::place=trace`. It outranks `-v`.
const VARIABLE: &str = "PROFHINT_LOG";

/// Takes each line of the editor's log.
pub type EditorLog = Box<dyn Fn(Level, String) + Send + Sync>;

/// `verbosity` is the number of times that `-v` was given. Fails with a message for the user if
/// the variable makes no sense, and then logs as if it were not set.
pub fn start(verbosity: u8, editor: Option<EditorLog>) -> Result<(), String> {
    let ours = |level| Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let by_flag = match verbosity {
        0 => LevelFilter::OFF,
        1 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    let variable = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty());
    let by_variable = variable.as_deref().map(parse).transpose();
    let to_stderr = fmt::layer()
        .with_writer(io::stderr)
        .with_timer(fmt::time::uptime())
        .log_internal_errors(false)
        .with_filter(
            by_variable
                .clone()
                .ok()
                .flatten()
                .unwrap_or_else(|| ours(by_flag)),
        );
    let to_editor = editor.map(|send| {
        fmt::layer()
            .with_writer(Lines(send))
            .without_time()
            .with_level(false)
            .with_filter(ours(LevelFilter::DEBUG))
    });
    tracing_subscriber::registry()
        .with(to_stderr)
        .with(to_editor)
        .try_init()
        .ok();
    by_variable.map(drop)
}

/// The library takes any unknown word for a module's name, which would log nothing and say nothing.
fn parse(text: &str) -> Result<Targets, String> {
    let is_ours = |targets: &Targets| {
        targets
            .iter()
            .all(|(module, _)| module.starts_with(env!("CARGO_CRATE_NAME")))
    };
    text.parse().ok().filter(is_ours).ok_or_else(|| {
        format!(
            "{VARIABLE} is `{text}`; use info, debug, trace, or the like of `profhint::place=trace`"
        )
    })
}

/// Makes a `Line` for each event.
struct Lines(EditorLog);

/// The formatter writes a whole event at once.
struct Line<'a>(&'a EditorLog, Level);

impl<'a> MakeWriter<'a> for Lines {
    type Writer = Line<'a>;

    fn make_writer(&'a self) -> Line<'a> {
        Line(&self.0, Level::INFO)
    }

    fn make_writer_for(&'a self, event: &Metadata) -> Line<'a> {
        Line(&self.0, *event.level())
    }
}

impl Write for Line<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0)(self.1, String::from_utf8_lossy(bytes).trim_end().to_owned());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
