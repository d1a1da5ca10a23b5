//! Writes any profile in any format that we write.

mod callgrind;
mod folded;
mod pprof;
mod speedscope;

use std::io::Write;

use anyhow::{Result, bail};
pub use folded::Naming;

use super::table::{self, Table};
use crate::analysis::{Analysis, By};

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
    pub fn caveat(self, analysis: &Analysis) -> Option<String> {
        let (costs, filters) = (&analysis.costs, analysis.costs.filters());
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
        Some(Vec::from_iter(notes.into_iter().flatten()).join("; ")).filter(|all| !all.is_empty())
    }

    /// `PlacedRun::export` writes a run.
    pub fn write(
        self,
        analysis: &Analysis,
        naming: &Naming,
        by: By,
        out: &mut dyn Write,
    ) -> Result<()> {
        let format = match self {
            Self::Folded => return folded::write(&analysis.costs, naming, out),
            Self::Flamegraph => return folded::write_flame_graph(analysis, naming, out),
            Self::Callgrind => return callgrind::write(&analysis.costs, out),
            Self::Pprof => return pprof::write(&analysis.costs, out),
            Self::Speedscope => return speedscope::write(&analysis.costs, out),
            Self::Run => bail!("a run is written from more than its figures"),
            Self::Csv => table::Format::Csv,
            Self::Markdown => table::Format::Markdown,
            Self::Json => table::Format::Json,
        };
        Table::new(analysis, by, None)?.write(format, None, out)
    }
}
