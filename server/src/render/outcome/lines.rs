//! The few lines that made a comparison's result.

use anyhow::Result;

use crate::analysis::{By, Row, Verdict, share};
use crate::engine::{Outcome, Snapshot};
use crate::model::ComparedBy;
use crate::queries::{Breakdown, SavedFiles, TableShape};
use crate::render::text::{file_and_line, short, signed, verdict};

const MOST: usize = 5;
const MOST_FUNCTIONS: usize = 3;
/// Below this percentage of the whole, a line's change is not worth a row.
const MIN_SHARE: f64 = 0.2;

pub struct Line {
    /// `−26%` and `−24ms`.
    pub ratio: String,
    pub growth: String,
    /// What `growth` spells.
    difference: i64,
    pub waits: bool,
    /// From the workspace, and as it is now.
    pub file: String,
    pub line: Option<u32>,
    /// Its code, or what stands for that.
    pub text: String,
}

impl Line {
    pub fn has_grown(&self) -> bool {
        self.difference > 0
    }

    pub fn place(&self) -> String {
        file_and_line(&self.file, self.line)
    }
}

#[derive(Default)]
pub struct Lines {
    pub all: Vec<Line>,
    /// What must be said before them.
    pub caveat: Option<&'static str>,
}

pub fn lines(outcome: &Outcome) -> Result<Lines> {
    let lines = |snapshot| of_snapshot(snapshot, outcome.verdict);
    outcome
        .snapshot
        .as_ref()
        .map_or(Ok(Lines::default()), lines)
}

fn of_snapshot(snapshot: &Snapshot, found: Option<Verdict>) -> Result<Lines> {
    let breakdown = Breakdown::new(snapshot, &SavedFiles);
    let (table, analysis) = (
        breakdown.table(&TableShape::whole(By::Line))?,
        breakdown.analysis(),
    );
    let basis = (analysis.baseline_costs()).map_or(0, |it| it.basis.min(analysis.costs.basis));
    let growth = |row: &Row| row.blame_change().growth();
    let is_notable =
        |row: &Row| row.source.is_some() && share(growth(row), basis).abs() >= MIN_SHARE;
    let own = Vec::from_iter(table.rows().filter(is_notable));
    let sure = || own.iter().filter(|row| row.changed.blame);
    let mut rows = Vec::from_iter(sure().take(MOST).cloned());
    // A gain must not hide what it has cost elsewhere.
    if rows.iter().all(|row| growth(row) < 0) {
        rows.extend(sure().find(|row| growth(row) > 0).cloned());
    }
    let mut code_of = table.code_reader();
    let mut all = Vec::from_iter(rows.iter().map(|row| line(&breakdown, row, code_of(row))));
    let whole = analysis.comparison().map_or(0, |it| it.whole.growth());
    let is_most_of = |part: i64, whole: i64| part as f64 / whole as f64 > 0.5;
    let is_change = matches!(found, Some(Verdict::Faster | Verdict::Slower));
    if !is_change || is_most_of(rows.iter().map(growth).sum(), whole) {
        return Ok(Lines { all, caveat: None });
    }
    // The change may be spread over the lines of a few functions.
    let functions = breakdown.table(&TableShape::whole(By::Function))?;
    let is_untold = |function: &Row| {
        let index = |row: &Row| row.function.map(|it| breakdown.functions().index_of(it));
        let told = rows.iter().filter(|row| index(row) == index(function));
        !is_most_of(told.map(growth).sum(), growth(function))
    };
    let untold =
        (functions.rows()).filter(|it| it.changed.blame && is_notable(it) && is_untold(it));
    all.extend(
        untold
            .take(MOST_FUNCTIONS)
            .map(|row| line(&breakdown, &row, Some(&format!("(all of {})", row.name)))),
    );
    all.sort_by_key(|line| std::cmp::Reverse(line.difference.unsigned_abs()));
    if !all.is_empty() {
        return Ok(Lines { all, caveat: None });
    }
    // Shares have no change of the whole for a line to explain.
    let has_totals = snapshot.compared_by() != Some(ComparedBy::Share);
    let likeliest = own
        .iter()
        .find(|row| has_totals && is_most_of(growth(row), whole));
    Ok(Lines {
        all: Vec::from_iter(likeliest.map(|row| line(&breakdown, row, code_of(row)))),
        caveat: Some(match likeliest {
            Some(_) => "No line has changed beyond noise. This one is the likeliest:",
            None => {
                "No line or function of yours stands out. `profhint table --baseline previous` lists all."
            }
        }),
    })
}

fn line(breakdown: &Breakdown, row: &Row, code: Option<&str>) -> Line {
    let change = row.blame_change();
    let figures = if change.now > 0 {
        row.now
    } else {
        row.before.unwrap_or_default()
    };
    Line {
        ratio: verdict(change, &breakdown.analysis().noise),
        growth: signed(change.growth(), |cost| {
            short(cost, breakdown.snapshot.metric().unit)
        }),
        difference: change.growth(),
        waits: figures.mostly_waits(),
        file: row.file.unwrap_or_default().to_owned(),
        line: row.line,
        text: match code {
            Some(code) => code.to_owned(),
            None if row.is_removed => format!("(removed lines of {})", row.name),
            None => format!("(line unknown) {}", row.name),
        },
    }
}
