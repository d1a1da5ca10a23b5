//! Swift, with names as `swift demangle` prints them, in full or simplified.

use tree_sitter::Node;

use super::language::{
    Inlining, Language, NameMatch, Parts, Role, SearchTerm, Word, child_of_kind, passes_through,
    text_of,
};
use super::words::{bracketed, identifiers, in_parentheses, split_outside_brackets, up_to};

/// What the demangler puts in front of a function, a copy of it or a part of it.
const PREFIXES: [&str; 4] = ["specialized ", "static ", "merged ", "@objc "];
/// The same, after words that vary: `generic specialization <Swift.Int> of `.
const PREFIX_ENDS: [&str; 2] = ["> of ", " resume partial function for "];

/// Each kind of node, with the word that follows its property in a recorded name.
const ACCESSORS: [(&str, &str); 6] = [
    ("computed_property", "getter"),
    ("computed_getter", "getter"),
    ("computed_setter", "setter"),
    ("computed_modify", "modify"),
    ("willset_clause", "willset"),
    ("didset_clause", "didset"),
];

/// A function's name has its argument labels, as in `seal(with:)`. Without them, the library's
/// `String.init(describing:)` would be any initialiser that the user has added to `String`.
pub struct Swift;

impl Language for Swift {
    fn extensions(&self) -> &'static [&'static str] {
        &["swift"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_swift::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration" | "init_declaration" | "deinit_declaration" => Role::Function,
            _ if accessor_word(kind).is_some() => Role::Function,
            "lambda_literal" => Role::Closure,
            // Structs, enums, actors and extensions too.
            "class_declaration" => Role::Scope,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        match node.kind() {
            _ if role != Role::Function => node.child_by_field_name("name"),
            "computed_property" => child_of_kind(node, &["statements"]).and(Some(node)),
            kind if accessor_word(kind).is_some() => Some(node),
            _ => node
                .child_by_field_name("body")
                .and(child_of_kind(node, &["init", "deinit"]).or(node.child_by_field_name("name"))),
        }
    }

    fn declared(&self, node: Node, name: Node, text: &str) -> Option<Parts> {
        if let Some(word) = accessor_word(node.kind()) {
            let mut around = std::iter::successors(node.parent(), Node::parent);
            let owner = around.find(|outer| outer.kind().ends_with("_declaration"))?;
            let property = match owner.kind() {
                "subscript_declaration" => "subscript",
                _ => text_of(owner.child_by_field_name("name")?, text),
            };
            return Some(Parts::new([format!(
                "{}.{word}",
                property.trim_matches('`')
            )]));
        }
        matches!(node.kind(), "function_declaration" | "init_declaration").then_some(())?;
        let name = text_of(name, text).trim_matches('`');
        let mut cursor = node.walk();
        let parameters = node
            .children(&mut cursor)
            .filter(|child| child.kind() == "parameter");
        let parameters: Vec<_> = parameters.map(|child| text_of(child, text)).collect();
        let labels = parameters.iter().map(|parameter| {
            let first = identifiers(parameter).next().filter(|_| !is_operator(name));
            first.map_or("_", |(_, label)| label)
        });
        Some(Parts {
            parameters: Some(parameters.join(", ").replace("->", " ")),
            ..Parts::new([with_labels(name, labels)])
        })
    }

    fn may_define(&self, word: &Word) -> bool {
        matches!(word.text, "init" | "deinit" | "subscript")
            || word.text == "func" && is_operator(word.after.trim_start())
            || word.follows(&["func", "var"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Implicit { at_entry: false }
    }

    /// What is nested comes first: `closure #1 in twice #1 (_:) in Box.seal()`.
    fn parts(&self, recorded: &str) -> Option<Parts> {
        (!recorded.contains("::")).then_some(())?;
        let mut levels = split_outside_brackets(without_prefixes(recorded), &[" in "]);
        let mut parts = entity(without_prefixes(levels.pop()?))?;
        for level in levels.into_iter().rev() {
            let (name, rest) = level.split_once(" #")?;
            match name {
                "closure" => parts.closure_depth += 1,
                // These have no closure in the source, so they count for the code around them.
                "implicit closure" | "$defer" => {}
                _ if name.contains(' ') => return None,
                _ => {
                    let (name, parameters) = function(name, &rest[rest.find(['<', '('])?..])?;
                    parts.path.push(name);
                    (parts.parameters, parts.closure_depth) = (parameters, 0);
                }
            }
        }
        Some(parts)
    }

    fn search_terms(&self, path: &[String]) -> Vec<SearchTerm> {
        let Some((name, scopes)) = path.split_last() else {
            return Vec::new();
        };
        let word = if is_operator(name) { "func" } else { name };
        let owner = scopes.last().filter(|owner| *owner != "main");
        let qualifier = owner.map(|owner| up_to(owner, &['(', '.']));
        vec![SearchTerm::new(word, qualifier)]
    }

    /// A module is named after the folder of its sources, or after its only file.
    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.is_fully_qualified()
            && match found.outer {
                [] | ["main"] => true,
                ["Swift" | "Foundation"] => false,
                [module] => found.is_in_path(module) && !may_be_type(found, module),
                _ => false,
            }
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/.build/checkouts/", "/SourcePackages/checkouts/"])
    }
}

/// Whether the qualifier of a top-level function is a type. `Box.swift` is in the path too.
fn may_be_type(found: &NameMatch, qualifier: &str) -> bool {
    let is_file = found.path.file_stem().is_some_and(|stem| stem == qualifier);
    found.depth == 0 && is_file && qualifier.starts_with(char::is_uppercase)
}

fn accessor_word(kind: &str) -> Option<&'static str> {
    let known = ACCESSORS.iter().find(|(known, _)| *known == kind);
    known.map(|&(_, word)| word)
}

fn is_operator(name: &str) -> bool {
    name.starts_with(|first| "/=-+!*%<>&|^~?.".contains(first))
}

fn with_labels<'a>(name: &str, labels: impl Iterator<Item = &'a str>) -> String {
    let labels: String = labels.flat_map(|label| [label, ":"]).collect();
    format!("{name}({labels})")
}

fn without_prefixes(mut name: &str) -> &str {
    loop {
        let fixed = PREFIXES.iter().find_map(|start| name.strip_prefix(start));
        let varying = || {
            let split = PREFIX_ENDS.iter().find_map(|end| name.split_once(end));
            split.map(|(_, rest)| rest)
        };
        match fixed.or_else(varying) {
            Some(rest) => name = rest,
            None => return name,
        }
    }
}

/// A function or an accessor. Thunks and witnesses, which start with other words, are neither.
fn entity(name: &str) -> Option<Parts> {
    let mut parts = Parts::default();
    let mut rest = name;
    if let Some(extension) = name.strip_prefix("(extension in ") {
        // The module of the extension takes the place of that of the type.
        let (module, extended) = extension.split_once("):")?;
        parts.path.push(module.to_owned());
        rest = extended.split_once('.')?.1;
    }
    loop {
        let (name, after) = leading_name(rest)?;
        let after = without_generics(after);
        if let Some(next) = after.strip_prefix('.') {
            parts.path.push(name.to_owned());
            rest = next;
            continue;
        }
        let name = match name.trim_start_matches("__allocating_") {
            "deinit" | "__deallocating_deinit" => "deinit".to_owned(),
            word if !after.starts_with('(') => {
                ACCESSORS.iter().find(|(_, known)| *known == word)?;
                format!("{}.{word}", parts.path.pop()?)
            }
            name => {
                let (name, parameters) = function(name, after)?;
                parts.parameters = parameters;
                name
            }
        };
        parts.path.push(name);
        return Some(parts);
    }
}

/// The name that a text starts with, and the rest. A private one is `(seal in _1A2B)`.
fn leading_name(text: &str) -> Option<(&str, &str)> {
    if let Some(private) = in_parentheses(text) {
        return Some((private.split_once(" in ")?.0, &text[private.len() + 2..]));
    }
    if is_operator(text) {
        let (sign, fixity) = text.split_once(' ')?;
        return Some((sign, fixity.trim_start_matches(char::is_alphabetic)));
    }
    let name = up_to(text, &['.', '(', '<', ' ']);
    (!name.is_empty()).then(|| text.split_at(name.len()))
}

fn without_generics(text: &str) -> &str {
    if text.starts_with('<') {
        &text[bracketed(text)..]
    } else {
        text
    }
}

/// A name with the labels of `(with:_:)` or `(with: Swift.Int, _: A)`, and the types if given.
fn function(name: &str, signature: &str) -> Option<(String, Option<String>)> {
    let list = in_parentheses(without_generics(signature))?;
    if list.is_empty() || list.ends_with(':') {
        return Some((format!("{name}({list})"), None));
    }
    // With types there is always a result, which tells the name from one of C++.
    signature.contains("->").then_some(())?;
    let label = |parameter| match split_outside_brackets(parameter, &[": "])[..] {
        [label, _, ..] => label,
        _ => "_",
    };
    let labels = split_outside_brackets(list, &[", "]).into_iter().map(label);
    Some((with_labels(name, labels), Some(list.replace("->", " "))))
}
