//! What a profile holds, and how much of it was placed.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::text::{amount, percent, printable};
use crate::analysis::{Costs, Coverage, label_names, label_values, named_sums};
use crate::model::paths::base_name;
use crate::model::{Diagnostic, File, FileId, Frame, Interner, Name, Unit, Unplaced};
use crate::queries::Breakdown;

/// The text names at most this many files of each kind, and this many rivals of an ambiguous one.
const LISTED: usize = 10;
const RIVALS: usize = 4;

/// Picks files by why they are unplaced.
type FileTest = fn(Option<&Unplaced>) -> bool;

/// The report of `profhint info`.
pub struct Info<'a> {
    costs: &'a Costs<'a>,
    profiles: Vec<String>,
    warnings: Vec<&'a Diagnostic>,
    coverage: Coverage,
}

fn texts<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().map(Diagnostic::to_string).collect()
}

impl<'a> Info<'a> {
    pub fn new(breakdown: &'a Breakdown) -> Self {
        let costs = &breakdown.analysis().costs;
        Self {
            costs,
            profiles: breakdown.snapshot.run.file_names(),
            warnings: costs
                .placed
                .about
                .diagnostics
                .iter()
                .filter(|it| it.is_problem())
                .collect(),
            coverage: Coverage::new(costs),
        }
    }

    /// Costliest first, by `costs`, which has one for each file.
    fn files(&self, test: FileTest, costs: &[i64]) -> Vec<(&'a File, i64)> {
        let files = self
            .costs
            .placed
            .files
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(_, file)| test(file.unplaced.as_ref()));
        let mut files: Vec<_> = files.map(|(index, file)| (file, costs[index])).collect();
        files.sort_by_key(|&(file, cost)| (std::cmp::Reverse(cost), &file.name));
        files
    }

    /// The modules of the self cost that has no file, each with its part of it, costliest first.
    fn modules_with_no_file(&self) -> Vec<(&'a str, i64)> {
        let placed = self.costs.placed;
        let mut modules = Interner::<usize, _>::default();
        let key = |frame: &Frame| {
            let module = placed[frame.function].module;
            (frame.file == FileId::default() && module != Name::UNKNOWN)
                .then(|| modules.intern(module))
        };
        let keys: Vec<_> = placed.frames.keys().iter().map(key).collect();
        let figures = self.costs.rollup(&keys, modules.keys().len());
        let mut costs: Vec<_> = (modules.keys().iter().zip(figures))
            .map(|(&module, figures)| (base_name(&placed.names[module]), figures.self_cost))
            .filter(|&(_, cost)| cost != 0)
            .collect();
        costs.sort_by_key(|&(name, cost)| (std::cmp::Reverse(cost), name));
        costs
    }

    fn totals(&self) -> Vec<i64> {
        let placed = self.costs.placed;
        let mut totals = vec![0; placed.about.metrics.len()];
        let rows = placed
            .samples
            .rows()
            .map(|row| (row.key.labels, row.values))
            .chain(placed.sites.rows().map(|row| (row.key.labels, row.values)));
        for (_, values) in rows.filter(|&(labels, _)| self.costs.keeps(labels)) {
            totals
                .iter_mut()
                .zip(values)
                .for_each(|(total, value)| *total += value);
        }
        totals
    }

    pub fn json(&self) -> Value {
        let placed = self.costs.placed;
        let names = |test: FileTest| {
            self.files(test, &self.coverage.by_file)
                .into_iter()
                .map(|(file, _)| &*file.name)
                .collect::<Vec<_>>()
        };
        let metrics = placed.about.metrics.iter().zip(self.totals()).map(
            |(metric, total)| json!({ "name": metric.name, "kind": metric.kind, "unit": metric.unit, "total": total }),
        );
        json!({
                    "profiles": self.profiles,
                    "format": placed.about.format,
                    "metrics": metrics.collect::<Vec<_>>(),
                    "metric": self.costs.metric().name,
                    "filters": self.costs.selection.in_force(placed),
                    "inclusive": placed.inclusive,
                    "labels": label_names(&placed.about),
                    "files": {
                        "mapped": names(|why| why.is_none()),
                        "ambiguous": names(|why| matches!(why, Some(Unplaced::Ambiguous(_)))),
                        "missing": names(|why| {
                            matches!(why, Some(Unplaced::Missing(_) | Unplaced::Library))
                        }),
                    },
                    "placed": self.coverage.placed,
                    "unplaced": self.coverage.unplaced,
                    "warnings": texts(self.warnings.iter().copied()),
        "advice": texts(&self.coverage.advice),
        "diagnostics": Vec::from_iter(self.warnings.iter().copied().chain(&self.coverage.advice)),
        })
    }

    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        let (about, basis) = (&self.costs.placed.about, self.costs.basis);
        let mut section = |heading: &str, rows: Vec<String>| {
            rows.iter().enumerate().try_for_each(|(index, row)| {
                writeln!(
                    out,
                    "{:<10} {}",
                    if index == 0 { heading } else { "" },
                    printable(row)
                )
            })
        };
        section("Profile", self.profiles.to_vec())?;
        section("Format", vec![about.format.clone()])?;
        section("Filters", self.costs.selection.in_force(self.costs.placed))?;
        section("Command", about.command.iter().cloned().collect())?;
        let remarks = about
            .descriptions
            .iter()
            .filter(|it| !it.trim_end().ends_with(':'));
        section("About", remarks.cloned().collect())?;
        let shown = |index| {
            if index == self.costs.selection.metric && about.metrics.len() > 1 {
                " (shown)"
            } else {
                ""
            }
        };
        let metrics = about.metrics.iter().zip(self.totals()).enumerate();
        section(
            "Metrics",
            metrics
                .map(|(index, (metric, total))| {
                    format!(
                        "{}: {}{}",
                        metric.name,
                        amount(total, metric.unit),
                        shown(index)
                    )
                })
                .collect(),
        )?;
        let sums = Vec::from_iter(named_sums(about).map(|(name, _)| name));
        section(
            "Sums",
            Vec::from_iter((!sums.is_empty()).then(|| sums.join(", "))),
        )?;
        let span = self.costs.placed.samples.times.span;
        let lasts = span.map(|[first, last]| {
            format!(
                "0s..{}",
                amount(last.saturating_sub(first), Unit::Nanoseconds)
            )
        });
        section("Times", Vec::from_iter(lasts))?;
        let labels = label_names(about)
            .into_iter()
            .filter_map(|label| Some((label, label_values(about, label).ok()?.len())));
        section(
            "Labels",
            labels
                .filter(|&(_, count)| count > 1)
                .map(|(label, count)| format!("{label}: {count} values"))
                .collect(),
        )?;
        let kinds: [(&str, FileTest); 4] = [
            ("Placed", |why| why.is_none()),
            ("Ambiguous", |why| {
                matches!(why, Some(Unplaced::Ambiguous(_)))
            }),
            ("Missing", |why| matches!(why, Some(Unplaced::Missing(_)))),
            ("Libraries", |why| why == Some(&Unplaced::Library)),
        ];
        for (heading, test) in kinds {
            // The self cost of a Rust program is nearly all in the standard library, inlined.
            let (costs, kind) = match heading {
                "Placed" => (&self.coverage.own_by_file, "in or under your code"),
                _ => (&self.coverage.by_file, "of self cost"),
            };
            let files = self.files(test, costs);
            let row = |(file, cost): &(&File, i64)| match &file.unplaced {
                Some(Unplaced::Ambiguous(rivals)) => format!(
                    "{:>6}  {} may be {}",
                    percent(*cost, basis),
                    file.name,
                    rivals[..rivals.len().min(RIVALS)].join(" or ")
                ),
                _ => format!("{:>6}  {}", percent(*cost, basis), file.name),
            };
            let summary = format!(
                "{} {kind}, in {} file{}",
                percent(files.iter().map(|(_, cost)| cost).sum(), basis),
                files.len(),
                if files.len() == 1 { "" } else { "s" }
            );
            let listed = files
                .iter()
                .take(if heading == "Libraries" { 0 } else { LISTED })
                .map(row);
            section(
                heading,
                (heading == "Placed" || !files.is_empty())
                    .then_some(summary)
                    .into_iter()
                    .chain(listed)
                    .collect(),
            )?;
        }
        let unknown = self.coverage.of(FileId::default());
        let modules = self.modules_with_no_file().into_iter().take(LISTED);
        section(
            "No file",
            (unknown != 0)
                .then(|| format!("{} of self cost", percent(unknown, basis)))
                .into_iter()
                .chain(modules.map(|(name, cost)| format!("{:>6}  {name}", percent(cost, basis))))
                .collect(),
        )?;
        section("Warnings", texts(self.warnings.iter().copied()))?;
        Ok(section("Advice", texts(&self.coverage.advice))?)
    }
}
