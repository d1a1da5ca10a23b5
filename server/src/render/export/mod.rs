//! Writes any profile in any format that we write.

pub mod callgrind;
pub mod folded;
pub mod pprof;
pub mod speedscope;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
pub use folded::Naming;

use super::table;
use crate::analysis::By;
use crate::model::{Code, Diagnostic};
use crate::queries::{Breakdown, TableShape};
use crate::store::exports;

/// A format to export to. The comments are its help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Folded stacks, for flame graph tools
    Folded,
    /// For KCachegrind and callgrind_annotate
    Callgrind,
    /// An SVG picture, differential with a baseline
    Flamegraph,
    /// For `go tool pprof`
    Pprof,
    /// For speedscope.app
    Speedscope,
    /// The table of functions, for a spreadsheet
    Csv,
    /// The table of functions, for a report
    Markdown,
    /// The table of functions, for a script
    Json,
    /// The whole run with its source texts, which opens in any checkout
    Run,
}

impl Target {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Folded => "folded",
            Self::Callgrind => "callgrind",
            Self::Flamegraph => "svg",
            Self::Pprof => "pb.gz",
            Self::Speedscope => "speedscope.json",
            Self::Csv => "csv",
            Self::Markdown => "md",
            Self::Json => "json",
            Self::Run => "profhint",
        }
    }

    /// Whether it shows the change against a baseline.
    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Flamegraph | Self::Csv | Self::Markdown | Self::Json
        )
    }

    /// What the user should know of this export.
    pub fn caveat(self, breakdown: &Breakdown) -> Option<Diagnostic> {
        let costs = &breakdown.analysis().costs;
        let filters = costs.filters();
        let has_stacks = matches!(
            self,
            Self::Folded | Self::Flamegraph | Self::Pprof | Self::Speedscope
        );
        let has_no_title = matches!(self, Self::Folded | Self::Csv | Self::Pprof);
        let is_ambiguous = costs.placed.about.metrics.len() > 1 && self != Self::Pprof;
        let notes = [
            (self == Self::Run && !filters.is_empty())
                .then(|| "it is the whole run, with no filter".to_owned()),
            (self == Self::Run).then(|| {
                "it holds the text of each profiled source file; share it as you would those"
                    .to_owned()
            }),
            (has_no_title && (is_ambiguous || !filters.is_empty()))
                .then(|| format!("it holds {}{filters}", costs.metric().name)),
            (has_stacks && !costs.placed.calls.is_empty()).then(|| {
                "the profile is a call graph, so its stacks are estimates, apportioned by call; \
                 self costs and the total are exact"
                    .to_owned()
            }),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten());
        (!notes.is_empty()).then(|| Code::ExportContent.note(notes.join("; ")))
    }
}

/// What is to be exported.
pub struct Export {
    pub target: Target,
    pub naming: Naming,
    /// For the targets that are tables.
    pub by: By,
}

impl Export {
    pub fn write(&self, breakdown: &Breakdown, out: &mut dyn Write) -> Result<()> {
        let analysis = breakdown.analysis();
        let format = match self.target {
            Target::Folded => return folded::write(&analysis.costs, &self.naming, out),
            Target::Flamegraph => return folded::write_flame_graph(analysis, &self.naming, out),
            Target::Callgrind => return callgrind::write(&analysis.costs, out),
            Target::Pprof => return pprof::write(&analysis.costs, out),
            Target::Speedscope => return speedscope::write(&analysis.costs, out),
            Target::Run => return breakdown.snapshot.run.export(out),
            Target::Csv => table::Format::Csv,
            Target::Markdown => table::Format::Markdown,
            Target::Json => table::Format::Json,
        };
        table::write(
            breakdown,
            TableShape::whole(self.by.clone()),
            format,
            None,
            out,
        )
    }

    /// Replaces a file whole or not at all, unless it is a recording or is in use as a profile.
    pub fn write_file(&self, breakdown: &Breakdown, path: &Path) -> Result<()> {
        let snapshot = breakdown.snapshot;
        let mut in_use = snapshot.config.baselines_around(path);
        in_use.extend(snapshot.runs().flat_map(|run| run.paths.clone()));
        exports::write(path, &in_use, |out| self.write(breakdown, out))
    }

    /// `out` may be redirected to a file, which must not be taken for a recording later.
    pub fn write_standard_output(&self, breakdown: &Breakdown, out: &mut dyn Write) -> Result<()> {
        self.write(breakdown, out)?;
        out.flush()?;
        exports::remember_standard_output();
        Ok(())
    }
}
