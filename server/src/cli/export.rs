//! `profhint export`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::input::{Common, Comparison};
use super::loading::Needs;
use super::terminal::report;
use crate::analysis::By;
use crate::engine::Sharing;
use crate::queries::{Breakdown, SavedFiles};
use crate::render::export::{Export, Naming, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[arg(short, long, value_enum, value_name = "FORMAT")]
    to: Target,
    /// Written whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Spell frames as function(module)
    #[arg(long)]
    modules: bool,
    /// Spell frames as function (file:line)
    #[arg(long)]
    lines: bool,
    /// Start each stack with the value of a label, such as process or thread
    #[arg(long, value_name = "LABEL")]
    root_label: Option<String>,
    /// Keep the command's arguments and variables, which may hold secrets
    #[arg(long)]
    keep_arguments: bool,
    /// In a run file or a page, keep the text of source files that git ignores
    #[arg(long)]
    keep_ignored: bool,
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let target = arguments.to;
    let output = arguments
        .output
        .as_deref()
        .filter(|&path| path != Path::new("-"));
    ensure!(
        !matches!(target, Target::Pprof | Target::Run)
            || output.is_some()
            || !std::io::stdout().is_terminal(),
        "this format is binary; name a file with -o"
    );
    ensure!(
        target.compares() || arguments.comparison.baseline.is_empty(),
        "this format cannot show a baseline; use --to html, flamegraph, csv, markdown or json"
    );
    let needs = Needs {
        comparison: target.compares().then_some(&arguments.comparison),
        label: arguments.root_label.as_deref(),
        ..Needs::default()
    };
    let opened = arguments.common.open(&arguments.profiles, needs)?;
    opened.warn();
    let sharing = Sharing {
        arguments: arguments.keep_arguments,
        ignored: arguments.keep_ignored,
    };
    let shared = sharing.snapshot(&opened.snapshot);
    let breakdown = Breakdown::new(&shared, &SavedFiles);
    let naming = Naming {
        modules: arguments.modules,
        lines: arguments.lines,
        root_label: arguments.root_label.clone(),
    };
    let export = Export {
        target,
        naming,
        by: By::Function,
        sharing,
    };
    export.contents(&breakdown).inspect(report);
    match output {
        Some(path) => export.write_file(&breakdown, path),
        None => export.write_standard_output(&breakdown, out),
    }
}
