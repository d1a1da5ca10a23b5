//! Finds the functions among the lines of a buffer that are in doubt. It may be half typed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::Comparison;
use super::outline::{Outline, OutlinedFunction, find_functions};
use crate::languages::Language;

/// Parses `open_lines` of the new text alone. `open` are the old functions that they may hold.
pub fn outline(
    diff: &Comparison,
    old: &Outline,
    open: &[usize],
    open_lines: &[usize],
    language: &dyn Language,
) -> Outline {
    let lines: Vec<_> = open_lines
        .iter()
        .map(|&line| diff.new.lines[line])
        .collect();
    let mut functions = find_functions(language, &lines);
    for function in &mut functions {
        function.header = open_lines[function.header];
        function.lines = open_lines[function.lines.start]..open_lines[function.lines.end - 1] + 1;
    }
    let open = open.iter().map(|&index| &old.functions[index]);
    let missed = missed(diff, open, open_lines, &functions);
    functions.extend(missed);
    for function in &mut functions {
        function.lines.end = true_end(diff, old, function);
    }
    Outline::new(functions, diff.new.len())
}

/// The old functions whose headers are still there, though a syntax error hid them from the parser.
fn missed<'a>(
    diff: &Comparison,
    open: impl Iterator<Item = &'a OutlinedFunction>,
    open_lines: &[usize],
    found: &[OutlinedFunction],
) -> Vec<OutlinedFunction> {
    let names: FxHashSet<_> = found.iter().map(|function| &*function.name).collect();
    let hidden = open.filter(|function| !names.contains(&*function.name));
    let mut by_header = FxHashMap::default();
    for function in hidden {
        // A header that two functions share is no proof of either.
        let sole = by_header.entry(diff.old.lines[function.header]);
        sole.and_modify(|sole| *sole = None)
            .or_insert(Some(function));
    }
    let revive = |&header: &usize| {
        let function = by_header.remove(diff.new.lines[header])??;
        let end = header + (function.lines.end - function.header);
        let next = found.get(found.partition_point(|other| other.lines.start <= header));
        Some(OutlinedFunction {
            header,
            lines: header..end.min(next.map_or(diff.new.len(), |next| next.lines.start)),
            ..function.clone()
        })
    };
    open_lines.iter().filter_map(revive).collect()
}

/// An open bracket makes a function swallow what follows it. That is known by a line which began
/// a function or lay outside all, and is not indented under this one.
fn true_end(diff: &Comparison, old: &Outline, function: &OutlinedFunction) -> usize {
    let is_outside =
        |line: usize| old.owners[line].is_none_or(|owner| old.functions[owner].lines.start == line);
    let is_swallowed = |&line: &usize| {
        diff.new.indent(line) <= diff.new.indent(function.lines.start)
            && diff.new.code[line].starts_with(char::is_alphabetic)
            && diff.origin(line).is_some_and(is_outside)
    };
    (function.header + 1..function.lines.end)
        .find(is_swallowed)
        .unwrap_or(function.lines.end)
}
