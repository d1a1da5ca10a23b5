//! The command line: arguments only, one file a command.

mod annotate;
mod export;
mod info;
mod input;
mod table;
mod tree;

use std::io::{BufWriter, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::report::text::printable;

/// Profile costs on source lines: a language server and a command line.
#[derive(Parser)]
#[command(
    version,
    propagate_version = true,
    after_help = "With no PROFILE, a command reads the newest profile under --root. `-` is standard input."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the language server on standard input and output
    Serve {
        /// Accepted for editors that pass it; it is the only transport
        #[arg(long)]
        stdio: bool,
    },
    /// Say what a profile holds, and how much of it maps to this workspace
    Info(info::Arguments),
    /// List costs by function, line, file, module or label
    Table(table::Arguments),
    /// Show the hot paths as a tree
    Tree(tree::Arguments),
    /// Print source with costs, taking callgrind_annotate's flags
    Annotate(annotate::Arguments),
    /// Convert a profile, or draw its flame graph
    Export(export::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// `serve` starts the language server, which this module does not know.
pub fn run(serve: fn() -> ExitCode) -> ExitCode {
    let command = match Arguments::parse().command {
        Command::Serve { .. } => return serve(),
        command => command,
    };
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    let outcome = dispatch(command, &mut out).and_then(|code| Ok(out.flush().map(|()| code)?));
    outcome.unwrap_or_else(|error| {
        if error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
            .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        tell("error", &format!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command, out: &mut dyn Write) -> Result<ExitCode> {
    match command {
        Command::Serve { .. } => {}
        Command::Info(arguments) => info::run(&arguments, out)?,
        Command::Table(arguments) => return table::run(&arguments, out),
        Command::Tree(arguments) => tree::run(&arguments, out)?,
        Command::Annotate(arguments) => annotate::run(arguments, out)?,
        Command::Export(arguments) => export::run(&arguments, out)?,
        Command::Completions { shell } => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "profhint", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Unlike `eprintln!`, this survives a closed standard error.
fn tell(kind: &str, message: &str) {
    writeln!(std::io::stderr(), "profhint: {kind}: {}", printable(message)).ok();
}

fn terminal_width() -> Option<usize> {
    let measured = std::io::stdout().is_terminal().then(|| console::Term::stdout().size_checked()).flatten();
    measured.map(|(_, columns)| columns.into()).or_else(|| std::env::var("COLUMNS").ok()?.parse().ok())
}

fn percentage(text: &str) -> Result<f64, String> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or_else(|| "expected a percentage, such as 2.5".to_owned())
}

fn share(text: &str) -> Result<f64, String> {
    percentage(text)
        .ok()
        .filter(|&value| value <= 100.0)
        .ok_or_else(|| "expected a percentage from 0 to 100".to_owned())
}
