//! `profhint explain`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::input::Common;
use super::values::file_and_line;
use crate::analysis::view::View;
use crate::queries::{SavedFiles, explain};
use crate::workspace::Snapshot;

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
    let mut real = [file.clone(), arguments.common.root.join(file)]
        .into_iter()
        .flat_map(dunce::canonicalize);
    let path = real.find(|path| path.is_file());
    let path = path.with_context(|| {
        format!(
            "{} is not a file; name a source file, as in src/main.c:12",
            file.display()
        )
    })?;
    let loaded = arguments.common.load(&arguments.profiles, None, &[])?;
    let snapshot = Snapshot {
        view: Some(Arc::new(View::new(
            &loaded.placed,
            loaded.selection.clone(),
            None,
        )?)),
        name: loaded.names().join(", "),
        recorded_at: loaded.run.run.provenance.recorded_at,
        rejection: loaded.rejection.as_ref().map(|error| error.to_string()),
        lapses: loaded.config.missing_binaries().collect(),
        config: loaded.config.clone(),
        is_ready: true,
        ..Snapshot::default()
    };
    Ok(out.write_all(
        explain(Arc::new(snapshot), &path, *line, SavedFiles)
            .text()
            .as_bytes(),
    )?)
}
