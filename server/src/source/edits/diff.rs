//! Pairs the lines of two texts, knowing nothing of their language.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::FxHashMap;

use super::reflow;
use crate::languages::identifiers;

/// A histogram diff reads best, but is quadratic where changes are spread over many lines.
const MAX_FOR_HISTOGRAM: usize = 4000;
/// Pairing changed lines by likeness is quadratic, so a larger hunk looks only near the diagonal.
const PAIRING_WINDOW: usize = 24;
/// The most pairs of lines that are compared in one pass over a file.
pub const PAIRING_BUDGET: usize = 20_000;
/// Two lines are one line, edited, if they share this percentage of their words.
const MIN_LIKENESS: usize = 40;
/// Only the first words of a line are compared.
const MAX_WORDS: usize = 24;
/// A line up to this long, such as `};`, is too common to anchor a moved block.
pub const TRIVIAL_LINE: usize = 3;
/// How many new lines the old lines of one window are compared with.
const PAIRING_REACH: usize = 4 * PAIRING_WINDOW;

/// By old line, the new line that it has become. Lines count from 0.
pub type Pairing = Vec<Option<usize>>;

/// Pairs unchanged lines, then moved ones, then changed ones while the `budget` lasts.
pub fn pair_lines(old: &[&str], new: &[&str], budget: &mut usize) -> Pairing {
    let mut pairs = Pairs::new(old, new);
    let hunks = pairs.diff();
    pairs.follow_moves(&hunks);
    for (before, after) in hunks {
        pairs.pair_reflowed(before.clone(), after.clone());
        pairs.pair_changed(before, after, budget);
    }
    pairs.now
}

/// By new line, the old line that it was.
pub fn inverse(pairing: &Pairing, new_lines: usize) -> Pairing {
    let mut was = vec![None; new_lines];
    for (old, new) in pairing.iter().enumerate() {
        if let Some(new) = *new {
            was[new] = Some(old);
        }
    }
    was
}

/// A `Pairing` in the making. `taken` is by new line.
struct Pairs<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    now: Pairing,
    taken: Vec<bool>,
    /// By old line: it is now the end of another, and no other line is it.
    is_joined: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn new(old: &'a [&'a str], new: &'a [&'a str]) -> Self {
        Self {
            old,
            new,
            now: vec![None; old.len()],
            taken: vec![false; new.len()],
            is_joined: vec![false; old.len()],
        }
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.now[old] = Some(new);
        self.taken[new] = true;
    }

    /// Pairs the unchanged lines, and returns the ranges between them.
    fn diff(&mut self) -> Vec<(Range<usize>, Range<usize>)> {
        let (old, new) = (self.old, self.new);
        // Typing changes one place, so most of a long file need not be hashed.
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let mut input = InternedInput::default();
        input.update_before(old[head..old.len() - tail].iter().copied());
        input.update_after(new[head..new.len() - tail].iter().copied());
        let shift = |range: Range<u32>| head + range.start as usize..head + range.end as usize;
        let algorithm = match input.before.len() + input.after.len() {
            0..=MAX_FOR_HISTOGRAM => Algorithm::Histogram,
            _ => Algorithm::Myers,
        };
        let diff = Diff::compute(algorithm, &input);
        let hunks: Vec<_> = diff
            .hunks()
            .map(|hunk| (shift(hunk.before), shift(hunk.after)))
            .collect();
        let (mut from_old, mut from_new) = (0, 0);
        for (before, after) in hunks
            .iter()
            .chain([&(old.len()..old.len(), new.len()..new.len())])
        {
            (from_old..before.start)
                .zip(from_new..)
                .for_each(|(old, new)| self.pair(old, new));
            (from_old, from_new) = (before.end, after.end);
        }
        hunks
    }

    /// A diff shows a moved block as removed and added. Lines that are unique in both anchor it.
    fn follow_moves(&mut self, hunks: &[(Range<usize>, Range<usize>)]) {
        let mut places = FxHashMap::<&str, [(usize, usize); 2]>::default();
        for (before, after) in hunks {
            for (side, range, text) in [(0, before, self.old), (1, after, self.new)] {
                for index in range
                    .clone()
                    .filter(|&index| text[index].len() > TRIVIAL_LINE)
                {
                    let place = &mut places.entry(text[index]).or_default()[side];
                    *place = (index, place.1 + 1);
                }
            }
        }
        let mut anchors: Vec<_> = places
            .into_values()
            .filter(|[old, new]| old.1 == 1 && new.1 == 1)
            .map(|[old, new]| (old.0, new.0))
            .collect();
        anchors.sort_unstable();
        anchors.iter().for_each(|&(old, new)| self.pair(old, new));
        let has_moves = !anchors.is_empty();
        for (anchor, step) in anchors
            .into_iter()
            .flat_map(|anchor| [(anchor, 1), (anchor, -1)])
        {
            let (mut old, mut new) = (
                anchor.0.wrapping_add_signed(step),
                anchor.1.wrapping_add_signed(step),
            );
            while self.now.get(old) == Some(&None)
                && self.taken.get(new) == Some(&false)
                && self.old[old] == self.new[new]
            {
                self.pair(old, new);
                (old, new) = (old.wrapping_add_signed(step), new.wrapping_add_signed(step));
            }
        }
        if has_moves {
            self.reunite_closing_lines();
        }
    }

    /// One `}` is like another, so the diff may have left a moved function's behind.
    fn reunite_closing_lines(&mut self) {
        let mut owners: FxHashMap<_, _> = self
            .now
            .iter()
            .enumerate()
            .filter_map(|(old, now)| Some(((*now)?, old)))
            .collect();
        for old in
            (1..self.old.len()).filter(|&old| (1..=TRIVIAL_LINE).contains(&self.old[old].len()))
        {
            let Some(new) = self.now[old - 1]
                .map(|above| above + 1)
                .filter(|&new| self.new.get(new) == Some(&self.old[old]))
            else {
                continue;
            };
            if let Some(former) = self.now[old] {
                self.taken[former] = false;
                owners.remove(&former);
            }
            if let Some(rival) = owners.insert(new, old) {
                self.now[rival] = None;
            }
            self.pair(old, new);
        }
    }

    /// The lines of a hunk that are not blank and have no partner.
    fn free(&self, before: Range<usize>, after: Range<usize>) -> (Vec<usize>, Vec<usize>) {
        let old = before.filter(|&line| self.now[line].is_none() && !self.old[line].is_empty());
        let new = after.filter(|&line| !self.taken[line] && !self.new[line].is_empty());
        (old.collect(), new.collect())
    }

    /// Follows lines that a formatter has wrapped or joined.
    fn pair_reflowed(&mut self, before: Range<usize>, after: Range<usize>) {
        let (old, new) = self.free(before, after);
        let [before, after] = [(&old, self.old), (&new, self.new)]
            .map(|(lines, text)| Vec::from_iter(lines.iter().map(|&line| text[line])));
        for (was, is) in reflow::starts(&before, &after) {
            if self.taken[new[is]] {
                self.is_joined[old[was]] = true;
            } else {
                self.pair(old[was], new[is]);
            }
        }
    }

    /// Pairs each changed line with the one most like it, keeping their order.
    fn pair_changed(&mut self, before: Range<usize>, after: Range<usize>, budget: &mut usize) {
        let (mut old, new) = self.free(before, after);
        old.retain(|&line| !self.is_joined[line]);
        let mut pending = vec![(&old[..], &new[..])];
        while let Some((old, new)) = pending.pop() {
            let (near_old, near_new) =
                (old.len().min(PAIRING_WINDOW), new.len().min(PAIRING_REACH));
            let affordable = budget
                .checked_sub(near_old * near_new)
                .map(|left| *budget = left)
                .is_some();
            let cells = (0..near_old)
                .flat_map(|row| (0..near_new).map(move |column| (row, column)))
                .take_while(|_| affordable);
            let best = cells
                .map(|(row, column)| {
                    (
                        likeness(self.old[old[row]], self.new[new[column]]),
                        std::cmp::Reverse((row, column)),
                    )
                })
                .max();
            if let Some((_, std::cmp::Reverse((row, column)))) =
                best.filter(|&(likeness, _)| likeness >= MIN_LIKENESS)
            {
                self.pair(old[row], new[column]);
                pending.extend([
                    (&old[..row], &new[..column]),
                    (&old[row + 1..], &new[column + 1..]),
                ]);
            } else if old.len() == new.len() {
                // Rewritten beyond recognition, but in place.
                for (&old, &new) in old.iter().zip(new) {
                    let has_words = |line| identifiers(line).next().is_some();
                    if has_words(self.new[new]) || !has_words(self.old[old]) {
                        self.pair(old, new);
                    }
                }
            }
        }
    }
}

/// The percentage of words that two lines share.
fn likeness(a: &str, b: &str) -> usize {
    let words = |line| identifiers(line).take(MAX_WORDS).map(|(_, word)| word);
    let shared = words(a)
        .filter(|word| words(b).any(|other| other == *word))
        .count();
    (200 * shared / (words(a).count() + words(b).count()).max(1)).min(100)
}
