//! `profhint processes`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::input::workspace_root;
use super::terminal::{DEFAULT_WIDTH, terminal_width};
use super::values::TextOrJson;
use crate::engine::Recorder;
use crate::render::text::{inert_json, printable};

/// Text has so many of the processes outside the workspace.
const ELSEWHERE: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(short, long, value_enum, default_value = "text")]
    format: TextOrJson,
    /// The workspace whose processes come first [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let root = arguments.root.as_deref().map(workspace_root).transpose()?;
    let all = Recorder::processes(root, &workspace_root(Path::new("."))?);
    if let TextOrJson::Json = arguments.format {
        return Ok(writeln!(
            out,
            "{}",
            inert_json(serde_json::to_string_pretty(&all)?)
        )?);
    }
    for group in all.chunk_by(|a, b| a.in_workspace == b.in_workspace) {
        writeln!(
            out,
            "{}",
            if group[0].in_workspace {
                "In this workspace"
            } else {
                "Elsewhere"
            }
        )?;
        let shown = if group[0].in_workspace {
            group.len()
        } else {
            group.len().min(ELSEWHERE)
        };
        for process in &group[..shown] {
            let ports =
                Vec::from_iter(process.ports.iter().map(|port| format!(":{port}"))).join(" ");
            let row = format!(
                "{:>9}  {ports:<6}  {}",
                process.pid,
                printable(&process.command)
            );
            writeln!(
                out,
                "{}",
                console::truncate_str(&row, terminal_width().unwrap_or(DEFAULT_WIDTH), "…")
            )?;
        }
        if shown < group.len() {
            writeln!(
                out,
                "and {} more, which --format json has",
                group.len() - shown
            )?;
        }
    }
    Ok(())
}
