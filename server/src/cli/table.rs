//! `profhint table`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::input::{Common, Comparison};
use super::terminal::{tell, terminal_width};
use super::values::percentage;
use crate::analysis::{Analysis, By, Growth, share};
use crate::model::{Placed, Source, Unit};
use crate::queries::drift_note;
use crate::render::table::{Format, Sort, Table};
use crate::render::text::{amount, marked};

/// Without `--limit`, text on a terminal has at most this many rows.
const ROWS_ON_A_TERMINAL: usize = 30;
/// Exit statuses.
const BAD_USAGE: u8 = 2;
const GATE_FAILED: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    /// function, line, file, module, or a label such as thread, program or any apitrace column
    #[arg(
        short = 'g',
        long,
        visible_alias = "group",
        value_name = "FIELD",
        default_value = "function"
    )]
    by: String,
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// [default: self; own for lines; change with a baseline]
    #[arg(short, long, value_enum)]
    sort: Option<Sort>,
    /// At most N rows; 0 is all [default: 30 for text on a terminal, else all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Only rows whose name holds this text, in any letter case
    #[arg(long, visible_alias = "name", value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    comparison: Comparison,
    /// Exit with 3 if the total, or that of the functions which --filter selects, grew by more
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// With --fail-above: let growth pass that may be noise
    #[arg(long, requires = "fail_above")]
    only_significant: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let by = By::parse(&arguments.by);
    let mut loaded = arguments.common.load_whole(
        &arguments.profiles,
        matches!(by, By::Label(_)).then_some(&arguments.by),
        &[],
    )?;
    let baseline = loaded.baseline(&arguments.comparison)?;
    loaded.warn();
    warn_of_doubt(&loaded.placed, "profile");
    baseline
        .iter()
        .for_each(|baseline| warn_of_doubt(&baseline.placed, "baseline"));
    if arguments.fail_above.is_some() && baseline.is_none() {
        tell("error", "--fail-above needs --baseline");
        return Ok(ExitCode::from(BAD_USAGE));
    }
    let analysis = Analysis::new(
        &loaded.placed,
        &loaded.selection,
        baseline.as_ref().map(|baseline| &*baseline.placed),
    )?;
    analysis
        .comparison()
        .and_then(drift_note)
        .inspect(|note| tell("note", note));
    let mut table = Table::new(&analysis, by, arguments.sort)?;
    let filter = arguments
        .filter
        .as_ref()
        .map(|filter| filter.to_lowercase());
    let is_selected = |name: &str| {
        filter
            .as_ref()
            .is_none_or(|filter| name.to_lowercase().contains(filter))
    };
    if filter.is_some() {
        table.retain(is_selected);
    }
    let is_paged =
        arguments.format == Format::Text && std::io::IsTerminal::is_terminal(&std::io::stdout());
    table.limit(
        arguments
            .limit
            .or(is_paged.then_some(ROWS_ON_A_TERMINAL))
            .filter(|&limit| limit > 0)
            .unwrap_or(usize::MAX),
    );
    // A closed pipe must not open the gate.
    let written = table
        .write(arguments.format, terminal_width(), out)
        .and_then(|()| Ok(out.flush()?));
    if let Some(limit) = arguments.fail_above {
        if let Some(flaw) = Growth::flaw(&analysis) {
            tell("failed", &flaw);
            return Ok(ExitCode::from(GATE_FAILED));
        }
        let growth = match filter {
            Some(_) => Growth::of_functions(&analysis, is_selected)?,
            None => Growth::of_whole(&analysis),
        };
        if growth.is_above(limit) {
            let message = failure(&growth, analysis.costs.metric().unit, limit);
            if growth.is_significant || !arguments.only_significant {
                tell("failed", &message);
                return Ok(ExitCode::from(GATE_FAILED));
            }
            tell("passed", &format!("{message}, but may be noise"));
        }
    }
    written.map(|()| ExitCode::SUCCESS)
}

fn failure(growth: &Growth, unit: Unit, limit: f64) -> String {
    let [before, now] =
        [growth.before, growth.now].map(|cost| marked(growth.estimated, amount(cost, unit)));
    let by = match growth.before {
        0 => String::new(),
        old => format!(
            ", by {:.2}%",
            share(growth.now.saturating_sub(old), old.abs())
        ),
    };
    format!("the cost grew from {before} to {now}{by}, which is above {limit}%")
}

/// Text marks these rows with `?`, but the formats for scripts have no place for that.
fn warn_of_doubt(placed: &Placed, side: &str) {
    let is_doubted = |source: &Source| source.text.origin.is_doubted();
    let mut doubted = placed
        .files
        .iter()
        .filter(|file| file.source.as_ref().is_some_and(is_doubted));
    if let Some(first) = doubted.next() {
        let others = match doubted.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let doubt = format!(
            "lines may be off in {}{others}: \
             the source was newer than the {side} or its binary",
            first.name
        );
        tell("note", &doubt);
    }
}
