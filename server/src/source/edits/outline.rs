//! The named definitions of a text, as ranges of lines.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::languages::{Definition, Language, find_definitions};

/// A definition inside more than this many others counts as part of them.
const MAX_NESTING: usize = 32;

/// A named definition. Lines count from 0.
#[derive(Clone)]
pub struct OutlinedFunction {
    pub name: String,
    pub scopes: Vec<String>,
    pub parameters: String,
    /// The line with the name, which is one of `lines`.
    pub header: usize,
    pub lines: Range<usize>,
    /// Its lines can be left out, and the text around them still parses.
    pub is_removable: bool,
}

impl OutlinedFunction {
    fn new(definition: Definition, text: &str, lines: &[&str]) -> Option<Self> {
        let (before, after) = (
            text.get(..definition.bytes.start)?,
            text.get(definition.bytes.end..)?,
        );
        // A macro takes its line break with it.
        let ends_line = text[..definition.bytes.end].ends_with('\n');
        let start = (*definition.lines.start() as usize).checked_sub(1)?;
        let end = (*definition.lines.end() as usize).checked_sub(usize::from(ends_line))?;
        let header = (definition.line as usize).checked_sub(1)?;
        let range = start..end.min(lines.len());
        if !range.contains(&header) {
            return None;
        }
        let prefix = before.bytes().rev().take_while(|&byte| byte != b'\n');
        let suffix = after
            .bytes()
            .take_while(|&byte| byte != b'\n' && !ends_line);
        let depth = prefix.chain(suffix).map(|byte| match byte {
            b'(' | b'[' | b'{' => 1,
            b')' | b']' | b'}' => -1,
            _ => 0,
        });
        Some(Self {
            is_removable: depth.sum::<isize>() == 0,
            name: definition.name,
            scopes: definition.scopes,
            parameters: definition.parameters,
            header,
            lines: range,
        })
    }
}

/// The functions of some lines, each before those inside it. A line starts only one.
pub fn find_functions(language: &dyn Language, lines: &[&str]) -> Vec<OutlinedFunction> {
    // The parser knows only LF.
    let text = lines.join("\n") + "\n";
    let mut definitions = find_definitions(language, &text);
    definitions.retain(|definition| !definition.name.is_empty());
    definitions.sort_by_key(|definition| *definition.lines.start());
    definitions.dedup_by_key(|definition| *definition.lines.start());
    let mut functions: Vec<_> = definitions
        .into_iter()
        .filter_map(|definition| OutlinedFunction::new(definition, &text, lines))
        .collect();
    let mut ends = Vec::new();
    functions.retain(|function| {
        ends.retain(|&end| end > function.lines.start);
        let is_kept = ends.len() <= MAX_NESTING;
        ends.extend(is_kept.then_some(function.lines.end));
        is_kept
    });
    functions
}

/// The functions of one version of a file.
pub struct Outline {
    /// By their first line.
    pub functions: Vec<OutlinedFunction>,
    /// By line, the innermost function that holds it.
    pub owners: Vec<Option<usize>>,
    pub names: FxHashSet<String>,
    /// The functions that share their name with another.
    pub overloaded: Vec<usize>,
}

impl Outline {
    pub fn new(mut functions: Vec<OutlinedFunction>, lines: usize) -> Self {
        functions.sort_by_key(|function| function.lines.start);
        let mut owners = vec![None; lines];
        for (index, function) in functions.iter().enumerate() {
            owners[function.lines.clone()].fill(Some(index));
        }
        let mut counts = FxHashMap::<_, usize>::default();
        for function in &functions {
            *counts.entry(function.name.clone()).or_default() += 1;
        }
        let overloaded = (0..functions.len()).filter(|&index| counts[&functions[index].name] > 1);
        Self {
            overloaded: overloaded.collect(),
            names: counts.into_keys().collect(),
            functions,
            owners,
        }
    }

    /// The lines of a function, less those of the functions inside it.
    pub fn own_lines(&self, function: usize) -> impl Iterator<Item = usize> {
        let lines = self.functions[function].lines.clone();
        lines.filter(move |&line| self.owners[line] == Some(function))
    }
}
