//! A code lens on each function's definition.

use tower_lsp_server::ls_types::{CodeLens, Command, Position, Range, Uri};

use super::commands;
use super::reading::{Open, Reading};
use crate::languages::Symbol;
use crate::report::names::shorten;
use crate::report::text::{calls, printable};

impl Reading {
    /// Total, self, calls and change: what a lens says, and a hover starts with.
    pub fn summary(&self, routine: usize) -> String {
        let (view, measure) = (&self.view, &self.view.routines[routine].measure);
        let (now, before) = (measure.now, measure.before);
        let part = |kind: &str, cost: i64, old: Option<i64>, estimated: bool| {
            let old_is_estimate = kind == "total" && before.is_some_and(|before| before.estimated);
            let change = old.map(|old| format!(" ({})", self.change(cost, old, estimated || old_is_estimate)));
            format!("{} {kind}{}", self.figure(cost, view.whole(), estimated), change.unwrap_or_default())
        };
        let total =
            view.placed.inclusive.then(|| part("total", now.total, before.map(|before| before.total), now.estimated));
        let self_cost = part("self", now.self_cost, before.map(|before| before.self_cost), false);
        total
            .into_iter()
            .chain([self_cost])
            .chain((now.calls_in > 0).then(|| calls(now.calls_in)))
            .collect::<Vec<_>>()
            .join(" · ")
    }

    fn title(&self, open: &Open, routine: usize) -> String {
        let (functions, (placed, id)) = (&self.view.routines[routine].functions, self.view.function(routine));
        let extent = placed[id].extent.clone().unwrap_or(0..=0);
        // A closure has no name of its own on its line.
        let is_unnamed = extent.start() == extent.end() && Symbol::parse(placed.name(id)).base.is_empty();
        let name = is_unnamed.then(|| printable(&shorten(placed.name(id), 32)).replace("$(", "$ ("));
        let has_moved = functions
            .iter()
            .any(|&(function, _)| matches!(self.view.locate(function), (placed, id) if placed[id].moved));
        let is_edited = open
            .costs
            .lines
            .range(extent.clone())
            .map(|(&line, _)| line)
            .chain([*extent.start()])
            .any(|line| open.current.lines.now(line).is_none_or(|now| now.stale));
        let notes = [
            (functions.len() > 1).then(|| format!("{} variants", functions.len())),
            has_moved.then(|| "moved: set revision".to_owned()),
            is_edited.then(|| "edited".to_owned()),
        ];
        name.into_iter()
            .chain([self.summary(routine)])
            .chain(notes.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" · ")
    }

    pub fn lenses(&self, uri: &Uri) -> Option<Vec<CodeLens>> {
        let open = self.open()?;
        let lens = |(&line, &routine): (&u32, &usize)| {
            let position = Position::new(open.current.lines.now(line)?.line - 1, 0);
            // One string is much cheaper to send than an object, and a long file has many lenses.
            let command = Command::new(
                self.title(&open, routine),
                commands::id("calls"),
                Some(vec![format!("{}#L{}", uri.as_str(), position.line + 1).into()]),
            );
            Some(CodeLens { range: Range::new(position, position), command: Some(command), data: None })
        };
        Some(open.costs.lenses.iter().filter_map(lens).collect())
    }
}
