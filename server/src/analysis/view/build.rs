//! Computes a view.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{CallSite, FileView, Line, Measure, Routine, View};
use crate::analysis::{Analysis, CallTree, Costs, Coverage, Edge, Group, Link, Of, Selection, edges};
use crate::model::Id;
use crate::model::{FileId, FrameId, FunctionId, Placed};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RoutineKey {
    Defined(FileId, u32),
    Alone(Of<FunctionId>),
}

impl RoutineKey {
    fn of(function: Of<FunctionId>, placed: &Placed) -> Self {
        match function {
            Of::Current(id) if placed[id].extent.is_some() => Self::Defined(placed[id].file, placed[id].line),
            _ => Self::Alone(function),
        }
    }
}

/// The frames grouped by routine and by line. The `_keys` give each frame's group.
struct Builder<'a> {
    analysis: Analysis<'a>,
    routines: Vec<Group<RoutineKey>>,
    routine_keys: Vec<Option<usize>>,
    lines: Vec<Group<(Of<FileId>, u32)>>,
    line_keys: Vec<Option<usize>>,
}

impl View {
    pub fn new(placed: &Arc<Placed>, selection: Selection, baseline: Option<&Arc<Placed>>) -> Result<Self> {
        let builder = Builder::new(Analysis::new(placed, &selection, baseline.map(|old| &**old))?);
        let costs = &builder.analysis.costs;
        let tree = CallTree::new(costs, |frame| builder.routine_of(frame));
        let mut routines = builder.routines(&tree);
        let mut lines = builder.lines(&routines);
        let calls = builder.calls(&mut routines, &mut lines);
        let wholes = builder.measure_every_metric(&mut routines, &mut lines);
        Ok(Self {
            placed: placed.clone(),
            baseline: baseline.cloned(),
            wholes,
            baseline_whole: builder.analysis.baseline_costs().map(|costs| costs.whole),
            counts_calls: costs.counts_calls(),
            coverage: Coverage::new(costs),
            files: builder.files(&routines, lines),
            selection,
            routines,
            calls,
            tree,
        })
    }
}

impl<'a> Builder<'a> {
    fn new(analysis: Analysis<'a>) -> Self {
        let (routines, routine_keys) =
            analysis.group(|spot| Some(RoutineKey::of(spot.function, analysis.costs.placed)));
        let has_source = |file| matches!(analysis.locate(file), (placed, file) if placed.source(file).is_some());
        let (lines, line_keys) = analysis.group_lines(|spot| {
            Some((spot.file, spot.line.filter(|&line| line > 0 && !spot.is_misplaced && has_source(spot.file))?))
        });
        Self { analysis, routines: routines.iter().collect(), routine_keys, lines: lines.iter().collect(), line_keys }
    }

    fn routine_of(&self, frame: FrameId) -> usize {
        self.routine_keys[frame.index()].unwrap_or(0)
    }

    fn routines(&self, tree: &CallTree) -> Vec<Routine> {
        let (costs, count) = (&self.analysis.costs, self.routines.len());
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        for function in self.analysis.group(|spot| Some(spot.function)).0.iter() {
            let routine = RoutineKey::of(function.key, costs.placed);
            functions.entry(routine).or_default().push((function.key, function.now.total));
        }
        functions.values_mut().for_each(|functions| functions.sort_by_key(|&(_, total)| Reverse(total)));
        let frames = self.routine_keys.iter().zip(&self.line_keys);
        let lineless: Vec<_> = frames.map(|(routine, line)| routine.filter(|_| line.is_none())).collect();
        let parts = self.routines.iter().zip(tree.heaviest_nodes(count)).zip(costs.rollup(&lineless, count));
        let routines = parts.map(|((group, heaviest_node), lineless)| Routine {
            functions: functions.remove(&group.key).unwrap_or_default(),
            measure: Measure::of(group),
            own_without_line: lineless.own,
            callers: Vec::new(),
            callees: Vec::new(),
            heaviest_node,
        });
        routines.collect()
    }

    fn lines(&self, routines: &[Routine]) -> Vec<Line> {
        let line = |group| Line { measure: Measure::of(group), routines: Vec::new(), callees: Vec::new() };
        let mut lines: Vec<_> = self.lines.iter().map(line).collect();
        let frames = self.line_keys.iter().zip(&self.routine_keys);
        for (line, routine) in frames.filter_map(|(line, routine)| line.zip(*routine)) {
            lines[line].routines.push(routine);
        }
        for line in &mut lines {
            line.routines.sort_by_key(|&routine| (Reverse(routines[routine].measure.now.total), routine));
            line.routines.dedup();
        }
        lines
    }

    /// Also lists each call with its caller, its callee and its line.
    fn calls(&self, routines: &mut [Routine], lines: &mut [Line]) -> Vec<CallSite> {
        let (costs, placed) = (&self.analysis.costs, self.analysis.costs.placed);
        let key = |link: Link| {
            let site = &placed[link.site];
            let line = if placed.is_misplaced(site) { 0 } else { site.line };
            (self.routine_of(link.site), self.routine_of(link.callee), site.file, line)
        };
        let call = |((caller, callee, file, line), edge): ((usize, usize, FileId, u32), Edge)| {
            let ceiling = routines[caller].measure.now.total.min(routines[callee].measure.now.total);
            CallSite { caller, callee, file, line, edge: if costs.is_signed { edge } else { edge.at_most(ceiling) } }
        };
        let mut calls: Vec<_> = edges(costs, key).into_iter().map(call).collect();
        calls.sort_by_key(|call| Reverse(call.edge.cost));
        let mut by_place: FxHashMap<_, _> = self.lines.iter().map(|group| group.key).zip(lines).collect();
        for (index, call) in calls.iter().enumerate() {
            routines[call.caller].callees.push(index);
            routines[call.callee].callers.push(index);
            if let Some(line) = by_place.get_mut(&(Of::Current(call.file), call.line)) {
                line.callees.push(index);
            }
        }
        calls
    }

    /// Returns the whole of each metric.
    fn measure_every_metric(&self, routines: &mut [Routine], lines: &mut [Line]) -> Vec<i64> {
        let shown = &self.analysis.costs;
        let is_defined = |&routine: &usize| matches!(self.routines[routine].key, RoutineKey::Defined(..));
        let defined: Vec<_> = self.routine_keys.iter().map(|key| key.filter(is_defined)).collect();
        let measure = |metric| {
            let other = (metric != shown.selection.metric)
                .then(|| Costs::new(shown.placed, &shown.selection.with_metric(metric)));
            let costs = other.as_ref().unwrap_or(shown);
            let figures = [costs.rollup(&self.line_keys, lines.len()), costs.rollup(&defined, routines.len())];
            let measures = lines
                .iter_mut()
                .map(|line| &mut line.measure)
                .chain(routines.iter_mut().map(|routine| &mut routine.measure));
            for (measure, figures) in measures.zip(figures.iter().flatten()) {
                measure.metrics.push((figures.self_cost, figures.total, figures.estimated));
            }
            costs.whole
        };
        (0..shown.placed.about.metrics.len()).map(measure).collect()
    }

    fn files(&self, routines: &[Routine], lines: Vec<Line>) -> FxHashMap<PathBuf, FileView> {
        let mut files = FxHashMap::default();
        let path = |file| {
            let (placed, id) = self.analysis.locate(file);
            placed.source(id).map(|source| source.path.as_path())
        };
        for (group, line) in self.lines.iter().zip(lines).filter(|(_, line)| line.measure.has_cost()) {
            let (file, number) = group.key;
            if let Some(path) = path(file) {
                files.entry(path).or_insert_with(|| FileView::empty(file)).lines.insert(number, line);
            }
        }
        for (index, (group, routine)) in self.routines.iter().zip(routines).enumerate() {
            if let RoutineKey::Defined(file, line) = group.key
                && let Some(path) = path(Of::Current(file))
                && (routine.measure.has_cost() || group.now.calls_in > 0)
            {
                files.entry(path).or_insert_with(|| FileView::empty(Of::Current(file))).lenses.insert(line, index);
            }
        }
        files.into_iter().map(|(path, view)| (path.to_owned(), view)).collect()
    }
}

impl FileView {
    fn empty(file: Of<FileId>) -> Self {
        Self { file, lines: Default::default(), lenses: Default::default() }
    }
}

impl Measure {
    fn of<K>(group: &Group<K>) -> Self {
        Self { now: group.now, before: group.before, metrics: Vec::new() }
    }

    fn has_cost(&self) -> bool {
        self.now.has_cost()
            || self.before.is_some_and(|before| before.has_cost())
            || self.metrics.iter().any(|&(self_cost, total, _)| self_cost != 0 || total != 0)
    }
}
