//! The hot-path tree as text.

use std::io::Write;

use anyhow::Result;

use super::names::shorten;
use super::text::{amount, calls, cut, marked, percent, place_of_row, printable, short};
use crate::analysis::Direction;
use crate::model::{Code, Diagnostic};
use crate::queries::{Breakdown, TreeShape};

/// Deeper rows show their depth as a number, so that a deep stack still fits.
const MAX_INDENT: usize = 24;
/// On a terminal, indenting leaves this many columns for the shares and the name.
const RESERVED_WIDTH: usize = 44;
/// The room for a name and its details: the least, and where the width is unknown.
const NARROWEST_NAME: usize = 12;
const WIDEST_NAME: usize = 160;

/// `width` is that of the terminal. The result is a warning if a limit has cut the tree.
pub fn write(
    breakdown: &Breakdown,
    shape: &TreeShape,
    width: Option<usize>,
    out: &mut dyn Write,
) -> Result<Option<Diagnostic>> {
    let tree = breakdown.tree(shape)?;
    let rows = &tree.rows;
    let costs = &breakdown.analysis().costs;
    let unit = costs.metric().unit;
    let note = if tree.is_estimated {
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
        printable(&(costs.metric().title().to_owned() + &costs.filters())),
        amount(costs.whole, unit)
    )?;
    let totals: Vec<_> = rows
        .iter()
        .map(|row| {
            marked(
                tree.is_estimated,
                if tree.is_estimated {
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
        if shape.direction == Direction::Callers {
            "function, then its callers"
        } else {
            "function"
        }
    )?;
    // Whether each row has a later sibling, found from the end.
    let mut continues = vec![false; rows.len()];
    let mut open = Vec::new();
    for (index, row) in rows.iter().enumerate().rev() {
        open.resize(row.depth + 1, false);
        continues[index] = std::mem::replace(&mut open[row.depth], true);
    }
    let max_indent = width.map_or(MAX_INDENT, |width| {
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
        let self_share = if row.self_cost == 0 {
            String::new()
        } else {
            percent(row.self_cost, costs.basis)
        };
        let start = format!(
            "{total:>column$} {:>6} {self_share:>6}  {branch}",
            percent(row.total, costs.basis)
        );
        let room = width.map_or(WIDEST_NAME, |width| {
            width
                .saturating_sub(start.chars().count())
                .max(NARROWEST_NAME)
        });
        let function = breakdown.describe(row.key);
        let mut text = shorten(function.name, room);
        let qualifier = &breakdown.functions()[row.key].qualifier;
        let place = function
            .source
            .map(|_| place_of_row(&function))
            .or(qualifier.clone());
        for detail in (row.calls > 0)
            .then(|| calls(row.calls))
            .into_iter()
            .chain(row.mostly_waits().then(|| "waiting".to_owned()))
            .chain(place)
        {
            if text.chars().count() + detail.chars().count() + 2 <= room {
                text = format!("{text}  {detail}");
            }
        }
        writeln!(out, "{start}{}", printable(&text))?;
    }
    let warning = |at| Code::Limit.warning(format!("the tree is {}", cut(at)));
    Ok(tree
        .cut
        .map(|at| warning(at).remedy("narrow it with --min-share, --depth or --function")))
}
