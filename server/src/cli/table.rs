use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::input::{Common, Comparison};
use super::{percentage, tell, terminal_width};
use crate::analysis::{Analysis, By, share};
use crate::report::table::{Format, Sort, Table};
use crate::report::text::{amount, marked};

const ROWS_ON_A_TERMINAL: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// Profiles to sum
    #[arg(value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
    /// function, line, file, module, or a label such as thread, program or any apitrace column
    #[arg(short = 'g', long, visible_alias = "group", value_name = "FIELD", default_value = "function")]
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
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<ExitCode> {
    let by = By::parse(&arguments.by);
    let loaded =
        arguments.common.load(&arguments.profiles, matches!(by, By::Label(_)).then_some(&arguments.by), &[])?;
    loaded.warn();
    let baseline = loaded.baseline(&arguments.comparison)?;
    if arguments.fail_above.is_some() && baseline.is_none() {
        tell("error", "--fail-above needs --baseline");
        return Ok(ExitCode::from(2));
    }
    let analysis = Analysis::new(&loaded.placed, &loaded.selection, baseline.as_ref().map(|(placed, _)| placed))?;
    let mut table = Table::new(&analysis, by, arguments.sort)?;
    let filter = arguments.filter.as_ref().map(|filter| filter.to_lowercase());
    let is_selected = |name: &str| filter.as_ref().is_none_or(|filter| name.to_lowercase().contains(filter));
    if filter.is_some() {
        table.retain(is_selected);
    }
    let is_paged = arguments.format == Format::Text && std::io::IsTerminal::is_terminal(&std::io::stdout());
    table.limit(
        arguments.limit.or(is_paged.then_some(ROWS_ON_A_TERMINAL)).filter(|&limit| limit > 0).unwrap_or(usize::MAX),
    );
    // A closed pipe must not open the gate.
    let written = table.write(arguments.format, terminal_width(), out).and_then(|()| Ok(out.flush()?));
    match arguments.fail_above {
        Some(limit) if !passes(&analysis, filter.is_some().then_some(&is_selected), limit)? => Ok(ExitCode::from(3)),
        _ => written.map(|()| ExitCode::SUCCESS),
    }
}

/// Selected functions count together, so that one calling another is not counted twice.
fn passes(analysis: &Analysis, is_selected: Option<&impl Fn(&str) -> bool>, limit: f64) -> Result<bool> {
    let (now, before, estimated) = match is_selected {
        None => (analysis.costs.whole, analysis.baseline_costs().map_or(0, |costs| costs.whole), false),
        Some(is_selected) => {
            let (groups, _) = analysis.group(|spot| {
                matches!(analysis.locate(spot.function), (placed, function) if is_selected(placed.name(function)))
                    .then_some(())
            });
            let group = groups.iter().next();
            let group = group.context("--filter selects no function, so --fail-above has nothing to compare")?;
            let (now, before) = (group.now, group.before.unwrap_or_default());
            (now.total, before.total, now.estimated || before.estimated)
        }
    };
    let fails = (now as f64 - before as f64) * 100.0 > limit * (before as f64).abs();
    if fails {
        let spell = |value| marked(estimated, amount(value, analysis.costs.metric().unit));
        let growth = if before == 0 {
            String::new()
        } else {
            format!(", by {:.2}%", share(now.saturating_sub(before), before.abs()))
        };
        tell(
            "failed",
            &format!("the cost grew from {} to {}{growth}, which is above {limit}%", spell(before), spell(now)),
        );
    }
    Ok(!fails)
}
