//! valgrind's massif: snapshots of the heap. Some have a tree, from the allocators to their callers.

use anyhow::{Result, bail};

use super::frames;
use super::metrics::{ALLOCATED, ALLOCATIONS, LEAKED, Metric, PEAK};
use crate::formats::builder::Builder;
use crate::formats::error::Unfinished;
use crate::formats::format::{FileNames, Format, Sniff, TO_GET_LINES};
use crate::formats::input::Input;
use crate::formats::pipeline::each_line;
use crate::model::{LabelsId, Recorded, Sample};

pub static FORMAT: Format = Format {
    name: "massif",
    sniff: Sniff::Text(|head| {
        (head.trim_start().starts_with("desc: ") && head.contains("\ntime_unit: ")).into()
    }),
    read,
    file_names: FileNames {
        starts: &["massif."],
        extensions: &["massif"],
        defaults: &["massif.out"],
        ..FileNames::NONE
    },
    to_get_lines: Some(TO_GET_LINES),
    ..Format::DEFAULT
};

/// Each snapshot of `--xtree-memory` is another metric, which its root names.
const XTREES: [(&str, Metric); 3] = [
    ("curB ", LEAKED),
    ("totB ", ALLOCATED),
    ("totBk ", ALLOCATIONS),
];

/// massif allows no more than 200.
const MAX_DEPTH: usize = 1000;

/// `nCALLERS: BYTES FRAME`
struct Node {
    callers: u64,
    bytes: i64,
    frame: String,
}

impl Node {
    fn parse(row: &str) -> Option<Self> {
        let (callers, rest) = row.strip_prefix('n')?.split_once(": ")?;
        let (bytes, frame) = rest.split_once(' ')?;
        Some(Self {
            callers: callers.parse().ok()?,
            bytes: bytes.parse().ok().filter(|&bytes| bytes >= 0)?,
            frame: frame.to_owned(),
        })
    }
}

/// Each node is followed by its callers' trees.
#[derive(Default)]
struct Tree {
    is_peak: bool,
    nodes: Vec<Node>,
    /// How many more nodes it must have.
    missing: u64,
}

impl Tree {
    /// A tree that massif calls the peak, or else the largest.
    fn rank(&self) -> Option<(bool, i64)> {
        Some((self.is_peak, self.nodes.first()?.bytes))
    }

    fn add_to(&self, (name, unit): Metric, profile: &mut Recorded) -> Result<()> {
        profile.about.native = true;
        let metric = profile.metric(name, unit)?;
        // From the root: each node's frame, the callers still to come, and the bytes in none so far.
        let mut path = Vec::<(Option<_>, u64, i64)>::new();
        for node in &self.nodes {
            let mut bytes = node.bytes;
            if let Some((_, callers, left)) = path.last_mut() {
                bytes = bytes.min(*left);
                (*callers, *left) = (*callers - 1, *left - bytes);
            }
            // The root, and the places below massif's threshold, have no address.
            let is_frame = node.frame.starts_with("0x");
            let frame = is_frame.then(|| frames::from_valgrind(&node.frame, profile));
            path.push((frame, node.callers, bytes));
            if path.len() > MAX_DEPTH {
                bail!("a tree is deeper than massif makes them; is the file damaged?");
            }
            while let Some(&(_, 0, left)) = path.last() {
                if left > 0 {
                    let frames: Vec<_> = path.iter().rev().filter_map(|node| node.0).collect();
                    let sample = Sample {
                        stack: profile.stack(frames.into_iter())?,
                        labels: LabelsId::default(),
                    };
                    profile.samples.add_one(sample, 0, metric, left);
                }
                path.pop();
            }
        }
        Ok(())
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (mut best, mut tree, mut is_in_snapshot) = (Tree::default(), Tree::default(), false);
    let (is_xtree, mut has_snapshots) = (input.head.starts_with(b"desc: xtree"), false);
    each_line(input, |number, row| {
        let row = row.trim();
        if let Some(command) = row.strip_prefix("cmd: ") {
            builder.profile.about.command.get_or_insert(command.into());
        } else if row.starts_with("snapshot=") {
            is_in_snapshot = true;
        } else if let Some(kind) = row.strip_prefix("heap_tree=") {
            if tree.missing > 0 {
                builder.damaged(number, "left out the tree before, which lacks rows");
            }
            (is_in_snapshot, has_snapshots) = (false, true);
            tree = Tree {
                is_peak: kind == "peak",
                nodes: Vec::new(),
                missing: (kind != "empty").into(),
            };
        } else if let Some(node) = Node::parse(row).filter(|_| tree.missing > 0) {
            tree.missing = (tree.missing - 1).saturating_add(node.callers);
            tree.nodes.push(node);
            if tree.missing == 0 && is_xtree {
                let known = XTREES
                    .iter()
                    .find(|it| tree.nodes[0].frame.starts_with(it.0));
                known.map_or(Ok(()), |it| tree.add_to(it.1, &mut builder.profile))?;
            } else if tree.missing == 0 && tree.rank() > best.rank() {
                best = std::mem::take(&mut tree);
            }
        }
        Ok(())
    })?;
    if is_xtree {
        return Ok(());
    }
    if best.nodes.is_empty() && has_snapshots && !is_in_snapshot && tree.missing == 0 {
        bail!("no snapshot has a tree, so the program allocated nothing that massif saw");
    }
    if best.nodes.is_empty() {
        bail!(Unfinished("no snapshot has a whole tree"));
    }
    if is_in_snapshot || tree.missing > 0 {
        builder.cut_short("it ends in a snapshot");
    }
    if !best.is_peak {
        builder.warn("no snapshot is marked as the peak, so the largest that has a tree is shown");
    }
    best.add_to(PEAK, &mut builder.profile)
}
