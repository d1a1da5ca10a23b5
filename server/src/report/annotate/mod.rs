//! The report of `callgrind_annotate`, for any format.

mod figures;
mod sources;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::names::shorten;
use super::text::{commas, path_end, printable};
use crate::analysis::Selection;
use crate::model::{Id, Name};
use crate::model::{FunctionId, Placed};
use figures::{Columns, Figures, Related};

const RULE: &str = "--------------------------------------------------------------------------------";

pub struct Options {
    pub profile: String,
    /// Metrics, by index.
    pub show: Vec<usize>,
    /// Metrics, each with the percentage of it that the listed functions must reach.
    pub sort: Vec<(usize, f64)>,
    pub inclusive: bool,
    pub callers: bool,
    pub callees: bool,
    pub auto: bool,
    pub context: usize,
    pub percentages: bool,
    pub include: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub width: Option<usize>,
    pub colour: bool,
}

struct Report<'a> {
    placed: &'a Placed,
    options: &'a Options,
    figures: Figures,
    out: &'a mut dyn Write,
}

pub fn write(placed: &Placed, selection: &Selection, options: &Options, out: &mut dyn Write) -> Result<()> {
    let mut report = Report { placed, options, figures: Figures::new(placed, selection, options), out };
    report.write_header()?;
    let wholes = report.figures.wholes.clone();
    report.write_summary(&wholes, "PROGRAM TOTALS")?;
    let listed = report.listed_functions();
    report.write_functions(&listed)?;
    report.write_sources(&listed)
}

impl Report<'_> {
    fn columns<'v>(&self, rows: impl Iterator<Item = &'v [i64]> + Clone) -> Columns {
        Columns::new(self.placed, self.options, &self.figures.wholes, rows)
    }

    fn write_header(&mut self) -> Result<()> {
        let (about, options) = (&self.placed.about, self.options);
        let names = |metrics: &mut dyn Iterator<Item = usize>| {
            metrics.map(|metric| &*about.metrics[metric].name).collect::<Vec<_>>().join(" ")
        };
        let paths =
            |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ");
        writeln!(
            self.out,
            "{RULE}\nProfile data file '{}' (format: {})\n{RULE}",
            printable(&options.profile),
            about.format
        )?;
        about.descriptions.iter().try_for_each(|description| writeln!(self.out, "{}", printable(description)))?;
        for (heading, value) in [
            ("Profiled target:", about.command.clone().unwrap_or_else(|| "(unknown)".to_owned())),
            ("Events recorded:", names(&mut (0..about.metrics.len()))),
            ("Events shown:", names(&mut options.show.iter().copied())),
            ("Event sort order:", names(&mut options.sort.iter().map(|&(metric, _)| metric))),
            (
                "Thresholds:",
                options.sort.iter().map(|(_, threshold)| threshold.to_string()).collect::<Vec<_>>().join(" "),
            ),
            ("Include dirs:", paths(&options.include)),
            ("User annotated:", paths(&options.sources)),
            ("Auto-annotation:", if options.auto { "on" } else { "off" }.to_owned()),
        ] {
            writeln!(self.out, "{}", format!("{heading:<17} {}", printable(&value)).trim_end())?;
        }
        Ok(())
    }

    fn write_summary(&mut self, values: &[i64], title: &str) -> Result<()> {
        let columns = self.columns([values].into_iter());
        Ok(writeln!(
            self.out,
            "\n{RULE}\n{}\n{RULE}\n{}  {title}",
            columns.heading().trim_end(),
            columns.row(Some(values), false)
        )?)
    }

    fn listed_functions(&self) -> Vec<FunctionId> {
        let (sort, figures) = (&self.options.sort, &self.figures);
        let mut functions: Vec<_> = (0..self.placed.functions.len())
            .filter(|&index| figures.functions[index].values.iter().any(|&cost| cost != 0))
            .collect();
        functions.sort_by_cached_key(|&index| {
            (
                std::cmp::Reverse(
                    sort.iter().map(|&(metric, _)| figures.functions[index].values[metric]).collect::<Vec<_>>(),
                ),
                self.placed.name(FunctionId::new(index)),
            )
        });
        // What is reached so far: the sum of the rows, or all but the latest row for inclusive ones.
        let mut reached = vec![0i64; sort.len()];
        let is_short = |&index: &usize| {
            let is_met = |(&(metric, threshold), &sum): (&(usize, f64), &i64)| {
                threshold == 0.0
                    || threshold < 100.0
                        && (figures.wholes[metric] == 0
                            || sum as f64 * 100.0 / figures.wholes[metric] as f64 >= threshold)
            };
            let was_short = !sort.iter().zip(&reached).all(is_met);
            for (sum, &(metric, _)) in reached.iter_mut().zip(sort) {
                let cost = figures.functions[index].values[metric];
                *sum = if self.options.inclusive {
                    figures.wholes[metric].saturating_sub(cost)
                } else {
                    sum.saturating_add(cost)
                };
            }
            was_short
        };
        functions.into_iter().take_while(is_short).map(FunctionId::new).collect()
    }

    /// `file:function (Nx) [object]`, within the room that a terminal leaves.
    fn title(&self, function: FunctionId, calls: u64, with_module: bool, used: usize) -> String {
        let placed = self.placed;
        let file = Some(&*placed[placed[function].file].name).filter(|name| !name.is_empty()).unwrap_or("???");
        let calls = if calls > 0 { format!(" ({}x)", commas(calls)) } else { String::new() };
        let module = Some(placed[function].module)
            .filter(|&module| with_module && module != Name::UNKNOWN)
            .map(|module| format!(" [{}]", placed.names[module]));
        let whole = format!("{file}:{}{calls}{}", placed.name(function), module.unwrap_or_default());
        let Some(room) = self
            .options
            .width
            .map(|width| width.saturating_sub(used).max(32))
            .filter(|&room| whole.chars().count() > room)
        else {
            return printable(&whole).into_owned();
        };
        let name =
            shorten(placed.name(function), room.saturating_sub(calls.len() + 1 + file.len().min(room / 3)));
        printable(&format!(
            "{}:{name}{calls}",
            path_end(file, room.saturating_sub(name.chars().count() + calls.len() + 1))
        ))
        .into_owned()
    }

    fn write_functions<'a>(&'a mut self, listed: &[FunctionId]) -> Result<()> {
        let (figures, options) = (&self.figures, self.options);
        let is_tree = options.callers || options.callees;
        let mut rows = Vec::new();
        for &function in listed {
            let related = |all: &'a Related<FunctionId>, is_shown: bool, mark| {
                let listed = all.get(&function).filter(|_| is_shown).into_iter().flatten();
                listed.map(move |(other, cost)| (mark, *other, cost))
            };
            let mut block: Vec<_> = related(&figures.callers, options.callers, "< ").collect();
            block.push((if is_tree { "*  " } else { "" }, function, &figures.functions[function.index()]));
            block.extend(related(&figures.callees, options.callees, ">   "));
            rows.push(block);
        }
        let columns = self.columns(rows.iter().flatten().map(|(.., cost)| &cost.values[..]));
        writeln!(self.out, "\n{RULE}\n{}  file:function\n{RULE}", columns.heading())?;
        for block in rows {
            self.out.write_all(if is_tree { b"\n" } else { b"" })?;
            for (mark, function, cost) in block {
                let title = self.title(function, cost.calls, true, columns.width() + 2 + mark.len());
                writeln!(self.out, "{}  {mark}{title}", columns.row(Some(&cost.values), cost.estimated))?;
            }
        }
        Ok(())
    }
}
