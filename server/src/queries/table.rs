//! The rows of a table, in their order, and the gate that judges their growth.

use anyhow::Result;
use serde::Deserialize;

use super::breakdown::Breakdown;
use super::order::order;
use crate::analysis::{By, Functions, Growth, Row, Rows};
use crate::model::ComparedBy;
use crate::source::lines;

/// What rows are sorted by. The comments are the help of `--sort`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[value(name = "self")]
    #[serde(rename = "self")]
    SelfCost,
    /// Own cost, and then self
    Own,
    Total,
    Calls,
    Name,
    /// The size of the change in own cost, and then in self; significant ones first
    Change,
}

/// Text that a row must hold, in any letter case.
#[derive(Clone, Copy)]
pub enum Search<'a> {
    InName(&'a str),
    /// In its name, its file, or the code of its line.
    Anywhere(&'a str),
}

/// Which table is wanted.
pub struct TableShape<'a> {
    pub by: By,
    /// The default is by change if there is a baseline, and else by own cost.
    pub sort: Option<Sort>,
    pub is_reversed: bool,
    pub search: Option<Search<'a>>,
    pub limit: Option<usize>,
    /// Each instantiation and clone of a definition has its own row, under its recorded name.
    pub keeps_variants: bool,
}

impl TableShape<'_> {
    /// Every row, in the default order.
    pub fn whole(by: By) -> Self {
        Self {
            by,
            sort: None,
            is_reversed: false,
            search: None,
            limit: None,
            keeps_variants: false,
        }
    }
}

pub struct Table<'a, 's> {
    pub breakdown: &'a Breakdown<'s>,
    pub by: By,
    all: Rows<'a>,
    /// The indexes of the rows to show, for `get`.
    pub shown: Vec<usize>,
    /// How many more rows fit the search.
    pub omitted: usize,
}

impl<'a> Table<'a, '_> {
    pub fn get(&self, index: usize) -> Row<'a> {
        self.breakdown.follow(self.all.get(index))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.shown.iter().map(|&index| self.get(index))
    }

    /// Gives the profiled code of a row of a table by line.
    pub fn code_reader(&self) -> impl FnMut(&Row<'a>) -> Option<&'a str> {
        let mut texts = rustc_hash::FxHashMap::<_, Vec<&str>>::default();
        let is_by_line = self.by == By::Line;
        move |row| {
            let text = row.source.filter(|_| is_by_line)?.profiled_text();
            let split = texts
                .entry(text.as_ptr())
                .or_insert_with(|| lines(text).collect());
            Some(split.get(row.recorded_line? as usize - 1)?.trim())
        }
    }

    /// With `functions`, a row stands for all variants of its function.
    fn keep_found(&mut self, search: Search, functions: Option<&Functions>) {
        let (Search::InName(text) | Search::Anywhere(text)) = search;
        let text = text.to_lowercase();
        let mut shown = std::mem::take(&mut self.shown);
        let mut code_of = self.code_reader();
        shown.retain(|&index| {
            let row = self.all.get(index);
            let variants = match (row.function, functions) {
                (Some(variant), Some(all)) => &all[all.index_of(variant)].variants[..],
                (Some(variant), None) => &[(variant, 0)],
                (None, _) => &[],
            };
            let spellings = variants.iter().flat_map(|&(variant, _)| {
                let (placed, id) = self.breakdown.snapshot.locate(variant);
                placed.spellings(id)
            });
            let elsewhere = match search {
                Search::InName(_) => [None, None],
                Search::Anywhere(_) => [row.file, code_of(&row)],
            };
            let mut parts = [row.name]
                .into_iter()
                .chain(spellings)
                .chain(elsewhere.into_iter().flatten());
            parts.any(|part| part.to_lowercase().contains(&text))
        });
        drop(code_of);
        self.shown = shown;
    }
}

impl<'s> Breakdown<'s> {
    /// Fails if the table is by a label that the profile lacks.
    pub fn table(&self, shape: &TableShape) -> Result<Table<'_, 's>> {
        let analysis = self.analysis();
        let all = match shape.by {
            By::Function if !shape.keeps_variants => analysis.definition_rows(self.functions()),
            By::Line if !shape.keeps_variants => analysis.line_rows(Some(self.functions())),
            _ => analysis.rows(&shape.by)?,
        };
        let default = if self.snapshot.baseline.is_some() {
            Sort::Change
        } else {
            Sort::Own
        };
        let sort = shape.sort.unwrap_or(default);
        let mut table = Table {
            breakdown: self,
            by: shape.by.clone(),
            shown: order(&all, |row| rank(row, sort)),
            all,
            omitted: 0,
        };
        if let Some(search) = shape.search {
            table.keep_found(search, (!shape.keeps_variants).then(|| self.functions()));
        }
        if shape.is_reversed {
            table.shown.reverse();
        }
        let limit = shape.limit.unwrap_or(usize::MAX);
        table.omitted = table.shown.len().saturating_sub(limit);
        table.shown.truncate(limit);
        Ok(table)
    }

    /// Why the comparison cannot show that nothing grew, if so.
    pub fn flaw_of_comparison(&self) -> Option<String> {
        let (run, baseline) = (&self.snapshot.run.info, self.snapshot.baseline.as_ref()?);
        let flaw = if let Some(difference) = run.unlike_ending(&baseline.run.info) {
            format!("the baseline {difference}")
        } else if baseline.placed.compared_by == ComparedBy::Share {
            "the runs have no totals to compare".to_owned()
        } else {
            return Growth::flaw(self.analysis());
        };
        Some(format!("{flaw}, so the comparison proves nothing"))
    }

    pub fn growth_of_elapsed(&self) -> Option<Growth> {
        Growth::of_elapsed(self.analysis())
    }

    /// Of the whole, or of the functions whose names hold a text in any letter case.
    pub fn growth(&self, filter: Option<&str>) -> Result<Growth> {
        let Some(text) = filter.map(str::to_lowercase) else {
            return Ok(Growth::of_whole(self.analysis()));
        };
        Growth::of_functions(self.analysis(), |name| name.to_lowercase().contains(&text))
    }
}

/// The figures that decide a row's place, most important first. Larger comes first.
fn rank(row: &Row, sort: Sort) -> [i64; 3] {
    let now = row.now;
    let before = row.before.unwrap_or_default();
    // The top bit puts each significant change before all that may be noise.
    let change = |now: i64, before: i64, is_significant: bool| {
        let size = now.abs_diff(before).min((1 << 62) - 1) as i64;
        size | i64::from(is_significant && size > 0) << 62
    };
    match sort {
        Sort::SelfCost => [now.self_cost, now.total, now.own],
        Sort::Own => [now.own, now.self_cost, now.total],
        Sort::Total => [now.total, now.self_cost, now.own],
        Sort::Calls => [
            row.calls
                .map_or(0, |calls| calls.try_into().unwrap_or(i64::MAX)),
            now.self_cost,
            now.total,
        ],
        Sort::Name => [0; 3],
        Sort::Change => [
            change(now.own, before.own, row.changed.blame),
            change(now.self_cost, before.self_cost, row.changed.self_cost),
            now.total,
        ],
    }
}
