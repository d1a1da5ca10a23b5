//! VTune reports, from its command line or copied from its GUI.

mod cells;
mod columns;
mod number;
mod shapes;

use anyhow::{Context, Result, ensure};

use super::input::{self, Input};
use super::pipeline::each_line;
use super::format::{FileNames, Fit, Format, Sniff};
use super::builder::Builder;
use super::values;
use crate::model::recorded::Function;
use crate::model::{LabelsId, Recorded, Unit};
use cells::Splitter;
use columns::Columns;
use shapes::Shape;

/// Each kind of report has its own `Shape`.
pub static FORMAT: Format = Format {
    name: "VTune",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames { extensions: &["csv", "tsv", "txt"], ..FileNames::NONE },
    to_get_calls: "`vtune -report top-down` has calls",
    ..Format::DEFAULT
};

const BY_LINE: &str = "`vtune -report hotspots -r RESULT -group-by source-line -format csv -csv-delimiter comma`";

struct Layout {
    /// The number of the header's line.
    header: u64,
    splitter: Splitter,
    columns: Columns,
    decimal_mark: Option<char>,
    /// The profile's metric for each of `columns.costs`.
    metrics: Vec<usize>,
}

/// A row of any report, with its cells interpreted.
struct Row {
    number: u64,
    indent: usize,
    function: Function,
    line: u32,
    labels: LabelsId,
    /// By the profile's metrics.
    costs: Vec<i64>,
    first_cost: i64,
    /// gprof-cc's self and children together.
    inclusive_cost: i64,
    /// The inclusive percentage that goes with `first_cost`.
    share: Option<f64>,
    is_total: bool,
    /// It names a caller or callee of the function in a row nearby.
    is_caller: bool,
}

fn find_header(head: &str) -> Option<Layout> {
    let rows: Vec<_> = head.lines().take(60).collect();
    let candidates = rows.iter().enumerate().filter(|(_, row)| !row.starts_with("war:")).filter_map(|(index, row)| {
        let ruler =
            rows[index + 1..].iter().find(|row| !row.trim().is_empty()).and_then(|ruler| Splitter::fixed(ruler));
        let delimited = cells::DELIMITERS
            .into_iter()
            .filter(|delimiter| row.as_bytes().contains(delimiter))
            .map(Splitter::delimited);
        let layouts = ruler.into_iter().chain(delimited).map(|mut splitter| {
            let columns = Columns::new(&splitter.split(row));
            Layout { header: index as u64 + 1, splitter, columns, decimal_mark: None, metrics: Vec::new() }
        });
        layouts
            .filter(|layout| {
                layout.columns.count > 1
                    && (layout.columns.is_vtune || layout.columns.names_code() && !layout.columns.costs.is_empty())
            })
            .max_by_key(|layout| (layout.columns.names_code(), layout.columns.costs.len()))
    });
    // A title such as "CPU Time, release build" may stand above the real header.
    candidates.min_by_key(|layout| !layout.columns.names_code())
}

fn sniff(head: &str) -> Fit {
    match find_header(head) {
        Some(layout) if layout.columns.is_vtune && layout.columns.names_code() => Fit::Sure,
        Some(_) => Fit::Weak,
        None => Fit::No,
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let head = input::text(&input.head).into_owned();
    let mut layout = find_header(&head).context("it has no header")?;
    layout.learn_from(&head);
    layout.declare_metrics(&mut builder.profile)?;
    let columns = &layout.columns;
    let mut shape: Box<dyn Shape> = match (columns.graph, columns.function, columns.stack) {
        (Some(_), ..) => Box::new(shapes::Gprof::new(layout.metrics[0])),
        (_, Some(_), Some(_)) => Box::<shapes::CallStacks>::default(),
        (_, None, Some(_)) => Box::<shapes::TopDown>::default(),
        _ => Box::<shapes::Flat>::default(),
    };
    if columns.assembly.is_some() {
        builder.warn(format!("an assembly report does not say which file a line is in; use {BY_LINE}"));
    }
    let (mut header, mut ended) = (String::new(), false);
    each_line(input, |number, text| {
        if number == layout.header {
            header = text.to_owned();
        }
        ended |= text.trim_start().starts_with("Index by function name");
        if ended
            || number <= layout.header
            || text == header
            || cells::is_ruler(text)
            || ["war:", "vtune:", "amplxe:"].iter().any(|note| text.starts_with(note))
        {
            return Ok(());
        }
        let cells = layout.splitter.split(text);
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            shape.blank_row(builder);
            return Ok(());
        }
        // An editor may trim the empty cells of a row of tabs, but no other.
        let is_cut = cells.len() < layout.columns.count && !text.contains('\t') || text.matches('"').count() % 2 == 1;
        if is_cut && matches!(layout.splitter, Splitter::Delimited(_)) {
            builder.damaged(number, "skipped a row that has too few cells or an unclosed quote");
            return Ok(());
        }
        layout.row(number, &cells, builder)?.map_or(Ok(()), |row| shape.row(row, builder))
    })?;
    shape.finish(builder)
}

impl Layout {
    /// Reads ahead for what the header does not say: the decimal mark, and columns shown as percentages.
    fn learn_from(&mut self, head: &str) {
        for row in head.lines().skip(self.header as usize).take(500) {
            let cells = self.splitter.split(row);
            let cell = |column: usize| cells.get(column).map_or("", |cell| cells::clean(cell));
            self.columns.costs.retain(|cost| !number::is_ratio(cell(cost.column)));
            self.decimal_mark = self
                .decimal_mark
                .or_else(|| self.columns.costs.iter().find_map(|cost| number::proven_mark(cell(cost.column))));
        }
    }

    fn declare_metrics(&mut self, profile: &mut Recorded) -> Result<()> {
        ensure!(self.columns.names_code(), "this VTune report has no functions or lines; make one with {BY_LINE}");
        ensure!(
            !self.columns.costs.is_empty(),
            "this VTune report has only totals or ratios, which cannot be summed; \
             add `-column=\"CPU Time:Self\"`, or show values as time in the GUI"
        );
        self.metrics =
            self.columns.costs.iter().map(|cost| profile.metric(&cost.name, cost.unit)).collect::<Result<_>>()?;
        let about = &mut profile.about;
        about.default_metric = about
            .default_metric
            .or(about.metrics.iter().position(|metric| metric.name.eq_ignore_ascii_case("CPU Time")));
        about.native = true;
        about.base_names |= self.columns.base_names;
        Ok(())
    }

    fn row(&self, number: u64, cells: &[String], builder: &mut Builder) -> Result<Option<Row>> {
        let columns = &self.columns;
        let raw = |column: Option<usize>| column.and_then(|column| cells.get(column)).map_or("", String::as_str);
        let cell = |column| cells::clean(raw(column));
        let known = |column| {
            Some(cell(column))
                .filter(|text| !text.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("[unknown")))
                .unwrap_or("")
        };
        if cell(columns.assembly).starts_with("Block ") {
            return Ok(None);
        }
        ensure!(
            cells.iter().skip(columns.count).all(|cell| cell.trim().is_empty()),
            "this row has more cells than the header; \
             export with `-csv-delimiter tab` if names or numbers hold the delimiter"
        );
        let mut costs = vec![0; builder.profile.about.metrics.len()];
        for (cost, &metric) in columns.costs.iter().zip(&self.metrics) {
            match number::parse(cell(Some(cost.column)), cost.unit, self.decimal_mark) {
                Some(value) => costs[metric] = values::narrow(value)?,
                None => builder.damaged(number, "a cost is not a number, and counts as 0"),
            }
        }
        let first_cost = costs[self.metrics[0]];
        let mut inclusive_cost = 0;
        let mut name_column = columns.function.filter(|_| !cell(columns.function).is_empty()).or(columns.stack);
        let (mut is_caller, mut start) = (name_column != columns.function, values::hex(cell(columns.start)));
        if let Some([left, right, name, children]) = columns.graph {
            (name_column, is_caller, start) =
                (Some(name), cell(Some(left)).is_empty(), cell(Some(right)).trim_matches(['[', ']']).parse().ok());
            // Inside a cycle the time in callees can be negative, to cancel the self time.
            let in_callees = number::parse(cell(Some(children)), Unit::Nanoseconds, self.decimal_mark).unwrap_or(0);
            inclusive_cost = values::narrow(in_callees.max(0).saturating_add(first_cost.into()))?;
        }
        let (name, full_name) = (known(name_column), known(columns.full_name));
        // The parameters tell overloads apart.
        let whole_name =
            full_name.find(&format!("{name}(")).filter(|_| !name.is_empty()).map_or(name, |at| &full_name[at..]);
        let line = number::parse(known(columns.line), Unit::Count, self.decimal_mark);
        let line = line.and_then(|line| u32::try_from(line).ok());
        if line.is_none() {
            builder.damaged(number, "a source line is not a number, so its cost is on no line");
        }
        let profile = &mut builder.profile;
        let labels: Vec<_> = columns.labels.iter().map(|&(label, column)| (label, known(Some(column)))).collect();
        let is_total = |column| cell(column).eq_ignore_ascii_case("total") && known(columns.module).is_empty();
        Ok(Some(Row {
            number,
            indent: cells::indent(raw(name_column)),
            function: Function {
                start: start.unwrap_or(0),
                ..profile.function(whole_name, known(columns.file), known(columns.module))
            },
            line: line.filter(|_| !known(columns.file).is_empty()).unwrap_or(0),
            labels: profile.labels(&labels),
            costs,
            first_cost,
            inclusive_cost,
            share: cell(columns.costs[0].total).trim_end_matches('%').trim().replace(',', ".").parse().ok(),
            is_total: is_total(name_column.or(columns.file)),
            is_caller,
        }))
    }
}
