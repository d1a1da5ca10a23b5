//! `profhint explain`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::input::{Common, names};
use super::values::file_and_line;
use crate::analysis::view::View;
use crate::queries::{SavedFiles, explain};
use crate::runs::Stamp;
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
            &Arc::new(loaded.placed),
            loaded.selection,
            None,
        )?)),
        name: names(&loaded.paths, &loaded.config).join(", "),
        recorded_at: loaded
            .paths
            .iter()
            .filter_map(|path| Stamp::of(path))
            .map(|stamp| stamp.modified)
            .max(),
        rejection: loaded.rejection.map(|error| error.to_string()),
        config: loaded.config,
        is_ready: true,
        ..Snapshot::default()
    };
    Ok(out.write_all(
        explain(Arc::new(snapshot), &path, *line, SavedFiles)
            .text()
            .as_bytes(),
    )?)
}
