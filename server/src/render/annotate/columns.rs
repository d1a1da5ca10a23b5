//! The figures at the start of each row, a column for each metric.

use super::options::Options;
use crate::analysis::share;
use crate::model::Placed;
use crate::render::text::{commas, marked, printable};

/// The shares from which a figure is red, yellow and green.
const HOT: f64 = 10.0;
const WARM: f64 = 2.0;
const NOTABLE: f64 = 0.5;
/// From here up a share rounds to 100, and needs one decimal less to fit.
const NEARLY_ALL: f64 = 99.995;

/// One metric, and the room that its figures need.
struct Column {
    metric: usize,
    name: String,
    basis: i64,
    digits: usize,
    width: usize,
}

/// Wide enough for all the rows of one section.
pub struct Columns {
    columns: Vec<Column>,
    percentages: bool,
    colour: bool,
}

impl Columns {
    pub fn new<'v>(
        placed: &Placed,
        options: &Options,
        bases: &[i64],
        rows: impl Iterator<Item = &'v [i64]> + Clone,
    ) -> Self {
        let column = |&metric: &usize| {
            let name = printable(&placed.about.metrics[metric].name).into_owned();
            let digits = rows
                .clone()
                .map(|values| commas(values[metric]).len())
                .max()
                .unwrap_or(1);
            let has_share = options.percentages && rows.clone().any(|values| values[metric] != 0);
            Column {
                metric,
                basis: bases[metric],
                digits,
                width: name
                    .chars()
                    .count()
                    .max(digits + if has_share { " (100.0%)".len() } else { 0 }),
                name,
            }
        };
        Self {
            columns: options.show.iter().map(column).collect(),
            percentages: options.percentages,
            colour: options.colour,
        }
    }

    pub fn width(&self) -> usize {
        self.columns.iter().map(|column| column.width + 1).sum()
    }

    pub fn heading(&self) -> String {
        self.columns
            .iter()
            .map(|column| format!(" {:<1$}", column.name, column.width))
            .collect()
    }

    /// Dots stand for a row with no cost. The row starts with a space, or with `~` for an estimate.
    pub fn row(&self, values: Option<&[i64]>, estimated: bool) -> String {
        let cell = |column: &Column| {
            let value = values.map(|values| values[column.metric]);
            let share = share(value.unwrap_or(0), column.basis);
            let mut text = format!(
                "{:>1$}",
                value.map_or(".".to_owned(), commas),
                column.digits
            );
            if self.percentages && value.is_some_and(|value| value != 0) {
                text += &if share.abs() >= NEARLY_ALL {
                    format!(" ({share:.1}%)")
                } else {
                    format!(" ({share:5.2}%)")
                };
            }
            let style = match share.abs() {
                HOT.. => console::Style::new().red().bold(),
                WARM.. => console::Style::new().yellow(),
                NOTABLE.. => console::Style::new().green(),
                _ => console::Style::new().dim(),
            };
            style
                .force_styling(self.colour)
                .apply_to(format!("{text:<0$}", column.width))
                .to_string()
        };
        format!(
            "{:1}{}",
            marked(estimated, ""),
            self.columns.iter().map(cell).collect::<Vec<_>>().join(" ")
        )
    }
}
