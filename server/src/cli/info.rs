//! `profhint info`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::input::Common;
use crate::analysis::Costs;
use crate::report::info::Info;

/// The values of `--format`.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let loaded = arguments.common.load(&arguments.profiles, None, &[])?;
    let (costs, names) = (
        Costs::new(&loaded.placed, &loaded.selection),
        loaded.names(),
    );
    let info = Info::new(&costs, &names);
    match arguments.format {
        Format::Text => info.write_text(out),
        Format::Json => Ok(writeln!(out, "{:#}", info.json())?),
    }
}
