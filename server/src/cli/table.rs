//! `profhint table`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::input::{Common, Comparison};
use super::loading::Needs;
use super::terminal::{GATE_FAILED, report, tell, terminal_width};
use super::values::percentage;
use crate::analysis::{By, Growth};
use crate::model::Unit;
use crate::queries::{Search, Sort, TableShape};
use crate::render::table::{self, Format};
use crate::render::text::{amount, marked};

/// Without `--limit`, text on a terminal has at most this many rows.
const ROWS_ON_A_TERMINAL: usize = 30;
/// An exit status.
const BAD_USAGE: u8 = 2;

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
    /// [default: own; change with a baseline]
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
    /// Exit with 3 if the elapsed time or else the total, or that of the functions which --filter selects, grew by more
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
    let needs = Needs {
        comparison: Some(&arguments.comparison),
        label: matches!(by, By::Label(_)).then_some(&arguments.by),
        ..Needs::default()
    };
    let opened = arguments.common.open(&arguments.profiles, needs)?;
    opened.warn();
    if arguments.fail_above.is_some() && opened.snapshot.baseline.is_none() {
        tell("error", "--fail-above needs --baseline");
        return Ok(ExitCode::from(BAD_USAGE));
    }
    let breakdown = opened.breakdown();
    breakdown.notes().for_each(|note| report(&note));
    let is_paged = arguments.format == Format::Text && std::io::stdout().is_terminal();
    let limit = arguments.limit.or(is_paged.then_some(ROWS_ON_A_TERMINAL));
    let shape = TableShape {
        sort: arguments.sort,
        search: arguments.filter.as_deref().map(Search::InName),
        limit: limit.filter(|&limit| limit > 0),
        ..TableShape::whole(by)
    };
    let written = table::write(&breakdown, shape, arguments.format, terminal_width(), out);
    // A closed pipe must not open the gate, so that error waits.
    let written = written.and_then(|()| Ok(out.flush()?));
    if let Some(limit) = arguments.fail_above {
        if let Some(flaw) = breakdown.flaw_of_comparison() {
            tell("failed", &flaw);
            return Ok(ExitCode::from(GATE_FAILED));
        }
        let is_of_run = arguments.filter.is_none() && arguments.common.metric.is_none();
        let elapsed = breakdown.growth_of_elapsed().filter(|_| is_of_run);
        let what = if elapsed.is_some() {
            "elapsed time"
        } else {
            "cost"
        };
        let growth = elapsed.map_or_else(|| breakdown.growth(arguments.filter.as_deref()), Ok)?;
        if growth.is_above(limit) {
            let message = failure(what, &growth, opened.snapshot.metric().unit, limit);
            if growth.is_significant || !arguments.only_significant {
                tell("failed", &message);
                return Ok(ExitCode::from(GATE_FAILED));
            }
            tell("passed", &format!("{message}, but may be noise"));
        }
    }
    written.map(|()| ExitCode::SUCCESS)
}

fn failure(what: &str, growth: &Growth, unit: Unit, limit: f64) -> String {
    let [before, now] =
        [growth.before, growth.now].map(|cost| marked(growth.estimated, amount(cost, unit)));
    let by = match growth.before {
        0 => String::new(),
        old => format!(
            ", by {:.2}%",
            100.0 * growth.now.saturating_sub(old) as f64 / (old as f64).abs()
        ),
    };
    format!("the {what} grew from {before} to {now}{by}, which is above {limit}%")
}
