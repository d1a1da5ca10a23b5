//! The few lines that made a comparison's result.

use anyhow::Result;

use crate::analysis::{By, Change, Row, Verdict, share};
use crate::engine::{Outcome, Snapshot};
use crate::queries::{Breakdown, SavedFiles, TableShape};
use crate::render::text::{file_and_line, short, signed, verdict};

const MOST: usize = 5;
/// Below this percentage of the whole, a line's change is not worth a row.
const MIN_SHARE: f64 = 0.2;

pub struct Line {
    /// `−26%` and `−24ms`.
    pub ratio: String,
    pub growth: String,
    pub has_grown: bool,
    pub waits: bool,
    /// From the workspace, and as it is now.
    pub file: String,
    pub line: Option<u32>,
    /// Its code, or what stands for that.
    pub text: String,
}

impl Line {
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

fn change_of(row: &Row) -> Change {
    Change {
        now: row.now.blame(),
        before: row.before.unwrap_or_default().blame(),
        is_significant: row.changed.blame,
    }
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
    let whole = (analysis.baseline_costs()).map_or(0, |it| it.basis.min(analysis.costs.basis));
    let is_notable = |row: &Row| share(change_of(row).growth(), whole).abs() >= MIN_SHARE;
    let own = Vec::from_iter(
        table
            .rows()
            .filter(|row| row.source.is_some() && is_notable(row)),
    );
    let sure = || own.iter().filter(|row| row.changed.blame);
    let has_grown = |row: &&Row| change_of(row).growth() > 0;
    let mut rows = Vec::from_iter(sure().take(MOST));
    // A gain must not hide what it has cost elsewhere.
    if !rows.iter().any(has_grown) {
        rows.extend(sure().find(has_grown));
    }
    let is_change = matches!(found, Some(Verdict::Faster | Verdict::Slower));
    let mut caveat = None;
    if rows.is_empty() && is_change {
        rows.extend(
            own.iter()
                .find(|row| has_grown(row) == (found == Some(Verdict::Slower))),
        );
        caveat = Some(match rows.is_empty() {
            true => {
                "No line of yours has changed beyond noise; `profhint table --baseline previous` has the rest."
            }
            false => "No line has changed beyond noise. This one has moved most:",
        });
    }
    let mut code_of = table.code_reader();
    let line = |row: &Row<'_>, code: Option<&str>| {
        let change = change_of(row);
        let figures = if change.now > 0 {
            row.now
        } else {
            row.before.unwrap_or_default()
        };
        Line {
            ratio: verdict(change, &analysis.noise),
            growth: signed(change.growth(), |cost| short(cost, snapshot.metric().unit)),
            has_grown: change.growth() > 0,
            waits: figures.mostly_waits(),
            file: row.file.unwrap_or_default().to_owned(),
            line: row.line,
            text: match code {
                Some(code) => code.to_owned(),
                None if row.is_removed => format!("(removed lines of {})", row.name),
                None => format!("(line unknown) {}", row.name),
            },
        }
    };
    let all = rows
        .into_iter()
        .map(|row| line(row, code_of(row)))
        .collect();
    Ok(Lines { all, caveat })
}
