//! Finds a text's definitions by name and by line, so that a long file is not searched for each
//! of its functions.

use rustc_hash::FxHashMap;

use crate::languages::{Definition, Kind, identifiers};

/// Among more definitions than this, only those around a line are looked at.
pub const CROWD: usize = 64;
/// So many definitions that start on or before a line are around it.
const AROUND: usize = 16;

/// Indexes of definitions, each list in the order of the text.
#[derive(Default)]
pub struct Index {
    /// By name in lower case.
    named: FxHashMap<String, Vec<usize>>,
    /// The same, and by innermost scope.
    scoped: FxHashMap<(String, Option<String>), Vec<usize>>,
    /// By name, and by a word of the parameters. Only for names that a crowd has.
    taking: FxHashMap<(String, String), Vec<usize>>,
    pub all: Vec<usize>,
    pub types: Vec<usize>,
    /// With the functions that run as closures.
    pub closures: Vec<usize>,
    pub macros: Vec<usize>,
}

impl Index {
    pub fn new(definitions: &[Definition]) -> Self {
        let mut index = Self::default();
        for (at, definition) in definitions.iter().enumerate() {
            let (name, kind) = (definition.name.to_ascii_lowercase(), definition.kind);
            if !name.is_empty() {
                let scope = definition.scopes.last().cloned();
                index.named.entry(name.clone()).or_default().push(at);
                index.scoped.entry((name, scope)).or_default().push(at);
            }
            index.all.push(at);
            index.types.extend((kind == Kind::Type).then_some(at));
            index.macros.extend((kind == Kind::Macro).then_some(at));
            index.closures.extend(kind.runs_as_closure().then_some(at));
        }
        for (name, crowd) in index.named.iter().filter(|(_, all)| all.len() > CROWD) {
            for &at in crowd {
                for (_, word) in identifiers(&definitions[at].parameters) {
                    let key = (name.clone(), word.to_owned());
                    index.taking.entry(key).or_default().push(at);
                }
            }
        }
        index
    }

    /// Of a crowd of overloads, those that have the rarest word of some recorded parameters.
    pub fn taking(&self, name: &str, parameters: &str) -> Option<&[usize]> {
        let key = |(_, word): (usize, &str)| (name.to_ascii_lowercase(), word.to_owned());
        let lists = identifiers(parameters).filter_map(|word| self.taking.get(&key(word)));
        lists.map(Vec::as_slice).min_by_key(|list| list.len())
    }

    /// In any letter case.
    pub fn named(&self, name: &str) -> &[usize] {
        let found = self.named.get(&name.to_ascii_lowercase());
        found.map_or(&[], Vec::as_slice)
    }

    /// As `named`, of those that are directly in a scope, or in none.
    pub fn scoped(&self, name: &str, scope: Option<&str>) -> &[usize] {
        let found = self
            .scoped
            .get(&(name.to_ascii_lowercase(), scope.map(str::to_owned)));
        found.map_or(&[], Vec::as_slice)
    }
}

/// Those of `among` that may hold one of `lines`, in order. Of a crowd on one line, as in a
/// minified file, it gives only some.
pub fn around(
    definitions: &[Definition],
    among: &[usize],
    lines: impl IntoIterator<Item = u32>,
) -> Vec<usize> {
    if among.len() <= CROWD {
        return among.to_vec();
    }
    let (mut found, mut last_end) = (Vec::new(), 0);
    for line in lines {
        let end = among.partition_point(|&at| *definitions[at].lines.start() <= line);
        if std::mem::replace(&mut last_end, end) == end {
            continue;
        }
        let near = &among[end.saturating_sub(AROUND)..end];
        // One that starts earlier and holds the line holds these too.
        let outer = std::iter::successors(near.first().copied(), |&at| definitions[at].parent);
        found.extend(outer.filter(|at| among.binary_search(at).is_ok()));
        found.extend(near);
    }
    found.sort_unstable();
    found.dedup();
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::{find_definitions, language_of};

    #[test]
    fn whatever_holds_a_line_is_around_it() {
        let inner = "  g(() => {\n    h(() => 1);\n  });\n".repeat(100);
        let text = format!("f(() => {{\n{inner}}});\n").repeat(3);
        let all = find_definitions(language_of("a.js").unwrap(), &text);
        let index = Index::new(&all);
        for line in 1..=text.lines().count() as u32 {
            let found = around(&all, &index.closures, [line]);
            assert!(found.len() <= AROUND + 2);
            for at in (0..all.len()).filter(|&at| all[at].lines.contains(&line)) {
                assert!(found.contains(&at), "{at} holds line {line}");
            }
        }
    }
}
