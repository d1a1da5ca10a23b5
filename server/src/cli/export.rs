//! `profhint export`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::input::{Common, Comparison};
use super::terminal::tell;
use crate::analysis::{Analysis, By};
use crate::render::export::{Naming, Target};
use crate::store::exports;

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
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let (target, output) = (
        arguments.to,
        arguments
            .output
            .as_deref()
            .filter(|&path| path != Path::new("-")),
    );
    ensure!(
        !matches!(target, Target::Pprof | Target::Run)
            || output.is_some()
            || !std::io::stdout().is_terminal(),
        "this format is binary; name a file with -o"
    );
    let mut loaded =
        arguments
            .common
            .load_whole(&arguments.profiles, arguments.root_label.as_deref(), &[])?;
    ensure!(
        target.compares() || arguments.comparison.baseline.is_empty(),
        "this format cannot show a baseline; use --to flamegraph, csv, markdown or json"
    );
    let baseline = if target.compares() {
        loaded.baseline(&arguments.comparison)?
    } else {
        loaded.narrow(None)?;
        None
    };
    loaded.warn();
    let analysis = Analysis::new(
        &loaded.placed,
        &loaded.selection,
        baseline.as_ref().map(|baseline| &*baseline.placed),
    )?;
    if let Some(caveat) = target.caveat(&analysis) {
        tell("note", &caveat);
    }
    let naming = Naming {
        modules: arguments.modules,
        lines: arguments.lines,
        root_label: arguments.root_label.clone(),
    };
    let write = |out: &mut dyn Write| match target {
        Target::Run => loaded.run.export(out),
        _ => target.write(&analysis, &naming, By::Function, out),
    };
    let Some(path) = output else {
        write(out)?;
        out.flush()?;
        exports::remember_standard_output();
        return Ok(());
    };
    let inputs: Vec<_> = loaded
        .paths
        .iter()
        .chain(baseline.iter().flat_map(|baseline| &baseline.paths))
        .cloned()
        .chain(loaded.config.baselines_around(path))
        .collect();
    exports::write(path, &inputs, write)
}
