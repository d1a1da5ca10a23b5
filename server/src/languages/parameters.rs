//! Tells overloads apart, by holding recorded parameter types against declared parameters.

use super::words::identifiers;

/// The words of a type that a demangler and a programmer spell alike.
const BUILT_IN: [&str; 11] = [
    "boolean", "byte", "char", "short", "int", "long", "float", "double", "bool", "unsigned",
    "const",
];

/// How alike two lists of parameters are. Greater is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParameterMatch {
    same_count: bool,
    /// Two for each word that both have, less one for each built-in type that only one has.
    types: isize,
}

impl ParameterMatch {
    /// `recorded` comes without its brackets, and `declared` with them.
    pub fn new(recorded: &str, declared: &str) -> Self {
        let declared = declared
            .strip_prefix('(')
            .and_then(|list| list.strip_suffix(')'))
            .unwrap_or("");
        let words = |list| {
            identifiers(list)
                .map(|(_, word)| word.trim_start_matches("basic_"))
                .collect::<Vec<_>>()
        };
        let (ours, theirs) = (words(declared), words(recorded));
        let shared = ours.iter().filter(|word| theirs.contains(word)).count();
        let differing = BUILT_IN
            .iter()
            .filter(|word| ours.contains(word) != theirs.contains(word))
            .count()
            + usize::from(declared.contains('*') != recorded.contains('*'))
            + usize::from(
                recorded.contains("[]") && !declared.contains("[]") && !declared.contains("..."),
            )
            + usize::from(declared.contains("[]") && !recorded.contains(['[', '*']));
        Self {
            same_count: arity(declared) == arity(recorded),
            types: 2 * shared as isize - differing as isize,
        }
    }
}

fn arity(list: &str) -> usize {
    let mut depth = 0;
    let is_separator = |&next: &char| {
        depth += i32::from("<({[".contains(next)) - i32::from(">)}]".contains(next));
        next == ',' && depth == 0
    };
    if matches!(list.trim(), "" | "void") {
        0
    } else {
        1 + list.chars().filter(is_separator).count()
    }
}
