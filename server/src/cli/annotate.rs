//! `profhint annotate`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::input::Common;
use super::terminal::terminal_width;
use super::values::share;
use crate::analysis::find_metric;
use crate::render::annotate::{self, Options};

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

fn default_profile() -> Option<PathBuf> {
    let files: Vec<_> = std::fs::read_dir(".")
        .ok()?
        .flatten()
        .filter(|entry| {
            entry
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
        })
        .map(|entry| entry.file_name())
        .collect();
    crate::formats::default_file_names()
        .find_map(|start| {
            files
                .iter()
                .filter(|name| name.to_string_lossy().starts_with(start))
                .min()
        })
        .map(PathBuf::from)
}

pub fn run(arguments: Arguments, out: &mut dyn Write) -> Result<()> {
    let profile: Vec<_> = arguments
        .profile
        .or_else(default_profile)
        .into_iter()
        .collect();
    let loaded = arguments.common.load(&profile, None, &arguments.include)?;
    loaded.warn();
    let (about, first) = (&loaded.placed.about, loaded.selection.metric);
    let all: Vec<_> = [first]
        .into_iter()
        .chain(
            (0..about.metrics.len())
                .filter(|&metric| metric != first && arguments.common.metric.is_none()),
        )
        .collect();
    let show = arguments
        .show
        .iter()
        .map(|name| find_metric(about, name))
        .collect::<Result<Vec<_>>>()?;
    let mut sort = arguments
        .sort
        .iter()
        .map(|(name, threshold)| Ok((find_metric(about, name)?, threshold.unwrap_or(0.0))))
        .collect::<Result<Vec<_>>>()?;
    if sort.is_empty() {
        sort = all.iter().map(|&metric| (metric, 0.0)).collect();
    }
    if arguments
        .sort
        .iter()
        .all(|(_, threshold)| threshold.is_none())
    {
        sort[0].1 = arguments.threshold;
    }
    let options = Options {
        profile: [loaded.names(), loaded.selection.in_force(&loaded.placed)]
            .concat()
            .join(" "),
        show: if show.is_empty() { all } else { show },
        sort,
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
    };
    annotate::write(&loaded.placed, &loaded.selection, &options, out)
}
