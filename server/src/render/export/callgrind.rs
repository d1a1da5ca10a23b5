//! The callgrind format, with every metric. Recursive calls are marked `'2`, as valgrind marks
//! them, so that totals read back exactly.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;

use crate::analysis::{Costs, edges, self_costs};
use crate::engine::Sharing;
use crate::formats::{EXPORT_MARK, UNCOUNTED};
use crate::model::{FileId, FrameId, FunctionId, Id, Names, Placed, Unit};
use crate::render::text::printable;

/// A function, whether it is nested, a file and a line; then the callee, for a call.
type Place = (FunctionId, bool, FileId, u32, Option<(FunctionId, bool)>);

/// Spells a name in full once, and by its id after that.
#[derive(Default)]
struct Compressor(Names);

impl Compressor {
    fn spell(&mut self, name: &str) -> String {
        let name = if name.is_empty() {
            "???".into()
        } else {
            printable(name)
        };
        match self.0.find(&*name) {
            Some(id) => format!("({})", id.index()),
            None => format!("({}) {name}", self.0.name(&name).index()),
        }
    }
}

pub fn write(costs: &Costs, sharing: Sharing, out: &mut dyn Write) -> Result<()> {
    let (placed, width) = (costs.placed, costs.placed.about.metrics.len());
    writeln!(
        out,
        "# callgrind format\nversion: 1\ncreator: {EXPORT_MARK}"
    )?;
    // A part of a run must not pass for another run of its command.
    let command = placed.about.command.as_deref().unwrap_or("unknown");
    let command = sharing.command(command);
    let command = match &placed.narrowing[..] {
        [] => command,
        filters => format!("{command} [{}]", filters.join(", ")),
    };
    writeln!(out, "cmd: {}\npositions: line", printable(&command))?;
    let mut rows = BTreeMap::<Place, (u64, Vec<i64>)>::new();
    let mut events = Vec::new();
    let mut totals = Vec::new();
    let place = |frame: FrameId, nested, callee| {
        (
            placed[frame].function,
            nested,
            placed[frame].file,
            placed[frame].line,
            callee,
        )
    };
    for (column, costs) in costs.all_metrics().enumerate() {
        let own = self_costs(&costs)
            .into_iter()
            .map(|((frame, nested), cost)| (place(frame, nested, None), 0, cost));
        let calls = edges(&costs, |link| {
            place(
                link.site,
                link.site_nested,
                Some((placed[link.callee].function, link.callee_nested)),
            )
        });
        for (place, count, cost) in own.chain(
            calls
                .into_iter()
                .map(|(place, edge)| (place, edge.calls, edge.cost)),
        ) {
            let row = rows.entry(place).or_insert_with(|| (0, vec![0; width]));
            (row.0, row.1[column]) = (row.0.max(count), row.1[column] + cost);
        }
        let metric = costs.metric();
        let mut event = metric
            .name
            .replace(|next: char| !next.is_ascii_alphanumeric(), "_");
        while events.contains(&event) || event.is_empty() {
            event.push('_');
        }
        if event != metric.name || metric.unit != Unit::Count {
            writeln!(
                out,
                "event: {event} : {} ({})",
                printable(&metric.name),
                metric.unit.name()
            )?;
        }
        events.push(event);
        totals.push(costs.whole);
    }
    for filter in costs.selection.in_force(placed) {
        writeln!(out, "desc: Filter: {}", printable(&filter))?;
    }
    if !costs.counts_calls() && placed.inclusive {
        writeln!(out, "desc: {UNCOUNTED}")?;
    }
    writeln!(
        out,
        "events: {}\nsummary: {}",
        events.join(" "),
        numbers(&totals)
    )?;
    write_rows(placed, &rows, out)?;
    Ok(writeln!(out, "\ntotals: {}", numbers(&totals))?)
}

fn numbers(values: &[i64]) -> String {
    values
        .iter()
        .map(i64::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

fn write_rows(
    placed: &Placed,
    rows: &BTreeMap<Place, (u64, Vec<i64>)>,
    out: &mut dyn Write,
) -> Result<()> {
    let [mut objects, mut files, mut names] = <[Compressor; 3]>::default();
    let mut spell_function = |function: FunctionId, nested: bool| {
        let name = if placed.is_unknown(function) {
            "???"
        } else {
            placed.name(function)
        };
        (
            objects.spell(&placed.names[placed[function].module]),
            names.spell(&format!("{name}{}", if nested { "'2" } else { "" })),
        )
    };
    let mut current = None;
    let mut current_file = FileId::default();
    for (&(function, nested, file, line, callee), (count, values)) in rows {
        if current.replace((function, nested)) != Some((function, nested)) {
            let (object, name) = spell_function(function, nested);
            current_file = placed[function].file;
            writeln!(
                out,
                "\nob={object}\nfl={}\nfn={name}",
                files.spell(&placed[current_file].name)
            )?;
        }
        if std::mem::replace(&mut current_file, file) != file {
            writeln!(out, "fi={}", files.spell(&placed[file].name))?;
        }
        if let Some((callee, nested)) = callee {
            let (object, name) = spell_function(callee, nested);
            // callgrind_annotate takes the cost of a call that has no count for self cost.
            writeln!(
                out,
                "cob={object}\ncfi={}\ncfn={name}\ncalls={} {}",
                files.spell(&placed[placed[callee].file].name),
                (*count).max(1),
                placed[callee].line
            )?;
        }
        writeln!(out, "{line} {}", numbers(values))?;
    }
    Ok(())
}
