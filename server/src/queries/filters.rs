//! What the filters need of a profile: a function as a pattern, and the strip to choose a time on.

use serde::Serialize;

use super::query::Query;
use crate::analysis::{Pattern, activity};
use crate::render::names::{compact, shorten};
use crate::render::text::printable;

/// In characters: a function's name in a row, and in the name of a filter.
const NAME_WIDTH: usize = 120;
const TITLE_WIDTH: usize = 32;
/// The most slots that a strip may ask for.
const MAX_SLOTS: usize = 1000;

/// How busy each thread was. docs/protocol.md lists its keys.
#[derive(Serialize)]
pub struct Activity {
    /// In nanoseconds, as `range` is.
    duration: u64,
    range: Option<[u64; 2]>,
    threads: Vec<Thread>,
}

#[derive(Serialize)]
struct Thread {
    name: String,
    /// What `chooseThread` takes.
    value: Option<String>,
    /// From 0 to 100.
    levels: Vec<u8>,
}

impl Query {
    pub fn short_name(&self, function: usize) -> String {
        printable(&shorten(self.view.name(function), NAME_WIDTH)).into_owned()
    }

    pub fn compact_name(&self, function: usize) -> String {
        let (placed, id) = self.view.costliest_variant(function);
        let name = match placed[id].label {
            Some(_) => shorten(placed.label(id), NAME_WIDTH),
            None => compact(placed.name(id)),
        };
        printable(&name).into_owned()
    }

    /// The metric, and the filters that are in force.
    pub fn heading(&self) -> String {
        let filters = self.view.selection.in_force(&self.view.placed);
        let parts = [vec![self.view.metric().name.clone()], filters].concat();
        printable(&parts.join(" · ")).into_owned()
    }

    pub fn pattern_of(&self, function: usize) -> Pattern {
        let (view, (placed, id)) = (&self.view, self.view.costliest_variant(function));
        let names = view.functions[function]
            .variants
            .iter()
            .map(|&(variant, _)| {
                let (placed, id) = view.locate(variant);
                placed.name(id).to_owned()
            });
        let file = placed[id].file;
        Pattern::Function {
            title: shorten(&self.compact_name(function), TITLE_WIDTH),
            names: names.collect(),
            file: placed.is_own_file(file).then(|| placed[file].name.clone()),
            label: placed[id].label.map(|_| placed.label(id).to_owned()),
        }
    }

    /// Of the whole run, whatever the filters. `None` if the metric has no times.
    pub fn activity(&self, slots: usize) -> Option<Activity> {
        let (whole, metric) = (
            self.snapshot.unnarrowed.as_ref()?,
            self.view.selection.metric,
        );
        let (duration, rows) = activity(whole, metric, slots.clamp(1, MAX_SLOTS))?;
        let nameless = if rows.len() > 1 { "others" } else { "all" };
        let threads = rows.into_iter().map(|row| Thread {
            name: printable(row.thread.as_deref().unwrap_or(nameless)).into_owned(),
            levels: row
                .levels
                .iter()
                .map(|level| (100.0 * level).ceil() as u8)
                .collect(),
            value: row.thread,
        });
        let time = self
            .snapshot
            .narrowing
            .time
            .filter(|_| !self.view.placed.narrowing.is_empty());
        let range = time.map(|time| {
            [time.start, time.end.unwrap_or(i64::MAX)].map(|at| (at as u64).min(duration))
        });
        Some(Activity {
            duration,
            range,
            threads: threads.collect(),
        })
    }
}
