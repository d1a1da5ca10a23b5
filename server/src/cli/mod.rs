//! The command line: arguments only, one file a command.

mod annotate;
mod asm;
mod compare;
mod explain;
mod export;
mod info;
mod input;
mod loading;
mod processes;
mod record;
mod runs;

mod table;
mod terminal;
mod tree;
mod values;

use std::io::{BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use terminal::tell;

use crate::engine::Recorder;

/// In bytes.
const OUTPUT_BUFFER: usize = 1 << 16;

/// Profile costs on source lines: a language server and a command line.
#[derive(Parser)]
#[command(
    version,
    propagate_version = true,
    after_help = "With no PROFILE, a command reads the newest profile under --root. \
         `-` is standard input. \
                  @latest, @previous, @ID and @NAME are stored runs."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log each load and each decision about a file; twice, about each function too
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Logging")]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Run a command under a profiler that suits it, and say what is hot and what has changed
    Record(record::Arguments),
    /// Time a command on your files and on a git revision, and say which is faster, by how much, and where
    Compare(compare::Arguments),
    /// List your running processes, for `record --pid`
    Processes(processes::Arguments),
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
    /// List the instructions of a line or a function, with their costs
    Asm(asm::Arguments),
    /// Convert a profile, or draw its flame graph
    Export(export::Arguments),
    /// Say why a file or a line has no hint, and what to do about it
    Explain(explain::Arguments),
    /// List, name or forget the stored runs of this workspace
    Runs(runs::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    // The arguments of a launch are another program's, so they are not parsed.
    if let Some(outcome) = Recorder::run_hidden_command(&Vec::from_iter(std::env::args_os())) {
        return outcome.unwrap_or_else(|error| {
            tell("error", &format!("{error:#}"));
            ExitCode::FAILURE
        });
    }
    let Arguments { command, verbose } = Arguments::parse();
    if let Command::Serve { .. } = command {
        return crate::lsp::serve(verbose);
    }
    if let Err(problem) = crate::log::start(verbose, None) {
        tell("warning", &problem);
    }
    let mut out = BufWriter::with_capacity(OUTPUT_BUFFER, std::io::stdout().lock());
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
        Command::Record(arguments) => return record::run(&arguments, out),
        Command::Compare(arguments) => return compare::run(arguments, out),
        Command::Processes(arguments) => processes::run(&arguments, out)?,
        Command::Info(arguments) => info::run(&arguments, out)?,
        Command::Table(arguments) => return table::run(&arguments, out),
        Command::Tree(arguments) => tree::run(&arguments, out)?,
        Command::Annotate(arguments) => annotate::run(arguments, out)?,
        Command::Asm(arguments) => asm::run(&arguments, out)?,
        Command::Export(arguments) => export::run(&arguments, out)?,
        Command::Explain(arguments) => explain::run(&arguments, out)?,
        Command::Runs(arguments) => runs::run(&arguments, out)?,
        Command::Completions { shell } => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "profhint", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
