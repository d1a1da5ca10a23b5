//! A table for programs: CSV and JSON, with the same fields.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use crate::analysis::{By, Row};
use crate::queries::Table;
use crate::render::text::{inert_json, printable};

/// How many rows a thread spells at a time.
const PAGE: usize = 256;
/// How many pages are held in memory before they are written.
const PAGES_A_BATCH: usize = 16;

/// A value in a CSV or JSON row.
enum Field<'a> {
    Text(&'a str),
    Cost(i64),
    Count(u64),
    Flag(bool),
}

/// What decides which fields of a table have values.
#[derive(Clone, Copy)]
struct Fields {
    has_own: bool,
    has_samples: bool,
    has_waiting: bool,
}

impl Fields {
    fn of(table: &Table) -> Self {
        Self {
            has_own: !matches!(table.by, By::Label(_)),
            has_waiting: table.breakdown.analysis().waiting.is_some(),
            has_samples: table.breakdown.analysis().costs.samples().is_some(),
        }
    }

    /// Inlined, so that JSON is written with no loop over keys and no match on their types.
    #[inline(always)]
    fn each<'a>(self, row: &Row<'a>, mut visit: impl FnMut(&'static str, Option<Field<'a>>)) {
        use Field::{Cost, Count, Flag, Text};
        visit("name", Some(Text(row.name)));
        visit("file", row.file.map(Text));
        visit("line", row.line.map(|line| Count(line.into())));
        visit("self", Some(Cost(row.now.self_cost)));
        visit("own", self.has_own.then_some(Cost(row.now.own)));
        visit("total", Some(Cost(row.now.total)));
        visit("estimated", Some(Flag(row.now.estimated)));
        visit("calls", row.calls.map(Count));
        visit("longest", row.longest.map(Count));
        visit(
            "baseline_self",
            row.before.map(|before| Cost(before.self_cost)),
        );
        visit(
            "baseline_total",
            row.before.map(|before| Cost(before.total)),
        );
        visit("module", row.module.map(Text));
        visit("per_call", row.per_call().map(Cost));
        visit("own_estimated", Some(Flag(row.now.own_estimated)));
        visit(
            "baseline_estimated",
            row.before.map(|before| Flag(before.estimated)),
        );
        visit(
            "recorded_line",
            row.recorded_line.map(|line| Count(line.into())),
        );
        visit("stale", Some(Flag(row.stale)));
        visit(
            "samples",
            self.has_samples.then_some(Count(row.now.samples)),
        );
        visit("significant", row.before.map(|_| Flag(row.changed.any())));
        visit(
            "baseline_own",
            row.before
                .filter(|_| self.has_own)
                .map(|before| Cost(before.own)),
        );
        visit("waiting", self.has_waiting.then_some(Cost(row.now.waiting)));
    }
}

pub fn write_csv(table: &Table, out: &mut dyn Write) -> Result<()> {
    let fields = Fields::of(table);
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut record = csv::StringRecord::new();
    fields.each(&Row::default(), |key, _| record.push_field(key));
    csv.write_record(&record)?;
    for row in table.rows() {
        record.clear();
        fields.each(&row, |_, field| {
            record.push_field(&field.map_or("".into(), Field::cell))
        });
        csv.write_record(&record)?;
    }
    Ok(out.write_all(&csv.into_inner()?)?)
}

pub fn write_json(table: &Table, out: &mut dyn Write) -> Result<()> {
    let analysis = table.breakdown.analysis();
    let costs = &analysis.costs;
    let head = json!({
        "metric": costs.metric().name,
        "unit": costs.metric().unit,
        "total": costs.whole,
        "baseline_total": analysis.baseline_costs().map(|costs| costs.whole),
        "compared_by": table.breakdown.snapshot.compared_by(),
        "inclusive": costs.placed.inclusive,
        "filters": costs.selection.in_force(costs.placed),
    });
    write_rows(head, table, out)
}

/// Writes the object `head` with one more key, `rows`. Each row has a line of its own, so that a long
/// table can be searched and compared.
pub fn write_rows(head: serde_json::Value, table: &Table, out: &mut dyn Write) -> Result<()> {
    let (head, fields) = (inert_json(head), Fields::of(table));
    write!(out, "{},\"rows\":[", &head[..head.len() - 1])?;
    let mut comma = "";
    for batch in table.shown.chunks(PAGE * PAGES_A_BATCH) {
        let pages: Vec<_> = batch
            .par_chunks(PAGE)
            .map(|page| json_rows(table, fields, page))
            .collect();
        for page in pages {
            out.write_all(std::mem::replace(&mut comma, ",").as_bytes())?;
            out.write_all(&page)?;
        }
    }
    Ok(writeln!(out, "\n]}}")?)
}

fn json_rows(table: &Table, fields: Fields, page: &[usize]) -> Vec<u8> {
    // Rows lie all over memory, and a tight loop waits for many at once.
    let rows: Vec<_> = page.iter().map(|&index| table.get(index)).collect();
    let mut text = Vec::with_capacity(512 * rows.len());
    for row in &rows {
        text.extend_from_slice(b"\n{");
        fields.each(
            row,
            #[inline(always)]
            |key, field| push_member(&mut text, key, field),
        );
        text.pop();
        text.extend_from_slice(b"},");
    }
    text.pop();
    text
}

/// `"key":value,`. Through serde, the rows of a large profile take a tenth of its whole load.
#[inline(always)]
fn push_member(text: &mut Vec<u8>, key: &str, field: Option<Field>) {
    text.reserve(key.len() + 32);
    text.push(b'"');
    text.extend_from_slice(key.as_bytes());
    text.extend_from_slice(b"\":");
    match field {
        None => text.extend_from_slice(b"null"),
        Some(Field::Flag(true)) => text.extend_from_slice(b"true"),
        Some(Field::Flag(false)) => text.extend_from_slice(b"false"),
        Some(Field::Cost(cost)) => {
            text.extend_from_slice(itoa::Buffer::new().format(cost).as_bytes())
        }
        Some(Field::Count(count)) => {
            text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes())
        }
        Some(Field::Text(name)) => push_string(text, name),
    }
    text.push(b',');
}

fn push_string(text: &mut Vec<u8>, name: &str) {
    if name.bytes().fold(true, |is_plain, byte| {
        is_plain & (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\')
    }) {
        text.push(b'"');
        text.extend_from_slice(name.as_bytes());
        text.push(b'"');
    } else {
        text.extend_from_slice(inert_json(json!(name)).as_bytes());
    }
}

impl<'a> Field<'a> {
    fn cell(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => inert_cell(text),
            Self::Cost(cost) => cost.to_string().into(),
            Self::Count(count) => count.to_string().into(),
            Self::Flag(flag) => flag.to_string().into(),
        }
    }
}

/// A spreadsheet runs a cell that starts like a formula. A leading apostrophe keeps it text.
fn inert_cell(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{}", printable(text)).into()
    } else {
        printable(text)
    }
}
