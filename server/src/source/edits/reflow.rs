//! Finds lines again in a text that is broken into lines differently.

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::languages::identifiers;

/// A formatter may add or drop a comma or a bracket for one of so many tokens.
const TOKENS_A_CHANGE: usize = 5;
/// A line with fewer tokens, such as `i++;`, may be found anywhere.
const MIN_TOKENS: usize = 4;

/// An old token, and its index among the new ones.
struct Place {
    line: usize,
    is_word: bool,
    now: Option<usize>,
}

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

/// Each old line whose tokens are still there, side by side, with the new line of its first word.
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
    let place = |(at, &(line, token)): (usize, &(usize, _))| Place {
        line,
        is_word: identifiers(token).next().is_some(),
        now: (!diff.is_removed(at as u32)).then(|| kept.next()).flatten(),
    };
    let places = Vec::from_iter(before.iter().enumerate().map(place));
    let start = |line: &[Place]| {
        // A brace that opened the line may now close the one above.
        let word = line.iter().find(|token| token.is_word)?.now?;
        let kept = Vec::from_iter(line.iter().filter_map(|token| token.now));
        let span = kept.last()? - kept.first()? + 1;
        let changes = (line.len() - kept.len()) + (span - kept.len());
        (line.len() >= MIN_TOKENS && changes * TOKENS_A_CHANGE <= line.len())
            .then_some((line[0].line, after[word].0))
    };
    (places.chunk_by(|a, b| a.line == b.line).filter_map(start)).collect()
}
