//! Finds lines again in a text that is broken into lines differently.

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::languages::identifiers;

/// A formatter may add or drop a comma or a bracket for one of so many tokens.
const TOKENS_A_CHANGE: usize = 5;
/// A line with fewer tokens, such as `i++;`, may be found anywhere.
const MIN_TOKENS: usize = 4;

/// The words and the other marks of some lines, each with the index of its line.
fn tokens<'a>(lines: &[&'a str]) -> Vec<(usize, &'a str)> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let mut from = 0;
        for (at, word) in identifiers(line).chain([(line.len(), "")]) {
            let marks = line[from..at].matches(|next: char| !next.is_whitespace());
            let word = Some(word).filter(|word| !word.is_empty());
            found.extend(marks.chain(word).map(|token| (index, token)));
            from = at + word.map_or(0, str::len);
        }
    }
    found
}

/// Each old line whose tokens are still there, side by side, with the new line on which they start.
pub fn starts(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let (before, after) = (tokens(old), tokens(new));
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|&(_, token)| token));
    input.update_after(after.iter().map(|&(_, token)| token));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut kept = (0..after.len()).filter(|&at| !diff.is_added(at as u32));
    let place = |(at, &(line, _)): (usize, &(usize, _))| match diff.is_removed(at as u32) {
        true => (line, None),
        false => (line, kept.next()),
    };
    let places = Vec::from_iter(before.iter().enumerate().map(place));
    let start = |line: &[(usize, Option<usize>)]| {
        let (first, kept) = (line[0].1?, line.iter().filter_map(|&(_, now)| now));
        let (count, last) = (kept.clone().count(), kept.max()?);
        let changes = (line.len() - count) + (last - first + 1 - count);
        (line.len() >= MIN_TOKENS && changes * TOKENS_A_CHANGE <= line.len())
            .then_some((line[0].0, after[first].0))
    };
    (places.chunk_by(|a, b| a.0 == b.0).filter_map(start)).collect()
}
