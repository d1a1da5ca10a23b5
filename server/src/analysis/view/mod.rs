//! Everything that an editor asks of a profile, computed ahead so that a request only looks it up.

mod build;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::label_sums;
use super::{CallTree, Costs, Coverage, Edge, Figures, Of, Selection};
use crate::model::{Metric, StackId, UNKNOWN};
use crate::model::{FileId, Frame, Function, FunctionId, Placed, Source};

/// The figures of a line or a routine.
#[derive(Default)]
pub struct Measure {
    pub now: Figures,
    pub before: Option<Figures>,
    /// Self and total of every metric, for the user's own code.
    pub metrics: Vec<(i64, i64, bool)>,
}

/// One definition in the source, with all its instantiations and clones.
pub struct Routine {
    /// Costliest first, each with its total.
    pub functions: Vec<(Of<FunctionId>, i64)>,
    pub measure: Measure,
    /// Its own cost that the profile places on none of its lines.
    pub own_without_line: i64,
    /// Indexes into `View::calls`, costliest first.
    pub callers: Vec<usize>,
    pub callees: Vec<usize>,
    pub heaviest_node: StackId,
}

pub struct Line {
    pub measure: Measure,
    /// The routines that have cost on it, costliest first.
    pub routines: Vec<usize>,
    pub callees: Vec<usize>,
}

pub struct CallSite {
    pub caller: usize,
    pub callee: usize,
    pub file: FileId,
    /// 0 where unknown.
    pub line: u32,
    pub edge: Edge,
}

/// Lines are those of the profiled text.
pub struct FileView {
    pub file: Of<FileId>,
    pub lines: BTreeMap<u32, Line>,
    pub lenses: BTreeMap<u32, usize>,
}

pub struct View {
    pub placed: Arc<Placed>,
    pub baseline: Option<Arc<Placed>>,
    pub selection: Selection,
    /// By metric.
    pub wholes: Vec<i64>,
    pub baseline_whole: Option<i64>,
    pub counts_calls: bool,
    pub coverage: Coverage,
    pub routines: Vec<Routine>,
    pub calls: Vec<CallSite>,
    pub files: FxHashMap<PathBuf, FileView>,
    /// Keyed by routine.
    pub tree: CallTree,
}

impl View {
    pub fn whole(&self) -> i64 {
        self.wholes[self.selection.metric]
    }

    pub fn metric(&self) -> &Metric {
        &self.placed.about.metrics[self.selection.metric]
    }

    pub fn locate<T>(&self, id: Of<T>) -> (&Placed, T) {
        id.pick(&self.placed, self.baseline.as_ref().unwrap_or(&self.placed))
    }

    pub fn source(&self, file: Of<FileId>) -> Option<&Source> {
        let (placed, file) = self.locate(file);
        placed.source(file)
    }

    /// The costliest function of a routine.
    pub fn function(&self, routine: usize) -> (&Placed, FunctionId) {
        self.locate(self.routines[routine].functions[0].0)
    }

    pub fn name(&self, routine: usize) -> &str {
        let (placed, function) = self.function(routine);
        placed.name(function)
    }

    /// The routine whose definition holds a profiled line.
    pub fn routine_at(&self, path: &Path, line: u32) -> Option<usize> {
        let file = self.files.get(path)?;
        let holds_line = |&routine: &usize| {
            let (placed, id) = self.function(routine);
            placed[id].extent.as_ref().is_some_and(|extent| extent.contains(&line))
        };
        file.lenses
            .range(..=line)
            .rev()
            .map(|(_, &routine)| routine)
            .find(holds_line)
            .or_else(|| file.lines.get(&line)?.routines.first().copied())
    }

    /// The values of a label with their cost in all samples, costliest first.
    pub fn costs_by_label(&self, label: &str) -> Vec<(&str, i64)> {
        let costs = Costs::new(&self.placed, &Selection { metric: self.selection.metric, ..Selection::default() });
        let sums = label_sums(&costs, label).into_iter().filter(|&(value, _)| value != UNKNOWN);
        let mut sums: Vec<_> = sums.map(|(value, (figures, _))| (value, figures.total)).collect();
        sums.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        sums
    }

    /// The figures of a set of profiled lines taken together.
    pub fn cost_of_lines(&self, file: FileId, lines: &FxHashSet<u32>) -> Figures {
        let placed = &*self.placed;
        // A function whose definition is selected counts whole, with its inlined and lineless cost.
        let is_covered = |function: &Function| {
            function.file == file
                && function
                    .extent
                    .as_ref()
                    .is_some_and(|extent| lines.contains(&function.line) && lines.contains(extent.end()))
        };
        let is_selected = |frame: &Frame| {
            frame.file == file && lines.contains(&frame.line) && !placed.is_misplaced(frame)
                || is_covered(&placed[frame.function])
        };
        let keys: Vec<_> = placed.frames.keys().iter().map(|frame| is_selected(frame).then_some(0)).collect();
        Costs::new(placed, &self.selection).rollup(&keys, 1)[0]
    }
}
