//! Computes a view.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::inlined;
use super::lookup::{
    CallSite, FileView, Line, Measure, MetricCost, SourceFunction, SourceLine, View,
};
use crate::analysis::aligned::Of;
use crate::analysis::costs::Costs;
use crate::analysis::coverage::Coverage;
use crate::analysis::edges::{Edge, Link, edges};
use crate::analysis::figures::Figures;
use crate::analysis::functions::Functions;
use crate::analysis::groups::{Analysis, Group};
use crate::analysis::selection::Selection;
use crate::analysis::tree::{CallTree, Libraries};
use crate::model::{FileId, FrameId, Id, Interner, Placed};

/// The frames grouped by function and by line. The `_keys` give each frame's group.
struct Builder<'a> {
    analysis: Analysis<'a>,
    names: Functions,
    /// In the order of `names`, since both list functions as the frames first have them.
    functions: Vec<Group<usize>>,
    function_keys: Vec<Option<usize>>,
    lines: Vec<Group<(Of<FileId>, u32)>>,
    line_keys: Vec<Option<usize>>,
}

impl View {
    pub fn new(
        placed: &Arc<Placed>,
        selection: Selection,
        baseline: Option<&Arc<Placed>>,
    ) -> Result<Self> {
        let builder = Builder::new(Analysis::new(
            placed,
            &selection,
            baseline.map(|old| &**old),
        )?);
        let costs = &builder.analysis.costs;
        let tree = CallTree::of(&builder.analysis, &builder.names, Libraries::Folded, false);
        let mut functions = builder.functions(&tree);
        let mut lines = builder.lines();
        let calls = builder.calls(&mut functions, &mut lines);
        let sums = builder.measure_every_metric(&mut functions, &mut lines);
        let (wholes, (bases, sample_weights)) = sums.into_iter().unzip();
        Ok(Self {
            placed: placed.clone(),
            baseline: baseline.cloned(),
            wholes,
            bases,
            sample_weights,
            baseline_basis: builder.analysis.baseline_costs().map(|costs| costs.basis),
            comparison: builder.analysis.comparison(),
            samples: costs.samples(),
            counts_calls: costs.counts_calls(),
            coverage: Coverage::new(costs),
            files: builder.files(&functions, lines),
            selection,
            functions,
            calls,
            tree,
            names: builder.names,
        })
    }
}

impl<'a> Builder<'a> {
    fn new(analysis: Analysis<'a>) -> Self {
        let names = Functions::new(&analysis);
        let (functions, function_keys) =
            analysis.group(|frame| Some(names.index_of(frame.function)));
        let (lines, line_keys) = analysis.group_lines(|frame| {
            let line = frame.line.filter(|&line| line > 0 && !frame.is_misplaced)?;
            let (placed, file) = analysis.locate(frame.file);
            let has_code = placed.source(file)?.strays.binary_search(&line).is_err();
            has_code.then_some((frame.file, line))
        });
        Self {
            analysis,
            names,
            functions: functions.iter().collect(),
            function_keys,
            lines: lines.iter().collect(),
            line_keys,
        }
    }

    fn function_of(&self, frame: FrameId) -> usize {
        self.function_keys[frame.index()].unwrap_or(0)
    }

    /// Where a function of the current profile is defined, if a lens can stand there.
    fn lens_line(&self, function: usize) -> Option<SourceLine> {
        let Of::Current(id) = self.names[function].costliest() else {
            return None;
        };
        let function = &self.analysis.costs.placed[id];
        function
            .extent
            .as_ref()
            .map(|_| (Of::Current(function.file), function.line))
    }

    fn is_own_line(&self, line: usize) -> bool {
        let (file, number) = self.lines[line].key;
        let (placed, file) = self.analysis.locate(file);
        placed.is_own_line(file, number)
    }

    fn functions(&self, tree: &CallTree) -> Vec<SourceFunction> {
        let costs = &self.analysis.costs;
        let count = self.functions.len();
        let frames = self.function_keys.iter().zip(&self.line_keys);
        let lineless: Vec<_> = frames
            .map(|(function, line)| {
                function.filter(|_| line.is_none_or(|line| !self.is_own_line(line)))
            })
            .collect();
        let parts = self
            .functions
            .iter()
            .zip(tree.heaviest_nodes(count))
            .zip(costs.rollup(&lineless, count))
            .zip(inlined::by_function(costs, &self.function_keys, count));
        let functions = parts.map(
            |(((group, heaviest_node), lineless), inlined)| SourceFunction {
                measure: Measure::of(group),
                own_without_line: lineless.own,
                inlined,
                callers: Vec::new(),
                callees: Vec::new(),
                heaviest_node,
            },
        );
        functions.collect()
    }

    fn lines(&self) -> Vec<Line> {
        let line = |(index, group)| {
            let mut measure = Measure::of(group);
            if !self.is_own_line(index) {
                measure.now = measure.now.without_own();
                measure.before = measure.before.map(Figures::without_own);
                measure.changed.blame = measure.changed.self_cost;
            }
            Line {
                measure,
                functions: Vec::new(),
                callees: Vec::new(),
            }
        };
        let mut lines: Vec<_> = self.lines.iter().enumerate().map(line).collect();
        let mut parts = Interner::<usize, (usize, usize)>::default();
        let frames = self.line_keys.iter().zip(&self.function_keys);
        let keys: Vec<_> = frames
            .map(|(line, function)| Some(parts.intern(line.zip(*function)?)))
            .collect();
        let figures = self.analysis.costs.rollup(&keys, parts.count());
        let mut parts: Vec<_> = parts.keys().iter().zip(figures).collect();
        parts.sort_unstable_by_key(|&(&(_, function), figures)| (Reverse(figures.total), function));
        for (&(line, function), _) in parts {
            lines[line].functions.push(function);
        }
        lines
    }

    /// Also lists each call with its caller, its callee and its line.
    fn calls(&self, functions: &mut [SourceFunction], lines: &mut [Line]) -> Vec<CallSite> {
        let (costs, placed) = (&self.analysis.costs, self.analysis.costs.placed);
        let key = |link: Link| {
            let site = &placed[link.site];
            let line = if placed.is_misplaced(site) {
                0
            } else {
                site.line
            };
            (
                self.function_of(link.site),
                self.function_of(link.callee),
                site.file,
                line,
            )
        };
        let call = |((caller, callee, file, line), edge): ((usize, usize, FileId, u32), Edge)| {
            let ceiling = functions[caller]
                .measure
                .now
                .total
                .min(functions[callee].measure.now.total);
            CallSite {
                caller,
                callee,
                file,
                line,
                edge: if costs.is_signed {
                    edge
                } else {
                    edge.at_most(ceiling)
                },
            }
        };
        let mut calls: Vec<_> = edges(costs, key).into_iter().map(call).collect();
        calls.sort_by_key(|call| Reverse(call.edge.cost));
        let mut by_line: FxHashMap<_, _> = self
            .lines
            .iter()
            .map(|group| group.key)
            .zip(lines)
            .collect();
        for (index, call) in calls.iter().enumerate() {
            functions[call.caller].callees.push(index);
            functions[call.callee].callers.push(index);
            if let Some(line) = by_line.get_mut(&(Of::Current(call.file), call.line)) {
                line.callees.push(index);
            }
        }
        calls
    }

    /// Returns the whole, the basis and the weight of a sample of each metric.
    fn measure_every_metric(
        &self,
        functions: &mut [SourceFunction],
        lines: &mut [Line],
    ) -> Vec<(i64, (i64, f64))> {
        let shown = &self.analysis.costs;
        let is_defined = |&function: &usize| self.lens_line(function).is_some();
        let defined: Vec<_> = self
            .function_keys
            .iter()
            .map(|key| key.filter(is_defined))
            .collect();
        let measure = |metric| {
            let other = (metric != shown.selection.metric)
                .then(|| Costs::new(shown.placed, &shown.selection.with_metric(metric)));
            let costs = other.as_ref().unwrap_or(shown);
            let figures = [
                costs.rollup(&self.line_keys, lines.len()),
                costs.rollup(&defined, functions.len()),
            ];
            let measures = lines
                .iter_mut()
                .map(|line| &mut line.measure)
                .chain(functions.iter_mut().map(|function| &mut function.measure));
            for (measure, figures) in measures.zip(figures.iter().flatten()) {
                let Figures {
                    self_cost,
                    total,
                    estimated,
                    ..
                } = *figures;
                measure.metrics.push(MetricCost {
                    self_cost,
                    total,
                    estimated,
                });
            }
            (costs.whole, (costs.basis, costs.sample_weight()))
        };
        (0..shown.placed.about.metrics.len()).map(measure).collect()
    }

    fn files(
        &self,
        functions: &[SourceFunction],
        lines: Vec<Line>,
    ) -> FxHashMap<PathBuf, FileView> {
        let mut files = FxHashMap::default();
        let path = |file| {
            let (placed, id) = self.analysis.locate(file);
            placed.source(id).map(|source| source.path.as_path())
        };
        for (group, line) in self
            .lines
            .iter()
            .zip(lines)
            .filter(|(_, line)| line.measure.has_cost())
        {
            let (file, number) = group.key;
            if let Some(path) = path(file) {
                files
                    .entry(path)
                    .or_insert_with(|| FileView::empty(file))
                    .lines
                    .insert(number, line);
            }
        }
        for (index, (group, function)) in self.functions.iter().zip(functions).enumerate() {
            let surviving = || {
                self.analysis
                    .surviving_definition(self.names[index].costliest())
            };
            let definition = self.lens_line(index).or_else(surviving);
            if let Some((file, line)) = definition
                && let Some(path) = path(file)
                && (function.measure.has_cost() || group.now.calls_in > 0)
            {
                files
                    .entry(path)
                    .or_insert_with(|| FileView::empty(file))
                    .lenses
                    .entry(line)
                    .or_insert(index);
            }
        }
        files
            .into_iter()
            .map(|(path, view)| (path.to_owned(), view))
            .collect()
    }
}

impl FileView {
    fn empty(file: Of<FileId>) -> Self {
        Self {
            file,
            lines: Default::default(),
            lenses: Default::default(),
        }
    }
}

impl Measure {
    fn of<K>(group: &Group<K>) -> Self {
        Self {
            now: group.now,
            before: group.before,
            changed: group.changed,
            metrics: Vec::new(),
        }
    }

    fn has_cost(&self) -> bool {
        self.now.has_cost()
            || self.before.is_some_and(|before| before.has_cost())
            || self
                .metrics
                .iter()
                .any(|cost| cost.self_cost != 0 || cost.total != 0)
    }
}
