//! `profhint tree`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::input::Common;
use super::terminal::{tell, terminal_width};
use super::values::share;
use crate::analysis::{Costs, Direction, Libraries};
use crate::render::tree::{self, Options};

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
    let loaded = arguments.common.load(&arguments.profiles, None, &[])?;
    loaded.warn();
    let options = Options {
        function: arguments.function.as_deref(),
        direction: if arguments.callers {
            Direction::Callers
        } else {
            Direction::Callees
        },
        libraries: Libraries::shown_if(arguments.libraries),
        min_share: arguments
            .min_share
            .unwrap_or(loaded.config.settings.min_share),
        depth: arguments.depth,
        width: terminal_width(),
    };
    let costs = Costs::new(&loaded.placed, &loaded.selection);
    if let Some(cut) = tree::write(&costs, &options, out)? {
        let remedy = "narrow it with --min-share, --depth or --function";
        tell("warning", &format!("the tree is {cut}; {remedy}"));
    }
    Ok(())
}
