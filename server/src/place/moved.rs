//! Notices that a profile was recorded from other source, which a date cannot show.
//!
//! Optimisers scatter lines, so one stray line proves little. An edit shifts every function below
//! it, so strays in many functions of a file do.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Verdict};
use super::findings::Findings;
use crate::languages::Inlining;
use crate::model::{FileId, FunctionId, Id, Placed, TextOrigin, recorded};
use crate::source::DefinitionRef;

/// The suspects of a file have moved if there are two, and they are one in this many of the
/// functions from the first of them on.
const FUNCTIONS_A_SUSPECT: usize = 3;

/// A placed function, the recorded one that it came from, and its definition.
pub type Defined<'a> = (FunctionId, recorded::FunctionId, &'a DefinitionRef);

/// A function with the verdict on its lines.
struct Judged<'a> {
    function: FunctionId,
    evidence: Evidence<'a>,
    verdict: Verdict,
}

impl Judged<'_> {
    fn start(&self) -> u32 {
        *self.evidence.definition.get().lines.start()
    }
}

/// Marks the functions whose recorded lines do not fit their definitions, and those in doubt.
pub fn mark(functions_with_definition: &[Defined], found: Findings, placed: &mut Placed) {
    let mut by_file = FxHashMap::<FileId, Vec<_>>::default();
    for &(function, id, definition) in functions_with_definition {
        // Whatever the optimiser did to its lines, this is the text that was built.
        let is_known = definition.file.text.origin == TextOrigin::Built;
        let evidence = Evidence::new(id, definition, found);
        if is_known || evidence.lines.is_empty() && evidence.entry.is_none() {
            continue;
        }
        let verdict = evidence.verdict();
        if verdict >= Verdict::Suspect {
            tracing::debug!(
                function = placed.name(function),
                file = placed[placed[function].file].name,
                defined = ?definition.get().lines,
                recorded = ?evidence.lines,
                ?verdict,
                "some recorded lines do not fit the definition"
            );
        }
        let judged = by_file.entry(placed[function].file).or_default();
        judged.push(Judged {
            function,
            evidence,
            verdict,
        });
    }
    for (file, mut judged) in by_file {
        judged.sort_by_key(|judged| (judged.start(), Reverse(judged.verdict)));
        mark_file(file, &judged, placed);
    }
}

/// `judged` is in the order of the text, with the worst variant of a definition first.
fn mark_file(file: FileId, judged: &[Judged], placed: &mut Placed) {
    let definitions: Vec<_> = judged
        .chunk_by(|a, b| a.evidence.definition.is(b.evidence.definition))
        .map(|same| &same[0])
        .collect();
    let Some(first) = first_moved(&definitions) else {
        return;
    };
    let from = definitions[first].start();
    tracing::info!(file = placed[file].name, from, "functions have moved");
    for judged in judged {
        placed.functions[judged.function.index()].moved |=
            judged.start() >= from && judged.verdict >= Verdict::Suspect;
    }
    if let Some(source) = &mut placed.files[file.index()].source {
        (source.shifted, source.maybe_shifted) = (true, doubted_lines(&definitions, first));
    }
}

fn first_moved(definitions: &[&Judged]) -> Option<usize> {
    let is_suspect = |judged: &&&Judged| judged.verdict >= Verdict::Suspect;
    let mut suspects = definitions.iter().filter(is_suspect).count();
    (0..definitions.len()).find(|&index| match definitions[index].verdict {
        Verdict::Suspect => {
            let is_enough = suspects * FUNCTIONS_A_SUSPECT >= definitions.len() - index;
            suspects -= 1;
            suspects > 0 && is_enough
        }
        verdict => verdict == Verdict::Moved,
    })
}

/// The edit may be anywhere below the last function that is certainly in place. One that would
/// fit as well after the shift of the `first` that has moved is not.
fn doubted_lines(definitions: &[&Judged], first: usize) -> Vec<RangeInclusive<u32>> {
    let moved = definitions[first..]
        .iter()
        .filter(|judged| judged.verdict >= Verdict::Suspect);
    let mut shifts = moved.map(|judged| judged.evidence.shifts());
    let shifts = shifts.find(|shifts| !shifts.is_empty()).unwrap_or_default();
    let is_anchored = |judged: &Judged| {
        judged.verdict == Verdict::InPlace
            && !shifts
                .iter()
                .any(|&shift| judged.evidence.fits_after(shift))
    };
    let above = definitions[..first]
        .iter()
        .rposition(|judged| is_anchored(judged));
    let (mut doubted, mut from) = (Vec::new(), 1);
    for (index, judged) in definitions.iter().enumerate().skip(above.unwrap_or(0)) {
        if is_anchored(judged) && judged.start() >= from {
            doubted.extend((Some(index) != above).then(|| from..=judged.start() - 1));
            from = judged.evidence.definition.get().lines.end() + 1;
        }
    }
    doubted.push(from..=u32::MAX);
    doubted
}

/// V8 gives a function the lines of the code that it inlined, with no word of their file, and
/// ruby-prof those of the blocks that it ran. They are in this file if they lie in what it names.
pub fn is_of_another_file(definition: &DefinitionRef, line: u32) -> bool {
    line > 0
        && definition
            .file
            .language
            .is_some_and(|language| language.inlining() == Inlining::WithoutFile)
        && !definition.contains(line)
        && !definition
            .inlinable()
            .iter()
            .any(|callee| callee.lines.contains(&line))
}
