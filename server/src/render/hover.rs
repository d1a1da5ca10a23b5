//! The hover on a costed line or a definition. It uses lists and code spans only, which every
//! editor renders, and which keep names as text.

use std::path::Path;

use super::words::{Words, baseline_title, doubt_in_words, run_title};
use crate::analysis::view::{FileView, Line, Measure, SourceLine};
use crate::analysis::{Figures, Of, Waits, waits};
use crate::model::paths::base_name;
use crate::model::{Code, Frame, FunctionId, Unit};
use crate::render::names::shorten;
use crate::render::text::{calls, code, commas, path_end, printable, short};

/// The most rows of a list.
const LISTED: usize = 6;
/// The most functions that are named for one line.
const NAMED: usize = 3;
/// In characters.
const NAME_WIDTH: usize = 60;
const PATH_WIDTH: usize = 40;
/// How many calls the hottest path goes up, and down.
const PATH_REACH: usize = 3;

/// How a hover is written.
#[derive(Clone, Copy)]
pub enum Markup<'a> {
    Plain,
    /// The function gives the URI of a file, for links.
    Markdown(&'a dyn Fn(&Path) -> Option<String>),
}

/// A hover in the making.
struct Page<'a> {
    query: &'a Words,
    markup: Markup<'a>,
    blocks: Vec<String>,
}

impl Words {
    /// `None` for a line that has no cost and defines no function that has.
    pub fn hover(&self, line: u32, markup: Markup) -> Option<String> {
        let open = self.open()?;
        let (profiled, now) = open.current.lines.profiled(line)?;
        let at = (open.costs.file, profiled);
        let mut page = Page {
            query: self,
            markup,
            blocks: Vec::new(),
        };
        match (
            open.costs.lenses.get(&profiled),
            open.costs.lines.get(&profiled),
        ) {
            (Some(&function), line) => page.function(function, line, at),
            (None, Some(line)) => page.line(line, at),
            (None, None) => return None,
        }
        page.blocks.extend(self.trend(open.costs, profiled));
        page.blocks.extend(
            open.doubt(profiled, now.stale)
                .map(|it| doubt_in_words(it).to_owned()),
        );
        let flat = self
            .view
            .coverage
            .advice_on(Code::FlatProfile)
            .and_then(|it| it.remedy.as_ref());
        page.blocks
            .extend(flat.map(|advice| format!("Self costs only: {advice}.")));
        let baseline =
            baseline_title(&self.snapshot).map(|name| format!(", against {}", page.code(&name)));
        let filters = self.view.selection.titles(&self.view.placed);
        let filters =
            (!filters.is_empty()).then(|| format!(" ({})", page.code(&filters.join(", "))));
        page.blocks.push(format!(
            "From {}{}{}",
            page.code(&run_title(&self.snapshot)),
            filters.unwrap_or_default(),
            baseline.unwrap_or_default()
        ));
        Some(page.blocks.join("\n\n"))
    }

    /// Total, own and self, each with its meaning, and only where it differs from the one before.
    fn shares(&self, now: Figures, has_total: bool) -> Vec<String> {
        let parts = [
            has_total.then_some((now.total, now.estimated, "total")),
            (now.own > now.self_cost).then_some((
                now.own,
                now.own_estimated,
                "own (self and libraries)",
            )),
            Some((now.self_cost, false, "self")),
        ];
        let mut parts = Vec::from_iter(parts.into_iter().flatten());
        parts.dedup_by_key(|&mut (cost, ..)| self.share(cost, false));
        let spell = |(cost, estimated, kind)| format!("{} {kind}", self.share(cost, estimated));
        parts.into_iter().map(spell).collect()
    }

    /// A line's cost in the earlier runs of the same thing, and now.
    fn trend(&self, costs: &FileView, profiled: u32) -> Option<String> {
        let (Of::Current(file), Some(line)) = (costs.file, costs.lines.get(&profiled)) else {
            return None;
        };
        let earlier = self
            .snapshot
            .trend
            .iter()
            .filter_map(|run| match run.get(&file) {
                Some(lines) => Some(lines.as_ref()?.get(&profiled).copied().unwrap_or(0)),
                None => Some(0),
            });
        let values: Vec<_> = earlier
            .chain([self.view.line_cost(&line.measure.now)])
            .map(|cost| self.value(cost))
            .collect();
        (values.len() > 1).then(|| {
            format!(
                "This line in the last {} runs: {}",
                values.len(),
                values.join(" → ")
            )
        })
    }
}

impl Page<'_> {
    fn is_markdown(&self) -> bool {
        matches!(self.markup, Markup::Markdown(_))
    }

    fn code(&self, text: &str) -> String {
        if self.is_markdown() {
            code(text)
        } else {
            printable(text).into_owned()
        }
    }

    fn bold(&self, text: &str) -> String {
        if self.is_markdown() {
            format!("**{text}**")
        } else {
            text.to_owned()
        }
    }

    fn name(&self, function: usize) -> String {
        self.code(&shorten(self.query.view.name(function), NAME_WIDTH))
    }

    fn link(&self, at: SourceLine) -> Option<String> {
        let (text, location) = self.query.describe(at);
        let text = self.code(&path_end(&text, PATH_WIDTH));
        let location = location?;
        let Markup::Markdown(uri_of) = self.markup else {
            return Some(text);
        };
        let target = uri_of(&location.path)?
            .replace('(', "%28")
            .replace(')', "%29");
        Some(format!("[{text}]({target}#L{})", location.line))
    }

    fn list(&mut self, heading: &str, count: usize, rows: Vec<String>) {
        if count > 0 {
            let more = (count > rows.len()).then(|| format!("… {} more", count - rows.len()));
            self.blocks.push(
                rows.into_iter()
                    .chain(more)
                    .fold(self.bold(heading), |block, row| format!("{block}\n- {row}")),
            );
        }
    }

    fn function(&mut self, index: usize, line: Option<&Line>, at: SourceLine) {
        let (query, view) = (self.query, &self.query.view);
        let function = &view.functions[index];
        let now = function.measure.now;
        let mut parts = query.shares(now, view.placed.inclusive);
        parts.extend((now.calls_in > 0).then(|| calls(now.calls_in)));
        parts.extend(query.inlined_elsewhere(function));
        let head = self.bold(&parts.join(" · "));
        self.blocks.push(format!("{} {head}", self.name(index)));
        let variants = &view.names[index].variants;
        self.waits(|frame| {
            variants
                .iter()
                .any(|it| it.0 == Of::Current(frame.function))
        });
        self.metrics(&function.measure);
        self.hottest_path(index, |_| true);
        self.blocks.extend(line.map(|line| {
            format!(
                "This line alone: {}",
                query.share(
                    query.view.line_cost(&line.measure.now),
                    line.measure.now.estimated
                )
            )
        }));
        self.instructions(at);
        let variants = view.names[index].variants.iter();
        let variants =
            Vec::from_iter(variants.filter(|(variant, _)| matches!(variant, Of::Current(_))));
        if variants.len() > 1 {
            let variant = |&(function, total): &(Of<FunctionId>, i64)| {
                let (placed, id) = view.locate(function);
                let module = Some(base_name(&placed.names[placed[id].module]))
                    .filter(|module| !module.is_empty())
                    .map(|module| format!(" in {}", self.code(module)));
                format!(
                    "{} {}{}",
                    query.share(total, false),
                    self.code(&shorten(placed.name(id), 2 * NAME_WIDTH)),
                    module.unwrap_or_default()
                )
            };
            self.list(
                "Variants",
                variants.len(),
                variants.iter().copied().take(LISTED).map(variant).collect(),
            );
        }
        self.calls("Callers", &function.callers, true);
        self.calls("Callees", &function.callees, false);
    }

    fn line(&mut self, line: &Line, at: SourceLine) {
        let query = self.query;
        let view = &self.query.view;
        let now = line.measure.now;
        let parts = query.shares(now, view.placed.has_call_sites);
        let names: Vec<_> = line
            .functions
            .iter()
            .take(NAMED)
            .map(|&function| self.name(function))
            .chain((line.functions.len() > NAMED).then(|| "…".to_owned()))
            .collect();
        self.blocks.push(format!(
            "{}{}{}",
            self.bold(&parts.join(" · ")),
            if names.is_empty() { "" } else { " in " },
            names.join(", ")
        ));
        self.waits(|frame| (Of::Current(frame.file), frame.line) == at);
        self.metrics(&line.measure);
        self.instructions(at);
        let function = line.functions.first();
        if let Some(&function) = function {
            self.hottest_path(function, |callee| {
                (line.callees.iter()).any(|&call| view.calls[call].callee == callee)
            });
        }
        self.calls("Callees", &line.callees, false);
        if let Some(&function) = function {
            self.calls("Callers", &view.functions[function].callers, true);
        }
    }

    fn instructions(&mut self, at: SourceLine) {
        let (Of::Current(file), Some(hot)) =
            (at.0, self.query.snapshot.derived.hot_instructions.get())
        else {
            return;
        };
        let row = |(cost, text): &(i64, String)| {
            format!(
                "{} {}",
                self.query.share(*cost, false),
                self.code(&shorten(text, NAME_WIDTH))
            )
        };
        let rows = Vec::from_iter(hot.get(&(file, at.1)).into_iter().flatten().map(row));
        self.list("Costliest instructions", rows.len(), rows);
    }

    /// How often and how long is how a user spots a query in a loop.
    fn waits(&mut self, is_meant: impl Fn(&Frame) -> bool) {
        let view = &self.query.view;
        let all = waits(&view.placed, &view.selection, is_meant);
        let time = |time| short(time, Unit::Nanoseconds);
        let row = |it: &Waits| {
            let how_often = match it.count {
                ..=0 => String::new(),
                1 => ": one wait".to_owned(),
                count => format!(
                    ": {} waits of {}",
                    commas(count),
                    time(it.whole_time / count)
                ),
            };
            format!("{} {}{how_often}", time(it.time), it.cause.in_words())
        };
        // As a list, they would run into that of the metrics.
        let title = self.bold("Waiting");
        let rows = all
            .iter()
            .take(LISTED)
            .map(|it| format!("{title} {}", row(it)));
        self.blocks.extend(rows);
    }

    fn metrics(&mut self, measure: &Measure) {
        let rows = self.query.metric_rows(measure, &|text| self.code(text));
        self.blocks
            .push(Vec::from_iter(rows.iter().map(|row| format!("- {row}"))).join("\n"));
    }

    fn calls(&mut self, heading: &str, sites: &[usize], are_callers: bool) {
        let query = self.query;
        let row = |&site: &usize| {
            let call = &query.view.calls[site];
            let other = if are_callers {
                call.caller
            } else {
                call.callee
            };
            let at_site = (are_callers && call.line > 0)
                .then(|| self.link((Of::Current(call.file), call.line)))
                .flatten();
            // Calls of one function from several lines would look alike.
            let is_repeated = sites
                .iter()
                .filter(|&&other| query.view.calls[other].callee == call.callee)
                .nth(1)
                .is_some();
            let from = (!are_callers && is_repeated)
                .then(|| query.location((Of::Current(call.file), call.line)));
            let details = [
                from.flatten().map(|from| format!("on line {}", from.line)),
                (call.edge.calls > 0).then(|| calls(call.edge.calls)),
                at_site.or_else(|| self.link(query.view.definition(other))),
            ];
            details.into_iter().flatten().fold(
                format!(
                    "{} {}",
                    query.share(call.edge.cost, call.edge.estimated),
                    self.name(other)
                ),
                |row, detail| format!("{row} · {detail}"),
            )
        };
        self.list(
            heading,
            sites.len(),
            sites.iter().take(LISTED).map(row).collect(),
        );
    }

    fn hottest_path(&mut self, function: usize, may_lead_to: impl Fn(usize) -> bool) {
        let view = &self.query.view;
        let (path, here) = view.tree.path_through(
            view.functions[function].heaviest_node,
            PATH_REACH,
            may_lead_to,
        );
        let row = |(depth, &(function, cost)): (usize, &(usize, i64))| {
            let branch = if depth == 0 {
                String::new()
            } else {
                format!("{}└ ", " ".repeat(depth - 1))
            };
            let name = shorten(view.name(function), NAME_WIDTH - depth);
            format!(
                "{:>7} {branch}{}{}",
                self.query.share(cost, view.tree.estimated),
                printable(&name),
                if depth == here { "  ◀" } else { "" }
            )
        };
        if path.len() > 1 {
            // Each row starts with a figure, so no name can close the fence.
            let rows = path
                .iter()
                .enumerate()
                .map(row)
                .collect::<Vec<_>>()
                .join("\n");
            self.blocks.push(if self.is_markdown() {
                format!("**Hottest path**\n```text\n{rows}\n```")
            } else {
                format!("Hottest path\n{rows}")
            });
        }
    }
}
