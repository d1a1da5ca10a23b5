//! A table for people: text that fits a terminal, and Markdown.

use std::io::Write;

use anyhow::Result;

use super::contents::{Table, per_call};
use crate::analysis::{By, Change, Comparison, Noise, Row};
use crate::languages::is_library;
use crate::model::paths::base_name;
use crate::render::names::shorten;
use crate::render::text::{
    amount, change, code, commas, file_and_line, marked, path_end, percent, printable, short,
};

/// Below this many columns, figures are short.
const NARROW_TERMINAL: usize = 100;
/// The least room for a name and its place together.
const NARROWEST_TEXT: usize = 24;
/// The room for a name, however wide the terminal. JSON and CSV have whole names.
const WIDEST_NAME: usize = 60;
/// The room for a place in a library, whose folders say little.
const WIDEST_LIBRARY: usize = 32;

/// Spells one column of a row.
type Cell<'a> = &'a dyn Fn(&Row) -> String;

impl Table<'_> {
    fn title(&self) -> String {
        let spell = |value| amount(value, self.metric.unit);
        let comparison = self.comparison.map(|Comparison { whole, noise, .. }| {
            let change = change(whole, &noise, spell);
            format!(
                ", against {} in the baseline: {change}",
                spell(whole.before)
            )
        });
        format!(
            "{} in all{}",
            spell(self.whole),
            comparison.unwrap_or_default()
        )
    }

    /// The columns of figures that have something to say, each with its heading first.
    fn figures(&self, rows: &[Row], is_narrow: bool) -> Vec<Vec<String>> {
        let (spell, of_whole) = (
            |value| {
                if is_narrow {
                    short(value, self.metric.unit)
                } else {
                    amount(value, self.metric.unit)
                }
            },
            |value| percent(value, self.basis),
        );
        let any = |test: &dyn Fn(&Row) -> bool| rows.iter().any(test);
        let (has_totals, is_compared) = (
            self.inclusive && !self.is_by_label(),
            self.baseline_whole.is_some(),
        );
        let (has_calls, has_longest) = (
            any(&|row| row.calls.is_some_and(|calls| calls > 0)),
            any(&|row| row.longest.is_some()),
        );
        let or_blank = |cell: Option<String>| cell.unwrap_or_default();
        let before = |row: &Row| row.before.unwrap_or_default();
        let noise = self
            .comparison
            .map_or(Noise::NONE, |comparison| comparison.noise);
        let change = |now, before, is_significant, is_estimate: bool| {
            let text = change(
                Change {
                    now,
                    before,
                    is_significant,
                },
                &noise,
                spell,
            );
            marked(is_estimate && text != "≈", text)
        };
        let columns: [(bool, &str, Cell); 10] = [
            (
                true,
                if has_longest { "duration" } else { "self" },
                &|row| spell(row.now.self_cost),
            ),
            (true, "%", &|row| of_whole(row.now.self_cost)),
            (is_compared, "change", &|row| {
                let is_estimate = before(row).estimated && self.by == By::Line;
                change(
                    row.now.self_cost,
                    before(row).self_cost,
                    row.changed.self_cost,
                    is_estimate,
                )
            }),
            (
                !is_compared && any(&|row| row.now.own != 0),
                "own",
                &|row| {
                    if row.now.own == 0 {
                        String::new()
                    } else {
                        marked(row.now.own_estimated, of_whole(row.now.own))
                    }
                },
            ),
            (has_totals && (is_compared || !is_narrow), "total", &|row| {
                marked(row.now.estimated, spell(row.now.total))
            }),
            (
                has_totals && !is_compared,
                if is_narrow { "total" } else { "%" },
                &|row| marked(row.now.estimated, of_whole(row.now.total)),
            ),
            (has_totals && is_compared, "change", &|row| {
                let is_estimate = row.now.estimated || before(row).estimated;
                change(
                    row.now.total,
                    before(row).total,
                    row.changed.total,
                    is_estimate,
                )
            }),
            (
                has_calls,
                if has_longest { "draws" } else { "calls" },
                &|row| or_blank(row.calls.filter(|&calls| calls > 0).map(commas)),
            ),
            (has_longest, "per call", &|row| {
                or_blank(per_call(row).map(spell))
            }),
            (has_longest, "longest call", &|row| {
                or_blank(row.longest.map(|call| call.to_string()))
            }),
        ];
        let shown = columns.into_iter().filter(|&(is_shown, ..)| is_shown);
        shown
            .map(|(_, heading, cell)| {
                [heading.to_owned()]
                    .into_iter()
                    .chain(rows.iter().map(cell))
                    .collect()
            })
            .collect()
    }

    /// The heading of the column that says where a row is, if the grouping has one.
    fn place_heading(&self) -> Option<&str> {
        matches!(self.by, By::Function | By::Line).then_some(if self.by == By::Line {
            "line"
        } else {
            "defined at"
        })
    }

    fn name_heading(&self) -> &str {
        if self.by == By::Line {
            "function"
        } else {
            self.by.name()
        }
    }

    pub(super) fn write_text(&self, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
        let rows: Vec<_> = self.rows().collect();
        let figures = self.figures(&rows, width.is_some_and(|width| width < NARROW_TERMINAL));
        let widest =
            |cells: &mut dyn Iterator<Item = &str>| cells.map(columns_of).max().unwrap_or(0);
        let places: Vec<_> = rows.iter().map(location).collect();
        let widths: Vec<_> = figures
            .iter()
            .map(|column| widest(&mut column.iter().map(String::as_str)))
            .collect();
        let used: usize = widths.iter().map(|width| width + 2).sum();
        let room = width.map_or(usize::MAX, |width| {
            width.saturating_sub(used + 2).max(NARROWEST_TEXT)
        });
        let longest_name = widest(&mut rows.iter().map(|row| row.name)).min(WIDEST_NAME);
        let longest_place = self
            .place_heading()
            .map_or(0, |_| widest(&mut places.iter().map(String::as_str)));
        let place_width = longest_place.min((room / 2).max(room.saturating_sub(longest_name)));
        let name_width = (room - place_width).min(WIDEST_NAME);
        let shorten = if matches!(self.by, By::File | By::Module) {
            path_end
        } else {
            shorten
        };
        let names: Vec<_> = [self.name_heading().to_owned()]
            .into_iter()
            .chain(rows.iter().map(|row| shorten(row.name, name_width)))
            .collect();
        let name_width = widest(&mut names.iter().map(String::as_str));

        let heading = self.metric.name.clone() + &self.filters;
        writeln!(out, "{}: {}\n", printable(&heading), self.title())?;
        // Padded here, since a table library takes longer over 50,000 rows than the load does.
        let mut text = String::new();
        for (index, name) in names.iter().enumerate() {
            text.clear();
            for (column, width) in figures.iter().zip(&widths) {
                text.extend([
                    &" ".repeat(width - columns_of(&column[index])),
                    &column[index],
                    "  ",
                ]);
            }
            text += name;
            if let Some(heading) = self.place_heading() {
                text += &" ".repeat(name_width - columns_of(name) + 2);
                text += &index.checked_sub(1).map_or_else(
                    || heading.to_owned(),
                    |row| path_end(&places[row], place_width),
                );
            }
            writeln!(out, "{}", printable(text.trim_end()))?;
        }
        if self.omitted > 0 {
            writeln!(
                out,
                "… {} more rows (--limit 0 shows all)",
                commas(self.omitted as u64)
            )?;
        }
        Ok(())
    }

    pub(super) fn write_markdown(&self, out: &mut dyn Write) -> Result<()> {
        let rows: Vec<_> = self.rows().collect();
        let figures = self.figures(&rows, false);
        // In a table a pipe splits the cell even inside a code span.
        let span = |text: &str| {
            if text.is_empty() {
                String::new()
            } else {
                code(text).replace('|', "\\|")
            }
        };
        let heading = if self.is_by_label() {
            span(self.name_heading())
        } else {
            self.name_heading().to_owned()
        };
        let headings: Vec<_> = [&*heading]
            .into_iter()
            .chain(self.place_heading())
            .chain(figures.iter().map(|column| &*column[0]))
            .collect();
        writeln!(
            out,
            "{}: {}\n\n| {} |",
            code(&(self.metric.name.clone() + &self.filters)),
            self.title(),
            headings.join(" | ")
        )?;
        writeln!(
            out,
            "|{}{}",
            "---|".repeat(headings.len() - figures.len()),
            "--:|".repeat(figures.len())
        )?;
        for (index, row) in rows.iter().enumerate() {
            let texts = [span(row.name)]
                .into_iter()
                .chain(self.place_heading().map(|_| span(&location(row))));
            writeln!(
                out,
                "| {} |",
                texts
                    .chain(figures.iter().map(|column| column[index + 1].clone()))
                    .collect::<Vec<_>>()
                    .join(" | ")
            )?;
        }
        Ok(())
    }
}

fn columns_of(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        console::measure_text_width(text)
    }
}

fn location(row: &Row) -> String {
    let place = match row.file {
        None => base_name(row.module.unwrap_or("")).to_owned(),
        Some(file) if is_library(file) => path_end(&file_and_line(file, row.line), WIDEST_LIBRARY),
        Some(file) => file_and_line(file, row.line),
    };
    if row.is_removed {
        format!("{place} (removed)")
    } else if row.stale {
        format!("{place} (stale)")
    } else if row.is_doubted {
        format!("{place}?")
    } else {
        place
    }
}
