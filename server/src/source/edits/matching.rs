//! Decides which function of a buffer each profiled one has become.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::comparison::Comparison;
use super::diff::TRIVIAL_LINE;
use super::outline::{Outline, OutlinedFunction};
use super::text::Text;
use crate::languages::identifiers;

/// A function under another name or in another scope must keep this percentage of its body.
const MIN_KEPT: usize = 60;
/// Among more pairs than this, only those whose headers the line diff has paired are compared.
const MAX_CANDIDATES: usize = 10_000;

/// What two functions must share to be one, best first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shared {
    Signature,
    Name,
    Body,
}

impl Shared {
    fn key(self, function: &OutlinedFunction) -> (&[String], &str, &str) {
        match self {
            Self::Signature => (&function.scopes, &function.name, &function.parameters),
            Self::Name => (&function.scopes, &function.name, ""),
            Self::Body => (&[], "", ""),
        }
    }
}

/// A function that has no partner yet.
struct Candidate<'a> {
    index: usize,
    function: &'a OutlinedFunction,
    text: &'a Text<'a>,
    /// The hashes of its body's lines: as they are, and without its name, for it may call itself.
    body: OnceCell<[FxHashSet<u64>; 2]>,
}

impl<'a> Candidate<'a> {
    fn new(index: usize, outline: &'a Outline, text: &'a Text<'a>) -> Self {
        Self {
            index,
            function: &outline.functions[index],
            text,
            body: OnceCell::new(),
        }
    }

    fn body(&self) -> &[FxHashSet<u64>; 2] {
        self.body.get_or_init(|| {
            let OutlinedFunction {
                name,
                header,
                lines,
                ..
            } = self.function;
            let mut body = self.text.code[header + 1..lines.end].to_vec();
            body.retain(|line| line.len() > TRIVIAL_LINE);
            if body.is_empty() {
                body.push(self.text.code[*header]);
            }
            ["", name].map(|name| body.iter().map(|line| hash_without(line, name)).collect())
        })
    }

    /// The percentage of the longer body that both have.
    fn likeness(&self, other: &Self) -> usize {
        let share = |(a, b): (&FxHashSet<u64>, &FxHashSet<u64>)| {
            100 * a.intersection(b).count() / a.len().max(b.len())
        };
        self.body()
            .iter()
            .zip(other.body())
            .map(share)
            .max()
            .unwrap_or(0)
    }
}

fn hash_without(line: &str, name: &str) -> u64 {
    let (mut parts, mut from) = (Vec::new(), 0);
    for (at, _) in identifiers(line).filter(|&(_, word)| word == name) {
        parts.push(&line[from..at]);
        from = at + name.len();
    }
    FxBuildHasher.hash_one((parts, &line[from..]))
}

/// By old function, the new one that it is. Only those in `open` are looked for.
pub fn partners(
    diff: &Comparison,
    old: &Outline,
    open: &[usize],
    new: &Outline,
) -> Vec<Option<usize>> {
    let before: Vec<_> = open
        .iter()
        .map(|&index| Candidate::new(index, old, diff.old))
        .collect();
    let after: Vec<_> = (0..new.functions.len())
        .map(|index| Candidate::new(index, new, diff.new))
        .collect();
    let (mut partners, mut taken) = (vec![None; old.functions.len()], vec![false; after.len()]);
    for shared in [Shared::Signature, Shared::Name, Shared::Body] {
        let mut groups = FxHashMap::<_, [Vec<&Candidate>; 2]>::default();
        for old in before.iter().filter(|old| partners[old.index].is_none()) {
            groups.entry(shared.key(old.function)).or_default()[0].push(old);
        }
        for new in after.iter().filter(|new| !taken[new.index]) {
            groups.entry(shared.key(new.function)).or_default()[1].push(new);
        }
        for [before, after] in groups.values() {
            for (old, new) in ranked(diff, before, after, shared) {
                if partners[old].is_none() && !taken[new] {
                    (partners[old], taken[new]) = (Some(new), true);
                }
            }
        }
    }
    partners
}

/// The pairs that may be one function, likeliest first. The line diff decides between equals.
fn ranked(
    diff: &Comparison,
    before: &[&Candidate],
    after: &[&Candidate],
    shared: Shared,
) -> Vec<(usize, usize)> {
    if let ([old], [new], Shared::Signature | Shared::Name) = (before, after, shared) {
        return vec![(old.index, new.index)];
    }
    let is_crowded = before.len() * after.len() > MAX_CANDIDATES;
    let by_header: FxHashMap<_, _> = after
        .iter()
        .map(|new| (new.function.header, *new))
        .collect();
    let mut pairs = Vec::new();
    for old in before {
        let guess = diff.now[old.function.header].and_then(|line| by_header.get(&line).copied());
        for new in if is_crowded { guess.as_slice() } else { after } {
            let likeness = old.likeness(new);
            if shared != Shared::Body || likeness >= MIN_KEPT {
                let has_its_name = old.function.name == new.function.name;
                let is_guess = guess.is_some_and(|guess| guess.index == new.index);
                pairs.push((
                    Reverse((has_its_name, likeness, is_guess)),
                    (old.index, new.index),
                ));
            }
        }
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, pair)| pair).collect()
}
