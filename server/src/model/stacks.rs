//! Stacks as a tree: a stack is its parent plus one frame, and parents come first.

use std::hash::Hash;

use super::intern::{Id, Interner, id};

id! {
    /// A whole call stack. The default is the empty one.
    StackId
}

impl StackId {
    pub const EMPTY: Self = Self(0);
}

/// Every call stack of a profile, with frames of type `F`.
#[derive(Clone, Debug)]
pub struct Stacks<F> {
    nodes: Interner<usize, (StackId, F)>,
}

impl<F> Default for Stacks<F> {
    fn default() -> Self {
        Self {
            nodes: Interner::default(),
        }
    }
}

/// Which way a walk of the tree passes a stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Enter,
    Leave,
}

/// Each stack's children, in some order.
pub struct Children {
    /// By parent: where its children start in `stacks`.
    starts: Vec<u32>,
    stacks: Vec<StackId>,
}

impl Children {
    pub fn of(&self, parent: StackId) -> &[StackId] {
        &self.stacks[self.starts[parent.index()] as usize..self.starts[parent.index() + 1] as usize]
    }
}

impl<F: Copy + Hash + Eq> Stacks<F> {
    #[inline]
    pub fn push(&mut self, parent: StackId, frame: F) -> StackId {
        // Most stacks come right after their parents, and are found there without hashing.
        let index = match self.nodes.keys().get(parent.index()) {
            None => self.nodes.append((parent, frame)),
            Some(&next) if next == (parent, frame) => parent.index(),
            Some(_) => self.nodes.intern((parent, frame)),
        };
        StackId::new(index + 1)
    }

    pub fn extend(&mut self, parent: StackId, frames: impl IntoIterator<Item = F>) -> StackId {
        frames
            .into_iter()
            .fold(parent, |stack, frame| self.push(stack, frame))
    }

    pub fn reserve(&mut self, more: usize) {
        self.nodes.reserve(more);
    }

    /// The number of ids in use, the empty stack included.
    pub fn count(&self) -> usize {
        self.nodes.count() + 1
    }

    /// The parent and the innermost frame.
    pub fn split(&self, stack: StackId) -> Option<(StackId, F)> {
        Some(self.nodes[stack.index().checked_sub(1)?])
    }

    /// The frames of a stack, innermost first.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = F> {
        std::iter::successors(self.split(stack), |&(parent, _)| self.split(parent))
            .map(|(_, frame)| frame)
    }

    /// Every stack with its parent and innermost frame, parents first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (StackId, StackId, F)> {
        self.nodes
            .iter()
            .map(|(index, &(parent, frame))| (StackId::new(index + 1), parent, frame))
    }

    /// Turns the cost of each stack alone into its cost with everything below it.
    pub fn accumulate(&self, mut costs: Vec<i64>) -> Vec<i64> {
        for (stack, parent, _) in self.iter().rev() {
            costs[parent.index()] += costs[stack.index()];
        }
        costs
    }

    /// Children of equal rank keep the order in which they were added.
    pub fn children_by<R: Ord>(&self, rank: impl Fn(StackId, F) -> R) -> Children {
        let mut starts = vec![0u32; self.count() + 1];
        self.iter()
            .for_each(|(_, parent, _)| starts[parent.index()] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut stacks = vec![StackId::EMPTY; self.nodes.count()];
        for (stack, parent, _) in self.iter().rev() {
            starts[parent.index()] -= 1;
            stacks[starts[parent.index()] as usize] = stack;
        }
        for bounds in starts.windows(2) {
            let siblings = &mut stacks[bounds[0] as usize..bounds[1] as usize];
            siblings.sort_by_key(|&stack| rank(stack, self.nodes[stack.index() - 1].1));
        }
        Children { starts, stacks }
    }

    /// Visits the tree depth first, with no recursion.
    pub fn walk(&self, mut visit: impl FnMut(Step, StackId, F)) {
        let mut child = vec![StackId::EMPTY; self.count()];
        let mut sibling = child.clone();
        for (stack, parent, _) in self.iter().rev() {
            sibling[stack.index()] = std::mem::replace(&mut child[parent.index()], stack);
        }
        let (mut at, mut step) = (child[0], Step::Enter);
        while let Some((parent, frame)) = self.split(at) {
            visit(step, at, frame);
            (at, step) = match (step, child[at.index()], sibling[at.index()]) {
                (Step::Enter, StackId::EMPTY, _) => (at, Step::Leave),
                (Step::Enter, next, _) => (next, Step::Enter),
                (Step::Leave, _, StackId::EMPTY) => (parent, Step::Leave),
                (Step::Leave, _, next) => (next, Step::Enter),
            };
        }
    }
}
