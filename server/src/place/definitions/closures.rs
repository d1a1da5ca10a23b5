//! Finds the source of code that was recorded with no name, by its lines.

use crate::place::candidates::Candidates;
use crate::source::DefinitionRef;

/// What the profile says of where such code is, in one file.
pub struct Clues<'a> {
    /// In order.
    pub lines: &'a [u32],
    /// The line on which the profile says that it is written.
    pub start: Option<u32>,
    /// The line of its first instruction, where all its cost must go to one definition.
    pub entry: Option<u32>,
    /// As `Symbol::closure_depth`.
    pub depth: usize,
}

/// The closures among `candidates` that the code may be. They are in the order of their text.
pub fn choose(candidates: Vec<DefinitionRef>, clues: &Clues) -> Vec<DefinitionRef> {
    if let Some(start) = clues.start {
        let starts_there = |closure: &DefinitionRef| closure.get().line == start;
        return candidates
            .into_iter()
            .find(starts_there)
            .into_iter()
            .collect();
    }
    if clues.lines.is_empty() {
        let mut candidates = candidates;
        candidates.retain(|closure| depth(closure) == clues.depth);
        return candidates;
    }
    // A stray line, or one of inlined code, is in no closure.
    let by_line = Candidates::new(&candidates, &[]);
    let innermost = |line: u32| Some(&candidates[by_line.holding(&candidates, line).pop()?]);
    let held: Vec<_> = clues
        .lines
        .iter()
        .copied()
        .filter(|&line| innermost(line).is_some())
        .collect();
    let ends = Vec::from_iter(held.first().into_iter().chain(held.last()).copied());
    let is_it = |closure: &&DefinitionRef| {
        // The line on which a closure starts is also a line of the one around it.
        let is_only_started = ends.iter().all(|&line| line == closure.get().line);
        !ends.is_empty()
            && ends.iter().all(|&line| closure.contains(line))
            && !(is_only_started && (1..depth(closure)).contains(&clues.depth))
    };
    let sole = candidates
        .iter()
        .rfind(is_it)
        .or_else(|| innermost(clues.entry?));
    // Else several closures share one recorded name, and each frame's line decides.
    let mut chosen: Vec<_> = match sole {
        Some(sole) => vec![sole],
        None => held.iter().filter_map(|&line| innermost(line)).collect(),
    };
    chosen.sort_by_key(|closure| closure.index);
    chosen.dedup_by_key(|closure| closure.index);
    chosen.into_iter().cloned().collect()
}

/// How many closures deep one is, itself included.
fn depth(closure: &DefinitionRef) -> usize {
    let around = closure
        .ancestors()
        .take_while(|outer| outer.kind.runs_as_closure());
    1 + around.count()
}

/// The closures in a definition, itself included. With `lines`, those that may hold one.
pub fn inside(outer: &DefinitionRef, lines: &[u32]) -> Vec<DefinitionRef> {
    let (file, end) = (&outer.file, outer.get().bytes.end);
    let closures = &file.index().closures;
    let closures = &closures[closures.partition_point(|&index| index < outer.index)..];
    let count = closures.partition_point(|&index| file.definitions()[index].bytes.start < end);
    let found = match lines {
        [] => closures[..count].to_vec(),
        _ => file.around(&closures[..count], lines.iter().copied()),
    };
    Vec::from_iter(found.into_iter().map(|index| file.definition(index)))
}
