//! Folded stacks: `root;…;leaf WEIGHT`, with the frame spellings that carry a file and a line.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Sniff};
use super::input::{self, Input};
use super::pipeline::each_line;
use super::values::{self, Rounder};
use crate::model::recorded::{FrameId, check_depth};
use crate::model::{Recorded, Sample, UNKNOWN, Unit};

/// This many first rows decide whether a text is folded stacks.
const SNIFFED_ROWS: usize = 200;
/// A head of more bytes than this is taken to be only a part of its file.
const LONG_HEAD: usize = 100_000;
/// A head with no whole row may be the start of one stack, if it has this many frames.
const DEEP_STACK: usize = 100;

/// Almost any text that ends in numbers fits, so it is tried last.
pub static FORMAT: Format = Format {
    name: "folded stacks",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        extensions: &["folded", "collapsed", "stacks", "txt"],
        marks: &[".folded", ".collapsed"],
        ..FileNames::NONE
    },
    is_vague: true,
    ..Format::DEFAULT
};

fn is_comment(row: &str) -> bool {
    row.trim().is_empty() || row.starts_with('#') || row.starts_with("//")
}

fn split_weight(row: &str) -> Option<(&str, &str)> {
    let (stack, weight) = row.trim_end().rsplit_once([' ', '\t'])?;
    values::scaled(weight, 1).map(|_| (stack.trim_end(), weight))
}

fn sample_rows(head: &str) -> Vec<&str> {
    let mut rows: Vec<_> = head
        .lines()
        .filter(|row| !is_comment(row))
        .take(SNIFFED_ROWS + 1)
        .collect();
    // The head may stop in the middle of a row.
    rows.truncate(rows.len().saturating_sub(usize::from(
        head.len() > LONG_HEAD || rows.len() > SNIFFED_ROWS,
    )));
    rows
}

fn sniff(head: &str) -> Fit {
    let rows = sample_rows(head);
    let stacks: Vec<_> = rows
        .iter()
        .filter_map(|row| split_weight(row))
        .map(|(stack, _)| stack)
        .collect();
    let is_chain = |stack: &&&str| stack.contains(';') && !stack.contains("; ");
    match stacks.len() {
        _ if head.contains('\0') => Fit::No,
        0 if rows.is_empty() && !is_comment(head) && head.matches(';').count() > DEEP_STACK => {
            Fit::Weak
        }
        count if count == 0 || count * 2 <= rows.len() => Fit::No,
        count if count == rows.len() && stacks.iter().filter(is_chain).count() * 2 > count => {
            Fit::Sure
        }
        _ => Fit::Weak,
    }
}

/// Austin's `file:name:line`.
fn austin_frame(text: &str) -> Option<(&str, &str, u32)> {
    let (rest, line) = text.rsplit_once(':')?;
    let (file, name) = rest
        .rsplit_once(':')
        .filter(|(file, _)| !file.ends_with(':') && file.contains(['.', '<']))?;
    Some((name, file, line.trim_start_matches('L').parse().ok()?))
}

fn frame(text: &str, profile: &mut Recorded) -> FrameId {
    let (text, module) = text
        .strip_suffix("_[k]")
        .map_or((text, ""), |name| (name, "[kernel]"));
    // async-profiler marks how a Java frame was compiled, and with `lines` it adds `:LINE`.
    let text = ["_[j]", "_[i]", "_[0]", "_[1]"]
        .iter()
        .find_map(|mark| text.strip_suffix(mark))
        .unwrap_or(text);
    let java = || {
        text.rsplit_once(':')
            .filter(|(name, _)| name.contains('.') && !name.contains([':', ' ']))
            .and_then(|(name, line)| Some((name, "", line.parse().ok()?)))
    };
    let (name, file, line) = values::name_and_place(text)
        .or_else(|| austin_frame(text))
        .or_else(java)
        .unwrap_or((text, "", 0));
    let function = profile.function(if name == UNKNOWN { "" } else { name }, file, module);
    profile.frame(function, line)
}

/// Takes Austin's `P123` or `T123` off the front of a stack.
fn take_id<'a>(stack: &mut &'a str, letter: char) -> &'a str {
    let (first, rest) = stack.split_once(';').unwrap_or((stack, ""));
    let Some(id) = first.strip_prefix(letter).filter(|id| {
        !id.is_empty()
            && id
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b':')
    }) else {
        return "";
    };
    *stack = rest;
    id
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let head = input::text(&input.head).into_owned();
    let rows = sample_rows(&head);
    let has_two_weights = |row: &&str| {
        split_weight(row)
            .and_then(|(stack, _)| split_weight(stack))
            .is_some()
    };
    let differential = rows.len() > 1 && rows.iter().all(has_two_weights);
    let (name, unit) = match head
        .lines()
        .find_map(|row| row.strip_prefix("# mode: "))
        .map(str::trim)
    {
        Some(mode @ ("wall" | "cpu")) => (mode, "us"),
        Some("memory") => ("memory", "bytes"),
        _ => (if differential { "after" } else { "samples" }, ""),
    };
    let (unit, scale) = Unit::parse(unit);
    let mut columns = vec![(builder.profile.metric(name, unit)?, Rounder::default())];
    if differential {
        columns.push((builder.profile.metric("before", unit)?, Rounder::default()));
    }
    let mut known = FxHashMap::<Box<str>, FrameId>::default();
    let mut frames = Vec::new();
    each_line(input, |number, row| {
        if is_comment(row)
            && !(row.starts_with('#') && row.contains(';') && split_weight(row).is_some())
        {
            return Ok(());
        }
        let (mut text, mut weights) = (row, Vec::new());
        for _ in &columns {
            let Some((rest, weight)) = split_weight(text) else {
                builder.damaged(number, "skipped a row that does not end in a weight");
                return Ok(());
            };
            text = rest;
            weights.push(weight);
        }
        let profile = &mut builder.profile;
        let mut unlabelled = text.trim_start();
        let (process, thread) = (take_id(&mut unlabelled, 'P'), take_id(&mut unlabelled, 'T'));
        let is_austin = !process.is_empty() && !thread.is_empty();
        let labels = if is_austin {
            profile.labels(&[("process", process), ("thread", thread)])
        } else {
            Default::default()
        };
        frames.clear();
        for text in if is_austin { unlabelled } else { text }
            .split(';')
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            frames.push(
                known
                    .get(text)
                    .copied()
                    .unwrap_or_else(|| *known.entry(text.into()).or_insert(frame(text, profile))),
            );
            check_depth(frames.len())?;
        }
        let stack = profile.stack(frames.iter().copied())?;
        for ((metric, rounder), weight) in columns.iter_mut().zip(weights) {
            let cost = if weight.contains('.') {
                rounder.round(weight.parse::<f64>()? * scale as f64)?
            } else {
                values::narrow(values::scaled(weight, scale).unwrap_or(0))?
            };
            // Austin writes a row a sample. Elsewhere a whole number counts them.
            let count = match unit {
                Unit::Count if !weight.contains('.') => cost.max(0) as u64,
                _ => u64::from(is_austin),
            };
            profile
                .samples
                .add_samples(Sample { stack, labels }, count, *metric, cost);
        }
        Ok(())
    })
}
