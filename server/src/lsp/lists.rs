//! The lists that the user picks from. An item leads to a location or runs a command.

use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Command, Location, Position};

use super::commands;
use super::reading::Reading;
use crate::analysis::view::Measure;
use crate::analysis::{Figures, Of, label_names, label_values};
use crate::report::names::shorten;
use crate::report::text::{amount, calls, printable};
use crate::model::{FileId};
use crate::source::{lines};

const LIMIT: usize = 100;

#[derive(Clone, Serialize)]
pub struct Item {
    pub label: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
}

impl Item {
    pub fn choice(label: &str, description: &str, is_current: bool, command: &str, argument: Value) -> Self {
        let description =
            printable(&format!("{description}{}", if is_current { " (current)" } else { "" })).trim().to_owned();
        Self {
            label: printable(label).into_owned(),
            description,
            location: None,
            command: Some(Command::new(String::new(), commands::id(command), Some(vec![argument]))),
        }
    }
}

/// A line, or a function where the profile has no lines for its cost.
struct Hot<'a> {
    place: (Of<FileId>, u32),
    routine: Option<usize>,
    measure: &'a Measure,
    own: i64,
}

impl Reading {
    fn item(&self, figure: String, text: &str, place: (Of<FileId>, u32)) -> Item {
        let (description, location) = self.place(place);
        Item {
            label: printable(&format!("{figure}  {text}")).into_owned(),
            description: printable(&description).into_owned(),
            location,
            command: None,
        }
    }

    fn short_name(&self, routine: usize) -> String {
        shorten(self.view.name(routine), 80)
    }

    fn hot_lines(&self) -> impl Iterator<Item = Hot<'_>> {
        let lines = self
            .view
            .files
            .values()
            .flat_map(|file| file.lines.iter().map(|(&number, line)| (file.file, number, line)));
        lines.map(|(file, number, line)| Hot {
            place: (file, number),
            routine: None,
            measure: &line.measure,
            own: line.measure.now.own,
        })
    }

    fn hot_routines(&self) -> impl Iterator<Item = Hot<'_>> {
        let routines = self.view.routines.iter().enumerate();
        routines.map(|(index, routine)| Hot {
            place: self.definition(index),
            routine: Some(index),
            measure: &routine.measure,
            own: routine.own_without_line,
        })
    }

    /// The items of the highest positive rank. A line that was deleted since is left out.
    fn ranked<'a>(
        &self,
        all: impl Iterator<Item = Hot<'a>>,
        rank: impl Fn(&Hot) -> i64,
        figure: impl Fn(&Hot) -> String,
    ) -> Vec<Item> {
        let mut all: Vec<_> = all.filter(|hot| rank(hot) > 0).collect();
        all.sort_by_cached_key(|hot| {
            (std::cmp::Reverse(rank(hot)), self.view.source(hot.place.0).map(|source| source.path.as_path()), hot.place.1)
        });
        let item = |hot: &Hot| {
            let code = || {
                lines(self.view.source(hot.place.0)?.profiled_text())
                    .nth(hot.place.1 as usize - 1)
                    .map(|line| line.trim().chars().take(80).collect())
            };
            let item =
                self.item(figure(hot), &hot.routine.map(|routine| self.short_name(routine)).or_else(code)?, hot.place);
            (hot.routine.is_some() || item.location.is_some()).then_some(item)
        };
        all.iter().filter_map(item).take(LIMIT).collect()
    }

    pub fn hottest_lines(&self) -> Vec<Item> {
        self.ranked(
            self.hot_lines().chain(self.hot_routines()),
            |hot| hot.own,
            |hot| self.share(hot.own, hot.measure.now.own_estimated),
        )
    }

    /// By own cost, unless none of the profile's code is in the workspace.
    pub fn hottest_functions(&self) -> Vec<Item> {
        let has_own = self.view.routines.iter().any(|routine| routine.measure.now.own > 0);
        let cost = |hot: &Hot| if has_own { hot.measure.now.own } else { hot.measure.now.self_cost };
        let figure = |hot: &Hot| {
            let now = hot.measure.now;
            format!("{} ({} total)", self.share(cost(hot), now.own_estimated), self.share(now.total, now.estimated))
        };
        self.ranked(self.hot_routines(), cost, figure)
    }

    /// `direction` is 1 for losses and -1 for gains.
    pub fn changes(&self, direction: i64) -> Vec<Item> {
        // A line's own cost is what the line can be blamed for; a function outside the workspace has none.
        let cost = |figures: &Figures| figures.own.max(figures.self_cost);
        let costs = |hot: &Hot| (cost(&hot.measure.now), hot.measure.before.as_ref().map_or(0, cost));
        let is_estimate =
            |hot: &Hot| hot.measure.now.own_estimated || hot.measure.before.is_some_and(|before| before.own_estimated);
        let rank = |hot: &Hot| costs(hot).0.saturating_sub(costs(hot).1).saturating_mul(direction);
        self.ranked(self.hot_lines().chain(self.hot_routines()), rank, |hot| {
            self.change(costs(hot).0, costs(hot).1, is_estimate(hot))
        })
    }

    pub fn calls(&self, position: Position, callers: bool, callees: bool) -> Option<Vec<Item>> {
        let routine = &self.view.routines[self.routine_at(position)?];
        let item = |site: usize, is_caller: bool| {
            let call = &self.view.calls[site];
            let other = if is_caller { call.caller } else { call.callee };
            // A library's code cannot be shown, but the call into it can.
            let is_at_site = call.line > 0 && (is_caller || self.view.source(self.definition(other).0).is_none());
            let count = if call.edge.calls > 0 { format!(" · {}", calls(call.edge.calls)) } else { String::new() };
            let figure =
                format!("{} {}", if is_caller { "←" } else { "→" }, self.share(call.edge.cost, call.edge.estimated));
            self.item(
                figure,
                &(self.short_name(other) + &count),
                if is_at_site { (Of::Current(call.file), call.line) } else { self.definition(other) },
            )
        };
        let above = routine.callers.iter().take(if callers { LIMIT } else { 0 }).map(|&site| item(site, true));
        Some(
            above
                .chain(routine.callees.iter().take(if callees { LIMIT } else { 0 }).map(|&site| item(site, false)))
                .collect(),
        )
    }

    pub fn metrics(&self) -> Vec<Item> {
        let metrics = self.view.placed.about.metrics.iter().zip(&self.view.wholes).enumerate();
        metrics
            .map(|(index, (metric, &whole))| {
                Item::choice(
                    &metric.name,
                    &amount(whole, metric.unit),
                    index == self.view.selection.metric,
                    "chooseMetric",
                    json!({ "metric": metric.name }),
                )
            })
            .collect()
    }

    /// Threads first, then the other labels that have more than one value.
    pub fn threads(&self) -> Vec<Item> {
        let (about, filter) = (&self.view.placed.about, &self.view.selection.filter);
        let mut labels = label_names(about);
        labels.sort_by_key(|&label| label != "thread");
        let mut items =
            vec![Item::choice("All samples", "", filter.is_empty(), "chooseThread", json!({ "value": null }))];
        for label in labels.into_iter().filter(|label| label_values(about, label).is_ok_and(|values| values.len() > 1))
        {
            let values = self.view.costs_by_label(label).into_iter().take(LIMIT);
            items.extend(values.map(|(value, cost)| {
                let is_current = filter.iter().any(|chosen| (&*chosen.0, &*chosen.1) == (label, value));
                Item::choice(
                    &format!("{label} {value}"),
                    &self.value(cost),
                    is_current,
                    "chooseThread",
                    json!({ "label": label, "value": value }),
                )
            }));
        }
        items
    }
}
