//! The hot-path tree as text.

use std::io::Write;

use anyhow::{Result, ensure};

use super::text::{amount, calls, file_and_line, marked, percent, printable, short};
use crate::analysis::{CallTree, Costs, Direction, Extent, Libraries, Listed};
use crate::model::{FunctionId, Id};
use crate::render::names::{find_named, shorten};

/// Deeper rows show their depth as a number, so that a deep stack still fits.
const MAX_INDENT: usize = 24;
/// On a terminal, indenting leaves this many columns for the shares and the name.
const RESERVED_WIDTH: usize = 44;
/// The room for a name and its details: the least, and where the width is unknown.
const NARROWEST_NAME: usize = 12;
const WIDEST_NAME: usize = 160;

/// The flags of `profhint tree`.
pub struct Options<'a> {
    pub function: Option<&'a str>,
    pub direction: Direction,
    pub libraries: Libraries,
    pub min_share: f64,
    pub depth: Option<usize>,
    pub width: Option<usize>,
}

/// The result says where a limit has cut the tree.
pub fn write(
    costs: &Costs,
    options: &Options,
    out: &mut dyn Write,
) -> Result<Option<&'static str>> {
    let (placed, unit) = (costs.placed, costs.metric().unit);
    let names = (0..placed.functions.len()).map(|index| placed.name(FunctionId::new(index)));
    let focus = options.function.map(|name| find_named(names, name));
    ensure!(
        focus.as_ref().is_none_or(|found| !found.is_empty()),
        "the profile has no function `{}`; `profhint table` lists them",
        options.function.unwrap_or("")
    );
    // Whoever names a library's function wants to see inside that library.
    let is_foreign = |found: &Vec<bool>| {
        let mut frames = placed.frames.keys().iter();
        !frames.any(|frame| found[frame.function.index()] && placed.is_own(frame))
    };
    let libraries = match focus.as_ref().is_some_and(is_foreign) {
        true => Libraries::Shown,
        false => options.libraries,
    };
    let is_focus = focus.map(|found| move |key: usize| found[key]);
    let tree = CallTree::new(
        &[(costs, &|frame| placed[frame].function.index())],
        libraries,
    );
    let Listed { rows, cut } = tree.rows(&Extent {
        direction: options.direction,
        focus: is_focus.as_ref().map(|test| test as _),
        min_share: options.min_share,
        levels: options.depth,
    });

    let note = if tree.estimated {
        "; ~ paths are apportioned from a call graph"
    } else {
        ""
    };
    let folded = if tree.is_folded {
        "; --libraries shows folded frames"
    } else {
        ""
    };
    writeln!(
        out,
        "{}: {} in all{note}{folded}\n",
        printable(&(costs.metric().name.clone() + &costs.filters())),
        amount(costs.whole, unit)
    )?;
    let totals: Vec<_> = rows
        .iter()
        .map(|row| {
            marked(
                tree.estimated,
                if tree.estimated {
                    short(row.total, unit)
                } else {
                    amount(row.total, unit)
                },
            )
        })
        .collect();
    let column = totals
        .iter()
        .map(|total| total.chars().count())
        .max()
        .unwrap_or(0)
        .max("total".len());
    writeln!(
        out,
        "{:>column$} {:>6} {:>6}  {}",
        "total",
        "%",
        "self",
        if options.direction == Direction::Callers {
            "function, then its callers"
        } else {
            "function"
        }
    )?;
    // Whether each row has a later sibling, found from the end.
    let (mut continues, mut open) = (vec![false; rows.len()], Vec::new());
    for (index, row) in rows.iter().enumerate().rev() {
        open.resize(row.depth + 1, false);
        continues[index] = std::mem::replace(&mut open[row.depth], true);
    }
    let max_indent = options.width.map_or(MAX_INDENT, |width| {
        (width.saturating_sub(column + RESERVED_WIDTH) / 2).clamp(1, MAX_INDENT)
    });
    for ((row, total), continues) in rows.iter().zip(totals).zip(continues) {
        open.resize(row.depth, false);
        let mut branch: String = open
            .iter()
            .skip(1)
            .take(max_indent)
            .map(|&continues| if continues { "│ " } else { "  " })
            .collect();
        match row.depth {
            0 => {}
            depth if depth > max_indent + 1 => branch += &format!("{depth}: "),
            _ => branch += if continues { "├ " } else { "└ " },
        }
        open.push(continues);
        let (id, self_share) = (
            FunctionId::new(row.key),
            if row.self_cost == 0 {
                String::new()
            } else {
                percent(row.self_cost, costs.basis)
            },
        );
        let start = format!(
            "{total:>column$} {:>6} {self_share:>6}  {branch}",
            percent(row.total, costs.basis)
        );
        let room = options.width.map_or(WIDEST_NAME, |width| {
            width
                .saturating_sub(start.chars().count())
                .max(NARROWEST_NAME)
        });
        let mut text = shorten(placed.name_alone(id), room);
        let place = placed
            .source(placed[id].file)
            .map(|_| file_and_line(&placed[placed[id].file].name, Some(placed[id].line)));
        for detail in (row.calls > 0)
            .then(|| calls(row.calls))
            .into_iter()
            .chain(place)
        {
            if text.chars().count() + detail.chars().count() + 2 <= room {
                text = format!("{text}  {detail}");
            }
        }
        writeln!(out, "{start}{}", printable(&text))?;
    }
    Ok(cut)
}
