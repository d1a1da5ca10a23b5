//! The call tree, with frames merged by a key such as their function.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::aligned::Of;
use super::costs::Costs;
use super::functions::Functions;
use super::groups::Analysis;
use super::unfold::Unfolded;
use crate::model::{Children, FrameId, Id, StackId, Stacks, Step, cancel};

/// A tree is cut off after this many rows.
const MAX_ROWS: usize = 200_000;
/// And one by callers at this depth, since each level of a recursion takes a pass over all of it.
const MAX_CALLERS: usize = 500;

/// What the children of a row are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callees,
    Callers,
}

impl Direction {
    pub fn callers_if(is_upward: bool) -> Self {
        if is_upward {
            Self::Callers
        } else {
            Self::Callees
        }
    }
}

/// What becomes of the frames that are not the user's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Libraries {
    /// Those above the user's first are dropped. A call into a library stands for all within it.
    Folded,
    Shown,
}

impl Libraries {
    pub fn shown_if(is_shown: bool) -> Self {
        if is_shown { Self::Shown } else { Self::Folded }
    }
}

/// A profile, and the key of each of its frames.
pub type Side<'a> = (&'a Costs<'a>, &'a dyn Fn(FrameId) -> usize);
/// A node, with the part of its total that is meant, on each side.
type Weighed = (StackId, [i64; SIDES]);
/// The profile, its baseline, and the part of the profile that was waiting.
const SIDES: usize = 3;

/// One node of a tree, in reading order.
#[derive(Clone, Copy, Debug)]
pub struct TreeRow {
    pub key: usize,
    pub depth: usize,
    pub self_cost: i64,
    pub total: i64,
    /// The total in the baseline, or 0.
    pub before: i64,
    /// The part of the total that was a wait, or 0.
    pub waiting: i64,
    /// 0 where unknown.
    pub calls: u64,
}

impl TreeRow {
    pub fn mostly_waits(&self) -> bool {
        self.waiting > self.total / 2
    }
}

/// Which part of a tree to list.
pub struct Extent<'a> {
    pub direction: Direction,
    pub focus: Option<&'a dyn Fn(usize) -> bool>,
    /// Branches under this percentage of what is in focus are left out.
    pub min_share: f64,
    pub levels: Option<usize>,
}

/// A tree in reading order, heaviest first.
pub struct Listed {
    pub rows: Vec<TreeRow>,
    pub cut: Option<Cut>,
}

/// The limit at which a tree was cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Callers(usize),
    Levels(usize),
    Rows(usize),
}

/// Call stacks whose frames are keys.
pub struct CallTree {
    /// The paths are split in proportion from a call graph.
    pub estimated: bool,
    /// Some frame is left out.
    pub is_folded: bool,
    stacks: Stacks<u32>,
    self_costs: [Vec<i64>; SIDES],
    totals: [Vec<i64>; SIDES],
    calls: Vec<u64>,
    /// Heaviest first.
    children: Children,
}

/// As `Unfolded::merge_into`, and whether each stack's own frame is left out.
fn fold(unfolded: &Unfolded, (costs, key): Side, stacks: &mut Stacks<u32>) -> Vec<(StackId, bool)> {
    let placed = costs.placed;
    let all = &unfolded.stacks;
    // By stack: whether its innermost frame is the user's, and whether any is.
    let mut is_own = vec![(false, false); all.count()];
    for (stack, parent, frame) in all.iter() {
        // A name that fits several definitions is the user's, whichever it is.
        let own =
            placed.is_own(&placed[frame]) || !placed[placed[frame].function].rivals.is_empty();
        is_own[stack.index()] = (own, own || is_own[parent.index()].1);
    }
    let passing = |is_meant: fn(bool) -> bool| {
        let costs = unfolded.costs.iter().zip(&is_own);
        all.accumulate(
            costs
                .map(|(cost, own)| if is_meant(own.1) { cost.abs() } else { 0 })
                .collect(),
        )
    };
    // Stacks that never reach the user's code stay whole.
    let passing = [passing(|has_own| !has_own), passing(|has_own| has_own)];
    let mut merged = vec![(StackId::EMPTY, false); all.count()];
    for (stack, parent, frame) in all.iter() {
        let ((own, has_own), above) = (is_own[stack.index()], is_own[parent.index()]);
        let base = if own && !above.1 {
            StackId::EMPTY
        } else {
            merged[parent.index()].0
        };
        let is_inner = has_own && !own && !above.0;
        merged[stack.index()] = match is_inner || passing[usize::from(has_own)][stack.index()] == 0
        {
            true => (base, is_inner || passing[1][stack.index()] != 0),
            false => (stacks.push(base, key(frame) as u32), false),
        };
    }
    merged
}

impl CallTree {
    /// Keyed by the indexes of `functions`. A compared tree has the baseline's paths too.
    pub fn of(
        analysis: &Analysis,
        functions: &Functions,
        libraries: Libraries,
        is_compared: bool,
    ) -> Self {
        let frames = analysis.costs.placed.frames.keys().iter();
        let keys =
            Vec::from_iter(frames.map(|frame| functions.index_of(Of::Current(frame.function))));
        let now = |frame: FrameId| keys[frame.index()];
        let before =
            |frame: FrameId| functions.index_of(analysis.baseline_frames()[frame.index()].function);
        let baseline = analysis.baseline_costs().filter(|_| is_compared);
        let sides: [Option<Side>; SIDES] = [
            Some((&analysis.costs, &now)),
            baseline.map(|costs| (costs, &before as _)),
            analysis.waiting.as_ref().map(|costs| (costs, &now as _)),
        ];
        Self::of_sides(sides, libraries)
    }

    /// `sides` has the profile, and perhaps its baseline.
    pub fn new(sides: &[Side], libraries: Libraries) -> Self {
        Self::of_sides(std::array::from_fn(|at| sides.get(at).copied()), libraries)
    }

    fn of_sides(sides: [Option<Side>; SIDES], libraries: Libraries) -> Self {
        let mut stacks = Stacks::default();
        let mut self_costs = <[Vec<i64>; SIDES]>::default();
        let mut calls = Vec::new();
        let mut estimated = false;
        let mut is_folded = false;
        for (side, &(costs, key)) in (0..)
            .zip(&sides)
            .filter_map(|(at, it)| Some((at, it.as_ref()?)))
        {
            let unfolded = Unfolded::new(costs);
            cancel::check();
            let merged = if libraries == Libraries::Folded {
                fold(&unfolded, (costs, key), &mut stacks)
            } else {
                let all =
                    unfolded.merge_into(&mut stacks, StackId::EMPTY, |frame| key(frame) as u32);
                all.into_iter().map(|node| (node, false)).collect()
            };
            (self_costs.iter_mut()).for_each(|costs| costs.resize(stacks.count(), 0));
            calls.resize(stacks.count(), 0);
            for ((node, _), cost) in merged.iter().zip(&unfolded.costs) {
                self_costs[side][node.index()] += cost;
            }
            for (stack, count, _) in costs.selected.samples().filter(|_| side == 0) {
                let (node, is_left_out) = merged[stack.index()];
                calls[node.index()] += if is_left_out { 0 } else { count };
            }
            estimated |= unfolded.estimated;
            is_folded |= merged.iter().any(|&(_, is_left_out)| is_left_out);
        }
        let totals = self_costs.clone().map(|costs| stacks.accumulate(costs));
        let children = stacks.children_by(|node, _| Reverse(totals[0][node.index()]));
        Self {
            estimated,
            is_folded,
            stacks,
            self_costs,
            totals,
            calls,
            children,
        }
    }

    fn children(&self, parent: StackId) -> impl Iterator<Item = StackId> {
        self.children.of(parent).iter().copied()
    }

    fn key(&self, node: StackId) -> usize {
        self.stacks.split(node).map_or(0, |(_, key)| key as usize)
    }

    /// The nodes in focus that have none in focus above them.
    fn outermost(&self, is_focus: &dyn Fn(usize) -> bool) -> Vec<StackId> {
        let mut found = Vec::new();
        let mut depth = 0;
        self.stacks.walk(|step, node, key| {
            if is_focus(key as usize) {
                found.extend((step == Step::Enter && depth == 0).then_some(node));
                depth += if step == Step::Enter { 1 } else { -1 };
            }
        });
        found
    }

    /// By callers and with no focus, it starts from self costs.
    pub fn rows(&self, extent: &Extent) -> Listed {
        let &Extent {
            direction,
            focus,
            min_share,
            levels,
        } = extent;
        let part =
            |costs: &[Vec<i64>; SIDES], node: StackId| costs.each_ref().map(|it| it[node.index()]);
        let weighed = |node: StackId| (node, part(&self.totals, node));
        let starts: Vec<_> = match (focus, direction) {
            (Some(is_focus), _) => self.outermost(is_focus).into_iter().map(weighed).collect(),
            (None, Direction::Callees) => self.children(StackId::EMPTY).map(weighed).collect(),
            (None, Direction::Callers) => self
                .stacks
                .iter()
                .map(|(node, ..)| (node, part(&self.self_costs, node)))
                .filter(|&(_, cost)| cost != [0; SIDES])
                .collect(),
        };
        let least = (starts
            .iter()
            .map(|&(_, [now, before, _])| now.abs() as f64 + before.abs() as f64)
            .sum::<f64>()
            * min_share
            / 100.0)
            .ceil() as i64;
        let mut rows = Vec::new();
        let mut pending = self.branches(starts, 0, least);
        let mut cut = None;
        while let Some((mut row, nodes)) = pending.pop() {
            cancel::check();
            if levels.is_some_and(|levels| row.depth >= levels) {
                continue;
            } else if direction == Direction::Callers && row.depth >= MAX_CALLERS {
                cut = Some(Cut::Callers(MAX_CALLERS));
                continue;
            } else if rows.len() >= MAX_ROWS {
                cut = Some(Cut::Rows(MAX_ROWS));
                break;
            }
            let next = if direction == Direction::Callees {
                nodes
                    .iter()
                    .flat_map(|&(node, _)| self.children(node))
                    .map(weighed)
                    .collect()
            } else {
                nodes
                    .iter()
                    .filter_map(|&(node, cost)| Some((self.stacks.split(node)?.0, cost)))
                    .filter(|&(node, _)| node != StackId::EMPTY)
                    .collect()
            };
            if direction == Direction::Callees || row.depth == 0 {
                row.self_cost = nodes
                    .iter()
                    .map(|(node, _)| self.self_costs[0][node.index()])
                    .sum();
                row.calls = nodes.iter().map(|(node, _)| self.calls[node.index()]).sum();
            }
            pending.extend(self.branches(next, row.depth + 1, least));
            rows.push(row);
        }
        Listed { rows, cut }
    }

    /// Merges weighted nodes by key, lightest first.
    fn branches(
        &self,
        nodes: Vec<Weighed>,
        depth: usize,
        least: i64,
    ) -> Vec<(TreeRow, Vec<Weighed>)> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        nodes
            .into_iter()
            .for_each(|node| by_key.entry(self.key(node.0)).or_default().push(node));
        let branch = |(key, nodes): (usize, Vec<Weighed>)| {
            (
                TreeRow {
                    key,
                    depth,
                    self_cost: 0,
                    total: nodes.iter().map(|(_, costs)| costs[0]).sum(),
                    before: nodes.iter().map(|(_, costs)| costs[1]).sum(),
                    waiting: nodes.iter().map(|(_, costs)| costs[2]).sum(),
                    calls: 0,
                },
                nodes,
            )
        };
        let mut branches: Vec<_> = by_key
            .into_iter()
            .map(branch)
            .filter(|(row, _)| row.total.saturating_add(row.before).abs() >= least)
            .collect();
        branches.sort_by_key(|(row, _)| (row.total.saturating_add(row.before), Reverse(row.key)));
        branches
    }

    /// The heaviest node of each of `count` keys.
    pub fn heaviest_nodes(&self, count: usize) -> Vec<StackId> {
        let mut heaviest = vec![StackId::EMPTY; count];
        for (node, _, key) in self.stacks.iter() {
            let best = &mut heaviest[key as usize];
            if *best == StackId::EMPTY
                || self.totals[0][node.index()] > self.totals[0][best.index()]
            {
                *best = node;
            }
        }
        heaviest
    }

    /// Keys and totals along the hottest path through a node, and the node's index among them.
    /// `may_lead_to` restricts the first step down.
    pub fn path_through(
        &self,
        node: StackId,
        reach: usize,
        may_lead_to: impl Fn(usize) -> bool,
    ) -> (Vec<(usize, i64)>, usize) {
        let upward = std::iter::successors(Some(node), |&node| Some(self.stacks.split(node)?.0))
            .take_while(|&node| node != StackId::EMPTY);
        let mut path: Vec<_> = upward.take(reach + 1).collect();
        path.reverse();
        let index = path.len().saturating_sub(1);
        let first = self
            .children(node)
            .find(|&child| !path.is_empty() && may_lead_to(self.key(child)));
        path.extend(std::iter::successors(first, |&node| self.children(node).next()).take(reach));
        (
            path.into_iter()
                .map(|node| (self.key(node), self.totals[0][node.index()]))
                .collect(),
            index,
        )
    }
}
