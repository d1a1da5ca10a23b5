//! Pairs lines function by function, so that none crosses into another.

use std::ops::Range;

use super::comparison::Comparison;
use super::diff::{PAIRING_BUDGET, Pairing, pair_lines};
use super::outline::Outline;
use super::{intact, matching, reparse};
use crate::languages::Language;

/// Corrects a line diff by the functions of both texts. `old` is the outline of the old one.
pub fn follow(diff: &Comparison, old: &Outline, language: &dyn Language) -> Pairing {
    let spans = intact::functions(diff, old, language);
    if spans.iter().all(Option::is_some) && intact::top_level(diff, old) {
        return diff.now.clone();
    }
    let mut pairs = Pairs {
        diff,
        now: vec![None; diff.old.len()],
        taken: vec![false; diff.new.len()],
        budget: PAIRING_BUDGET,
    };
    let open = pairs.keep_intact(old, spans);
    let open_lines: Vec<_> = (0..diff.new.len())
        .filter(|&line| !pairs.taken[line])
        .collect();
    let new = reparse::outline(diff, old, &open, &open_lines, language);
    let partners = matching::partners(diff, old, &open, &new);
    for &function in &open {
        if let Some(partner) = partners[function] {
            pairs.compare((old, function), (&new, partner));
        }
    }
    for &function in &open {
        pairs.keep_unparsed(old, function, partners[function].is_some(), &new);
    }
    pairs.follow_top_level(old, &new);
    pairs.now
}

/// A `Pairing` in the making. `taken` is by new line.
struct Pairs<'a> {
    diff: &'a Comparison<'a>,
    now: Pairing,
    taken: Vec<bool>,
    budget: usize,
}

impl Pairs<'_> {
    /// Does nothing if either line has a partner.
    fn pair(&mut self, old: usize, new: usize) {
        if self.now[old].is_none() && !self.taken[new] {
            (self.now[old], self.taken[new]) = (Some(new), true);
        }
    }

    /// Takes the intact functions as the diff has them, and returns the others.
    fn keep_intact(&mut self, old: &Outline, spans: Vec<Option<Range<usize>>>) -> Vec<usize> {
        let (mut open, mut kept_until) = (Vec::new(), 0);
        for (index, (function, span)) in old.functions.iter().zip(spans).enumerate() {
            if function.lines.end <= kept_until {
                continue;
            }
            let Some(span) = span.filter(|_| function.is_removable) else {
                open.push(index);
                continue;
            };
            for line in function.lines.clone() {
                if let Some(now) = self.diff.now[line].filter(|now| span.contains(now)) {
                    self.pair(line, now);
                }
            }
            self.taken[span].fill(true);
            kept_until = function.lines.end;
        }
        open
    }

    /// Pairs the lines of two versions of a function. Its lens follows the header.
    fn compare(&mut self, before: (&Outline, usize), after: (&Outline, usize)) {
        let header = |(outline, index): (&Outline, usize)| outline.functions[index].header;
        self.pair(header(before), header(after));
        let parts = |(outline, index): (&Outline, usize)| -> (Vec<_>, Vec<_>) {
            outline
                .own_lines(index)
                .partition(|&line| line < header((outline, index)))
        };
        let (before, after) = (parts(before), parts(after));
        for (old, new) in [(before.0, after.0), (before.1, after.1)] {
            for (old, new) in self.diff_free_lines(old, new) {
                self.pair(old, new);
            }
        }
    }

    /// The pairs that a diff finds among those of some lines that have no partner.
    fn diff_free_lines(&mut self, mut old: Vec<usize>, mut new: Vec<usize>) -> Vec<(usize, usize)> {
        old.retain(|&line| self.now[line].is_none());
        new.retain(|&line| !self.taken[line]);
        let [before, after] =
            [(&old, self.diff.old), (&new, self.diff.new)].map(|(lines, text)| {
                lines
                    .iter()
                    .map(|&line| text.code[line])
                    .collect::<Vec<_>>()
            });
        let pairs = old
            .into_iter()
            .zip(pair_lines(&before, &after, &mut self.budget));
        pairs
            .filter_map(|(old, now)| Some((old, new[now?])))
            .collect()
    }

    /// A syntax error can cut a function short, or hide it. Its lines then seem to be in none, and
    /// stay where the diff has them. A function that was not found needs most of them there.
    fn keep_unparsed(&mut self, old: &Outline, function: usize, is_found: bool, new: &Outline) {
        let diff = self.diff;
        let is_free = |&now: &usize| new.owners[now].is_none() && !self.taken[now];
        let lines: Vec<_> = diff.old.filled(old.own_lines(function)).collect();
        let stray = |&line: &usize| Some((line, diff.level(line).filter(is_free)?));
        let strays: Vec<_> = lines.iter().filter_map(stray).collect();
        let unchanged = strays
            .iter()
            .filter(|&&(line, _)| diff.unchanged(line).is_some());
        if is_found || 2 * unchanged.count() >= lines.len() {
            strays
                .into_iter()
                .for_each(|(old, new)| self.pair(old, new));
        }
    }

    /// Code outside all functions stays outside.
    fn follow_top_level(&mut self, old: &Outline, new: &Outline) {
        let diff = self.diff;
        let [before, after] = [old, new].map(|outline| {
            let lines = 0..outline.owners.len();
            lines
                .filter(|&line| outline.owners[line].is_none())
                .collect::<Vec<_>>()
        });
        for &line in &before {
            if let Some(now) = diff.now[line].filter(|&now| new.owners[now].is_none()) {
                self.pair(line, now);
            }
        }
        // What is left comes from all over the file, so likeness would prove nothing.
        for (old, new) in self.diff_free_lines(before, after) {
            if diff.old.code[old] == diff.new.code[new] {
                self.pair(old, new);
            }
        }
    }
}
