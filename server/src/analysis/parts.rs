//! Splits a profile by its labels. A part holds only what it uses, so that thousands of threads
//! together take no longer than the whole.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::costs::Costs;
use super::selection::Selection;
use super::unfold::Unfolded;
use crate::model::{
    About, Call, File, Frame, FrameId, Function, FunctionId, Id, Interner, LabelsId, Placed, Row,
    Sample, Site, StackId, Table,
};

/// The costs and calls of some samples, with no names and no source.
pub struct Part {
    placed: Placed,
    /// The whole profile's, by its own.
    frames: Interner<FrameId, FrameId>,
}

/// The rows of one part.
#[derive(Default)]
struct Rows<'a> {
    samples: Vec<Row<'a, Sample>>,
    sites: Vec<Row<'a, Site<StackId>>>,
    calls: Vec<Row<'a, Call<StackId, FrameId>>>,
}

/// A part for each key, as they first come. Samples with no key are left out.
pub fn parts<K: Hash + Eq + Copy>(
    whole: &Placed,
    key: impl Fn(LabelsId) -> Option<K>,
) -> impl Iterator<Item = (K, Part)> {
    let mut keys = Interner::<usize, K>::default();
    let sets = whole.about.labels.iter();
    let indexes = Vec::from_iter(sets.map(|(labels, _)| Some(keys.intern(key(labels)?))));
    let mut all = Vec::from_iter(keys.keys().iter().map(|&key| (key, Rows::default())));
    let index = |labels: LabelsId| indexes[labels.index()];
    for row in whole.samples.rows() {
        if let Some(index) = index(row.key.labels) {
            all[index].1.samples.push(row);
        }
    }
    for row in whole.sites.rows() {
        if let Some(index) = index(row.key.labels) {
            all[index].1.sites.push(row);
        }
    }
    for row in whole.calls.rows() {
        if let Some(index) = index(row.key.site.labels) {
            all[index].1.calls.push(row);
        }
    }
    all.retain(|(_, rows)| !rows.samples.is_empty() || !rows.sites.is_empty());
    (all.into_iter()).map(|(key, rows)| (key, Copier::new(whole).copy(&rows)))
}

impl Part {
    pub fn unfold(&self, metric: usize) -> Unfolded<'_> {
        let selection = Selection::default().with_metric(metric);
        Unfolded::new(&Costs::new(&self.placed, &selection))
    }

    /// What one of its frames is in the whole profile.
    pub fn frame(&self, frame: FrameId) -> FrameId {
        self.frames[frame]
    }
}

/// A `Part` in the making.
struct Copier<'a> {
    whole: &'a Placed,
    part: Part,
    functions: Interner<FunctionId, FunctionId>,
    stacks: FxHashMap<StackId, StackId>,
}

impl<'a> Copier<'a> {
    fn new(whole: &'a Placed) -> Self {
        let (metrics, width) = (whole.about.metrics.clone(), whole.about.metrics.len());
        let placed = Placed {
            about: About {
                metrics,
                labels: Interner::starting_with(Vec::new()),
                ..About::default()
            },
            files: vec![File::default()],
            samples: Table::new(width),
            sites: Table::new(width),
            calls: Table::new(width),
            ..Placed::default()
        };
        let frames = Interner::default();
        Self {
            whole,
            part: Part { placed, frames },
            functions: Interner::default(),
            stacks: [(StackId::EMPTY, StackId::EMPTY)].into_iter().collect(),
        }
    }

    fn copy(mut self, rows: &Rows) -> Part {
        for row in &rows.samples {
            let (stack, labels) = (self.stack(row.key.stack), LabelsId::default());
            (self.part.placed.samples).add(Sample { stack, labels }, row.calls, row.values);
        }
        for row in &rows.sites {
            let site = self.site(row.key);
            self.part.placed.sites.add(site, row.calls, row.values);
        }
        for row in &rows.calls {
            let call = Call {
                site: self.site(&row.key.site),
                callee: self.frame(row.key.callee),
                ..*row.key
            };
            self.part.placed.calls.add(call, row.calls, row.values);
        }
        self.part.placed.functions = vec![Function::default(); self.functions.count()];
        self.part
    }

    fn site(&mut self, site: &Site<StackId>) -> Site<StackId> {
        Site {
            at: self.stack(site.at),
            labels: LabelsId::default(),
            ..*site
        }
    }

    fn stack(&mut self, mut stack: StackId) -> StackId {
        let mut new = Vec::new();
        while !self.stacks.contains_key(&stack)
            && let Some((parent, frame)) = self.whole.stacks.split(stack)
        {
            new.push((stack, frame));
            stack = parent;
        }
        let mut copy = self.stacks[&stack];
        for (stack, frame) in new.into_iter().rev() {
            let frame = self.frame(frame);
            copy = self.part.placed.stacks.push(copy, frame);
            self.stacks.insert(stack, copy);
        }
        copy
    }

    fn frame(&mut self, frame: FrameId) -> FrameId {
        self.part.placed.frames.intern(Frame {
            function: self.functions.intern(self.whole[frame].function),
            // This keeps two frames of a function apart.
            line: self.part.frames.intern(frame).index() as u32,
            ..Frame::default()
        })
    }
}
