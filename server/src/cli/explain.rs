//! `profhint explain`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::input::Common;
use super::loading::Needs;
use super::values::file_and_line;
use crate::queries::SavedFiles;
use crate::render::explain;

#[derive(clap::Args)]
pub struct Arguments {
    /// A source file, from here or from --root, and perhaps one of its lines
    #[arg(value_name = "FILE[:LINE]", value_parser = file_and_line)]
    at: (PathBuf, Option<u32>),
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let (file, line) = &arguments.at;
    let path = arguments.common.source_file(file)?;
    let opened = arguments
        .common
        .open(&arguments.profiles, Needs::default())?;
    let explanation = explain(&opened.folder, &path, *line, SavedFiles);
    Ok(out.write_all(explanation.text().as_bytes())?)
}
