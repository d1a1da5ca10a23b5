//! `profhint tree`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::input::Common;
use super::loading::Needs;
use super::terminal::{report, terminal_width};
use super::values::share;
use crate::analysis::{Direction, Libraries};
use crate::queries::{Root, TreeShape};
use crate::render::tree;

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    /// Start from this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Go up to callers, from the function or else from self costs
    #[arg(long)]
    callers: bool,
    /// Show start-up code, and the calls within libraries
    #[arg(long)]
    libraries: bool,
    /// Leave out branches below this share of the tree [default: the minShare setting, 0.5]
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    min_share: Option<f64>,
    /// Show at most N levels
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let opened = arguments
        .common
        .open(&arguments.profiles, Needs::default())?;
    opened.warn();
    let shape = TreeShape {
        root: arguments.function.as_deref().map(Root::Named),
        direction: Direction::callers_if(arguments.callers),
        libraries: Libraries::shown_if(arguments.libraries),
        is_compared: false,
        min_share: arguments
            .min_share
            .unwrap_or(opened.snapshot.config.settings.min_share),
        levels: arguments.depth,
    };
    tree::write(&opened.breakdown(), &shape, terminal_width(), out)?.inspect(report);
    Ok(())
}
