//! A table for people: text that fits a terminal, and Markdown.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;

use crate::analysis::{By, Change, Comparison, Figures, Row, ValueTitles};
use crate::model::ComparedBy;
use crate::model::waits::WALL;
use crate::queries::Table;
use crate::render::names::shorten;
use crate::render::text::{
    amount, change, code, code_in_table, commas, marked, path_end, percent, place_of_row,
    printable, short,
};

/// Below this many columns, figures are short.
const NARROW_TERMINAL: usize = 100;
/// The least room for a name and its place together.
const NARROWEST_TEXT: usize = 24;
/// The room for a name, however wide the terminal. JSON and CSV have whole names.
const WIDEST_NAME: usize = 60;
/// Spells one column of a row.
type Cell<'a> = &'a dyn Fn(&Row) -> String;

fn title(table: &Table) -> String {
    let analysis = table.breakdown.analysis();
    let spell = |value| amount(value, analysis.costs.metric().unit);
    let comparison = analysis
        .comparison()
        .map(|Comparison { whole, noise, .. }| {
            let how = match table.breakdown.snapshot.compared_by() {
                Some(ComparedBy::Share) => return ", against the baseline by share".to_owned(),
                Some(ComparedBy::Work) => " for the same work",
                _ => "",
            };
            format!(
                ", against {}{how} in the baseline: {}",
                spell(whole.before),
                change(whole, &noise, spell)
            )
        });
    let elapsed = analysis.comparison().and_then(|all| {
        let text = change(all.elapsed?, &all.noise, spell);
        Some(format!("; elapsed time: {text}"))
    });
    let changes = comparison.unwrap_or_default() + &elapsed.unwrap_or_default();
    let legend = match changes.ends_with('≈') {
        true => " (within noise; `profhint compare` sees smaller changes)",
        false => "",
    };
    format!("{} in all{changes}{legend}", spell(analysis.costs.whole))
}

fn metric_heading(table: &Table) -> String {
    let costs = &table.breakdown.analysis().costs;
    costs.metric().title().to_owned() + &costs.filters()
}

/// The columns of figures that have something to say, each with its heading first.
fn figures(table: &Table, rows: &[Row], is_narrow: bool) -> Vec<Vec<String>> {
    let analysis = table.breakdown.analysis();
    let costs = &analysis.costs;
    let spell = |value| {
        if is_narrow {
            short(value, costs.metric().unit)
        } else {
            amount(value, costs.metric().unit)
        }
    };
    let of_whole = |value| percent(value, costs.basis);
    let before = |row: &Row| row.before.unwrap_or_default();
    let change = |row: &Row, figure: fn(Figures) -> i64, is_significant, is_estimate: bool| {
        if row.before.is_none() {
            return String::new();
        }
        let of = Change {
            now: figure(row.now),
            before: figure(before(row)),
            is_significant,
        };
        let text = change(of, &analysis.noise, spell);
        marked(is_estimate && text != "≈", text)
    };
    let is_guessed = |row: &Row| before(row).estimated && table.by == By::Line;
    let has_totals = costs.placed.inclusive && !matches!(table.by, By::Label(_));
    let is_compared = analysis.baseline_costs().is_some();
    let has_own = |row: &Row| row.now.own != 0 || before(row).own != 0;
    // Rows are ranked by the change in own cost, so that takes the place of self where they differ.
    let calls_libraries = |row: &Row| {
        has_own(row) && (row.now.own, before(row).own) != (row.now.self_cost, before(row).self_cost)
    };
    let compares_own = is_compared && rows.iter().any(calls_libraries);
    let has_calls = rows
        .iter()
        .any(|row| row.calls.is_some_and(|calls| calls > 0));
    let has_waits = costs.metric().name == WALL && rows.iter().any(|row| row.now.waiting > 0);
    let has_longest = rows.iter().any(|row| row.longest.is_some());
    let or_blank = |cell: Option<String>| cell.unwrap_or_default();
    let columns: [(bool, &str, Cell); 14] = [
        (
            !compares_own,
            if has_longest { "duration" } else { "self" },
            &|row| spell(row.now.self_cost),
        ),
        (!compares_own, "%", &|row| of_whole(row.now.self_cost)),
        (is_compared && !compares_own, "change", &|row| {
            change(
                row,
                |it| it.self_cost,
                row.changed.self_cost,
                is_guessed(row),
            )
        }),
        (compares_own, "own", &|row| {
            marked(row.now.own_estimated, spell(row.now.blame()))
        }),
        (compares_own, "%", &|row| of_whole(row.now.blame())),
        (!is_compared && rows.iter().any(has_own), "own", &|row| {
            or_blank(has_own(row).then(|| marked(row.now.own_estimated, of_whole(row.now.own))))
        }),
        (compares_own, "change", &|row| {
            let is_estimate = row.now.own_estimated || before(row).own_estimated || is_guessed(row);
            change(row, |it| it.blame(), row.changed.blame, is_estimate)
        }),
        (has_totals && (is_compared || !is_narrow), "total", &|row| {
            marked(row.now.estimated, spell(row.now.total))
        }),
        (
            has_totals && !is_compared,
            if is_narrow { "total" } else { "%" },
            &|row| marked(row.now.estimated, of_whole(row.now.total)),
        ),
        (has_totals && is_compared, "change", &|row| {
            change(
                row,
                |it| it.total,
                row.changed.total,
                row.now.estimated || before(row).estimated,
            )
        }),
        (has_waits, "waiting", &|row| {
            or_blank((row.now.waiting > 0).then(|| of_whole(row.now.waiting)))
        }),
        (
            has_calls,
            if has_longest { "draws" } else { "calls" },
            &|row| or_blank(row.calls.filter(|&calls| calls > 0).map(commas)),
        ),
        (has_longest, "per call", &|row| {
            or_blank(row.per_call().map(spell))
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
fn place_heading<'a>(table: &'a Table) -> Option<&'a str> {
    matches!(table.by, By::Function | By::Line).then_some(if table.by == By::Line {
        "line"
    } else {
        "defined at"
    })
}

fn name_heading<'a>(table: &'a Table) -> &'a str {
    if table.by == By::Line {
        "function"
    } else {
        table.by.name()
    }
}

/// What people call a row: a method with its class, and a thread with its name.
fn titler<'a>(table: &'a Table) -> impl Fn(&Row<'a>) -> Cow<'a, str> {
    let functions = table.breakdown.functions();
    let values = ValueTitles::new(&table.breakdown.snapshot.placed.about);
    move |row| match (&table.by, row.function) {
        (By::Label(label), _) => values.of(label, row.name).into(),
        (By::Function | By::Line, Some(variant)) => {
            let function = &functions[functions.index_of(variant)];
            let is_its_label = function.label == row.name;
            Cow::Borrowed(if is_its_label {
                &function.title
            } else {
                row.name
            })
        }
        _ => row.name.into(),
    }
}

pub fn write_text(table: &Table, width: Option<usize>, out: &mut dyn Write) -> Result<()> {
    let (rows, title_of) = (Vec::from_iter(table.rows()), titler(table));
    let figures = figures(
        table,
        &rows,
        width.is_some_and(|width| width < NARROW_TERMINAL),
    );
    let widest = |cells: &mut dyn Iterator<Item = &str>| cells.map(columns_of).max().unwrap_or(0);
    let places: Vec<_> = rows.iter().map(place_of_row).collect();
    let widths: Vec<_> = figures
        .iter()
        .map(|column| widest(&mut column.iter().map(String::as_str)))
        .collect();
    let used: usize = widths.iter().map(|width| width + 2).sum();
    let room = width.map_or(usize::MAX, |width| {
        width.saturating_sub(used + 2).max(NARROWEST_TEXT)
    });
    let titles = Vec::from_iter(rows.iter().map(title_of));
    let longest_name = widest(&mut titles.iter().map(|title| &**title)).min(WIDEST_NAME);
    let longest_place =
        place_heading(table).map_or(0, |_| widest(&mut places.iter().map(String::as_str)));
    let place_width = longest_place.min((room / 2).max(room.saturating_sub(longest_name)));
    let name_width = (room - place_width).min(WIDEST_NAME);
    let shorten = if matches!(table.by, By::File | By::Module) {
        path_end
    } else {
        shorten
    };
    let names: Vec<_> = [name_heading(table).to_owned()]
        .into_iter()
        .chain(titles.iter().map(|title| shorten(title, name_width)))
        .collect();
    let name_width = widest(&mut names.iter().map(String::as_str));

    let heading = metric_heading(table);
    writeln!(out, "{}: {}\n", printable(&heading), title(table))?;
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
        if let Some(heading) = place_heading(table) {
            text += &" ".repeat(name_width - columns_of(name) + 2);
            text += &index.checked_sub(1).map_or_else(
                || heading.to_owned(),
                |row| path_end(&places[row], place_width),
            );
        }
        writeln!(out, "{}", printable(text.trim_end()))?;
    }
    if table.omitted > 0 {
        writeln!(
            out,
            "… {} more rows (--limit 0 shows all)",
            commas(table.omitted as u64)
        )?;
    }
    Ok(())
}

pub fn write_markdown(table: &Table, out: &mut dyn Write) -> Result<()> {
    let (rows, title_of) = (Vec::from_iter(table.rows()), titler(table));
    let figures = figures(table, &rows, false);
    let heading = if matches!(table.by, By::Label(_)) {
        code_in_table(name_heading(table))
    } else {
        name_heading(table).to_owned()
    };
    let headings: Vec<_> = [&*heading]
        .into_iter()
        .chain(place_heading(table))
        .chain(figures.iter().map(|column| &*column[0]))
        .collect();
    writeln!(
        out,
        "{}: {}\n\n| {} |",
        code(&metric_heading(table)),
        title(table),
        headings.join(" | ")
    )?;
    writeln!(
        out,
        "|{}{}",
        "---|".repeat(headings.len() - figures.len()),
        "--:|".repeat(figures.len())
    )?;
    for (index, row) in rows.iter().enumerate() {
        let texts = [code_in_table(&title_of(row))]
            .into_iter()
            .chain(place_heading(table).map(|_| code_in_table(&place_of_row(row))));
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

fn columns_of(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        console::measure_text_width(text)
    }
}
