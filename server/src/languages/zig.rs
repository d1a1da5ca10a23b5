//! Zig.

use tree_sitter::Node;

use super::language::{
    Inlining, Language, NameMatch, Parts, Role, Word, child_of_kind, passes_through, text_of,
};
use super::words::{is_number, split_outside_brackets, up_to};

const CONTAINERS: [&str; 4] = [
    "struct_declaration",
    "enum_declaration",
    "union_declaration",
    "opaque_declaration",
];

/// The compiler numbers each instance of a generic function, and each type that has no name.
const NUMBERED: [&str; 5] = ["__anon_", "__struct_", "__enum_", "__union_", "__opaque_"];

/// Files and folders of the standard library. Its symbols have no `std.` in front.
const STANDARD_MODULES: &str = "Io Progress Random Thread array_hash_map array_list ascii atomic \
    base64 bit_set compress crypto debug fmt fs hash hash_map heap http io json log math mem meta \
    multi_array_list net os posix priority_queue process simd sort start time unicode";

/// A recorded name starts with the path of its file below the root of its module.
pub struct Zig;

impl Language for Zig {
    fn extensions(&self) -> &'static [&'static str] {
        &["zig"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_zig::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration" | "test_declaration" => Role::Function,
            "variable_declaration" => Role::Scope,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        match role {
            Role::Scope => {
                child_of_kind(node, &CONTAINERS).and(child_of_kind(node, &["identifier"]))
            }
            _ if node.kind() == "test_declaration" => child_of_kind(node, &["string"]),
            _ => node
                .child_by_field_name("body")
                .and(node.child_by_field_name("name")),
        }
    }

    fn declared(&self, node: Node, name: Node, text: &str) -> Option<Parts> {
        let name = text_of(name, text)
            .trim_start_matches('@')
            .trim_matches('"');
        let test = (node.kind() == "test_declaration").then_some("test");
        Some(Parts::new(test.into_iter().chain([name])))
    }

    fn parameters<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        child_of_kind(function, &["parameters"])
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["fn", "test"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Named
    }

    /// The type that `fn List` returns is `List(u32)`, so its methods are in that function.
    fn parts(&self, recorded: &str) -> Option<Parts> {
        if let Some((file, title)) = recorded.split_once(".test.") {
            return Some(Parts::new(file.split('.').chain(["test", title])));
        }
        let path = split_outside_brackets(recorded, &["."]);
        (path.len() > 1 && !recorded.ends_with(')')).then_some(())?;
        let plain = |part| without_number(up_to(part, &['(']));
        Some(Parts::new(path.into_iter().map(plain)))
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        let Some(first) = found.outer.first() else {
            let head = up_to(found.source, &['(']);
            return found.shared == 0 && head.split_whitespace().any(|word| word == "export");
        };
        let file: std::path::PathBuf = found.outer.iter().collect();
        found.path.with_extension("").ends_with(file)
            && !STANDARD_MODULES.split(' ').any(|known| known == *first)
    }

    fn is_library(&self, path: &str) -> bool {
        path.ends_with(".zig") && passes_through(path, &["/lib/std/", "/lib/zig/", "/.cache/zig/"])
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        &["zig-cache"]
    }
}

fn without_number(part: &str) -> &str {
    let numbered = NUMBERED.iter().filter_map(|mark| part.rsplit_once(mark));
    numbered
        .filter(|(_, number)| is_number(number))
        .fold(part, |_, (name, _)| name)
}
