//! A table for programs: CSV and JSON, with the same fields.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{Table, per_call};
use crate::analysis::Row;
use crate::report::text::printable;

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Text(Option<Cow<'a, str>>),
    Cost(Option<i64>),
    Count(Option<u64>),
    Flag(Option<bool>),
}

impl<'a> Table<'a> {
    fn fields(&self, row: &Row<'a>, text: fn(&'a str) -> Cow<'a, str>) -> [(&'static str, Field<'a>); 17] {
        [
            ("name", Field::Text(Some(text(row.name)))),
            ("file", Field::Text(row.file.map(text))),
            ("line", Field::Count(row.line.map(u64::from))),
            ("self", Field::Cost(Some(row.now.self_cost))),
            ("own", Field::Cost((!self.is_by_label()).then_some(row.now.own))),
            ("total", Field::Cost(Some(row.now.total))),
            ("estimated", Field::Flag(Some(row.now.estimated))),
            ("calls", Field::Count(row.calls)),
            ("longest", Field::Count(row.longest)),
            ("baseline_self", Field::Cost(row.before.map(|before| before.self_cost))),
            ("baseline_total", Field::Cost(row.before.map(|before| before.total))),
            ("module", Field::Text(row.module.map(text))),
            ("per_call", Field::Cost(per_call(row))),
            ("own_estimated", Field::Flag(Some(row.now.own_estimated))),
            ("baseline_estimated", Field::Flag(row.before.map(|before| before.estimated))),
            ("recorded_line", Field::Count(row.recorded_line.map(u64::from))),
            ("stale", Field::Flag(Some(row.stale))),
        ]
    }

    pub(super) fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        csv.write_record(self.fields(&Row::default(), Into::into).map(|(key, _)| key))?;
        self.rows.iter().try_for_each(|row| csv.serialize(self.fields(row, inert_cell).map(|(_, field)| field)))?;
        Ok(out.write_all(&csv.into_inner()?)?)
    }

    /// A row a line, so that a long table can be searched and compared.
    pub(super) fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        let (name, unit) = (&self.metric.name, self.metric.unit);
        let head = json!({ "metric": name, "unit": unit, "total": self.whole, "baseline_total": self.baseline_whole, "inclusive": self.inclusive }).to_string();
        write!(out, "{},\"rows\":[", &head[..head.len() - 1])?;
        // Escaping every key of every row would take a tenth of a large load.
        let keys = self
            .fields(&Row::default(), Into::into)
            .map(|(key, _)| format!("{}\"{key}\":", if key == "name" { "\n{" } else { "," }));
        let mut text = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            text.clear();
            for (key, (_, field)) in keys.iter().zip(&self.fields(row, Into::into)) {
                text.extend_from_slice(key.as_bytes());
                serde_json::to_writer(&mut text, field)?;
            }
            text.extend_from_slice(if index + 1 < self.rows.len() { b"}," } else { b"}" });
            out.write_all(&text)?;
        }
        Ok(writeln!(out, "\n]}}")?)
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
