//! Notices that a profile was recorded from other source, which a date cannot show.
//!
//! Optimisers scatter lines, so one stray line proves little. An edit shifts every function below
//! it, so strays in many functions of a file do.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Verdict};
use crate::model::{FileId, FunctionId, Id, Placed, TextOrigin};
use crate::place::findings::{DefinedFunction, Findings};

/// A suspect function has moved if another suspect follows it, and if at least one in this many of
/// the functions from there to the end of the file is suspect.
const FUNCTIONS_A_SUSPECT: usize = 3;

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
pub fn mark(functions_with_definition: &[DefinedFunction], found: Findings, placed: &mut Placed) {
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

/// The lines that may have moved along with the function at index `first`. The edit may be anywhere
/// below the last function that is certainly in place. A function is not certainly in place if its
/// lines would fit just as well after the shift that the moved functions show.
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
