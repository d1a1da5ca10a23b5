//! Tells, without parsing, where a line diff can be trusted. Typing in a body needs no more.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::Comparison;
use super::outline::{Outline, OutlinedFunction};
use super::text::Text;
use crate::languages::Language;

/// By old function, its new lines, if the diff has kept it and all inside it in one piece.
pub fn functions(
    diff: &Comparison,
    outline: &Outline,
    language: &dyn Language,
) -> Vec<Option<Range<usize>>> {
    let contested = contested_names(diff, outline, language);
    let mut spans = vec![None; outline.functions.len()];
    let mut next_broken = usize::MAX;
    for (function, found) in outline.functions.iter().zip(&mut spans).rev() {
        if next_broken >= function.lines.end && !contested.contains(&*function.name) {
            *found = span(diff, function);
        }
        if found.is_none() {
            next_broken = function.lines.start;
        }
    }
    spans
}

/// Whether no line outside all functions can have gone into a new one.
pub fn top_level(diff: &Comparison, outline: &Outline) -> bool {
    let (old, new) = (diff.old, diff.new);
    let outside = (0..old.len()).filter(|&line| outline.owners[line].is_none());
    old.filled(outside).all(|line| {
        diff.now[line].is_none_or(|now| {
            let added = (0..now)
                .rev()
                .take_while(|&above| diff.was[above].is_none());
            diff.level(line).is_some()
                && new
                    .filled(added)
                    .all(|above| new.indent(above) >= new.indent(now))
        })
    })
}

/// The names that have lost a definition, or may have gained one. The diff may have taken one
/// such definition for another, whole.
fn contested_names<'a>(
    diff: &Comparison<'a>,
    outline: &'a Outline,
    language: &dyn Language,
) -> FxHashSet<&'a str> {
    let lost = outline
        .functions
        .iter()
        .filter(|function| diff.unchanged(function.header).is_none());
    let mut names: FxHashSet<_> = lost.map(|function| &*function.name).collect();
    let written = (0..diff.new.len()).filter(|&line| diff.origin(line).is_none());
    for word in written.flat_map(|line| diff.new.words(line)) {
        if outline.names.contains(word.text) && language.may_define(&word) {
            names.insert(word.text);
        }
    }
    if may_have_changed_scopes(diff, outline) {
        let name = |&index: &usize| &*outline.functions[index].name;
        names.extend(outline.overloaded.iter().map(name));
    }
    names
}

/// Whether equal functions may now be in each other's scopes: code has moved, or a line that may
/// open one of those scopes has changed.
fn may_have_changed_scopes(diff: &Comparison, outline: &Outline) -> bool {
    let (old, new) = (diff.old, diff.new);
    let mut depths = FxHashMap::default();
    for function in outline
        .overloaded
        .iter()
        .map(|&index| &outline.functions[index])
    {
        let depth = old.indent(function.header);
        depths.extend(function.scopes.last().map(|scope| (&**scope, depth)));
    }
    let opens_scope = |text: &Text, line: usize| {
        let mut depths = text.words(line).filter_map(|word| depths.get(word.text));
        depths.any(|&depth| text.indent(line) < depth)
    };
    !depths.is_empty()
        && (!old
            .filled(0..old.len())
            .filter_map(|line| diff.now[line])
            .is_sorted()
            || (0..old.len()).any(|line| diff.unchanged(line).is_none() && opens_scope(old, line))
            || (0..new.len()).any(|line| diff.origin(line).is_none() && opens_scope(new, line)))
}

/// A function is in one piece if its lines keep their order and indentation, and all that was
/// written among them is indented as its body is.
fn span(diff: &Comparison, function: &OutlinedFunction) -> Option<Range<usize>> {
    let (old, new) = (diff.old, diff.new);
    let start = diff.unchanged(function.lines.start)?;
    diff.now[function.lines.end - 1]?;
    let is_deeper = |line: usize| new.indent(line) > new.indent(start);
    let is_added = |line: usize| diff.was[line].is_none();
    let mut end = start;
    for line in old.filled(function.lines.clone()) {
        let Some(now) = diff.now[line] else { continue };
        let is_in_place = now >= end
            && diff.level(line).is_some()
            && (is_deeper(now) || diff.unchanged(line).is_some())
            && new
                .filled(end..now)
                .all(|line| is_added(line) && is_deeper(line));
        if !is_in_place {
            return None;
        }
        end = now + 1;
    }
    // Where only indentation ends a body, it may have grown, or taken in another's lines.
    let follower = old.filled(function.lines.end..old.len()).next();
    for line in new
        .filled(end..new.len())
        .take_while(|&line| is_deeper(line))
    {
        if !is_added(line) {
            return (diff.was[line] == follower).then_some(start..end);
        }
        end = line + 1;
    }
    Some(start..end)
}
