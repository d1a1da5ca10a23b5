//! `profhint asm`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input::Common;
use super::values::{TextOrJson, file_and_line};
use crate::queries::{Query, SavedFiles, Subject};

/// Rows from this heat up are coloured on a terminal.
const COLOURED: usize = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// A line of a source file, from here or from --root, or the name of a function
    #[arg(value_name = "FILE:LINE|FUNCTION")]
    subject: String,
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[arg(short, long, value_enum, default_value_t = TextOrJson::Text)]
    format: TextOrJson,
    /// Leave nothing out of a long function; JSON never does
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let (path, subject) = match file_and_line(&arguments.subject).map_err(anyhow::Error::msg)? {
        (file, Some(line)) => (
            Some(arguments.common.source_file(&file)?),
            Subject::Line(line),
        ),
        _ => (None, Subject::Function(&arguments.subject)),
    };
    let loaded = arguments.common.load(&arguments.profiles, None, &[])?;
    loaded.warn();
    let query = Query::new(loaded.snapshot()?, path, SavedFiles).context("it has no figures")?;
    let listing = query.instructions(&subject)?;
    if let TextOrJson::Json = arguments.format {
        return Ok(writeln!(out, "{}", query.listing_as_json(&listing))?);
    }
    for row in query.listing_as_rows(&listing, arguments.all) {
        let text = console::style(row.text.trim_end());
        let text = match row.level {
            _ if !row.is_instruction && row.location.is_some() => text.dim(),
            COLOURED.. => text.red(),
            _ => text,
        };
        writeln!(out, "{text}")?;
    }
    Ok(())
}
