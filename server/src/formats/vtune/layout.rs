//! Finds a report's header, and reads its rows by that.

use anyhow::{Result, ensure};

use super::cells::{self, Splitter};
use super::columns::Columns;
use super::number;
use crate::formats::builder::Builder;
use crate::formats::values;
use crate::model::recorded::Function;
use crate::model::{LabelsId, Recorded, Unit};

/// The header is among this many first rows.
const HEADER_ROWS: usize = 60;
/// This many rows are read ahead for what the header does not say.
const SAMPLED_ROWS: usize = 500;
/// What spreadsheets and people call a sum, in lower case. A function may have any of these names.
const TOTAL_NAMES: [&str; 2] = ["total", "grand total"];
const SUM_NAMES: [&str; 4] = ["sum", "totals", "subtotal", "all"];
/// The command for a report that has lines.
pub const BY_LINE: &str =
    "`vtune -report hotspots -r RESULT -group-by source-line -format csv -csv-delimiter comma`";

/// How the rows of one report are split, and what their cells mean.
pub struct Layout {
    /// The number of the header's line.
    pub header: u64,
    pub splitter: Splitter,
    pub columns: Columns,
    decimal_mark: Option<char>,
    /// The profile's metric for each of `columns.costs`.
    pub metrics: Vec<usize>,
}

/// A row of any report, with its cells interpreted.
pub struct Row {
    pub number: u64,
    pub indent: usize,
    pub function: Function,
    pub line: u32,
    pub labels: LabelsId,
    /// By the profile's metrics.
    pub costs: Vec<i64>,
    pub first_cost: i64,
    /// gprof-cc's self and children together.
    pub inclusive_cost: i64,
    /// The inclusive percentage that goes with `first_cost`.
    pub share: Option<f64>,
    /// Its name says that it is a sum.
    pub is_total: bool,
    /// It lacks what VTune says of any code, or is named like a sum. Only its cost can tell.
    pub may_be_sum: bool,
    /// It names a caller or callee of the function in a row nearby.
    pub is_caller: bool,
}

pub fn find_header(head: &str) -> Option<Layout> {
    let rows: Vec<_> = head.lines().take(HEADER_ROWS).collect();
    let candidates = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| !row.starts_with("war:"))
        .filter_map(|(index, row)| {
            let ruler = rows[index + 1..]
                .iter()
                .find(|row| !row.trim().is_empty())
                .and_then(|ruler| Splitter::fixed(ruler));
            let delimited = cells::DELIMITERS
                .into_iter()
                .filter(|delimiter| row.as_bytes().contains(delimiter))
                .map(Splitter::Delimited);
            let layouts = ruler.into_iter().chain(delimited).map(|splitter| {
                let columns = Columns::new(&splitter.split(row));
                Layout {
                    header: index as u64 + 1,
                    splitter,
                    columns,
                    decimal_mark: None,
                    metrics: Vec::new(),
                }
            });
            layouts
                .filter(|layout| {
                    layout.columns.count > 1
                        && (layout.columns.is_vtune
                            || layout.columns.names_code() && !layout.columns.costs.is_empty())
                })
                .max_by_key(|layout| (layout.columns.names_code(), layout.columns.costs.len()))
        });
    // A title such as "CPU Time, release build" may stand above the real header.
    candidates.min_by_key(|layout| !layout.columns.names_code())
}

impl Layout {
    /// Reads ahead for what the header does not say: the decimal mark, and columns shown as
    /// percentages.
    pub fn learn_from(&mut self, head: &str) {
        for row in head.lines().skip(self.header as usize).take(SAMPLED_ROWS) {
            let cells = self.splitter.split(row);
            let cell = |column: usize| cells.get(column).map_or("", |cell| cells::clean(cell));
            self.columns
                .costs
                .retain(|cost| !number::is_ratio(cell(cost.column)));
            self.decimal_mark = self.decimal_mark.or_else(|| {
                self.columns
                    .costs
                    .iter()
                    .find_map(|cost| number::proven_mark(cell(cost.column)))
            });
        }
    }

    pub fn declare_metrics(&mut self, profile: &mut Recorded) -> Result<()> {
        ensure!(
            self.columns.names_code(),
            "this VTune report has no functions or lines; make one with {BY_LINE}"
        );
        ensure!(
            !self.columns.costs.is_empty(),
            "this VTune report has only totals or ratios, which cannot be summed; \
             add `-column=\"CPU Time:Self\"`, or show values as time in the GUI"
        );
        self.metrics = self
            .columns
            .costs
            .iter()
            .map(|cost| profile.metric(&cost.name, cost.unit))
            .collect::<Result<_>>()?;
        let about = &mut profile.about;
        about.default_metric = about.default_metric.or(about
            .metrics
            .iter()
            .position(|metric| metric.name.eq_ignore_ascii_case("CPU Time")));
        about.native = true;
        about.base_names |= self.columns.base_names;
        Ok(())
    }

    pub fn row(&self, number: u64, cells: &[String], builder: &mut Builder) -> Result<Option<Row>> {
        let columns = &self.columns;
        let raw = |column: Option<usize>| {
            column
                .and_then(|column| cells.get(column))
                .map_or("", String::as_str)
        };
        let cell = |column| cells::clean(raw(column));
        let known = |column| {
            Some(cell(column))
                .filter(|text| {
                    !text
                        .get(..8)
                        .is_some_and(|start| start.eq_ignore_ascii_case("[unknown"))
                })
                .unwrap_or("")
        };
        if cell(columns.assembly).starts_with("Block ") {
            return Ok(None);
        }
        ensure!(
            cells
                .iter()
                .skip(columns.count)
                .all(|cell| cell.trim().is_empty()),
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
        let mut name_column = columns
            .function
            .filter(|_| !cell(columns.function).is_empty())
            .or(columns.stack);
        let (mut is_caller, mut start) = (
            name_column != columns.function,
            values::hex(cell(columns.start)),
        );
        if let Some([left, right, name, children]) = columns.graph {
            (name_column, is_caller, start) = (
                Some(name),
                cell(Some(left)).is_empty(),
                cell(Some(right)).trim_matches(['[', ']']).parse().ok(),
            );
            // Inside a cycle the time in callees can be negative, to cancel the self time.
            let in_callees =
                number::parse(cell(Some(children)), Unit::Nanoseconds, self.decimal_mark)
                    .unwrap_or(0);
            inclusive_cost = values::narrow(in_callees.max(0).saturating_add(first_cost.into()))?;
        }
        let (name, full_name) = (known(name_column), known(columns.full_name));
        // The parameters tell overloads apart.
        let whole_name = full_name
            .find(&format!("{name}("))
            .filter(|_| !name.is_empty())
            .map_or(name, |at| &full_name[at..]);
        let line = number::parse(known(columns.line), Unit::Count, self.decimal_mark);
        let line = line.and_then(|line| u32::try_from(line).ok());
        if line.is_none() {
            builder.damaged(
                number,
                "a source line is not a number, so its cost is on no line",
            );
        }
        let profile = &mut builder.profile;
        let labels: Vec<_> = columns
            .labels
            .iter()
            .map(|&(label, column)| (label, known(Some(column))))
            .collect();
        let named_by = name_column.or(columns.function);
        let title = cell(named_by.or(columns.file)).to_lowercase();
        let title = title.trim_end_matches(':');
        let places = [columns.module, named_by.and(columns.file)];
        let has_no_place = places.iter().all(|&column| known(column).is_empty());
        let has_blank_places = places.iter().any(Option::is_some)
            && places.iter().all(|&column| cell(column).is_empty());
        Ok(Some(Row {
            number,
            indent: cells::indent(raw(name_column)),
            function: Function {
                start: start.unwrap_or(0),
                ..profile.function(whole_name, known(columns.file), known(columns.module))
            },
            line: line
                .filter(|_| !known(columns.file).is_empty())
                .unwrap_or(0),
            labels: profile.labels(&labels),
            costs,
            first_cost,
            inclusive_cost,
            share: cell(columns.costs[0].total)
                .trim_end_matches('%')
                .trim()
                .replace(',', ".")
                .parse()
                .ok(),
            is_total: has_no_place && TOTAL_NAMES.contains(&title),
            may_be_sum: has_blank_places
                || title.is_empty() && cell(columns.file).is_empty()
                || has_no_place && (SUM_NAMES.contains(&title) || title.ends_with(" total")),
            is_caller,
        }))
    }
}
