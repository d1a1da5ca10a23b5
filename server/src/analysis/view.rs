//! Everything that an editor asks of a profile, computed ahead so that a request only looks it up.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Analysis, CallTree, Costs, Coverage, Edge, Figures, Of, Selection, edges};
use crate::profile::{Id, Metric, StackId};
use crate::source::{FileId, FunctionId, Placed, Source};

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RoutineKey {
    Defined(FileId, u32),
    Alone(Of<FunctionId>),
}

impl View {
    pub fn new(placed: &Arc<Placed>, selection: Selection, baseline: Option<&Arc<Placed>>) -> Result<Self> {
        let analysis = Analysis::new(placed, &selection, baseline.map(|old| &**old))?;
        let routine_key = |function: Of<FunctionId>| match function {
            Of::Current(id) if placed[id].extent.is_some() => RoutineKey::Defined(placed[id].file, placed[id].line),
            _ => RoutineKey::Alone(function),
        };
        let (groups, routine_keys) = analysis.group(|spot| Some(routine_key(spot.function)));
        let has_source = |file| matches!(analysis.locate(file), (placed, file) if placed.source(file).is_some());
        let (lines, line_keys) = analysis.group_lines(|spot| {
            Some((spot.file, spot.line.filter(|&line| line > 0 && !spot.is_misplaced && has_source(spot.file))?))
        });
        let routine_of = |frame: crate::source::FrameId| routine_keys[frame.index()].unwrap_or(0);
        let tree = CallTree::new(&analysis.costs, routine_of);
        let routine = |(group, heaviest_node): (&super::Group<_>, _)| Routine {
            functions: Vec::new(),
            measure: Measure { now: group.now, before: group.before, metrics: Vec::new() },
            own_without_line: 0,
            callers: Vec::new(),
            callees: Vec::new(),
            heaviest_node,
        };
        let mut routines: Vec<_> = groups.iter().zip(tree.heaviest_nodes(groups.len())).map(routine).collect();
        let indexes: FxHashMap<_, _> = groups.iter().enumerate().map(|(index, group)| (group.key, index)).collect();
        for function in analysis.group(|spot| Some(spot.function)).0 {
            routines[indexes[&routine_key(function.key)]].functions.push((function.key, function.now.total));
        }
        routines.iter_mut().for_each(|routine| routine.functions.sort_by_key(|&(_, total)| std::cmp::Reverse(total)));
        let lineless: Vec<_> =
            routine_keys.iter().zip(&line_keys).map(|(&routine, line)| routine.filter(|_| line.is_none())).collect();
        routines
            .iter_mut()
            .zip(analysis.costs.rollup(&lineless, groups.len()))
            .for_each(|(routine, figures)| routine.own_without_line = figures.own);

        let mut entries: Vec<_> = lines
            .iter()
            .map(|line| Line {
                measure: Measure { now: line.now, before: line.before, metrics: Vec::new() },
                routines: Vec::new(),
                callees: Vec::new(),
            })
            .collect();
        for (line, routine) in line_keys.iter().zip(&routine_keys).filter_map(|(line, routine)| line.zip(*routine)) {
            entries[line].routines.push(routine);
        }
        for line in &mut entries {
            line.routines.sort_by_key(|&routine| (std::cmp::Reverse(routines[routine].measure.now.total), routine));
            line.routines.dedup();
        }
        let calls = call_sites(&analysis.costs, &routines, routine_of);
        let by_place: FxHashMap<_, _> = lines.iter().enumerate().map(|(index, line)| (line.key, index)).collect();
        for (index, call) in calls.iter().enumerate() {
            routines[call.caller].callees.push(index);
            routines[call.callee].callers.push(index);
            by_place
                .get(&(Of::Current(call.file), call.line))
                .into_iter()
                .for_each(|&line| entries[line].callees.push(index));
        }

        let defined: Vec<_> = routine_keys
            .iter()
            .map(|key| key.filter(|&index| matches!(groups[index].key, RoutineKey::Defined(..))))
            .collect();
        let mut wholes = Vec::new();
        for metric in 0..placed.about.metrics.len() {
            let other = (metric != selection.metric).then(|| Costs::new(placed, &selection.with_metric(metric)));
            let costs = other.as_ref().unwrap_or(&analysis.costs);
            let measures = entries.iter_mut().map(|line| &mut line.measure).zip(costs.rollup(&line_keys, lines.len()));
            for (measure, figures) in measures.chain(
                routines.iter_mut().map(|routine| &mut routine.measure).zip(costs.rollup(&defined, groups.len())),
            ) {
                measure.metrics.push((figures.self_cost, figures.total, figures.estimated));
            }
            wholes.push(costs.whole);
        }

        let mut files = FxHashMap::default();
        let mut with_file = |file: Of<FileId>, add: &mut dyn FnMut(&mut FileView)| {
            let (placed, id) = analysis.locate(file);
            if let Some(source) = placed.source(id) {
                add(files.entry(source.path().to_owned()).or_insert_with(|| FileView {
                    file,
                    lines: BTreeMap::new(),
                    lenses: BTreeMap::new(),
                }));
            }
        };
        for (&(file, number), line) in
            lines.iter().map(|line| &line.key).zip(entries).filter(|(_, line)| line.measure.has_cost())
        {
            let mut line = Some(line);
            with_file(file, &mut |view| view.lines.extend(line.take().map(|line| (number, line))));
        }
        for (index, group) in groups
            .iter()
            .enumerate()
            .filter(|&(index, group)| routines[index].measure.has_cost() || group.now.calls_in > 0)
        {
            if let RoutineKey::Defined(file, line) = group.key {
                with_file(Of::Current(file), &mut |view| view.lenses.extend([(line, index)]));
            }
        }
        let (costs, baseline_whole) = (&analysis.costs, analysis.baseline_costs().map(|costs| costs.whole));
        Ok(Self {
            placed: placed.clone(),
            baseline: baseline.cloned(),
            wholes,
            baseline_whole,
            counts_calls: costs.counts_calls(),
            coverage: Coverage::new(costs),
            selection,
            routines,
            calls,
            files,
            tree,
        })
    }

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
        let holds_line = |&routine: &usize| matches!(self.function(routine), (placed, id) if placed[id].extent.as_ref().is_some_and(|extent| extent.contains(&line)));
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
        let sums = super::rows::label_sums(&costs, label)
            .into_iter()
            .filter(|&(value, _)| value != crate::profile::symbol::UNKNOWN);
        let mut sums: Vec<_> = sums.map(|(value, (figures, _))| (value, figures.total)).collect();
        sums.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        sums
    }

    /// The figures of a set of profiled lines taken together.
    pub fn cost_of_lines(&self, file: FileId, lines: &rustc_hash::FxHashSet<u32>) -> Figures {
        let placed = &*self.placed;
        // A function whose definition is selected counts whole, with its inlined and lineless cost.
        let is_covered = |function: &crate::source::Function| {
            function.file == file
                && function
                    .extent
                    .as_ref()
                    .is_some_and(|extent| lines.contains(&function.line) && lines.contains(extent.end()))
        };
        let is_selected = |frame: &crate::source::Frame| {
            frame.file == file && lines.contains(&frame.line) && !placed.is_misplaced(frame)
                || is_covered(&placed[frame.function])
        };
        let keys: Vec<_> = placed.frames.keys().iter().map(|frame| is_selected(frame).then_some(0)).collect();
        Costs::new(placed, &self.selection).rollup(&keys, 1)[0]
    }
}

impl Measure {
    fn has_cost(&self) -> bool {
        self.now.has_cost()
            || self.before.is_some_and(|before| before.has_cost())
            || self.metrics.iter().any(|&(self_cost, total, _)| self_cost != 0 || total != 0)
    }
}

fn call_sites(
    costs: &Costs,
    routines: &[Routine],
    routine_of: impl Fn(crate::source::FrameId) -> usize,
) -> Vec<CallSite> {
    let placed = costs.placed;
    let key = |link: super::Link| {
        let site = &placed[link.site];
        (
            routine_of(link.site),
            routine_of(link.callee),
            site.file,
            if placed.is_misplaced(site) { 0 } else { site.line },
        )
    };
    let call = |((caller, callee, file, line), edge): ((usize, usize, FileId, u32), Edge)| {
        let ceiling = routines[caller].measure.now.total.min(routines[callee].measure.now.total);
        CallSite { caller, callee, file, line, edge: if costs.is_signed { edge } else { edge.at_most(ceiling) } }
    };
    let mut calls: Vec<_> = edges(costs, key).into_iter().map(call).collect();
    calls.sort_by_key(|call| std::cmp::Reverse(call.edge.cost));
    calls
}
