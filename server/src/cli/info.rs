//! `profhint info`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::input::Common;
use super::loading::Needs;
use super::terminal::report;
use super::values::TextOrJson;
use crate::render::info::Info;
use crate::render::text::inert_json;

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    #[arg(short, long, value_enum, default_value_t = TextOrJson::Text)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let opened = arguments
        .common
        .open(&arguments.profiles, Needs::default())?;
    // What is wrong with the profile itself is a part of the answer.
    (opened
        .folder
        .diagnostics
        .iter()
        .chain(&opened.snapshot.diagnostics))
    .for_each(report);
    let breakdown = opened.breakdown();
    let info = Info::new(&breakdown);
    match arguments.format {
        TextOrJson::Text => info.write_text(out),
        TextOrJson::Json => Ok(writeln!(
            out,
            "{}",
            inert_json(format!("{:#}", info.json()))
        )?),
    }
}
