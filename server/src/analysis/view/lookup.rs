//! The tables of a view, and what can be looked up in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::aligned::Of;
use crate::analysis::change::{Change, Changed};
use crate::analysis::costs::Costs;
use crate::analysis::coverage::Coverage;
use crate::analysis::edges::Edge;
use crate::analysis::figures::Figures;
use crate::analysis::formulas::named_sums;
use crate::analysis::functions::Functions;
use crate::analysis::groups::Comparison;
use crate::analysis::rows::label_sums;
use crate::analysis::selection::{Selection, label_names, label_values};
use crate::analysis::tree::CallTree;
use crate::model::{FileId, Frame, Function, FunctionId, Metric, Placed, Source, StackId, UNKNOWN};

/// The figures of a line or a function.
#[derive(Default)]
pub struct Measure {
    pub now: Figures,
    pub before: Option<Figures>,
    pub changed: Changed,
    /// By metric, for the user's own code.
    pub metrics: Vec<MetricCost>,
}

impl Measure {
    fn change(&self, figure: fn(&Figures) -> i64, is_significant: bool) -> Option<Change> {
        Some(Change {
            now: figure(&self.now),
            before: figure(self.before.as_ref()?),
            is_significant,
        })
    }

    pub fn self_change(&self) -> Option<Change> {
        self.change(|figures| figures.self_cost, self.changed.self_cost)
    }

    pub fn blame_change(&self) -> Option<Change> {
        self.change(Figures::blame, self.changed.blame)
    }

    pub fn total_change(&self) -> Option<Change> {
        self.change(|figures| figures.total, self.changed.total)
    }
}

/// The cost of a line or a function in one metric.
#[derive(Clone, Copy)]
pub struct MetricCost {
    pub self_cost: i64,
    pub total: i64,
    pub estimated: bool,
}

/// A file, and a line of its profiled text or 0.
pub type SourceLine = (Of<FileId>, u32);

/// The figures and the calls of one of `Functions`.
pub struct SourceFunction {
    pub measure: Measure,
    /// Its own cost that the profile places on none of its lines.
    pub own_without_line: i64,
    /// What its lines cost where they were recorded as those of other functions.
    pub inlined: Figures,
    /// Indexes into `View::calls`, costliest first.
    pub callers: Vec<usize>,
    pub callees: Vec<usize>,
    pub heaviest_node: StackId,
}

/// A line of a workspace file that has cost.
pub struct Line {
    pub measure: Measure,
    /// The functions that have cost on it, from the one that has most.
    pub functions: Vec<usize>,
    pub callees: Vec<usize>,
}

/// The calls from one line of one function to another function.
pub struct CallSite {
    pub caller: usize,
    pub callee: usize,
    pub file: FileId,
    /// 0 where unknown.
    pub line: u32,
    pub edge: Edge,
}

/// What one workspace file has to show. Lines are those of the profiled text.
pub struct FileView {
    pub file: Of<FileId>,
    pub lines: BTreeMap<u32, Line>,
    /// The function that is defined on each line.
    pub lenses: BTreeMap<u32, usize>,
}

/// One selection of a profile, perhaps against a baseline. A function is an index into `functions`.
pub struct View {
    pub placed: Arc<Placed>,
    pub baseline: Option<Arc<Placed>>,
    pub selection: Selection,
    /// By metric.
    pub wholes: Vec<i64>,
    pub bases: Vec<i64>,
    /// The cost that one sample stands for, or 0 if all was counted.
    pub sample_weights: Vec<f64>,

    pub baseline_basis: Option<i64>,
    pub comparison: Option<Comparison>,
    /// `None` if the format does not count them.
    pub samples: Option<u64>,
    pub counts_calls: bool,
    pub coverage: Coverage,
    pub names: Functions,
    pub functions: Vec<SourceFunction>,
    pub calls: Vec<CallSite>,
    pub files: FxHashMap<PathBuf, FileView>,
    /// Keyed by function, with libraries folded.
    pub tree: CallTree,
}

impl View {
    pub fn whole(&self) -> i64 {
        self.wholes[self.selection.metric]
    }

    /// What shares are parts of.
    pub fn basis(&self) -> i64 {
        self.bases[self.selection.metric]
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

    /// The costliest variant of a function.
    pub fn costliest_variant(&self, function: usize) -> (&Placed, FunctionId) {
        self.locate(self.names[function].costliest())
    }

    pub fn name(&self, function: usize) -> &str {
        &self.names[function].title
    }

    /// Where a function is defined, or else the line that the profile gives for it.
    pub fn definition(&self, function: usize) -> SourceLine {
        let (placed, id) = self.costliest_variant(function);
        let file = match self.names[function].costliest() {
            Of::Current(_) => Of::Current(placed[id].file),
            Of::Baseline(_) => Of::Baseline(placed[id].file),
        };
        (file, placed[id].line)
    }

    pub fn line_cost(&self, figures: &Figures) -> i64 {
        figures.of_line(&self.placed)
    }

    /// That of `line_cost`.
    pub fn line_change(&self, measure: &Measure) -> Option<Change> {
        if self.placed.inclusive {
            measure.total_change()
        } else {
            measure.blame_change()
        }
    }

    /// The function whose definition holds a profiled line.
    pub fn function_at(&self, path: &Path, line: u32) -> Option<usize> {
        let file = self.files.get(path)?;
        let holds_line = |&function: &usize| {
            let (placed, id) = self.costliest_variant(function);
            placed[id]
                .extent
                .as_ref()
                .is_some_and(|extent| extent.contains(&line))
        };
        file.lenses
            .range(..=line)
            .rev()
            .map(|(_, &function)| function)
            .find(holds_line)
            .or_else(|| file.lines.get(&line)?.functions.first().copied())
    }

    /// The sums that have names and that could be chosen as the metric, each with its whole.
    pub fn named_sums(&self) -> impl Iterator<Item = (&'static str, i64)> {
        named_sums(&self.placed.about).map(|(name, terms)| {
            let parts = terms
                .iter()
                .map(|&(factor, metric)| factor.saturating_mul(self.wholes[metric]));
            (name, parts.fold(0, i64::saturating_add))
        })
    }

    /// The labels that have more than one value, threads first.
    pub fn varying_labels(&self) -> Vec<&str> {
        let about = &self.placed.about;
        let mut labels = label_names(about);
        labels.retain(|label| label_values(about, label).is_ok_and(|values| values.len() > 1));
        labels.sort_by_key(|&label| label != "thread");
        labels
    }

    /// The values of a label with their cost in all samples, costliest first.
    pub fn costs_by_label(&self, label: &str) -> Vec<(&str, i64)> {
        let costs = Costs::new(
            &self.placed,
            &Selection {
                metric: self.selection.metric,
                ..Selection::default()
            },
        );
        let sums = label_sums(&costs, label)
            .into_iter()
            .filter(|&(value, _)| value != UNKNOWN);
        let mut sums: Vec<_> = sums
            .map(|(value, (figures, _))| (value, figures.total))
            .collect();
        sums.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        sums
    }

    /// Whether the profile can tell what some lines cost with all that they call.
    pub fn knows_total_of(&self, file: FileId, lines: &FxHashSet<u32>) -> bool {
        let placed = &*self.placed;
        let is_touched = |function: &&Function| {
            let extent = function.extent.clone().filter(|_| function.file == file);
            extent.is_some_and(|mut extent| extent.any(|line| lines.contains(&line)))
        };
        let mut touched = placed.functions.iter().filter(is_touched).peekable();
        let has_whole_functions =
            touched.peek().is_some() && touched.all(|function| is_covered(function, file, lines));
        placed.inclusive && (placed.has_call_sites || has_whole_functions)
    }

    /// The figures of a set of profiled lines taken together. A function whose definition is among
    /// them counts whole, with its inlined and lineless cost.
    pub fn cost_of_lines(&self, file: FileId, lines: &FxHashSet<u32>) -> Figures {
        let placed = &*self.placed;
        let is_selected = |frame: &Frame| {
            frame.file == file && lines.contains(&frame.line) && !placed.is_misplaced(frame)
                || is_covered(&placed[frame.function], file, lines)
        };
        let keys: Vec<_> = placed
            .frames
            .keys()
            .iter()
            .map(|frame| is_selected(frame).then_some(0))
            .collect();
        Costs::new(placed, &self.selection).rollup(&keys, 1)[0]
    }
}

fn is_covered(function: &Function, file: FileId, lines: &FxHashSet<u32>) -> bool {
    let end = function.extent.as_ref().map(|extent| extent.end());
    function.file == file
        && lines.contains(&function.line)
        && end.is_some_and(|end| lines.contains(end))
}
