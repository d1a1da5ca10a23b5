//! The hover on a costed line or a definition. It uses lists and code spans only, which every
//! editor renders, and which keep names as text.

use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::reading::Reading;
use crate::analysis::Of;
use crate::analysis::view::{Line, Measure};
use crate::report::names::shorten;
use crate::report::text::{amount, calls, code, marked, path_end, percent, printable};
use crate::model::paths::base_name;
use crate::model::{FileId, FunctionId};

const LISTED: usize = 6;
const NAME_WIDTH: usize = 60;
const PATH_REACH: usize = 4;

struct Page<'a> {
    reading: &'a Reading,
    is_markdown: bool,
    blocks: Vec<String>,
}

impl Reading {
    pub fn hover(&self, position: Position, is_markdown: bool) -> Option<Hover> {
        let open = self.open()?;
        let (profiled, stale) = open.profiled(position)?;
        let mut page = Page { reading: self, is_markdown, blocks: Vec::new() };
        match (open.costs.lenses.get(&profiled), open.costs.lines.get(&profiled)) {
            (Some(&routine), line) => page.routine(routine, line),
            (None, Some(line)) => page.line(line),
            (None, None) => return None,
        }
        page.blocks.extend(Self::doubt(&open, stale).map(str::to_owned));
        let flat = self.view.coverage.flat_advice.as_ref();
        page.blocks.extend(flat.map(|advice| format!("Self costs only: {advice}.")));
        let baseline = self.snapshot.baseline_name.as_ref().map(|name| format!(", against {}", page.code(name)));
        page.blocks.push(format!("From {}{}", page.code(&self.snapshot.name), baseline.unwrap_or_default()));
        let kind = if is_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
        Some(Hover {
            contents: HoverContents::Markup(MarkupContent { kind, value: page.blocks.join("\n\n") }),
            range: None,
        })
    }
}

impl Page<'_> {
    fn code(&self, text: &str) -> String {
        if self.is_markdown { code(text) } else { printable(text).into_owned() }
    }

    fn bold(&self, text: &str) -> String {
        if self.is_markdown { format!("**{text}**") } else { text.to_owned() }
    }

    fn name(&self, routine: usize) -> String {
        self.code(&shorten(self.reading.view.name(routine), NAME_WIDTH))
    }

    fn link(&self, place: (Of<FileId>, u32)) -> Option<String> {
        let (text, location) = self.reading.place(place);
        let (text, location) = (self.code(&path_end(&text, 40)), location?);
        let target = location.uri.as_str().replace('(', "%28").replace(')', "%29");
        Some(if self.is_markdown { format!("[{text}]({target}#L{})", location.range.start.line + 1) } else { text })
    }

    fn list(&mut self, heading: &str, count: usize, rows: Vec<String>) {
        if count > 0 {
            let more = (count > rows.len()).then(|| format!("… {} more", count - rows.len()));
            self.blocks
                .push(rows.into_iter().chain(more).fold(self.bold(heading), |block, row| format!("{block}\n- {row}")));
        }
    }

    fn routine(&mut self, index: usize, line: Option<&Line>) {
        let (reading, view) = (self.reading, &self.reading.view);
        let routine = &view.routines[index];
        self.blocks.push(format!("{} {}", self.name(index), self.bold(&reading.summary(index))));
        self.metrics(&routine.measure);
        self.blocks.extend(line.map(|line| {
            format!(
                "This line alone: {}",
                reading.share(reading.line_cost(&line.measure.now), line.measure.now.estimated)
            )
        }));
        if routine.functions.len() > 1 {
            let variant = |&(function, total): &(Of<FunctionId>, i64)| {
                let (placed, id) = view.locate(function);
                let module = Some(base_name(&placed.names[placed[id].module]))
                    .filter(|module| !module.is_empty())
                    .map(|module| format!(" in {}", self.code(module)));
                format!(
                    "{} {}{}",
                    reading.share(total, false),
                    self.code(&shorten(placed.name(id), 2 * NAME_WIDTH)),
                    module.unwrap_or_default()
                )
            };
            self.list(
                "Variants",
                routine.functions.len(),
                routine.functions.iter().take(LISTED).map(variant).collect(),
            );
        }
        self.calls("Callers", &routine.callers, true);
        self.calls("Callees", &routine.callees, false);
        self.hottest_path(index, |_| true);
    }

    fn line(&mut self, line: &Line) {
        let (reading, view, now) = (self.reading, &self.reading.view, line.measure.now);
        let total = view.placed.has_call_sites.then(|| format!("{} total", reading.share(now.total, now.estimated)));
        let own = (now.own != now.self_cost && now.own != 0)
            .then(|| format!("{} own", reading.share(now.own, now.own_estimated)));
        let parts: Vec<_> =
            total.into_iter().chain([format!("{} self", reading.share(now.self_cost, false))]).chain(own).collect();
        let names: Vec<_> = line
            .routines
            .iter()
            .take(3)
            .map(|&routine| self.name(routine))
            .chain((line.routines.len() > 3).then(|| "…".to_owned()))
            .collect();
        self.blocks.push(format!(
            "{}{}{}",
            self.bold(&parts.join(" · ")),
            if names.is_empty() { "" } else { " in " },
            names.join(", ")
        ));
        self.metrics(&line.measure);
        self.calls("Callees", &line.callees, false);
        if let Some(&routine) = line.routines.first() {
            self.calls("Callers", &view.routines[routine].callers, true);
            self.hottest_path(routine, |callee| line.callees.iter().any(|&call| view.calls[call].callee == callee));
        }
    }

    fn metrics(&mut self, measure: &Measure) {
        let view = &self.reading.view;
        let all = view.placed.about.metrics.iter().zip(&measure.metrics).zip(&view.wholes);
        let (mut rows, mut zeros) = (Vec::new(), Vec::new());
        for ((metric, &(self_cost, total, estimated)), &whole) in all {
            let (name, self_cost_text) = (self.code(&metric.name), amount(self_cost, metric.unit));
            match total {
                0 if self_cost == 0 => zeros.push(name),
                _ if total == self_cost => {
                    rows.push(format!("- {name}: {self_cost_text} ({}) self", percent(total, whole)))
                }
                _ => rows.push(format!(
                    "- {name}: {} ({}) total, {self_cost_text} self",
                    marked(estimated, amount(total, metric.unit)),
                    percent(total, whole)
                )),
            }
        }
        rows.extend((!zeros.is_empty()).then(|| format!("- {}: 0", zeros.join(", "))));
        if let Some(before) = measure.before {
            let part = |now, old, estimated, kind| {
                format!(
                    "{} {kind} (now {})",
                    marked(estimated, amount(old, view.metric().unit)),
                    self.reading.change(now, old, estimated)
                )
            };
            let total = if view.placed.inclusive {
                part(measure.now.total, before.total, before.estimated, "total") + ", "
            } else {
                Default::default()
            };
            rows.push(format!("- Baseline: {total}{}", part(measure.now.self_cost, before.self_cost, false, "self")));
        }
        self.blocks.push(rows.join("\n"));
    }

    fn calls(&mut self, heading: &str, sites: &[usize], are_callers: bool) {
        let reading = self.reading;
        let row = |&site: &usize| {
            let call = &reading.view.calls[site];
            let other = if are_callers { call.caller } else { call.callee };
            let at_site =
                (are_callers && call.line > 0).then(|| self.link((Of::Current(call.file), call.line))).flatten();
            let details = [
                (call.edge.calls > 0).then(|| calls(call.edge.calls)),
                at_site.or_else(|| self.link(reading.definition(other))),
            ];
            details.into_iter().flatten().fold(
                format!("{} {}", reading.share(call.edge.cost, call.edge.estimated), self.name(other)),
                |row, detail| format!("{row} · {detail}"),
            )
        };
        self.list(heading, sites.len(), sites.iter().take(LISTED).map(row).collect());
    }

    fn hottest_path(&mut self, routine: usize, may_lead_to: impl Fn(usize) -> bool) {
        let view = &self.reading.view;
        let (path, here) = view.tree.path_through(view.routines[routine].heaviest_node, PATH_REACH, may_lead_to);
        let row = |(depth, &(routine, cost)): (usize, &(usize, i64))| {
            let branch = if depth == 0 { String::new() } else { format!("{}└ ", " ".repeat(depth - 1)) };
            let name = shorten(view.name(routine), NAME_WIDTH - depth);
            format!(
                "{:>7} {branch}{}{}",
                self.reading.share(cost, view.tree.estimated),
                printable(&name),
                if depth == here { "  ◀" } else { "" }
            )
        };
        if path.len() > 1 {
            // Each row starts with a figure, so no name can close the fence.
            let rows = path.iter().enumerate().map(row).collect::<Vec<_>>().join("\n");
            self.blocks.push(if self.is_markdown {
                format!("**Hottest path**\n```text\n{rows}\n```")
            } else {
                format!("Hottest path\n{rows}")
            });
        }
    }
}
