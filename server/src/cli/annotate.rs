//! `profhint annotate`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::input::Common;
use super::loading::Needs;
use super::terminal::terminal_width;
use super::values::share;
use crate::engine::RunSource;
use crate::render::annotate::{self, Metrics, Options};

/// The values of `--tree`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Tree {
    None,
    Caller,
    Calling,
    Both,
}

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// [default: the first callgrind.out*, else cachegrind.out*, else the newest profile]
    profile: Option<PathBuf>,
    /// Files to annotate whatever their cost
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The columns, in this order [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', action = clap::ArgAction::Set)]
    show: Vec<String>,
    /// The sort keys; A:90 gives one a threshold [default: the file's order]
    #[arg(long, value_name = "A,B", value_delimiter = ',', action = clap::ArgAction::Set)]
    #[arg(value_parser = sort_key)]
    sort: Vec<(String, Option<f64>)>,
    /// List functions until they hold this much of the first sort key
    #[arg(long, value_name = "PERCENT", default_value = "99", value_parser = share)]
    threshold: f64,
    /// Add the cost of callees to each function
    #[arg(long, default_value = "no", value_parser = yes_or_no(), action = clap::ArgAction::Set)]
    inclusive: bool,
    /// List callers above each function, and callees below it
    #[arg(long, value_enum, default_value_t = Tree::None)]
    tree: Tree,
    /// Also annotate the files of the listed functions
    #[arg(long, default_value = "yes", value_parser = yes_or_no(), action = clap::ArgAction::Set)]
    auto: bool,
    /// Lines kept around a costed line
    #[arg(long, value_name = "N", default_value_t = 8)]
    context: usize,
    /// Show a share beside each count
    #[arg(long, default_value = "yes", value_parser = yes_or_no(), action = clap::ArgAction::Set)]
    show_percs: bool,
    /// Another folder to look for source in
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

fn yes_or_no() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["yes", "no"]).map(|word| word == "yes")
}

/// VTune's metrics hold colons too, so only a number after the last one is a threshold.
fn sort_key(text: &str) -> Result<(String, Option<f64>), String> {
    match text
        .rsplit_once(':')
        .filter(|(_, last)| last.starts_with(|first: char| first.is_ascii_digit() || first == '.'))
    {
        Some((name, threshold)) => Ok((name.to_owned(), Some(share(threshold)?))),
        None => Ok((text.to_owned(), None)),
    }
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<()> {
    let profile = Vec::from_iter(arguments.profile.or_else(RunSource::default_of_valgrind));
    let opened = arguments.common.open(
        &profile,
        Needs {
            other_roots: &arguments.include,
            ..Needs::default()
        },
    )?;
    opened.warn();
    let snapshot = &opened.snapshot;
    let metrics = Metrics {
        show: &arguments.show,
        sort: &arguments.sort,
        threshold: arguments.threshold,
        is_one_chosen: arguments.common.metric.is_some(),
    };
    let options = Options {
        inclusive: arguments.inclusive,
        callers: matches!(arguments.tree, Tree::Caller | Tree::Both),
        callees: matches!(arguments.tree, Tree::Calling | Tree::Both),
        auto: arguments.auto,
        context: arguments.context,
        percentages: arguments.show_percs,
        include: arguments.include,
        sources: arguments.sources,
        width: terminal_width(),
        colour: console::colors_enabled(),
        ..Options::new(snapshot, metrics)?
    };
    annotate::write(&snapshot.placed, &snapshot.selection, &options, out)
}
