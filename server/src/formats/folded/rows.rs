//! Tells folded stacks from other text, and a row's stack from its weights.

use rustc_hash::FxHashSet;

use crate::formats::format::Fit;
use crate::formats::values;

/// This many first rows decide whether a text is folded stacks.
const SNIFFED_ROWS: usize = 200;
/// A head of more bytes than this is taken to be only a part of its file.
const LONG_HEAD: usize = 100_000;
/// A head with no whole row may be the start of one stack, if it has this many frames.
const DEEP_STACK: usize = 100;
/// A lone frame of this many plain words is a sentence.
const SENTENCE: usize = 3;
/// A weight of 1. Weights are summed as integers, so that fractions lose nothing.
pub const ONE: i64 = 1_000_000_000;

/// A row's weights, in the order of `Columns::metrics`.
pub type Weights = [i128; 4];

/// What the numbers at the end of each row are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    Samples,
    /// Before, then after.
    Differential,
    /// The modes of Austin.
    Wall,
    Cpu,
    Memory,
    /// `time,idle,memory`.
    Full,
}

impl Columns {
    pub fn of(head: &str) -> Self {
        let rows = sample_rows(head);
        let mode = head.lines().find_map(|row| row.strip_prefix("# mode: "));
        match mode.map(str::trim) {
            _ if rows.iter().any(|row| split_full(row).is_some()) => Self::Full,
            // `mojo2austin` may keep only the time of the full mode.
            Some("wall" | "full") => Self::Wall,
            Some("cpu") => Self::Cpu,
            Some("memory") => Self::Memory,
            _ if is_differential(&rows) => Self::Differential,
            _ => Self::Samples,
        }
    }

    /// The name and the unit of each weight.
    pub fn metrics(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Samples => &[("samples", "")],
            Self::Differential => &[("after", ""), ("before", "")],
            Self::Wall => &[("wall", "us")],
            Self::Cpu => &[("cpu", "us")],
            Self::Memory => &[("memory", "bytes")],
            Self::Full => &[
                ("cpu", "us"),
                ("wall", "us"),
                ("allocated", "bytes"),
                ("freed", "bytes"),
            ],
        }
    }

    pub fn split(self, row: &str) -> Option<(&str, Weights)> {
        if self == Self::Full {
            return split_full(row);
        }
        let (mut stack, mut weights) = (row, Weights::default());
        for weight in &mut weights[..self.metrics().len()] {
            (stack, *weight) = split_weight(stack)?;
        }
        Some((stack, weights))
    }
}

pub fn is_comment(row: &str) -> bool {
    row.trim().is_empty() || row.starts_with('#') || row.starts_with("//")
}

/// A frame's name may start with `#`.
pub fn is_stack_with_a_hash(row: &str) -> bool {
    row.starts_with('#') && row.contains(';') && split_weight(row).is_some()
}

fn split_last_word(row: &str) -> Option<(&str, &str)> {
    let (stack, word) = row.trim_end().rsplit_once([' ', '\t'])?;
    Some((stack.trim_end(), word))
}

fn split_weight(row: &str) -> Option<(&str, i128)> {
    let (stack, word) = split_last_word(row)?;
    Some((stack, values::scaled(word, ONE)?))
}

fn split_full(row: &str) -> Option<(&str, Weights)> {
    let (stack, word) = split_last_word(row).filter(|_| row.starts_with('P'))?;
    let (time, rest) = word.split_once(',')?;
    let (time, (idle, memory)) = (values::scaled(time, ONE)?, rest.split_once(',')?);
    let busy = match idle {
        "0" => time,
        "1" => 0,
        _ => return None,
    };
    let memory = values::scaled(memory, ONE)?;
    Some((stack, [busy, time, memory.max(0), (-memory).max(0)]))
}

/// Whether each row ends in two weights, rather than in a name such as `Thread 2` and one weight.
/// A differential file lists a stack once, and no caller in it ends in its weight.
fn is_differential(rows: &[&str]) -> bool {
    let (mut bare, mut numbered) = (FxHashSet::default(), FxHashSet::default());
    for row in rows {
        let with_number = split_weight(row).map_or("", |(stack, _)| stack);
        match split_weight(with_number) {
            Some((stack, _)) if bare.insert(stack) => numbered.insert(with_number),
            _ => return false,
        };
    }
    let has_numbered_caller = |stack: &&str| {
        let mut callers = stack.match_indices(';').map(|(end, _)| &stack[..end]);
        callers.any(|callers| numbered.contains(callers))
    };
    rows.len() > 1 && !bare.iter().any(has_numbered_caller)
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

fn is_chain(stack: &str) -> bool {
    stack.match_indices(';').any(|(at, _)| {
        let next = stack[at + 1..].chars().next();
        next.is_some_and(|next| next != ' ')
    })
}

/// Whether the text before a weight is the other cells of a table, or a line of a log.
fn is_other_text(stack: &str) -> bool {
    let is_number = |word: &&str| values::scaled(word.trim().trim_end_matches('%'), 1).is_some();
    if is_chain(stack) {
        return stack.split(';').filter(is_number).count() * 2 >= stack.split(';').count();
    }
    let (stack, words) = (stack.trim(), stack.split_whitespace());
    let is_code = stack.contains(['(', '<']) || stack.contains("::") || stack.contains(" - ");
    stack.contains('\t')
        || stack.contains("  ")
        || stack.ends_with([',', ':', '=', '|'])
        || words.clone().take(1).any(|word| is_number(&word))
        || words.clone().filter(is_number).count() > 1
        || words.count() >= SENTENCE && !is_code
}

pub fn sniff(head: &str) -> Fit {
    let rows = sample_rows(head);
    let stacks: Vec<_> = rows
        .iter()
        .filter_map(|row| {
            let full = || split_full(row).map(|(stack, _)| stack);
            split_weight(row).map(|(stack, _)| stack).or_else(full)
        })
        .collect();
    let count = |test: fn(&str) -> bool| stacks.iter().filter(|stack| test(stack)).count();
    let is_plain_chain = |stack: &str| stack.contains(';') && !stack.contains("; ");
    match stacks.len() - count(is_other_text) {
        _ if head.contains('\0') => Fit::No,
        0 if rows.is_empty() && !is_comment(head) && head.matches(';').count() > DEEP_STACK => {
            Fit::Weak
        }
        likely if likely * 2 <= rows.len() => Fit::No,
        _ if head.starts_with("# austin: ") => Fit::Sure,
        _ if stacks.len() == rows.len() && count(is_plain_chain) * 2 > rows.len() => Fit::Sure,
        _ => Fit::Weak,
    }
}
