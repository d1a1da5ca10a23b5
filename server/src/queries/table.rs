//! The table of lines or functions that an editor shows, sorted and searched.

use std::cmp::Reverse;

use serde::Deserialize;

use super::query::{Location, Query};
use crate::analysis::view::{Measure, SourceLine};
use crate::render::text::{marked, printable};
use crate::source::lines;

/// The most rows that are given. A search finds the others.
const ROWS: usize = 200;
/// In characters.
const CODE_WIDTH: usize = 120;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Column {
    #[default]
    Own,
    #[serde(rename = "self")]
    SelfCost,
    Total,
    Change,
    Name,
}

/// Which table is wanted.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TableShape {
    pub lines: bool,
    pub sort: Column,
    /// Costs ascend, and names descend.
    pub reversed: bool,
    /// Text that a row's name, code or file must hold, in any letter case.
    pub search: String,
}

pub struct TableRow {
    /// Of a function, or the code of a line.
    pub name: String,
    pub place: String,
    /// The one that it is, or is in, with its name.
    pub function: Option<(usize, String)>,
    /// Own, self and total.
    pub shares: [String; 3],
    pub change: Option<String>,
    pub location: Option<Location>,
    pub dependency: Option<Location>,
}

struct Candidate<'a> {
    name: &'a str,
    at: SourceLine,
    function: Option<usize>,
    measure: &'a Measure,
}

impl Query {
    /// Also gives the number of rows that fit the search.
    pub fn table(&self, shape: &TableShape) -> (Vec<TableRow>, usize) {
        let (view, search) = (&self.view, shape.search.trim().to_lowercase());
        let mut all = self.candidates(shape.lines);
        all.retain(
            |Candidate {
                 name, at, measure, ..
             }| {
                let (placed, file) = view.locate(at.0);
                let has = |text: &str| text.to_lowercase().contains(&search);
                (measure.now.has_cost() || measure.before.is_some_and(|before| before.has_cost()))
                    && (search.is_empty() || has(name) || has(&placed[file].name))
            },
        );
        all.sort_by_cached_key(
            |Candidate {
                 name, at, measure, ..
             }| {
                let (now, change) = (measure.now, measure.blame_change().unwrap_or_default());
                let cost = match shape.sort {
                    Column::Own => (now.own, now.self_cost),
                    Column::SelfCost => (now.self_cost, now.total),
                    Column::Total => (now.total, now.own),
                    Column::Change => (
                        change.is_significant.into(),
                        change.growth().saturating_abs(),
                    ),
                    Column::Name => (0, 0),
                };
                (Reverse(cost), *name, at.1)
            },
        );
        if shape.reversed {
            all.reverse();
        }
        let (count, shown) = (all.len(), &all[..all.len().min(ROWS)]);
        let foreign = shown
            .iter()
            .filter(|_| !shape.lines)
            .filter_map(|row| row.function);
        let dependencies = self.dependencies(foreign);
        let row = |&Candidate {
                       name,
                       at,
                       function,
                       measure,
                   }: &Candidate| {
            let (now, (place, location)) = (measure.now, self.describe(at));
            let share = |cost, is_estimate| {
                if cost == 0 {
                    String::new()
                } else {
                    self.share(cost, is_estimate)
                }
            };
            TableRow {
                name: match function.filter(|_| !shape.lines) {
                    Some(function) => self.compact_name(function),
                    None => printable(&String::from_iter(name.chars().take(CODE_WIDTH))).into(),
                },
                place: printable(&place).into_owned(),
                function: function.map(|function| (function, self.short_name(function))),
                shares: [
                    share(now.own, now.own_estimated),
                    share(now.self_cost, view.placed.is_apportioned),
                    share(now.total, now.estimated),
                ],
                change: (measure.blame_change()).map(|change| {
                    marked(
                        now.own_estimated && change.is_significant,
                        self.ratio(change),
                    )
                }),
                location,
                dependency: function.and_then(|function| dependencies.get(&function).cloned()),
            }
        };
        (shown.iter().map(row).collect(), count)
    }

    fn candidates(&self, are_lines: bool) -> Vec<Candidate<'_>> {
        let view = &self.view;
        if !are_lines {
            let functions = view.functions.iter().enumerate();
            let candidates = functions.map(|(index, function)| Candidate {
                name: view.name(index),
                at: view.definition(index),
                function: Some(index),
                measure: &function.measure,
            });
            return candidates.collect();
        }
        let of_files = view.files.values().flat_map(|file| {
            let text = view
                .source(file.file)
                .map_or("", |source| source.profiled_text());
            (1..).zip(lines(text)).filter_map(|(number, code)| {
                let line = file.lines.get(&number)?;
                Some(Candidate {
                    name: code.trim(),
                    at: (file.file, number),
                    function: line.functions.first().copied(),
                    measure: &line.measure,
                })
            })
        });
        of_files.collect()
    }
}
