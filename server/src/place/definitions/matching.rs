//! Whether a recorded name can be that of a definition, and how well it fits.

use std::path::Path;

use crate::languages::{Definition, Kind, Language, NameMatch, ParameterMatch, Symbol};
use crate::source::{DefinitionRef, read_text};

/// How well a definition fits a recorded function. Greater is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MatchScore {
    /// A qualifier outranks lines, which may be those of an older version of the file.
    agreeing_scopes: usize,
    pub holds_entry: bool,
    pub holds_line: bool,
    /// As against a type, which holds the lines of all its methods.
    is_callable: bool,
    is_fully_qualified: bool,
    parameters: ParameterMatch,
}

impl MatchScore {
    /// `entry` and `lines` are the function's recorded ones in the definition's file, in order.
    pub fn new(
        symbol: &Symbol,
        candidate: &DefinitionRef,
        entry: Option<u32>,
        lines: &[u32],
    ) -> Self {
        let (definition, recorded) = (candidate.get(), symbol.qualifiers());
        let pairs = recorded.iter().rev().zip(definition.scopes.iter().rev());
        let agreeing_scopes = pairs
            .take_while(|(recorded, declared)| recorded == declared)
            .count();
        // An interpreter may leave the scopes out of any name, and so may debug information.
        let is_compiled = candidate
            .file
            .language
            .is_some_and(|language| language.is_compiled());
        let compare = |recorded: &String| ParameterMatch::new(recorded, &definition.parameters);
        let holds_line = holds_any(definition, lines);
        Self {
            agreeing_scopes,
            is_callable: definition.kind.is_callable(),
            holds_entry: entry.is_some_and(|line| candidate.contains(line)),
            holds_line,
            is_fully_qualified: agreeing_scopes == definition.scopes.len()
                && (is_compiled && !holds_line || !recorded.is_empty()),
            parameters: symbol.parameters.as_ref().map(compare).unwrap_or_default(),
        }
    }
}

/// `lines` are in order.
pub fn holds_any(definition: &Definition, lines: &[u32]) -> bool {
    let first = lines.partition_point(|line| line < definition.lines.start());
    (lines.get(first)).is_some_and(|line| definition.lines.contains(line))
}

/// Whether a definition has the last part of a recorded name.
pub fn has_name(symbol: &Symbol, definition: &Definition, language: &dyn Language) -> bool {
    let is_same = |name: &str| {
        name == definition.name
            || language.ignores_case() && name.eq_ignore_ascii_case(&definition.name)
    };
    !symbol.base.is_empty()
        && match definition.kind {
            Kind::Function | Kind::AsyncFunction => {
                is_same(&symbol.base) || language.undecorated(&symbol.base).is_some_and(is_same)
            }
            Kind::Closure => symbol.scopes.is_empty() && language.may_name_closure(&symbol.base),
            Kind::Type => language.may_name_type(&symbol.base, &definition.name),
            Kind::Macro => false,
        }
}

/// Whether the recorded name is that of a method of some type that the definition is not in.
pub fn is_of_another_type(symbol: &Symbol, definition: &Definition) -> bool {
    match (symbol.qualifiers().last(), definition.scopes.last()) {
        (Some(recorded), Some(declared)) => recorded != declared,
        _ => symbol.is_in_a_type(),
    }
}

/// For a name that came with no file: whether the definition accounts for all its qualifiers.
pub fn is_same_function(symbol: &Symbol, candidate: &DefinitionRef, root: &Path) -> bool {
    let (definition, file, recorded) = (candidate.get(), &candidate.file, symbol.qualifiers());
    let depth = definition.scopes.len();
    let shared = recorded.len().min(depth);
    let (outer, inner) = recorded.split_at(recorded.len() - shared);
    let manifest = |name: &str| {
        let mut folders = file
            .path
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root));
        folders.find_map(|folder| read_text(&folder.join(name)))
    };
    let found = NameMatch {
        outer,
        shared,
        depth,
        source: &file.content()[definition.bytes.clone()],
        file: file.content(),
        path: file.path.strip_prefix(root).unwrap_or(&file.path),
        manifest: &manifest,
    };
    *inner == definition.scopes[depth - shared..]
        && file
            .language
            .is_some_and(|language| language.accounts_for(&found))
}
