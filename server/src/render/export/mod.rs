//! Writes any profile in any format that we write.

pub mod callgrind;
mod contents;
pub mod folded;
mod html;
pub mod pprof;
pub mod speedscope;
mod target;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
pub use folded::Naming;
pub use target::Target;

use super::table;
use crate::analysis::By;
use crate::engine::Sharing;
use crate::model::Diagnostic;
use crate::queries::{Breakdown, TableShape};
use crate::store::exports;

/// What is to be exported.
pub struct Export {
    pub target: Target,
    pub naming: Naming,
    /// For the targets that are tables.
    pub by: By,
    /// The breakdown that is written must be of `sharing.snapshot`.
    pub sharing: Sharing,
}

impl Export {
    /// What the user should know of it.
    pub fn contents(&self, breakdown: &Breakdown) -> Option<Diagnostic> {
        contents::describe(self.target, self.sharing, breakdown)
    }

    pub fn write(&self, breakdown: &Breakdown, out: &mut dyn Write) -> Result<()> {
        let analysis = breakdown.analysis();
        let format = match self.target {
            Target::Folded => return folded::write(&analysis.costs, &self.naming, out),
            Target::Flamegraph => return folded::write_flame_graph(analysis, &self.naming, out),
            Target::Callgrind => return callgrind::write(&analysis.costs, self.sharing, out),
            Target::Pprof => return pprof::write(&analysis.costs, out),
            Target::Speedscope => return speedscope::write(&analysis.costs, out),
            Target::Run => return self.sharing.write_run(&breakdown.snapshot.run, out),
            Target::Html => return html::write(breakdown.snapshot, self.sharing, out),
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
