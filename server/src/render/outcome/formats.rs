//! Writes a comparison's result. Names and source stay text in each format.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::lines::{Line, lines};
use super::sentences::verdict;
use crate::analysis::By;
use crate::engine::{Outcome, Output};
use crate::queries::{Breakdown, SavedFiles, TableShape};
use crate::render::columns::columns;
use crate::render::table::write_rows;
use crate::render::text::{code, code_in_table, inert_json, printable};

/// The most characters of a line of source in a review or an annotation.
const CODE_WIDTH: usize = 120;

/// The comments are the help of `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// For a review comment or a job summary
    Markdown,
    /// Workflow annotations on the lines
    Github,
}

/// `width` is that of the terminal. `has_failed` if the gate has.
pub fn write(
    outcome: &Outcome,
    format: Format,
    width: usize,
    has_failed: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let rows = match format {
        Format::Json => return write_json(outcome, out),
        Format::Text => text(outcome, width)?,
        Format::Markdown => markdown(outcome)?,
        Format::Github => annotations(outcome, has_failed)?,
    };
    Ok(rows
        .iter()
        .try_for_each(|row| writeln!(out, "{}", printable(row)))?)
}

fn mark(line: &Line) -> &'static str {
    if line.waits { "waiting" } else { "" }
}

fn shortened(line: &Line) -> String {
    console::truncate_str(&printable(&line.text), CODE_WIDTH, "…").into_owned()
}

fn text(outcome: &Outcome, width: usize) -> Result<Vec<String>> {
    let ((verdict, rest), lines) = (verdict(outcome, &str::to_owned), lines(outcome)?);
    let mut text = [vec![verdict], rest].concat();
    text.extend((lines.caveat.is_some() || !lines.all.is_empty()).then(String::new));
    text.extend(lines.caveat.map(str::to_owned));
    let row = |line: Line| {
        [
            line.ratio.clone(),
            line.growth.clone(),
            line.place(),
            line.text.clone(),
            mark(&line).into(),
        ]
    };
    text.extend(columns(
        &Vec::from_iter(lines.all.into_iter().map(row)),
        width,
    ));
    Ok(text)
}

fn markdown(outcome: &Outcome) -> Result<Vec<String>> {
    let ((verdict, rest), lines) = (verdict(outcome, &code), lines(outcome)?);
    let mut text = vec![format!("**{verdict}**")];
    let paragraphs = rest.into_iter().chain(lines.caveat.map(str::to_owned));
    text.extend(paragraphs.flat_map(|it| [String::new(), it]));
    if !lines.all.is_empty() {
        text.extend(
            [
                "",
                "| change | cost | | line | source |",
                "|--:|--:|---|---|---|",
            ]
            .map(str::to_owned),
        );
    }
    for line in &lines.all {
        let [place, source] = [line.place(), shortened(line)].map(|it| code_in_table(&it));
        let (ratio, growth, mark) = (&line.ratio, &line.growth, mark(line));
        text.push(format!(
            "| {ratio} | {growth} | {mark} | {place} | {source} |"
        ));
    }
    Ok(text)
}

fn annotations(outcome: &Outcome, has_failed: bool) -> Result<Vec<String>> {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = |is_bad| match is_bad {
        true if has_failed => "error",
        true => "warning",
        false => "notice",
    };
    let ((verdict, rest), lines) = (verdict(outcome, &str::to_owned), lines(outcome)?);
    let whole = data(&[vec![verdict], rest].concat().join(" "));
    let is_bad = outcome.is_slower_by(0.0) || outcome.output == Output::Different;
    let mut text = vec![format!("::{} title=profhint::{whole}", level(is_bad))];
    let workspace = outcome.workspace();
    for line in lines.all.iter().filter(|_| lines.caveat.is_none()) {
        let file = workspace
            .join(&line.file)
            .to_string_lossy()
            .replace('\\', "/");
        let at = String::from_iter(line.line.map(|line| format!(",line={line}")));
        let title = property(format!("{} {} {}", line.ratio, line.growth, mark(line)).trim_end());
        let (level, file, source) = (
            level(line.has_grown()),
            property(&file),
            data(&shortened(line)),
        );
        text.push(format!("::{level} file={file}{at},title={title}::{source}"));
    }
    Ok(text)
}

pub fn write_json(outcome: &Outcome, out: &mut dyn Write) -> Result<()> {
    let ([now, before], snapshot) = (outcome.clocks, outcome.snapshot.as_ref());
    let interval = outcome.estimate.and_then(|it| it.interval);
    let head = json!({
        "verdict": outcome.verdict,
        "change": outcome.estimate.map(|it| it.change),
        "low": interval.map(|[low, _]| low),
        "high": interval.map(|[_, high]| high),
        "rounds": outcome.estimate.map_or(0, |it| it.rounds),
        "base": outcome.base,
        "elapsed": now.map(|it| it.elapsed),
        "base_elapsed": before.map(|it| it.elapsed),
        "cpu": now.and_then(|it| it.cpu),
        "base_cpu": before.and_then(|it| it.cpu),
        "same_output": match outcome.output {
            Output::Nothing | Output::Same => Some(true),
            Output::Different => Some(false),
            Output::Unknown => None,
        },
        "run": snapshot.map(|it| &it.run.info.id),
        "base_run": snapshot.and_then(|it| Some(&it.baseline.as_ref()?.run.info.id)),
        "metric": snapshot.map(|it| &it.metric().name),
        "unit": snapshot.map(|it| it.metric().unit),
    });
    let Some(snapshot) = snapshot else {
        let head = inert_json(head);
        return Ok(writeln!(out, "{},\"rows\":[]}}", &head[..head.len() - 1])?);
    };
    let breakdown = Breakdown::new(snapshot, &SavedFiles);
    let shape = TableShape {
        keeps_variants: true,
        ..TableShape::whole(By::Line)
    };
    write_rows(head, &breakdown.table(&shape)?, out)
}
