//! Marks the functions whose recorded lines do not fit their definitions.

use rustc_hash::FxHashMap;

use crate::model::{recorded, Id, Name};
use crate::source::homes::Home;
use crate::source::moved::{has_moved, starts_too_early};
use crate::source::paths::Place;
use crate::source::resolve::Findings;
use crate::source::{FunctionId, Placed, lines};

/// `housed` has each placed function that has a definition, with the recorded one that it came from.
pub fn mark(housed: &[(FunctionId, recorded::FunctionId, &Home)], found: Findings, placed: &mut Placed) {
    let (mut rows, mut suspects) = (FxHashMap::default(), Vec::new());
    for &(function, id, home) in housed {
        let (file, (entry, own)) = (placed[function].file, lines_at_home(id, home, found));
        let rows = rows.entry(file).or_insert_with(|| lines(&home.text.content).collect::<Vec<_>>());
        if has_moved(home, entry, &own, rows) {
            placed.functions[function.index()].moved = true;
            if let Some(source) = &mut placed.files[file.index()].source {
                source.shifted = true;
            }
        } else if starts_too_early(home.definition(), entry, &own, rows) {
            suspects.push(function);
        }
    }
    for function in suspects {
        let is_shifted = placed.source(placed[function].file).is_some_and(|source| source.shifted);
        placed.functions[function.index()].moved |= is_shifted;
    }
}

/// A function's entry, or 0, and its other lines, as far as they were recorded for this definition.
fn lines_at_home(id: recorded::FunctionId, home: &Home, found: Findings) -> (u32, Vec<u32>) {
    let (evidence, declared) = (&found.evidence[id.index()], found.profile.functions[id]);
    let is_here = |file: Name| match found.places.get(&file) {
        Some(Place::Mapped(path)) => Some(*path == home.text.path),
        _ => None,
    };
    let is_another_homes = |line: u32| {
        !home.definition().lines.contains(&line)
            && evidence.homes.iter().any(|other| other.definition().lines.contains(&line))
    };
    let own = evidence.lines.iter().filter(|&&(file, line)| {
        is_here(file).unwrap_or(file == declared.file && evidence.homes.len() == 1) && !is_another_homes(line)
    });
    let entry = if is_here(declared.file) == Some(true) { found.profile.entry(id) } else { 0 };
    (entry, own.map(|&(_, line)| line).collect())
}
