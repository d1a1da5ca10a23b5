//! The lists of places that the user can jump to.

use super::words::Words;
use crate::analysis::Of;
use crate::analysis::view::{Ranked, Ranking, SourceLine};
use crate::queries::Location;
use crate::render::names::shorten;
use crate::render::text::{calls, printable};
use crate::source::lines;

/// The most entries that a list has.
pub const LIMIT: usize = 100;
/// The most characters of a name or of a line of code.
const TEXT_WIDTH: usize = 80;

/// A figure with a name or some code, and where that is.
pub struct Entry {
    pub label: String,
    pub description: String,
    pub location: Option<Location>,
}

/// Which side of a function to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbours {
    Callers,
    Callees,
    Both,
}

impl Words {
    /// A line that was deleted since the recording is left out.
    pub fn ranked(&self, ranking: Ranking) -> Vec<Entry> {
        let entry = |item: &Ranked| {
            let figure = self.ranked_figure(item, ranking);
            let Some(function) = item.function else {
                let code = lines(self.view.source(item.at.0)?.profiled_text())
                    .nth(item.at.1 as usize - 1)?;
                let code: String = code.trim().chars().take(TEXT_WIDTH).collect();
                return Some(self.entry(&figure, &code, item.at))
                    .filter(|entry| entry.location.is_some());
            };
            Some(self.entry(
                &figure,
                &shorten(self.view.name(function), TEXT_WIDTH),
                item.at,
            ))
        };
        self.view
            .rank(ranking)
            .iter()
            .filter_map(entry)
            .take(LIMIT)
            .collect()
    }

    fn ranked_figure(&self, item: &Ranked, ranking: Ranking) -> String {
        let (now, before) = (item.measure.now, item.measure.before.unwrap_or_default());
        let share = self.share(item.cost, now.own_estimated);
        match ranking {
            Ranking::HottestLines => share,
            Ranking::HottestFunctions => {
                format!("{share} ({} total)", self.share(now.total, now.estimated))
            }
            Ranking::Gains | Ranking::Losses => self.change(
                item.change().unwrap_or_default(),
                now.own_estimated || before.own_estimated,
            ),
        }
    }

    /// The calls into and out of the function around a line. `None` if it has no cost.
    pub fn calls(&self, line: u32, neighbours: Neighbours) -> Option<Vec<Entry>> {
        let function = &self.view.functions[self.function_at(line)?];
        let side = |calls: &[usize], is_above: bool| {
            let listed = calls.iter().take(LIMIT);
            let more = (calls.len() > LIMIT).then(|| Entry {
                label: format!("… and {} more", calls.len() - LIMIT),
                description: if is_above { "callers" } else { "callees" }.to_owned(),
                location: None,
            });
            Vec::from_iter((listed.map(|&call| self.call_entry(call, is_above))).chain(more))
        };
        let mut entries = Vec::new();
        if neighbours != Neighbours::Callees {
            entries.extend(side(&function.callers, true));
        }
        if neighbours != Neighbours::Callers {
            entries.extend(side(&function.callees, false));
        }
        Some(entries)
    }

    fn call_entry(&self, call: usize, is_caller: bool) -> Entry {
        let call = &self.view.calls[call];
        let (other, arrow) = if is_caller {
            (call.caller, "←")
        } else {
            (call.callee, "→")
        };
        let definition = self.view.definition(other);
        // A library's code cannot be shown, but the call into it can.
        let is_at_call = call.line > 0 && (is_caller || self.view.source(definition.0).is_none());
        let mut text = shorten(self.view.name(other), TEXT_WIDTH);
        let from =
            (!is_caller && !is_at_call).then(|| self.location((Of::Current(call.file), call.line)));
        let mut siblings = self.view.functions[call.caller].callees.iter();
        let is_repeated = siblings.any(|&other| {
            let other = &self.view.calls[other];
            other.callee == call.callee && other.line != call.line
        });
        if let Some(from) = from.flatten().filter(|_| is_repeated) {
            text += &format!(" · on line {}", from.line);
        }
        if call.edge.calls > 0 {
            text += &format!(" · {}", calls(call.edge.calls));
        }
        let figure = format!(
            "{arrow} {}",
            self.share(call.edge.cost, call.edge.estimated)
        );
        self.entry(
            &figure,
            &text,
            if is_at_call {
                (Of::Current(call.file), call.line)
            } else {
                definition
            },
        )
    }

    fn entry(&self, figure: &str, text: &str, at: SourceLine) -> Entry {
        let (description, location) = self.describe(at);
        let label = printable(&format!("{figure}  {text}")).into_owned();
        Entry {
            label,
            description: printable(&description).into_owned(),
            location,
        }
    }
}
