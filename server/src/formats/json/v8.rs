//! V8's CPU and heap profiles, on their own or inside a Chrome trace.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::stream::nanoseconds;
use crate::formats::builder::Builder;
use crate::formats::values::has_wrapped;
use crate::model::recorded::{Function, OVERFLOW, check_depth};
use crate::model::{LabelsId, Moment, Recorded, Sample, StackId, Unit, split_in_proportion};

/// A node's function. Its line and column count from 0.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    url: String,
    line_number: Option<i64>,
    column_number: Option<i64>,
}

/// The samples on one line of a node.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Ticks {
    line: i64,
    ticks: i64,
}

/// `Child` is an id in `nodes`, and a whole node under `head`.
#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node<Child> {
    id: Option<i64>,
    call_frame: Option<CallFrame>,
    // The oldest files have the frame's fields in the node.
    function_name: String,
    url: String,
    line_number: Option<i64>,
    parent: Option<i64>,
    children: Vec<Child>,
    hit_count: i64,
    position_ticks: Vec<Ticks>,
    self_size: Option<f64>,
}

impl<Child> Default for Node<Child> {
    fn default() -> Self {
        Self {
            id: None,
            call_frame: None,
            function_name: String::new(),
            url: String::new(),
            line_number: None,
            parent: None,
            children: Vec::new(),
            hit_count: 0,
            position_ticks: Vec::new(),
            self_size: None,
        }
    }
}

/// A node that holds its children, not their ids.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Tree(Node<Tree>);

/// What is kept of a node.
struct Entry {
    frame: CallFrame,
    hits: i64,
    ticks: Vec<Ticks>,
    bytes: Option<f64>,
}

/// The samples of one node and line.
#[derive(Default)]
struct Samples {
    count: i64,
    cost: i64,
    /// Empty if they have no times.
    spans: Vec<[i64; 2]>,
}

impl From<(i64, i64)> for Samples {
    fn from((count, cost): (i64, i64)) -> Self {
        let spans = Vec::new();
        Self { count, cost, spans }
    }
}

/// One V8 profile, which may arrive in pieces.
#[derive(Default)]
pub struct Recording {
    nodes: BTreeMap<i64, Entry>,
    parents: FxHashMap<i64, i64>,
    /// Each sample's node, and its line or 0.
    pub samples: Vec<(i64, u32)>,
    pub deltas: Vec<f64>,
    pub timestamps: Vec<f64>,
    pub start: f64,
    pub end: f64,
    /// Its first pieces are lost, so samples may name nodes that it does not have.
    pub lacks_nodes: bool,
    has_seconds: bool,
}

/// `record` gives its files no date.
pub fn is_from_record(file: &str) -> bool {
    file.starts_with("CPU.0.")
}

/// In nanoseconds.
fn unwrapped(microseconds: f64) -> i64 {
    match has_wrapped(microseconds * 1e3) {
        true => 0,
        false => nanoseconds(microseconds),
    }
}

impl Recording {
    /// From its start to its last sample, in microseconds.
    pub fn span(&self) -> [f64; 2] {
        [self.start, self.start + self.deltas.iter().sum::<f64>()]
    }

    pub fn is_empty(&self) -> bool {
        self.nodes
            .values()
            .all(|node| node.frame.function_name.is_empty() && node.frame.url.is_empty())
    }

    fn insert<Child>(&mut self, node: Node<Child>) -> (i64, Vec<Child>) {
        let id = node.id.unwrap_or(-1 - self.nodes.len() as i64);
        let Node {
            function_name,
            url,
            line_number,
            ..
        } = node;
        let frame = node.call_frame.unwrap_or(CallFrame {
            function_name,
            url,
            line_number,
            column_number: None,
        });
        self.nodes.insert(
            id,
            Entry {
                frame,
                hits: node.hit_count,
                ticks: node.position_ticks,
                bytes: node.self_size,
            },
        );
        self.parents.extend(node.parent.map(|parent| (id, parent)));
        (id, node.children)
    }

    pub fn add_node(&mut self, node: Node<i64>) -> Result<()> {
        let (id, children) = self.insert(node);
        self.parents
            .extend(children.into_iter().map(|child| (child, id)));
        Ok(())
    }

    pub fn add_tree(&mut self, head: Tree) {
        self.has_seconds = true;
        let mut pending = vec![(head, None)];
        while let Some((Tree(node), parent)) = pending.pop() {
            let (id, children) = self.insert(Node { parent, ..node });
            pending.extend(children.into_iter().map(|child| (child, Some(id))));
        }
    }

    /// The samples and the time of each node and line. A sample lasts until the next one.
    fn times(&self) -> Result<BTreeMap<(i64, u32), Samples>> {
        let [start, end] = [self.start, self.end]
            .map(|time| if self.has_seconds { time * 1e6 } else { time })
            .map(unwrapped);
        let summed = self.deltas.iter().scan(start, |time, &delta| {
            *time = time.saturating_add(unwrapped(delta));
            Some(*time)
        });
        let mut samples: Vec<_> = summed
            .chain(self.timestamps.iter().map(|&time| nanoseconds(time)))
            .zip(self.samples.iter().copied())
            .collect();
        if samples.is_empty() {
            let hits = self.nodes.values().map(|node| node.hits.max(0));
            let times = split_in_proportion(end.saturating_sub(start).max(0), hits.clone());
            return Ok(self
                .nodes
                .keys()
                .map(|&id| (id, 0))
                .zip(hits.zip(times).map(Samples::from))
                .collect());
        }
        samples.sort_by_key(|&(time, _)| time);
        let (first, last) = (samples[0].0, end.max(samples[samples.len() - 1].0));
        anyhow::ensure!(last.checked_sub(first).is_some(), OVERFLOW);
        let mut times = BTreeMap::new();
        for (index, &(time, place)) in samples.iter().enumerate() {
            let all: &mut Samples = times.entry(place).or_default();
            let end = samples.get(index + 1).map_or(last, |next| next.0);
            (all.count, all.cost) = (all.count + 1, all.cost + (end - time));
            all.spans.push([time, end]);
        }
        Ok(times)
    }

    fn function(&self, id: i64, profile: &mut Recorded) -> Option<Function> {
        let frame = &self
            .nodes
            .get(&id)
            .filter(|node| node.frame.function_name != "(root)")?
            .frame;
        let name = if frame.function_name.is_empty() {
            "(anonymous)"
        } else {
            &frame.function_name
        };
        let line = frame
            .line_number
            .and_then(|line| u32::try_from(line.checked_add(1)?).ok())
            .unwrap_or(0);
        Some(Function {
            line,
            start: frame.column_number.unwrap_or(0).max(0) as u64,
            ..profile.function(name, &frame.url, "")
        })
    }

    /// The stack of a node's callers. `known` holds whole stacks with their depth.
    fn callers(
        &self,
        id: i64,
        known: &mut FxHashMap<i64, (StackId, usize)>,
        profile: &mut Recorded,
    ) -> Result<StackId> {
        let (mut path, mut base) = (Vec::new(), (StackId::EMPTY, 0));
        for &parent in
            std::iter::successors(self.parents.get(&id), |parent| self.parents.get(parent))
        {
            if let Some(&stack) = known.get(&parent) {
                base = stack;
                break;
            }
            path.push(parent);
            // This also ends a cycle of parents.
            check_depth(path.len())?;
        }
        for id in path.into_iter().rev() {
            let frame = self
                .function(id, profile)
                .map(|function| profile.frame(function, 0));
            base = (profile.stacks.extend(base.0, frame), base.1 + 1);
            check_depth(base.1)?;
            known.insert(id, base);
        }
        Ok(base.0)
    }

    /// Returns the id and the name of the format.
    pub fn convert(
        &self,
        builder: &mut Builder,
        labels: LabelsId,
    ) -> Result<(&'static str, &'static str)> {
        // `record` has V8 keep the samples of objects that were collected. Others mostly do not.
        let heap_metric = if is_from_record(&builder.file) {
            "allocated"
        } else {
            "size"
        };
        let profile = &mut builder.profile;
        profile.about.knows_all_files = true;
        let is_heap = self.nodes.values().any(|node| node.bytes.is_some());
        let (format, metric, costs) = if is_heap {
            let mut counts = FxHashMap::<i64, i64>::default();
            self.samples
                .iter()
                .for_each(|&(node, _)| *counts.entry(node).or_default() += 1);
            let sizes = self.nodes.iter().map(|(&id, node)| {
                let count = counts.get(&id).copied().unwrap_or(0);
                ((id, 0), (count, node.bytes.unwrap_or(0.0) as i64).into())
            });
            (
                ("v8-heap-profile", "V8 heap profile"),
                profile.metric(heap_metric, Unit::Bytes)?,
                sizes.collect(),
            )
        } else {
            (
                ("v8-cpu-profile", "V8 CPU profile"),
                profile.metric("time", Unit::Nanoseconds)?,
                self.times()?,
            )
        };
        let mut known = FxHashMap::default();
        for ((id, line), Samples { count, cost, spans }) in costs {
            // Such a sample may well have been idle.
            if self.lacks_nodes && !self.nodes.contains_key(&id) {
                continue;
            }
            let callers = self.callers(id, &mut known, profile)?;
            let function = self.function(id, profile);
            let ticks = self.nodes.get(&id).map_or(&[][..], |node| &node.ticks);
            let mut weights: Vec<_> = ticks
                .iter()
                .filter(|ticks| line == 0 && ticks.ticks > 0)
                .map(|ticks| (u32::try_from(ticks.line).unwrap_or(0), ticks.ticks))
                .collect();
            weights.extend(weights.is_empty().then_some((line, 1)));
            let split =
                |amount| split_in_proportion(amount, weights.iter().map(|&(_, ticks)| ticks));
            let mut turns = Vec::new();
            for (&(line, _), (count, part)) in weights.iter().zip(split(count).zip(split(cost))) {
                let frame = function.map(|function| profile.frame(function, line));
                let sample = Sample {
                    stack: profile.stacks.extend(callers, frame),
                    labels,
                };
                let row = (profile.samples).add_samples(sample, count as u64, metric, part);
                let each = (0..count).take(spans.len());
                turns.extend(each.map(|turn| ((turn as f64 + 0.5) / count as f64, row)));
            }
            // V8 does not say which sample was on which line, so the lines take turns.
            turns.sort_by(|a, b| a.0.total_cmp(&b.0));
            for ((_, row), [start, end]) in turns.into_iter().zip(spans) {
                (profile.samples.times).add(Moment::new(row, metric, [start, end], end - start));
            }
        }
        Ok(format)
    }
}
