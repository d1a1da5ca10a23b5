//! A table as text, CSV, Markdown or JSON.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use comfy_table::CellAlignment;
use serde::Serialize;

use super::text::{amount, change, code, commas, marked, path_end, percent, place, printable};
use crate::analysis::{Analysis, By, Row, share};
use crate::profile::{Metric, symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Csv,
    Markdown,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    #[value(name = "self")]
    SelfCost,
    Own,
    Total,
    Calls,
    Name,
    /// The size of the change in self cost against the baseline
    Change,
}

pub struct Table<'a> {
    by: By,
    metric: &'a Metric,
    pub whole: i64,
    pub baseline_whole: Option<i64>,
    inclusive: bool,
    pub rows: Vec<Row<'a>>,
    omitted: usize,
}

/// A row of CSV or JSON.
#[derive(Serialize)]
struct Record<'a> {
    name: Cow<'a, str>,
    file: Option<Cow<'a, str>>,
    line: Option<u32>,
    #[serde(rename = "self")]
    self_cost: i64,
    own: Option<i64>,
    total: i64,
    estimated: bool,
    calls: Option<u64>,
    longest: Option<u64>,
    baseline_self: Option<i64>,
    baseline_total: Option<i64>,
    module: Option<Cow<'a, str>>,
    per_call: Option<i64>,
    own_estimated: bool,
    baseline_estimated: Option<bool>,
    recorded_line: Option<u32>,
    stale: bool,
}

type Cell<'a> = &'a dyn Fn(&Row) -> String;

const CSV_HEADER: &str = "name,file,line,self,own,total,estimated,calls,longest,baseline_self,baseline_total,module,per_call,own_estimated,baseline_estimated,recorded_line,stale";

impl<'a> Table<'a> {
    /// Without `sort`: lines by own cost, as the hottest lines are; a comparison by change; else by self.
    pub fn new(analysis: &Analysis<'a>, by: By, sort: Option<Sort>) -> Result<Self> {
        let (costs, baseline_whole) = (&analysis.costs, analysis.baseline_costs().map(|costs| costs.whole));
        let mut rows = analysis.rows(&by)?;
        let sort = sort.unwrap_or(match by {
            _ if baseline_whole.is_some() => Sort::Change,
            By::Line => Sort::Own,
            _ => Sort::SelfCost,
        });
        let rank = |row: &Row| match sort {
            Sort::SelfCost => row.now.self_cost,
            Sort::Own => row.now.own,
            Sort::Total => row.now.total,
            Sort::Calls => row.calls.map_or(0, |calls| calls.try_into().unwrap_or(i64::MAX)),
            Sort::Name => 0,
            Sort::Change => row.now.self_cost.saturating_sub(row.before.unwrap_or_default().self_cost).saturating_abs(),
        };
        let costs_of = |row: &Row| {
            if sort == Sort::Name { Default::default() } else { (rank(row), row.now.self_cost, row.now.total) }
        };
        rows.sort_by(|a, b| {
            costs_of(b)
                .cmp(&costs_of(a))
                .then_with(|| (a.name, a.file, a.line, a.module).cmp(&(b.name, b.file, b.line, b.module)))
        });
        Ok(Self {
            by,
            metric: costs.metric(),
            whole: costs.whole,
            baseline_whole,
            inclusive: costs.placed.inclusive,
            rows,
            omitted: 0,
        })
    }

    pub fn limit(&mut self, count: usize) {
        self.omitted = self.rows.len().saturating_sub(count);
        self.rows.truncate(count);
    }

    pub fn write(&self, format: Format, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(width, out),
            Format::Markdown => self.write_markdown(out),
            Format::Csv => {
                writeln!(out, "{CSV_HEADER}")?;
                let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
                self.rows.iter().try_for_each(|row| csv.serialize(self.record(row, inert_cell)))?;
                Ok(out.write_all(&csv.into_inner()?)?)
            }
            Format::Json => {
                let head = serde_json::json!({ "metric": self.metric.name, "unit": self.metric.unit, "total": self.whole, "baseline_total": self.baseline_whole, "inclusive": self.inclusive }).to_string();
                // A row a line, so that a long table can be searched and compared.
                write!(out, "{},\"rows\":[", &head[..head.len() - 1])?;
                for (index, row) in self.rows.iter().enumerate() {
                    write!(
                        out,
                        "{}\n{}",
                        if index == 0 { "" } else { "," },
                        serde_json::to_string(&self.record(row, Into::into))?
                    )?;
                }
                Ok(writeln!(out, "\n]}}")?)
            }
        }
    }

    fn is_by_label(&self) -> bool {
        matches!(self.by, By::Label(_))
    }

    fn record(&self, row: &Row<'a>, cell: fn(&'a str) -> Cow<'a, str>) -> Record<'a> {
        Record {
            name: cell(row.name),
            file: row.file.map(cell),
            line: row.line,
            self_cost: row.now.self_cost,
            own: (!self.is_by_label()).then_some(row.now.own),
            total: row.now.total,
            estimated: row.now.estimated,
            calls: row.calls,
            longest: row.longest,
            baseline_self: row.before.map(|before| before.self_cost),
            baseline_total: row.before.map(|before| before.total),
            module: row.module.map(cell),
            per_call: per_call(row),
            own_estimated: row.now.own_estimated,
            baseline_estimated: row.before.map(|before| before.estimated),
            recorded_line: row.recorded_line,
            stale: row.stale,
        }
    }

    fn title(&self) -> String {
        let spell = |value| amount(value, self.metric.unit);
        let comparison = self.baseline_whole.map(|before| {
            format!(
                ", {} ({:+.1}%) against the baseline",
                change(self.whole, before, spell),
                share(self.whole.saturating_sub(before), before)
            )
        });
        format!("{} in all{}", spell(self.whole), comparison.unwrap_or_default())
    }

    /// The columns of figures that have something to say, each with its heading first.
    fn figures(&self) -> Vec<Vec<String>> {
        let (spell, of_whole) = (|value| amount(value, self.metric.unit), |value| percent(value, self.whole));
        let any = |test: &dyn Fn(&Row) -> bool| self.rows.iter().any(test);
        let (has_totals, is_compared) = (self.inclusive && !self.is_by_label(), self.baseline_whole.is_some());
        let (has_calls, has_longest) =
            (any(&|row| row.calls.is_some_and(|calls| calls > 0)), any(&|row| row.longest.is_some()));
        let or_blank = |cell: Option<String>| cell.unwrap_or_default();
        let before = |row: &Row| row.before.unwrap_or_default();
        let columns: [(bool, &str, Cell); 10] = [
            (true, if has_longest { "duration" } else { "self" }, &|row| spell(row.now.self_cost)),
            (true, "%", &|row| of_whole(row.now.self_cost)),
            (is_compared, "change", &|row| {
                marked(
                    before(row).estimated && self.by == By::Line,
                    change(row.now.self_cost, before(row).self_cost, spell),
                )
            }),
            (!is_compared && any(&|row| row.now.own != 0), "own", &|row| {
                if row.now.own == 0 { String::new() } else { marked(row.now.own_estimated, of_whole(row.now.own)) }
            }),
            (has_totals, "total", &|row| marked(row.now.estimated, spell(row.now.total))),
            (has_totals && !is_compared, "%", &|row| marked(row.now.estimated, of_whole(row.now.total))),
            (has_totals && is_compared, "change", &|row| {
                marked(row.now.estimated || before(row).estimated, change(row.now.total, before(row).total, spell))
            }),
            (has_calls, if has_longest { "draws" } else { "calls" }, &|row| {
                or_blank(row.calls.filter(|&calls| calls > 0).map(commas))
            }),
            (has_longest, "per call", &|row| or_blank(per_call(row).map(spell))),
            (has_longest, "longest call", &|row| or_blank(row.longest.map(|call| call.to_string()))),
        ];
        let shown = columns.into_iter().filter(|&(is_shown, ..)| is_shown);
        shown
            .map(|(_, heading, cell)| [heading.to_owned()].into_iter().chain(self.rows.iter().map(cell)).collect())
            .collect()
    }

    /// The heading of the column that says where a row is, if the grouping has one.
    fn place_heading(&self) -> Option<&str> {
        matches!(self.by, By::Function | By::Line).then_some(if self.by == By::Line { "line" } else { "defined at" })
    }

    fn name_heading(&self) -> &str {
        if self.by == By::Line { "function" } else { self.by.name() }
    }

    fn write_text(&self, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
        let figures = self.figures();
        let widest = |cells: &mut dyn Iterator<Item = &str>| cells.map(console::measure_text_width).max().unwrap_or(0);
        let places: Vec<_> = self.rows.iter().map(location).collect();
        let used: usize = figures.iter().map(|column| widest(&mut column.iter().map(String::as_str)) + 2).sum();
        let room = width.map_or(usize::MAX, |width| width.saturating_sub(used + 2).max(24));
        let wanted = [
            widest(&mut self.rows.iter().map(|row| row.name)),
            self.place_heading().map_or(0, |_| widest(&mut places.iter().map(String::as_str))),
        ];
        let place_width = wanted[1].min((room / 2).max(room.saturating_sub(wanted[0])));
        let name_width = (room - place_width).min(if width.is_some() { room } else { 160 });
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        table
            .add_row(figures.iter().map(|column| &*column[0]).chain([self.name_heading()]).chain(self.place_heading()));
        for (index, (row, place)) in self.rows.iter().zip(&places).enumerate() {
            let name = if matches!(self.by, By::File | By::Module) {
                path_end(row.name, name_width)
            } else {
                symbol::shorten(row.name, name_width)
            };
            let texts = [name].into_iter().chain(self.place_heading().map(|_| path_end(place, place_width)));
            table.add_row(
                figures
                    .iter()
                    .map(|column| column[index + 1].clone())
                    .chain(texts.map(|text| printable(&text).into_owned())),
            );
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2)).set_cell_alignment(if index < figures.len() {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        writeln!(out, "{}: {}\n\n{}", printable(&self.metric.name), self.title(), table.trim_fmt())?;
        if self.omitted > 0 {
            writeln!(out, "… {} more rows (--limit 0 shows all)", commas(self.omitted as u64))?;
        }
        Ok(())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> Result<()> {
        let figures = self.figures();
        // In a table a pipe splits the cell even inside a code span.
        let span = |text: &str| if text.is_empty() { String::new() } else { code(text).replace('|', "\\|") };
        let heading = if self.is_by_label() { span(self.name_heading()) } else { self.name_heading().to_owned() };
        let headings: Vec<_> = [&*heading]
            .into_iter()
            .chain(self.place_heading())
            .chain(figures.iter().map(|column| &*column[0]))
            .collect();
        writeln!(out, "{}: {}\n\n| {} |", code(&self.metric.name), self.title(), headings.join(" | "))?;
        writeln!(out, "|{}{}", "---|".repeat(headings.len() - figures.len()), "--:|".repeat(figures.len()))?;
        for (index, row) in self.rows.iter().enumerate() {
            let texts = [span(row.name)].into_iter().chain(self.place_heading().map(|_| span(&location(row))));
            writeln!(
                out,
                "| {} |",
                texts.chain(figures.iter().map(|column| column[index + 1].clone())).collect::<Vec<_>>().join(" | ")
            )?;
        }
        Ok(())
    }
}

fn location(row: &Row) -> String {
    let place = row.file.map_or_else(
        || crate::source::recorded::base_name(row.module.unwrap_or("")).to_owned(),
        |file| place(file, row.line),
    );
    if row.stale { format!("{place} (stale)") } else { place }
}

fn per_call(row: &Row) -> Option<i64> {
    row.now.total.checked_div(row.calls?.try_into().ok()?)
}

/// A spreadsheet runs a cell that starts like a formula. A leading apostrophe keeps it text.
fn inert_cell(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{}", printable(text)).into()
    } else {
        printable(text)
    }
}
