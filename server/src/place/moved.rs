//! Notices that a profile was recorded from other source, which a date cannot show.

use rustc_hash::FxHashMap;

use super::findings::Findings;
use crate::languages::Inlining;
use crate::model::{FunctionId, Id, Name, Placed, TextOrigin, recorded};
use crate::source::{DefinitionRef, lines};

/// With no entry line, this many lines outside a function may all be code that was inlined.
const MAX_STRAY_LINES: usize = 2;

/// A placed function, the recorded one that it came from, and its definition.
pub type Defined<'a> = (FunctionId, recorded::FunctionId, &'a DefinitionRef);

/// Marks the functions whose recorded lines do not fit their definitions, and their files.
pub fn mark(functions_with_definition: &[Defined], found: Findings, placed: &mut Placed) {
    let (mut texts, mut suspects) = (FxHashMap::default(), Vec::new());
    for &(function, id, definition) in functions_with_definition {
        // Whatever the optimiser did to its lines, this is the text that was built.
        if definition.file.text.origin == TextOrigin::Built {
            continue;
        }
        let file = placed[function].file;
        let text = texts
            .entry(file)
            .or_insert_with(|| lines(definition.file.content()).collect::<Vec<_>>());
        let evidence = Evidence::new(id, definition, text, found);
        if evidence.has_moved() {
            tracing::info!(
                function = placed.name(function),
                file = placed[file].name,
                defined = ?definition.get().lines,
                recorded = ?evidence.lines,
                "the recorded lines do not fit the definition"
            );
            placed.functions[function.index()].moved = true;
            if let Some(source) = &mut placed.files[file.index()].source {
                source.shifted = true;
            }
        } else if evidence.starts_too_early() {
            suspects.push(function);
        }
    }
    for function in suspects {
        let is_shifted = placed
            .source(placed[function].file)
            .is_some_and(|source| source.shifted);
        placed.functions[function.index()].moved |= is_shifted;
    }
}

/// V8 gives a function the lines of the code that it inlined, with no word of their file. They
/// are in this one if they lie in a function that it calls.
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

/// A definition, and the lines that were recorded for it in its file.
struct Evidence<'a> {
    definition: &'a DefinitionRef,
    /// The lines of its file.
    text: &'a [&'a str],
    entry: Option<u32>,
    lines: Vec<u32>,
}

impl<'a> Evidence<'a> {
    fn new(
        id: recorded::FunctionId,
        definition: &'a DefinitionRef,
        text: &'a [&'a str],
        found: Findings,
    ) -> Self {
        let (known, declared) = (found.of(id), found.run.function(id));
        let is_here = |file: Name| found.file(file).map(|path| path == definition.file.path);
        let is_a_rivals = |line: u32| {
            !definition.contains(line) && known.definitions.iter().any(|other| other.contains(line))
        };
        let own = known.lines.iter().filter(|&&(file, line)| {
            is_here(file).unwrap_or(file == declared.file && known.definitions.len() == 1)
                && !is_a_rivals(line)
        });
        let entry = Some(found.run.entry(id))
            .filter(|&line| line > 0 && is_here(declared.file) == Some(true));
        Self {
            definition,
            text,
            entry,
            lines: own.map(|&(_, line)| line).collect(),
        }
    }

    /// Whether the recorded lines cannot be those of the definition.
    fn has_moved(&self) -> bool {
        let Some(language) = self.definition.file.language else {
            return false;
        };
        let inlining = language.inlining();
        let has_no_code = |line: u32| {
            let code = self
                .text
                .get(line as usize - 1)
                .map_or("", |code| code.trim());
            code.is_empty() || language.is_comment(code)
        };
        // Where lines may be those of another file, only the entry counts.
        let lines = if inlining == Inlining::WithoutFile && self.entry.is_some() {
            &[]
        } else {
            &self.lines[..]
        };
        let all = || lines.iter().copied().chain(self.entry);
        if all().any(has_no_code) {
            return true;
        }
        if all().all(|line| self.definition.contains(line)) {
            return false;
        }
        let inlinable = self.definition.inlinable();
        let is_unexplained = |line: u32| !inlinable.iter().any(|other| other.lines.contains(&line));
        match inlining {
            Inlining::Never => true,
            Inlining::Named | Inlining::WithoutFile => all().any(is_unexplained),
            Inlining::Implicit { at_entry } => {
                let is_enough = self.entry.is_some() || lines.len() > MAX_STRAY_LINES;
                !at_entry && self.entry.is_some_and(is_unexplained)
                    || is_enough && all().all(is_unexplained)
            }
        }
    }

    /// Cost above the opening brace. Optimisers put some there, so alone it proves nothing.
    fn starts_too_early(&self) -> bool {
        let extent = &self.definition.get().lines;
        let code = |line: &u32| self.text.get(*line as usize - 1).copied().unwrap_or("");
        let brace = extent.clone().find(|line| code(line).contains('{'));
        brace
            .filter(|line| code(line).trim() == "{")
            .is_some_and(|brace| {
                self.lines
                    .iter()
                    .chain(&self.entry)
                    .any(|line| (*extent.start()..brace).contains(line))
            })
    }
}
