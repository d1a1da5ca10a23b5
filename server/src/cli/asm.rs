//! `profhint asm`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::input::Common;
use super::loading::Needs;
use super::values::{TextOrJson, file_and_line};
use crate::model::Placed;
use crate::queries::{Query, SavedFiles, Subject};
use crate::render::Words;
use crate::render::text::inert_json;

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
    let (file, line) = file_and_line(&arguments.subject).map_err(anyhow::Error::msg)?;
    let found = line.map(|_| arguments.common.source_file(&file));
    let known = found.as_ref().and_then(|found| found.as_deref().ok());
    let opened = arguments.common.open(
        &arguments.profiles,
        Needs {
            file: known,
            ..Needs::default()
        },
    )?;
    opened.warn();
    // A listing names files without their folders.
    let path = found
        .map(|found| found.or_else(|error| only_file(&opened.snapshot.placed, &file).ok_or(error)));
    let path = path.transpose()?;
    if let Some((text, line)) = path.as_deref().and_then(SavedFiles::text).zip(line) {
        let count = ropey::Rope::from_str(text.trim_end()).len_lines();
        ensure!(
            line as usize <= count,
            "{} has only {count} lines",
            file.display()
        );
    }
    let subject = line.map_or(Subject::Function(&arguments.subject), Subject::Line);
    let query = Words(Query::new(opened.snapshot.clone(), path, SavedFiles));
    let listing = query.instructions(&subject)?;
    if let TextOrJson::Json = arguments.format {
        return Ok(writeln!(
            out,
            "{}",
            inert_json(query.listing_as_json(&listing))
        )?);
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

/// The profile's file whose path ends so, if it has just one.
fn only_file(placed: &Placed, tail: &Path) -> Option<PathBuf> {
    let sources = placed.files.iter().filter_map(|file| file.source.as_ref());
    let mut paths = sources
        .map(|source| &source.path)
        .filter(|path| path.ends_with(tail));
    paths.next().filter(|_| paths.next().is_none()).cloned()
}
