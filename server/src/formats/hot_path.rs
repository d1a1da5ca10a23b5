//! live-profiler's hot-path trees: `- NAME COUNT (SHARE)`, indented by depth, with inclusive
//! counts.

use anyhow::Result;

use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Sniff};
use super::input::Input;
use super::pipeline::each_line;
use crate::model::recorded::check_depth;
use crate::model::{LabelsId, Sample, StackId, Unit};

/// The tree may stand anywhere in a program's log.
pub static FORMAT: Format = Format {
    name: "hot-path tree",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        extensions: &["txt", "log"],
        ..FileNames::NONE
    },
    ..Format::DEFAULT
};

fn is_header(row: &str) -> bool {
    row.split_whitespace()
        .map(str::to_lowercase)
        .eq(["-", "symbolname", "samples", "(overhead)"])
}

fn sniff(head: &str) -> Fit {
    head.lines()
        .any(|row| row.contains('(') && is_header(row))
        .into()
}

fn parse(row: &str) -> Option<(&str, i64)> {
    let (rest, _share) = row
        .strip_prefix("- ")?
        .trim_end()
        .strip_suffix(')')?
        .rsplit_once('(')?;
    let (name, count) = rest.trim_end().rsplit_once(char::is_whitespace)?;
    Some((name.trim(), count.parse().ok().filter(|&count| count >= 0)?))
}

/// A row on the path from the root to the current row.
struct Node {
    indent: usize,
    stack: StackId,
    /// The samples that no child has taken yet.
    left: i64,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    builder.profile.about.native = true;
    let metric = builder.profile.metric("samples", Unit::Count)?;
    let (mut path, mut in_tree) = (Vec::<Node>::new(), false);
    let close = |node: Node, builder: &mut Builder| {
        let sample = Sample {
            stack: node.stack,
            labels: LabelsId::default(),
        };
        builder
            .profile
            .samples
            .add_samples(sample, node.left as u64, metric, node.left);
    };
    each_line(input, |number, row| {
        let text = row.trim_start();
        let Some((name, mut count)) = parse(text).filter(|_| in_tree) else {
            if is_header(text) {
                in_tree = true;
            } else if in_tree && text.starts_with('-') {
                builder.damaged(number, "skipped a row that is not `- NAME COUNT (SHARE)`");
            }
            return Ok(());
        };
        let indent = row.len() - text.len();
        while let Some(node) = path.pop_if(|node| node.indent >= indent) {
            close(node, builder);
        }
        let mut stack = StackId::EMPTY;
        if let Some(parent) = path.last_mut() {
            if count > parent.left {
                builder.damaged(
                    number,
                    "a row has more samples than its caller, and was cut to fit",
                );
                count = parent.left;
            }
            parent.left -= count;
            stack = parent.stack;
        }
        if !(path.is_empty() && name == "root") {
            let function = builder.profile.function(name, "", "");
            let frame = builder.profile.frame(function, 0);
            stack = builder.profile.stacks.push(stack, frame);
        }
        path.push(Node {
            indent,
            stack,
            left: count,
        });
        check_depth(path.len())
    })?;
    path.into_iter().for_each(|node| close(node, builder));
    Ok(())
}
